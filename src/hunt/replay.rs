//! One failure, tried again on other cases.

use std::slice;

use super::lab::{Lab, node};
use crate::{
    compiler::CaseNode,
    conv::{Algo, Case, Selector},
    fault::{Example, Fault, Symptom},
    oracle::Note,
    outcome::Check,
    shrink::{Answer, Failure, Tester},
};

/// Candidates that a shrinking runs side by side. Those after one that fails are wasted.
const BATCH: usize = 4;
/// Where each takes cuDNN's compiler a second, only a long ladder of values is worth that many.
const LADDER_FOR_EACH: usize = 5;

pub(super) struct Replay<'a> {
    pub lab: &'a Lab<'a>,
    pub first: &'a Example,
    pub symptom: Symptom,
    others: Vec<&'a Fault>,
    /// Every case that was answered, with its checks.
    pub log: Vec<(Case, Vec<Check>)>,
}

impl<'a> Replay<'a> {
    pub fn new(lab: &'a Lab<'a>, first: &'a Example) -> Self {
        Self {
            lab,
            first,
            symptom: Symptom::of(&first.check),
            others: lab.apart_from(first),
            log: Vec::new(),
        }
    }

    /// A case with the settings of the first failure.
    pub fn candidate(&self, case: &Case) -> CaseNode {
        node(case, self.first, &self.first.settings.algo)
    }

    pub fn checks(&self, cases: &[Case], algo: &[Selector]) -> Option<Vec<Vec<Check>>> {
        self.lab.try_out(cases.iter().map(|case| node(case, self.first, algo)).collect())
    }

    /// The same for one case, with the whole time limit: what is only slow is no hang.
    pub fn patient_checks(&self, case: &Case, algo: &[Selector]) -> Option<Vec<Check>> {
        self.lab.has_hung.set(false);
        self.checks(slice::from_ref(case), algo)?.pop()
    }

    /// The check among these that is `algo` failing in this way.
    pub fn recurrence<'c>(&self, algo: &Algo, checks: &'c [Check]) -> Option<&'c Check> {
        let alike = checks.iter().filter(|check| Symptom::of(check) == self.symptom);
        alike.filter(|check| algo.includes(&check.algo)).min_by_key(|check| check.reach)
    }

    /// Each time that it has come again.
    pub fn failures(&self) -> impl Iterator<Item = Example> {
        let again = |(case, checks): &(Case, Vec<Check>)| {
            Some(self.first.varied(case, self.recurrence(&self.first.check.algo, checks)?))
        };
        self.log.iter().filter_map(again)
    }

    pub fn answers(&mut self, cases: &[Case]) -> Option<Vec<Answer>> {
        let checks = self.checks(cases, &self.first.settings.algo)?;
        Some(cases.iter().zip(checks).map(|(case, checks)| self.answer(case, checks)).collect())
    }

    fn answer(&mut self, case: &Case, checks: Vec<Check>) -> Answer {
        let own = &self.first.check;
        let answer = Failure::of(self.candidate(&self.first.case), own).answer(&checks);
        let again = self.recurrence(&own.algo, &checks);
        if answer == Answer::Fails
            && again.is_none_or(|check| self.others.iter().any(|it| it.strikes(case, check)))
        {
            return Answer::Other(own.status);
        }
        self.log.push((case.clone(), checks));
        answer
    }

    /// Whether another fault may be why this engine fails on the case.
    pub fn is_explained(&self, case: &Case) -> bool {
        let (check, symptoms) = (&self.first.check, [self.symptom].into());
        self.others.iter().any(|fault| fault.may_explain(case, &check.algo, &symptoms))
    }

    pub fn first_failing(&mut self, cases: Vec<Case>) -> Option<Option<Case>> {
        for case in cases {
            if !self.is_explained(&case)
                && self.answers(slice::from_ref(&case))?[0] == Answer::Fails
            {
                return Some(Some(case));
            }
        }
        Some(None)
    }
}

impl Tester for Replay<'_> {
    /// A search that strays into another fault would end at that one's example.
    fn run(&mut self, candidates: &[CaseNode]) -> Vec<Answer> {
        if self.is_explained(&candidates[0].case) {
            return vec![Answer::Other(self.symptom.status)];
        }
        let count = match self.first.check.notes.contains(&Note::RuntimeCompiled) {
            _ if self.symptom.is_fatal() || candidates[0].case.is_large() => 1,
            true => (candidates.len() / LADDER_FOR_EACH).clamp(2, 6),
            false => BATCH,
        };
        let cases = candidates.iter().take(count).map(|it| it.case.clone());
        let cases = Vec::from_iter(cases.take_while(|case| !self.is_explained(case)));
        self.answers(&cases).unwrap_or_default()
    }
}

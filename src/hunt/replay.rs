//! One failure, tried again on other cases. This has no device and no clock: it asks for cases to be
//! run, and waits for their checks.

use std::{cell::Cell, slice, sync::Arc, time::Duration};

use crate::{
    compiler::CaseNode,
    conv::{Algo, Case, RunSettings, Selector},
    fault::{Example, Fault, Symptom},
    oracle::{Note, Status},
    outcome::Check,
    shrink::{Answer, Failure, Tester},
};

/// Candidates that a shrinking runs side by side. Those after one that fails are wasted.
const BATCH: usize = 4;
/// Where each takes cuDNN's compiler a second, only a long ladder of values is worth that many.
const LADDER_FOR_EACH: usize = 5;
/// The time limit of candidates, once one has hung. A fault's example gets the whole limit.
const HASTE: Duration = Duration::from_secs(3);

/// Runs candidates side by side. There is no answer once the hunt is over.
pub(super) type Run<'a> = &'a dyn Fn(&[CaseNode]) -> Option<Vec<Vec<Check>>>;

pub(super) struct Replay<'a> {
    run: Run<'a>,
    pub first: &'a Example,
    pub symptom: Symptom,
    /// The faults that were known or found when the work began.
    found: &'a [Fault],
    /// Every case in which the engine was right.
    pub passes: Vec<Case>,
    has_hung: Cell<bool>,
}

impl<'a> Replay<'a> {
    pub fn new(run: Run<'a>, first: &'a Example, found: &'a [Fault]) -> Self {
        let symptom = Symptom::of(&first.check);
        let has_hung = Cell::new(symptom.status == Status::Timeout);
        Self { run, first, symptom, found, passes: Vec::new(), has_hung }
    }

    /// A case with the settings of the first failure.
    pub fn candidate(&self, case: &Case) -> CaseNode {
        CaseNode { case: case.clone(), settings: self.first.settings.clone().into() }
    }

    pub fn compiles(&self) -> bool {
        self.first.check.notes.contains(&Note::RuntimeCompiled)
    }

    pub fn checks(&self, cases: &[Case], algo: &[Selector]) -> Option<Vec<Vec<Check>>> {
        let settings = Arc::new(RunSettings { algo: algo.to_vec(), ..self.first.settings.clone() });
        let candidate = |case: &Case| CaseNode { case: case.clone(), settings: settings.clone() };
        self.try_out(cases.iter().map(candidate).collect())
    }

    /// The same for one case, with the whole time limit: what is only slow is no hang.
    pub fn patient_checks(&self, case: &Case, algo: &[Selector]) -> Option<Vec<Check>> {
        self.has_hung.set(false);
        self.checks(slice::from_ref(case), algo)?.pop()
    }

    fn try_out(&self, mut candidates: Vec<CaseNode>) -> Option<Vec<Vec<Check>>> {
        for candidate in candidates.iter_mut().filter(|_| self.has_hung.get()) {
            Arc::make_mut(&mut candidate.settings).timeout.get_or_insert(HASTE);
        }
        let checks = (self.run)(&candidates)?;
        if checks.iter().flatten().any(|check| check.status == Status::Timeout) {
            self.has_hung.set(true);
        }
        Some(checks)
    }

    /// The check among these that is `algo` failing in this way.
    pub fn recurrence<'c>(&self, algo: &Algo, checks: &'c [Check]) -> Option<&'c Check> {
        let alike = checks.iter().filter(|check| Symptom::of(check) == self.symptom);
        alike.filter(|check| algo.includes(&check.algo)).min_by_key(|check| check.reach)
    }

    pub fn answer(&mut self, case: &Case, checks: &[Check]) -> Answer {
        let Check { algo, status, .. } = &self.first.check;
        match Failure::new(self.candidate(&self.first.case), algo.clone(), *status).answer(checks) {
            Answer::Fails if self.recurrence(algo, checks).is_none() => Answer::Other(*status),
            Answer::Passes => {
                self.passes.push(case.clone());
                Answer::Passes
            }
            answer => answer,
        }
    }

    pub fn answers(&mut self, cases: &[Case]) -> Option<Vec<Answer>> {
        let checks = self.checks(cases, &self.first.settings.algo)?;
        Some(cases.iter().zip(checks).map(|(case, checks)| self.answer(case, &checks)).collect())
    }

    /// Whether a fault that is known or was found before explains this engine's failure on the case.
    pub fn is_explained(&self, case: &Case) -> bool {
        self.found.iter().any(|fault| fault.strikes(case, &self.first.check))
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
        let usual =
            if self.compiles() { (candidates.len() / LADDER_FOR_EACH).clamp(2, 6) } else { BATCH };
        let count = if self.symptom.is_fatal() { 1 } else { usual };
        let batch: Vec<_> = candidates
            .iter()
            .take(count)
            .take_while(|it| !self.is_explained(&it.case))
            .cloned()
            .collect();
        let checks = self.try_out(batch.clone()).unwrap_or_default();
        batch
            .iter()
            .zip(checks)
            .map(|(candidate, checks)| self.answer(&candidate.case, &checks))
            .collect()
    }
}

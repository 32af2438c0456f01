//! A case on its way to a worker, with the hints that keep it clear of known trouble.

use std::{sync::Arc, time::Duration};

use crossbeam::channel::Sender;

use super::{
    effort,
    jobs::{Brief, Request},
    ledger::Ledger,
    probes::is_heavy,
};
use crate::{
    checker::{Exploring, Hints},
    compiler::{CaseNode, Drawn, Test},
    conv::{Algo, Selector, Step},
    fault::{Example, Faults, Symptom},
    oracle::{Passes, Status},
    outcome::{Cause, Check},
};

/// It keeps its hints, so that after a crash it runs again as it did.
pub(super) struct Flight {
    pub node: CaseNode,
    pub test: Option<Arc<Test>>,
    pub purpose: Purpose,
    pub passes: Passes,
    pub hints: Hints,
    pub may_crash: bool,
}

pub(super) enum Purpose {
    /// With its failures so far.
    Drawn(Box<Drawn>, Vec<Example>),
    Job(Arc<Brief>, Sender<Vec<Check>>),
}

impl Flight {
    /// The same drawn case, told of the faults and the open failures that concern it.
    pub fn wary(self, ledger: &Ledger<'_>, takes_a_risk: bool) -> Self {
        let case = &self.node.case;
        let suspected = Vec::from_iter(ledger.jobs.suspected(case));
        let mut known = ledger.expected(case);
        known.extend(suspected.iter().map(|(algo, symptom)| (algo.clone(), symptom.status)));
        let Hints { mut avoided, only_proposed, .. } = wary_of(&known);
        let all = [&ledger.known, &ledger.found, Faults::catalogue()].into_iter();
        let strays = all
            .flat_map(|faults| faults.strays(case, &ledger.device.info))
            .chain(strays(&suspected))
            .collect();
        // Not to ask an API at all would hide its engines, so one such case at a time takes the risk.
        let may_crash = avoided.iter().any(is_step) && takes_a_risk;
        avoided.retain(|algo| !(may_crash && is_step(algo)));
        let skips_mode_b = self.hints.skips_mode_b || may_crash;
        let hints = Hints { known, avoided, only_proposed, strays, skips_mode_b, ..self.hints };
        Self { hints, may_crash, ..self }
    }

    /// An engine's workspace can be many times the tensors, and a recheck cannot do without the engine.
    pub fn needs_room(&self) -> bool {
        matches!(&self.purpose, Purpose::Job(brief, _) if brief.is_recheck)
            && is_heavy(&self.node.case)
    }

    /// After so many seconds of hunting.
    pub fn patience(&self, hunted: f64) -> Option<Duration> {
        let is_of_a_job = match &self.purpose {
            Purpose::Job(brief, _) if brief.is_recheck || brief.expects_hang() => return None,
            purpose => matches!(purpose, Purpose::Job(..)),
        };
        effort::patience(&self.node.case, is_of_a_job, hunted)
    }

    pub fn for_a_job(
        Request { candidate, brief, may_crash, reply }: Request,
        ledger: &Ledger<'_>,
    ) -> Self {
        let is_own = |algo: &Algo| brief.expected.iter().any(|(own, _)| *own == algo.family());
        let mut others = ledger.expected(&candidate.case);
        others.retain(|(algo, _)| !is_own(algo) && !is_step(algo));
        // A recheck has yet to see its failures confirmed, and takes whatever is proposed.
        let own = brief
            .expected
            .iter()
            .filter(|_| !brief.is_recheck)
            .map(|(algo, symptom)| (algo.clone(), symptom.status));
        let is_brief = !brief.is_recheck && candidate.case.is_large();
        let skips_mode_b = !brief.is_recheck
            && (is_brief
                || candidate.settings.algo.iter().all(|it| matches!(it, Selector::One(_))));
        // What failed before any engine was chosen needs only a sign that the case can pass.
        let glances = brief
            .expected
            .iter()
            .all(|(algo, _)| matches!(algo, Algo::Step(Step::Legacy | Step::Graph)));
        let exploring = glances.then_some(Exploring { seed: 0, compilers: 0, glances });
        let wary = wary_of(&others);
        let hints = Hints {
            strays: strays(&brief.expected).collect(),
            known: own.chain(others).collect(),
            skips_mode_b,
            skips_legacy: is_brief,
            is_brief,
            exploring,
            ..wary
        };
        Self {
            node: candidate,
            test: brief.test.clone(),
            passes: brief.passes,
            purpose: Purpose::Job(brief, reply),
            hints,
            may_crash,
        }
    }
}

fn is_step(algo: &Algo) -> bool {
    matches!(algo, Algo::Step(_))
}

fn strays(expected: &[(Algo, Symptom)]) -> impl Iterator<Item = Algo> {
    let may_stray = |it: &Symptom| {
        it.status == Status::OutOfBounds && it.cause.is_none_or(|cause| cause == Cause::StrayWrite)
    };
    expected.iter().filter(move |(_, symptom)| may_stray(symptom)).map(|(algo, _)| algo.clone())
}

/// The hints that keep a case clear of the failures that cost a worker.
fn wary_of(expected: &[(Algo, Status)]) -> Hints {
    let with = |is: fn(Status) -> bool| {
        expected.iter().filter(move |(_, status)| is(*status)).map(|(algo, _)| algo)
    };
    Hints {
        avoided: with(|status| status <= Status::Timeout).cloned().collect(),
        // Each other setting of the knobs that hangs too would stop a worker for half a minute.
        only_proposed: with(|status| status == Status::Timeout).map(Algo::family).collect(),
        ..Hints::default()
    }
}

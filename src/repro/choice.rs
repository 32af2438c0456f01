//! Choosing the one failure of a run that gets a reproducer.

use super::{
    calls::CudnnCalls,
    pytorch::{self, Pick},
    subject::{Sighting, Subject, Target},
};
use crate::{
    compiler::CaseNode,
    conv::Selector,
    journal::{CaseRecord, RunRecord},
    oracle::Status,
};

/// The best of the failures so far: one that can have a reproducer, then for PyTorch the one that it
/// picks most readily, then the worst status, then the least work.
pub(crate) struct Choice<'a> {
    run: &'a RunRecord,
    only: Option<&'a Selector>,
    target: Target,
    best: Option<(Rank, Subject)>,
    /// How many failing checks there were to choose from.
    pub failures: u64,
}

type Rank = (bool, Option<Pick>, Status, f64);

impl<'a> Choice<'a> {
    pub fn new(run: &'a RunRecord, only: Option<&'a Selector>, target: Target) -> Self {
        Self { run, only, target, best: None, failures: 0 }
    }

    /// Considers the failing checks of one case on one device.
    pub fn consider(&mut self, node: &CaseNode, record: &CaseRecord) {
        let wanted = |algo| self.only.is_none_or(|selector| selector.names(algo));
        for check in record.checks.iter().filter(|c| c.status.is_failure() && wanted(&c.algo)) {
            self.failures += 1;
            let mut subject = Subject {
                case: node.case.clone(),
                settings: (*node.settings).clone(),
                algo: check.algo.clone(),
                seen: None,
            };
            let (impossible, pick) = match self.target {
                Target::Cudnn => (CudnnCalls::new(&subject).is_err(), None),
                Target::PyTorch => (
                    pytorch::obstacle(&node.case, Some(check)).is_some(),
                    Some(Pick::of(&node.case, check, Default::default())),
                ),
            };
            let rank = (impossible, pick, check.status, node.case.geometry.flops());
            if self.best.as_ref().is_none_or(|(best, _)| rank < *best) {
                let device = self.run.device(&record.device).map(|device| device.info.clone());
                // A reproducer is sent to strangers, so it names no path.
                let variables = self.run.switches().filter(|(_, value)| !value.contains('/'));
                let environment = variables.map(|(name, value)| (name.clone(), value.clone()));
                let environment = environment.collect();
                subject.seen = Some(Sighting { check: check.clone(), device, environment });
                self.best = Some((rank, subject));
            }
        }
    }

    pub fn into_subject(self) -> Option<Subject> {
        self.best.map(|(_, subject)| subject)
    }
}

//! What a job has to work with. It has no device and no clock: it asks for cases to be run, and waits
//! for their checks.

use std::{cell::Cell, sync::Arc, time::Duration};

use crate::{
    compiler::CaseNode,
    conv::{Case, RunSettings, Selector},
    fault::{Example, Fault, Stack, Symptom},
    oracle::Status,
    outcome::Check,
};

/// The time limit of candidates, once one has hung. A fault's example gets the whole limit.
const HASTE: Duration = Duration::from_secs(3);

/// Runs candidates side by side. There is no answer once the hunt is over.
pub(super) type Run<'a> = &'a dyn Fn(&[CaseNode]) -> Option<Vec<Vec<Check>>>;

pub(super) struct Lab<'a> {
    pub run: Run<'a>,
    /// The other faults that were known or found when the work began.
    pub faults: &'a [Fault],
    /// Cases of the space, whose parts fresh cases are made of.
    pub typical: &'a [Case],
    pub stack: Stack,
    pub has_hung: Cell<bool>,
}

impl<'a> Lab<'a> {
    pub fn try_out(&self, mut candidates: Vec<CaseNode>) -> Option<Vec<Vec<Check>>> {
        for candidate in candidates.iter_mut().filter(|_| self.has_hung.get()) {
            Arc::make_mut(&mut candidate.settings).timeout.get_or_insert(HASTE);
        }
        let checks = (self.run)(&candidates)?;
        if checks.iter().flatten().any(|check| check.status == Status::Timeout) {
            self.has_hung.set(true);
        }
        Some(checks)
    }

    /// The faults that work on this failure must keep out of. One that it lies in already, and that did
    /// not explain it, is not in the way.
    pub fn apart_from(&self, Example { case, check, .. }: &Example) -> Vec<&'a Fault> {
        let symptoms = [Symptom::of(check)].into();
        let is_apart =
            |it: &&Fault| !it.strikes(case, check) && !it.may_explain(case, &check.algo, &symptoms);
        self.faults.iter().filter(|it| it.score.is_tested).filter(is_apart).collect()
    }
}

/// A case with an example's settings, on these algorithms.
pub(super) fn node(case: &Case, like: &Example, algo: &[Selector]) -> CaseNode {
    CaseNode {
        case: case.clone(),
        settings: RunSettings { algo: algo.to_vec(), ..like.settings.clone() }.into(),
    }
}

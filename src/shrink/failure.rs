//! The failures to shrink, and what it means to fail in the same way.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Answer;
use crate::{
    compiler::CaseNode,
    conv::{Algo, Operation, Selector, Step},
    oracle::Status,
    outcome::Check,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    /// The case, with settings that run as little as possible besides the check.
    pub start: CaseNode,
    pub algo: Algo,
    pub status: Status,
    /// A failure on ordinary data is another one.
    pub needs_extremes: bool,
}

impl Failure {
    pub fn new(mut start: CaseNode, algo: Algo, status: Status) -> Self {
        let settings = Arc::make_mut(&mut start.settings);
        if algo != Algo::Step(Step::Case) {
            settings.algo = vec![algo.selector()];
        }
        settings.skip.clear();
        Self { start, algo, status, needs_extremes: false }
    }

    pub(crate) fn of(start: CaseNode, check: &Check) -> Self {
        Self {
            needs_extremes: check.needs_extremes(),
            ..Self::new(start, check.algo.clone(), check.status)
        }
    }

    /// What another case's checks say about this failure.
    pub fn answer(&self, checks: &[Check]) -> Answer {
        let own = Selector::One(self.algo.clone());
        let is_own = |check: &&Check| own.names(&check.algo);
        if checks.iter().filter(is_own).any(|check| {
            (check.status, check.needs_extremes()) == (self.status, self.needs_extremes)
        }) {
            return Answer::Fails;
        }
        // A step that goes well leaves no check of its own.
        let is_step = matches!(self.algo, Algo::Step(_));
        let statuses = checks.iter().filter(|check| is_step || is_own(check)).map(|c| c.status);
        match statuses.min().unwrap_or(Status::Unsupported) {
            Status::Pass => Answer::Passes,
            Status::Unsupported => Answer::Declined,
            other => Answer::Other(other),
        }
    }

    /// Whether each recurrence may cost a worker's restart, or a wait.
    pub(super) fn is_costly(&self) -> bool {
        self.status <= Status::OutOfBounds
    }
}

#[derive(Debug)]
pub struct Failures {
    every: bool,
    kept: IndexMap<Kind, Failure>,
    /// How many failing checks were offered.
    pub seen: usize,
}

/// Each operation has its own engines, which share their names and numbers.
type Kind = (Operation, Algo, (bool, Status), Option<CaseNode>);

impl Failures {
    /// Keeps `every` distinct failure, or else the cheapest of each engine and status.
    pub fn new(every: bool) -> Self {
        Self { every, kept: IndexMap::new(), seen: 0 }
    }

    pub fn offer(&mut self, candidate: &CaseNode, checks: &[Check]) {
        for check in checks.iter().filter(|check| check.status.is_failure()) {
            self.seen += 1;
            let failure = Failure::of(candidate.clone(), check);
            let own = self.every.then(|| failure.start.clone());
            let kind = (
                Operation::of(&candidate.case),
                check.algo.family(),
                (failure.needs_extremes, check.status),
                own,
            );
            if self.kept.get(&kind).is_none_or(|kept| failure.start.cost() < kept.start.cost()) {
                self.kept.insert(kind, failure);
            }
        }
    }

    /// The failures, worst first.
    pub fn into_vec(self) -> Vec<Failure> {
        let mut failures: Vec<_> = self.kept.into_iter().collect();
        failures
            .sort_by_key(|((operation, algo, status, _), _)| (*status, *operation, algo.clone()));
        failures.into_iter().map(|(_, failure)| failure).collect()
    }
}

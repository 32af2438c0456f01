//! One known failure, and the case that it is of.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::{
    conv::{Algo, Selector, Step, Version},
    oracle::{Pass, Passes, Status},
    outcome::{Cause, Check, Reach},
};

/// A hash of a class and a name, which takes a tenth of their memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CaseKey(u128);

impl CaseKey {
    pub fn new(class: &str, name: &str) -> Self {
        Self(xxh3_128_with_seed(name.as_bytes(), xxh3_64(class.as_bytes())))
    }
}

/// One failure that a case had in an earlier run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KnownFailure {
    pub status: Status,
    pub algo: Algo,
    /// None where it was not recorded.
    pub reach: Option<Reach>,
    /// Whether it showed on extreme data alone.
    pub needs_extremes: bool,
    /// The cuDNN whose numbering `algo` follows.
    pub cudnn: Option<Version>,
}

impl KnownFailure {
    fn is_renumbered(&self, cudnn: Option<Version>) -> bool {
        self.cudnn.is_some() && self.cudnn != cudnn
    }

    /// Whether this is about `algo`. Another cuDNN numbers its engines anew, so there one engine
    /// stands for any.
    pub fn covers(&self, algo: &Algo, cudnn: Option<Version>) -> bool {
        match (&self.algo, algo) {
            (Algo::Engine { .. }, Algo::Engine { .. }) => {
                self.is_renumbered(cudnn) || Selector::One(self.algo.clone()).names(algo)
            }
            _ => self.algo == *algo,
        }
    }

    /// Whether a failure that it covers concerns more programs than this one did. Without a
    /// record of that, a default pick of another cuDNN does.
    pub fn is_outreached_by(&self, reach: Option<Reach>, cudnn: Option<Version>) -> bool {
        let known = self.reach.or(self.is_renumbered(cudnn).then_some(Reach::Autotune));
        reach.zip(known).is_some_and(|(reach, known)| reach < known)
    }

    /// Whether the checks that this is about ran and passed, in a run with these selectors and
    /// passes that would have shown it.
    pub fn now_passes(
        &self,
        checks: &[Check],
        (selectors, passes): (&[Selector], Passes),
        cudnn: Option<Version>,
    ) -> bool {
        // A step that works leaves no check of its own, so the checks after it speak for it.
        let about = |check: &&Check| match self.algo {
            Algo::Step(Step::Case | Step::Legacy | Step::Graph) => {
                self.algo.selector().names(&check.algo)
            }
            _ => self.covers(&check.algo, cudnn),
        };
        let could_show = match self.status {
            Status::Imprecise => {
                let mut figures = checks.iter().filter(about).filter_map(|check| check.precision);
                passes.has(Pass::Real) && figures.all(|precision| precision.conclusive)
            }
            Status::Unsupported => true,
            _ if self.needs_extremes => passes.has(Pass::Extreme),
            _ => passes.has(Pass::Exact) && passes.has(Pass::Real),
        };
        could_show && self.is_selected(selectors, cudnn) && all_pass(checks.iter().filter(about))
    }

    /// An engine that has lost its number has run only if all with its reach have.
    fn is_selected(&self, selectors: &[Selector], cudnn: Option<Version>) -> bool {
        let selects = |selector: &Selector| match (self.reach, selector) {
            (Some(Reach::Direct), _) => *selector == Selector::Knobs,
            (Some(Reach::Default), Selector::Heuristic | Selector::Pick(_)) => true,
            (_, Selector::Pick(pick)) => pick.autotunes(),
            _ => selector.names(&Algo::Step(Step::Graph)),
        };
        let has_lost_number = matches!(self.algo, Algo::Engine { .. }) && self.is_renumbered(cudnn);
        !has_lost_number || selectors.iter().any(selects)
    }
}

/// Whether some of the checks passed, and the library declined all the others.
pub(super) fn all_pass<'a>(checks: impl Iterator<Item = &'a Check>) -> bool {
    let mut taken = checks.filter(|check| !is_declined(check)).peekable();
    taken.peek().is_some() && taken.all(|check| check.status == Status::Pass)
}

fn is_declined(check: &Check) -> bool {
    check.status == Status::Unsupported && check.cause.is_none_or(|cause| cause == Cause::Declined)
}

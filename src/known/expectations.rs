//! Whether the checks of one case meet its `expect`s.

use super::failure::all_pass;
use crate::{
    conv::{Algo, Condition, Expectation, Expected, Selector, Step},
    oracle::{Note, Status},
    outcome::{Cause, Check, DeviceInfo},
};

const WHOLE_CASE: Algo = Algo::Step(Step::Case);

/// A case's `expect`s, innermost first, beside its checks on one device.
pub(super) struct Expectations<'a> {
    pub expect: &'a [Expectation],
    pub checks: &'a [Check],
    pub device: &'a DeviceInfo,
}

impl Expectations<'_> {
    /// What is expected of a check.
    pub fn of(&self, check: &Check) -> Option<&Expected> {
        self.first_holding(&check.algo).map(|at| &self.expect[at].expected)
    }

    /// For each `expect = pass` under which nothing ran, the algorithm that it names and the case
    /// never had, or else the whole case.
    pub fn unmet_passes(&self) -> impl Iterator<Item = Algo> {
        self.passes().filter_map(|at| {
            if self.under(at).next().is_none() {
                return self.absent(at);
            }
            let mut tried = self.under(at).filter(|c| c.cause != Some(Cause::Skipped)).peekable();
            let none_ran = tried.peek().is_some()
                && tried.all(|c| c.status == Status::Unsupported || c.in_planning);
            none_ran.then_some(WHOLE_CASE)
        })
    }

    /// Whether this check, which did not fit, leaves an `expect = pass` undecided.
    pub fn waits_for(&self, check: &Check) -> bool {
        let at = self.first_holding(&check.algo);
        self.passes().any(|own| at == Some(own) && !self.under(own).any(|c| c.status.ran()))
    }

    /// The reason of each `expect = fail` whose checks all pass.
    pub fn failures_that_pass(&self) -> impl Iterator<Item = &String> {
        self.expect.iter().enumerate().filter_map(|(at, own)| match &own.expected {
            Expected::Fail(why) if all_pass(self.under(at)) => Some(why),
            _ => None,
        })
    }

    fn passes(&self) -> impl Iterator<Item = usize> {
        (0..self.expect.len()).filter(|&at| self.expect[at].expected == Expected::Pass)
    }

    /// The checks to which the `expect` at this position applies.
    fn under(&self, at: usize) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| self.first_holding(&check.algo) == Some(at))
    }

    /// What an `expect` without any check would have applied to on this device.
    fn absent(&self, at: usize) -> Option<Algo> {
        // A step that was skipped, failed or did not fit answers for all that comes after it.
        let cuts_short = |check: &Check| {
            matches!(check.algo, Algo::Step(_))
                && (check.status != Status::Unsupported || check.cause == Some(Cause::Skipped))
        };
        let when = &self.expect[at].when;
        let mut algos = Vec::new();
        if self.checks.is_empty() || when.mentions_algo() {
            algos.push(WHOLE_CASE);
        }
        named_in(when, &mut algos);
        let is_answered = |algo: &Algo| {
            let mut steps = self.checks.iter().filter(|check| cuts_short(check));
            steps.any(|step| *algo == WHOLE_CASE || step.algo.selector().names(algo))
        };
        algos.into_iter().find(|algo| self.first_holding(algo) == Some(at) && !is_answered(algo))
    }

    fn first_holding(&self, algo: &Algo) -> Option<usize> {
        let compiles =
            |check: &Check| check.notes.contains(&Note::RuntimeCompiled) && check.algo == *algo;
        let compiles = self.checks.iter().any(compiles);
        let facts = self.device.facts(algo, compiles);
        self.expect.iter().position(|expectation| expectation.when.holds(&facts))
    }
}

fn named_in(condition: &Condition, algos: &mut Vec<Algo>) {
    match condition {
        Condition::Algo(Selector::One(algo)) => algos.push(algo.clone()),
        Condition::Algo(Selector::Legacy) => algos.push(Algo::Step(Step::Legacy)),
        Condition::Algo(Selector::Graph | Selector::Knobs) => algos.push(Algo::Step(Step::Graph)),
        Condition::Not(inner) => named_in(inner, algos),
        Condition::And(parts) | Condition::Or(parts) => {
            parts.iter().for_each(|part| named_in(part, algos));
        }
        _ => {}
    }
}

/// Whether the library took the check on, which `expect = unsupported` says that it does not.
pub(super) fn was_accepted(check: &Check) -> bool {
    match check.status {
        Status::Pass => true,
        Status::NoMemory => !matches!(check.algo, Algo::Step(_)),
        _ => check.cause == Some(Cause::NotJudged),
    }
}

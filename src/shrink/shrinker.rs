//! Runs a search's candidates on workers that stay up, until a deadline.

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use super::{Answer, Failure, Shrunk, Tester, shrink};
use crate::{
    compiler::{CaseNode, JobGraph},
    journal::Ending,
    outcome::Check,
    runner::{Finished, Pool, RunOptions, Sink, dispatch::Worker},
};

/// The most candidates in one batch.
const BATCH: usize = 16;
/// A batch ends at this many estimated seconds, since those after a failure are wasted.
const BATCH_SECONDS: f64 = 0.05;

/// A pool, and the limits on its use.
pub struct Shrinker<'a> {
    pub pool: &'a mut Pool,
    pub options: RunOptions,
    /// What is running at this moment is cut off.
    pub deadline: Instant,
    /// The signal that has asked for a stop, if any.
    pub signal: &'a dyn Fn() -> Option<i32>,
    /// Why the last batch ended.
    pub ending: Ending,
}

impl Shrinker<'_> {
    /// The checks of each candidate; nothing for those that did not finish.
    pub fn check(&mut self, candidates: &[CaseNode]) -> Vec<Option<Vec<Check>>> {
        let graph = JobGraph::of_cases(candidates.to_vec());
        let checks = vec![None; candidates.len()];
        let mut batch = Batch { checks, deadline: self.deadline, signal: self.signal };
        self.ending = match batch.tick(&[]) {
            ControlFlow::Break(ending) => ending,
            ControlFlow::Continue(()) => self.pool.run(&graph, &self.options, &mut batch),
        };
        batch.checks
    }

    /// Confirms a failure and shrinks it, for at most `time`. If it does not recur, the error is
    /// what happened instead, or nothing where the shrinker was stopped first.
    pub fn shrink(&mut self, failure: &Failure, time: Duration) -> Result<Shrunk, Option<Answer>> {
        let deadline = self.deadline;
        self.deadline = deadline.min(Instant::now() + time);
        let mut tester = Attempt { shrinker: self, failure };
        let shrunk = match tester.run(std::slice::from_ref(&failure.start)).pop() {
            Some(Answer::Fails) => Ok(shrink(failure.start.clone(), &mut tester)),
            other => Err(other),
        };
        self.deadline = deadline;
        shrunk
    }
}

struct Attempt<'a, 'b> {
    shrinker: &'a mut Shrinker<'b>,
    failure: &'a Failure,
}

impl Tester for Attempt<'_, '_> {
    fn run(&mut self, candidates: &[CaseNode]) -> Vec<Answer> {
        let mut seconds = 0.0;
        let affordable = candidates.iter().take(BATCH).take_while(|candidate| {
            seconds += candidate.cost();
            seconds <= BATCH_SECONDS
        });
        let count = if self.failure.is_costly() { 1 } else { affordable.count().max(1) };
        let checks = self.shrinker.check(&candidates[..count]).into_iter();
        checks.map_while(|checks| Some(self.failure.answer(&checks?))).collect()
    }
}

struct Batch<'a> {
    checks: Vec<Option<Vec<Check>>>,
    deadline: Instant,
    signal: &'a dyn Fn() -> Option<i32>,
}

impl Sink for Batch<'_> {
    fn finished(&mut self, finished: Finished<'_>) -> ControlFlow<Ending> {
        self.checks[finished.case.0 as usize] = Some(finished.outcome.checks);
        ControlFlow::Continue(())
    }

    fn tick(&mut self, _: &[Worker]) -> ControlFlow<Ending> {
        match (self.signal)() {
            Some(signal) => ControlFlow::Break(Ending::Signal(signal)),
            None if Instant::now() >= self.deadline => ControlFlow::Break(Ending::MaxTime),
            None => ControlFlow::Continue(()),
        }
    }
}

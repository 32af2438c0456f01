//! The failures that wait for triage, and the threads that work on them.

use std::{cell::Cell, collections::BTreeMap, sync::Arc, thread};

use crossbeam::channel::{self, Receiver, Sender};

use super::triage::{Triaged, triage};
use crate::{
    compiler::CaseNode,
    conv::{Algo, Case, Direction},
    fault::{Clause, Example, Fault, Faults, Symptom},
    oracle::{Pass, Passes, Status},
    outcome::Check,
};

/// Jobs at one time. More would only slow each other.
const RUNNING: usize = 10;
/// Failures of one engine that wait. Most will be explained by the one that is being worked on.
const WAITING: usize = 4;
/// Jobs for one engine in one start of a hunt, which bounds the journal.
const ATTEMPTS: u32 = 48;

/// A candidate that a job wants run.
pub(super) struct Request {
    pub candidate: CaseNode,
    pub passes: Passes,
    /// The failure that the job has seen confirmed, and that need not be each time again.
    pub first: Arc<Example>,
    pub may_crash: bool,
    pub reply: Sender<Vec<Check>>,
}

/// One engine's failures are worked on one after another, since they are mostly one fault.
#[derive(Default)]
struct Queue {
    /// The smallest last.
    waiting: Vec<Example>,
    running: Option<(Example, thread::JoinHandle<Option<Triaged>>)>,
    attempts: u32,
}

pub(super) struct Jobs {
    queues: BTreeMap<(Direction, Algo), Queue>,
    ask: Sender<Request>,
    requests: Receiver<Request>,
}

impl Jobs {
    pub fn new() -> Self {
        let (ask, requests) = channel::unbounded();
        Self { queues: BTreeMap::new(), ask, requests }
    }

    pub fn offer(&mut self, failure: Example) {
        let queue =
            self.queues.entry((failure.case.direction, failure.check.algo.family())).or_default();
        let place = queue.waiting.partition_point(|other| other.size() > failure.size());
        queue.waiting.insert(place, failure);
        if queue.waiting.len() > WAITING {
            // The largest goes, unless it alone has its symptom.
            let symptom = |example: &Example| Symptom::of(&example.check);
            let is_repeat = |one: &Example| {
                queue.waiting.iter().filter(|it| symptom(it) == symptom(one)).count() > 1
            };
            if let Some(position) = queue.waiting.iter().position(is_repeat) {
                queue.waiting.remove(position);
            }
        }
    }

    /// Takes out the waiting failures that have been explained meanwhile.
    pub fn take_explained(&mut self, is_explained: impl Fn(&Example) -> bool) -> Vec<Example> {
        let queues = self.queues.values_mut();
        queues.flat_map(|queue| queue.waiting.extract_if(.., |it| is_explained(it))).collect()
    }

    /// Starts one more job if it can, and gives its failure.
    pub fn start(
        &mut self,
        [found, known]: [&[Fault]; 2],
        drawn: &[Case],
        seed: u64,
    ) -> Option<Example> {
        if self.queues.values().filter(|queue| queue.running.is_some()).count() >= RUNNING {
            return None;
        }
        let ready = self
            .queues
            .values_mut()
            .filter(|it| it.running.is_none() && it.attempts < ATTEMPTS && !it.waiting.is_empty());
        let queue = ready.min_by_key(|queue| {
            (queue.attempts, queue.waiting.iter().map(Example::obscurity).min())
        })?;
        let failure = queue.waiting.pop()?;
        // One that has this failure already, and has only been outreached, is not in the way.
        let others = known.iter().filter(|it| !it.strikes(&failure.case, &failure.check));
        let found = Vec::from_iter(found.iter().chain(others).cloned());
        let (first, drawn, ask) = (Arc::new(failure.clone()), drawn.to_vec(), self.ask.clone());
        let needs_reals = first.check.status == Status::Imprecise
            || first.check.precision.is_some()
            || first.check.mismatch.as_ref().is_some_and(|mismatch| mismatch.pass == Pass::Real);
        let passes = if needs_reals { Passes::Both } else { Passes::Exact };
        // Once a job has met a crash, its own or another, more are likely to lie near.
        let may_crash = Cell::new(Symptom::of(&first.check).is_fatal());
        let own = first.clone();
        let run = move |candidates: &[CaseNode]| {
            let send = |candidate: &CaseNode| {
                let (reply, answer) = channel::bounded(1);
                let (candidate, may_crash) = (candidate.clone(), may_crash.get());
                ask.send(Request { candidate, passes, first: own.clone(), may_crash, reply })
                    .ok()
                    .map(|()| answer)
            };
            let answers: Vec<_> = candidates.iter().map(send).collect::<Option<_>>()?;
            let checks: Vec<Vec<Check>> =
                answers.iter().map(|answer| answer.recv().ok()).collect::<Option<_>>()?;
            may_crash.set(
                may_crash.get() || checks.iter().flatten().any(|it| Symptom::of(it).is_fatal()),
            );
            Some(checks)
        };
        queue.running = Some((
            failure.clone(),
            thread::spawn(move || triage(&run, &first, &found, &drawn, seed)),
        ));
        queue.attempts += 1;
        Some(failure)
    }

    pub fn next_request(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }

    /// A job that has ended: its failure, and what became of that.
    pub fn next_ended(&mut self) -> Option<(Example, Option<Triaged>)> {
        let mut queues = self.queues.values_mut();
        let (failure, job) =
            queues.find_map(|queue| queue.running.take_if(|(_, job)| job.is_finished()))?;
        // A failure whose job panicked stays in the journal as it is.
        Some((failure, job.join().ok().flatten()))
    }

    pub fn is_busy(&self) -> bool {
        self.queues.values().any(|queue| queue.running.is_some())
    }

    /// Of the failures that no job has begun on, each engine's smallest with each symptom.
    pub fn waiting(&self) -> impl Iterator<Item = &Example> {
        self.queues.values().flat_map(|queue| {
            let by_symptom = queue.waiting.iter().map(|it| (Symptom::of(&it.check), it));
            BTreeMap::from_iter(by_symptom).into_values()
        })
    }

    /// What the failures that are not yet understood are taken for, so that they too are neither
    /// confirmed nor crashed on again: those in hand, and those that cost a worker.
    pub fn suspected(&self, direction: Direction) -> Faults {
        let queues = self.queues.iter().filter(|((own, _), _)| *own == direction);
        let open = queues.flat_map(|(_, queue)| {
            let fatal = queue.waiting.iter().filter(|it| Symptom::of(&it.check).is_fatal());
            fatal.chain(queue.running.as_ref().map(|it| &it.0))
        });
        let suspect = |it: &Example| {
            Fault::learnt(it.clone(), it.check.algo.family(), Clause::of_settings(&it.case))
        };
        Faults(open.map(suspect).collect())
    }
}

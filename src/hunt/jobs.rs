//! The failures that wait for triage, and the threads that work on them.

use std::{cell::Cell, collections::BTreeMap, thread};

use crossbeam::channel::{self, Receiver, Sender};

use super::{
    found::{Example, Found, Symptom},
    triage::{Triaged, triage},
};
use crate::{
    conv::{
        Algo, Case, Direction,
        feature::{FEATURES, Feature, Reading},
    },
    oracle::{Pass, Passes, Status},
    outcome::Check,
    tools::shrink::Candidate,
};

/// Jobs at one time. More would only slow each other.
const RUNNING: usize = 10;
/// Failures of one engine that wait. Most will be explained by the one that is being worked on.
const WAITING: usize = 4;
/// Jobs for one engine in one start of a hunt, which bounds the journal.
const ATTEMPTS: u32 = 48;

/// A candidate that a job wants run.
pub(super) struct Request {
    pub candidate: Candidate,
    pub passes: Passes,
    /// The failure that the job has seen confirmed, and that need not be each time again.
    pub known: (Algo, Status),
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
    pub fn start(&mut self, found: &[Found], drawn: &[Case], seed: u64) -> Option<Example> {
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
        let (first, found, drawn, ask) =
            (failure.clone(), found.to_vec(), drawn.to_vec(), self.ask.clone());
        let needs_reals = first.check.status == Status::Imprecise
            || first.check.precision.is_some()
            || first.check.mismatch.as_ref().is_some_and(|mismatch| mismatch.pass == Pass::Real);
        let passes = if needs_reals { Passes::Both } else { Passes::Exact };
        // Once a job has met a crash, its own or another, more are likely to lie near.
        let may_crash = Cell::new(Symptom::of(&first.check).is_fatal());
        let known = (first.check.algo.family(), first.check.status);
        let run = move |candidates: &[Candidate]| {
            let send = |candidate: &Candidate| {
                let (reply, answer) = channel::bounded(1);
                let (candidate, may_crash) = (candidate.clone(), may_crash.get());
                ask.send(Request { candidate, passes, known: known.clone(), may_crash, reply })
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
    pub fn next_ended(&mut self) -> Option<(Example, Triaged)> {
        let mut queues = self.queues.values_mut();
        let (failure, job) =
            queues.find_map(|queue| queue.running.take_if(|(_, job)| job.is_finished()))?;
        // A failure whose job panicked stays in the journal as it is.
        Some((failure, job.join().ok().flatten().unwrap_or(Triaged::Gone)))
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

    /// The ways in which engines fail in this direction that jobs are working on.
    pub fn in_hand(&self, direction: Direction) -> impl Iterator<Item = (Algo, Status)> {
        let queues = self.queues.iter().filter(move |((own, _), _)| *own == direction);
        queues.filter_map(|((_, algo), queue)| {
            Some((algo.clone(), queue.running.as_ref()?.0.check.status))
        })
    }

    /// What has taken a worker down on a case with this one's direction, kind of numbers and unusual
    /// settings, and is not yet understood.
    pub fn fatal(&self, case: &Case) -> impl Iterator<Item = Algo> {
        let queues = self.queues.iter().filter(|((own, _), _)| *own == case.direction);
        let open = queues.flat_map(|(_, queue)| {
            queue.waiting.iter().chain(queue.running.as_ref().map(|it| &it.0))
        });
        let is_like = |other: &Case| {
            let has = |feature: &Feature, case| (feature.read)(case) == Reading::Flag(true);
            let is_integer = |case: &Case| case.input.data_type.is_integer();
            FEATURES.iter().all(|feature| !has(feature, other) || has(feature, case))
                && is_integer(other) == is_integer(case)
        };
        open.filter(move |failure| Symptom::of(&failure.check).is_fatal() && is_like(&failure.case))
            .map(|failure| failure.check.algo.family())
    }
}

//! The work on faults that waits, and the threads that do it.

use std::{
    cell::Cell,
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use crossbeam::channel::{self, Receiver, Sender};

use super::{
    lab::Lab,
    probes::Probing,
    recheck::{Rechecked, recheck},
    slow::{SlowChecks, inquire},
    study::{Studied, conclude, study},
    triage::triage,
};
use crate::{
    compiler::{CaseNode, Test, random::Random},
    conv::{Algo, Case, Direction},
    fault::{Example, Fault, Stack, Symptom},
    oracle::{Pass, Passes, Status},
    outcome::Check,
};

/// Jobs at one time. More would only slow each other, but a failure on a default pick does not wait for that.
const RUNNING: usize = 10;
const RUNNING_WITH_PICKS: usize = 20;
/// Of those, the ones that cost workers for a failure that is on no default pick.
const COSTLY: usize = 2;
/// Failures of one engine that wait. Most will be explained by the one that is being worked on.
const WAITING: usize = 4;
/// Jobs for one engine in one start of a hunt, which bounds the journal.
const ATTEMPTS: u32 = 48;

pub(super) enum Job {
    Triage(Box<Example>),
    /// Of a fault whose condition has been contradicted, or has grown.
    Study(Box<Fault>),
    Recheck(Box<Fault>),
    /// Into a check that was given up. It is no failure yet.
    Inquiry(Box<Example>),
}

/// There is nothing where the failure did not come again, or the hunt ended first.
pub(super) enum Done {
    Studied(Option<Studied>),
    Rechecked(Option<Rechecked>),
    Inquired(Option<Box<Example>>),
}

/// What a job is about.
pub(super) struct Brief {
    /// The ways in which engines are expected to fail.
    pub expected: Vec<(Algo, Symptom)>,
    pub passes: Passes,
    pub test: Option<Arc<Test>>,
    pub is_recheck: bool,
}

impl Brief {
    pub fn expects_hang(&self) -> bool {
        self.expected.iter().any(|(_, symptom)| symptom.status == Status::Timeout)
    }
}

/// A candidate that a job wants run.
pub(super) struct Request {
    pub candidate: CaseNode,
    pub brief: Arc<Brief>,
    pub may_crash: bool,
    pub reply: Sender<Vec<Check>>,
}

/// One engine's failures are worked on one after another, since they are mostly one fault.
#[derive(Default)]
struct Queue {
    /// The most harmful first, and of those the smallest.
    waiting: Vec<Example>,
    attempts: u32,
}

pub(super) struct Jobs {
    queues: BTreeMap<(Direction, Algo), Queue>,
    pub backlog: VecDeque<Job>,
    pub slow: SlowChecks,
    running: Vec<(Arc<Job>, thread::JoinHandle<Done>)>,
    ask: Sender<Request>,
    requests: Receiver<Request>,
    is_over: Arc<AtomicBool>,
}

fn engine_of(failure: &Example) -> (Direction, Algo) {
    (failure.case.direction, failure.check.algo.family())
}

/// Who is hit comes first, and then how silently.
fn harmlessness(failure: &Example) -> impl Ord + use<> {
    (
        !failure.is_on_a_pick(),
        failure.obscurity(),
        failure.check.status != Status::Wrong,
        Symptom::of(&failure.check).is_fatal(),
    )
}

impl Job {
    fn failure(&self) -> Option<&Example> {
        if let Self::Triage(failure) = self { Some(failure) } else { None }
    }

    fn brief(&self) -> Brief {
        let (example, expected) = match self {
            Self::Triage(failure) | Self::Inquiry(failure) => {
                (&**failure, vec![(failure.check.algo.family(), Symptom::of(&failure.check))])
            }
            Self::Study(fault) | Self::Recheck(fault) => {
                let pairs = itertools::iproduct!(&fault.engines, &fault.symptoms);
                (
                    fault.smallest(),
                    pairs.map(|((_, algo), symptom)| (algo.family(), *symptom)).collect(),
                )
            }
        };
        let (check, is_recheck) = (&example.check, matches!(self, Self::Recheck(_)));
        let was_real = check.precision.is_some()
            || check.mismatch.as_ref().is_some_and(|it| it.pass == Pass::Real);
        let passes = match check.needs_extremes() {
            true => Passes::ExactAndExtreme,
            false if is_recheck || was_real || check.status == Status::Imprecise => Passes::Both,
            false => Passes::Exact,
        };
        Brief { expected, passes, test: example.test.clone(), is_recheck }
    }

    fn work(&self, lab: &Lab<'_>, random: Random) -> Done {
        match self {
            Self::Triage(failure) => Done::Studied(triage(lab, failure, random)),
            Self::Inquiry(slow) => Done::Inquired(inquire(lab, slow).map(Box::new)),
            Self::Recheck(fault) => Done::Rechecked(recheck(lab, fault, random)),
            Self::Study(fault) => {
                let mut probing = Probing::new(lab, Fault::clone(fault), random);
                study(&mut probing, lab.typical);
                Done::Studied(Some(conclude(probing)))
            }
        }
    }
}

impl Jobs {
    pub fn new() -> Self {
        let (ask, requests) = channel::unbounded();
        Self {
            queues: BTreeMap::new(),
            backlog: VecDeque::new(),
            slow: SlowChecks::default(),
            running: Vec::new(),
            ask,
            requests,
            is_over: Arc::default(),
        }
    }

    pub fn offer(&mut self, failure: Example) {
        let waiting = &mut self.queues.entry(engine_of(&failure)).or_default().waiting;
        waiting.push(failure);
        waiting.sort_by(|a, b| {
            harmlessness(a).cmp(&harmlessness(b)).then(a.size().total_cmp(&b.size()))
        });
        // The last goes, unless it alone has its symptom.
        let symptom = |example: &Example| Symptom::of(&example.check);
        let is_repeat =
            |one: &Example| waiting.iter().filter(|it| symptom(it) == symptom(one)).count() > 1;
        if let Some(position) =
            waiting.iter().rposition(is_repeat).filter(|_| waiting.len() > WAITING)
        {
            waiting.remove(position);
        }
    }

    /// Takes out the waiting failures that have been explained meanwhile.
    pub fn take_explained(&mut self, is_explained: impl Fn(&Example) -> bool) -> Vec<Example> {
        self.queues
            .values_mut()
            .flat_map(|queue| queue.waiting.extract_if(.., |it| is_explained(it)))
            .collect()
    }

    /// Queues the inquiry that is due after so many seconds of hunting, unless one is under way.
    pub fn inquire(&mut self, hunted: f64) {
        let mut all = self.backlog.iter().chain(self.running.iter().map(|(job, _)| &**job));
        if !all.any(|job| matches!(job, Job::Inquiry(_))) {
            self.backlog.extend(self.slow.next(hunted).map(|slow| Job::Inquiry(slow.into())));
        }
    }

    /// The job that is to start now, if any. Late in a hunt, that is only one for a default pick.
    pub fn next_job(&mut self, is_late: bool) -> Option<Job> {
        let in_hand = Vec::from_iter(self.running.iter().filter_map(|(job, _)| job.failure()));
        let is_costly = |it: &Example| {
            !it.is_on_a_pick() && (Symptom::of(&it.check).is_fatal() || it.case.is_large())
        };
        let has_room = |it: &Example| match it.is_on_a_pick() {
            true => self.running.len() < RUNNING_WITH_PICKS,
            false => {
                !is_late
                    && self.running.len() < RUNNING
                    && (!is_costly(it)
                        || in_hand.iter().filter(|it| is_costly(it)).count() < COSTLY)
            }
        };
        let free = self.queues.iter_mut().filter(|(engine, it)| {
            it.attempts < ATTEMPTS && in_hand.iter().all(|own| engine_of(own) != **engine)
        });
        let ready = free
            .map(|(_, queue)| queue)
            .filter(|queue| queue.waiting.first().is_some_and(has_room));
        match ready.min_by_key(|it| {
            (!it.waiting[0].is_on_a_pick(), it.attempts, harmlessness(&it.waiting[0]))
        }) {
            Some(queue) if self.backlog.is_empty() || queue.waiting[0].is_on_a_pick() => {
                queue.attempts += 1;
                Some(Job::Triage(queue.waiting.remove(0).into()))
            }
            _ if self.running.len() < RUNNING => self.backlog.pop_front(),
            _ => None,
        }
    }

    /// `faults` are the others that hold on this stack.
    pub fn start(
        &mut self,
        job: Job,
        (faults, typical): (Vec<Fault>, Arc<[Case]>),
        stack: Stack,
        random: Random,
    ) {
        let (brief, job, ask, is_over) =
            (Arc::new(job.brief()), Arc::new(job), self.ask.clone(), self.is_over.clone());
        // Once a job has met a crash, its own or another, more are likely to lie near.
        let may_crash = Cell::new(brief.expected.iter().any(|(_, symptom)| symptom.is_fatal()));
        let has_hung = Cell::new(brief.expects_hang());
        let run = move |candidates: &[CaseNode]| {
            let send = |candidate: &CaseNode| {
                let (reply, answer) = channel::bounded(1);
                let request = Request {
                    candidate: candidate.clone(),
                    brief: brief.clone(),
                    may_crash: may_crash.get(),
                    reply,
                };
                ask.send(request).ok().map(|()| answer)
            };
            let answers: Vec<_> = candidates.iter().map(send).collect::<Option<_>>()?;
            let checks: Vec<Vec<Check>> =
                answers.iter().map(|answer| answer.recv().ok()).collect::<Option<_>>()?;
            may_crash.set(
                may_crash.get() || checks.iter().flatten().any(|it| Symptom::of(it).is_fatal()),
            );
            (!is_over.load(Relaxed)).then_some(checks)
        };
        let own = job.clone();
        let work = move || {
            own.work(
                &Lab { run: &run, faults: &faults, typical: &typical, stack, has_hung },
                random,
            )
        };
        self.running.push((job, thread::spawn(work)));
    }

    pub fn next_request(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }

    /// Answers no more, so that each job ends with what it has.
    pub fn close(&mut self) {
        self.is_over.store(true, Relaxed);
        self.requests = channel::never();
    }

    /// A job that has ended, or after [`Self::close`] any job.
    pub fn next_ended(&mut self) -> Option<(Arc<Job>, Done)> {
        let position = self
            .running
            .iter()
            .position(|(_, thread)| thread.is_finished() || self.is_over.load(Relaxed))?;
        let (job, thread) = self.running.remove(position);
        // A failure whose job panicked stays in the journal as it is.
        Some((job, thread.join().unwrap_or(Done::Studied(None))))
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    /// Of the failures that no job has begun on, each engine's foremost with each symptom.
    pub fn waiting(&self) -> impl Iterator<Item = &Example> {
        self.queues.values().flat_map(|queue| {
            BTreeMap::from_iter(queue.waiting.iter().rev().map(|it| (Symptom::of(&it.check), it)))
                .into_values()
        })
    }

    /// What the failures that are not yet understood are taken to mean for a case, so that they too
    /// are neither confirmed nor crashed on again: those in hand, and those that cost a worker.
    pub fn suspected(&self, case: &Case) -> impl Iterator<Item = (Algo, Symptom)> {
        let fatal = self
            .queues
            .values()
            .flat_map(|it| &it.waiting)
            .filter(|it| Symptom::of(&it.check).is_fatal());
        let open = fatal.chain(self.running.iter().filter_map(|(job, _)| job.failure()));
        open.filter(|it| it.is_like(case))
            .map(|it| (it.check.algo.family(), Symptom::of(&it.check)))
    }
}

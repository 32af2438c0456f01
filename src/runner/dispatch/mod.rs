//! All scheduling state, as a state machine without processes or a clock.
//!
//! Its caller passes in [`Event`]s and elapsed time, and carries out the [`Action`]s that result.

mod assignment;
mod backlog;
mod blame;
mod cases;
mod event;
mod feeding;
mod limits;
mod order;
mod recovery;
mod storm;
mod triage;
mod worker;

use std::{collections::VecDeque, time::Duration};

use backlog::Backlog;
pub use cases::Care;
use cases::{Cases, KNOWN_GOOD_ID};
pub use event::{Action, End, Event, Message, PULSE};
pub(super) use event::{HEADING, with_output};
use event::{Loss, OWN_ERROR};
use indexmap::IndexSet;
use limits::Pace;
use triage::CrashTriage;
use worker::Life;
pub use worker::{Activity, LongCase, Worker, devices};

use super::RunOptions;
use crate::{
    checker::{Progress, Stage},
    compiler::{CaseId, CaseNode, JobGraph},
    device::DeviceError,
    outcome::{DeviceInfo, Phase, Work},
};

/// Decides what each worker does, for one graph.
#[derive(Debug)]
pub struct Dispatcher<'a> {
    cases: Cases<'a>,
    options: &'a RunOptions,
    workers: &'a mut [Worker],
    /// One for each group of devices.
    backlogs: Vec<Backlog<'a>>,
    /// Each worker's position in `backlogs`.
    groups: Vec<usize>,
    /// What waits for a reserved worker: cases that are large or may crash, and the suspects of others' crashes.
    risky: VecDeque<CrashTriage>,
    actions: VecDeque<Action>,
}

impl<'a> Dispatcher<'a> {
    /// A dispatcher for the cases that are `wanted` on each group of devices.
    pub fn new(
        graph: &'a JobGraph,
        options: &'a RunOptions,
        workers: &'a mut [Worker],
        wanted: impl Fn(&str, CaseId) -> bool,
    ) -> Self {
        let mut names = IndexSet::new();
        let group = |worker: &Worker| {
            options.on.group(&worker.record.label, &worker.record.info).to_owned()
        };
        let groups: Vec<_> =
            workers.iter().map(|worker| names.insert_full(group(worker)).0).collect();
        let backlog = |name: &String| {
            let members = || workers.iter().filter(|worker| group(worker) == *name);
            Backlog::new(graph, members().count(), members().map(Worker::lanes).sum(), |case| {
                wanted(name, case)
            })
        };
        let backlogs = names.iter().map(backlog).collect();
        let mut dispatcher = Self {
            cases: Cases::new(graph),
            options,
            workers,
            backlogs,
            groups,
            risky: VecDeque::new(),
            actions: VecDeque::new(),
        };
        dispatcher.tick(Duration::ZERO);
        dispatcher.feed_all();
        dispatcher
    }

    pub fn workers(&self) -> &[Worker] {
        self.workers
    }

    pub fn next_action(&mut self) -> Option<Action> {
        let action = self.actions.pop_front();
        if let Some(Action::Finish(_, case, _)) = &action {
            self.cases.forget(*case);
        }
        action
    }

    /// Whether a worker would take a case that is added now, or as soon as it has started.
    pub fn has_room(&self) -> bool {
        self.workers.iter().zip(&self.groups).any(|(worker, &group)| {
            let is_free = !worker.is_retired() && !worker.reserved && worker.triage.is_none();
            is_free && group == 0 && backlog::has_room(&worker.assignment, worker.lanes)
        }) && self.backlogs[0].is_empty()
    }

    /// Adds a case for the first group of devices. No case of the graph has its id.
    pub fn add(&mut self, case: CaseId, node: CaseNode, care: Care) {
        let Care { may_crash, needs_room, patience } = care;
        let has_limit = self.options.timeout.or(node.settings.timeout).is_some();
        self.cases.patience.extend(patience.filter(|_| !has_limit).map(|it| (case, it)));
        self.cases.roomy.extend((needs_room || node.case.is_large()).then_some(case));
        self.cases.added.insert(case, node);
        let is_large = self.cases.roomy.contains(&case) && self.has_roomy_worker();
        if is_large || (may_crash && self.has_reserved_worker()) {
            self.risky
                .push_back(CrashTriage { is_expected: may_crash, ..CrashTriage::foreseen(case) });
        } else {
            self.backlogs[0].put_first([case]);
        }
        self.feed_all();
    }

    fn has_reserved_worker(&self) -> bool {
        self.workers.iter().any(|worker| worker.reserved && !worker.roomy && !worker.is_retired())
    }

    fn has_roomy_worker(&self) -> bool {
        self.workers.iter().any(|worker| worker.roomy && !worker.is_retired())
    }

    pub fn is_up(&self) -> bool {
        self.workers.iter().all(|worker| matches!(worker.life, Life::Ready | Life::Retired))
    }

    /// Whether no case is left that any worker could run.
    pub fn is_done(&self) -> bool {
        let mut workers = self.workers.iter().zip(&self.groups);
        workers.all(|(worker, &group)| {
            let is_waited_for = match worker.reserved {
                true => !self.risky.is_empty(),
                false => !self.backlogs[group].is_empty(),
            };
            worker.is_retired() || !(worker.has_work() || is_waited_for)
        })
    }

    /// Whether cases are waiting. Once it is done, those are cases that no device is left for.
    pub fn is_stranded(&self) -> bool {
        !self.backlogs.iter().all(Backlog::is_empty)
    }

    /// Gives up all work in hand, and names the workers that must be killed for that.
    pub fn dismiss(&mut self) -> Vec<usize> {
        let mut busy = Vec::new();
        for position in 0..self.workers.len() {
            let worker = &self.workers[position];
            let is_expected = worker.triage.as_ref().is_some_and(|it| it.is_expected);
            if let Life::Dying(Loss::Poisoned(cause)) = &worker.life
                && !is_expected
            {
                let cases = worker.assignment.flights.keys().copied().collect();
                self.leave_untraced(position, &cause.clone(), cases);
            } else if let Life::Dying(Loss::Bug(cause)) = &worker.life {
                self.gap(position, format!("{OWN_ERROR}: {cause}"));
            }
            self.break_off_triage(position);
            while let Some(waiting) = self.risky.pop_front() {
                self.workers[position].triage = Some(waiting);
                self.break_off_triage(position);
            }
            let worker = &mut self.workers[position];
            if worker.assignment.tasks > 0 {
                worker.enter(Life::Dying(Loss::Dismissed));
                busy.push(position);
            }
            worker.take_assignment();
        }
        busy
    }

    pub fn tick(&mut self, elapsed: Duration) {
        for position in 0..self.workers.len() {
            let worker = &mut self.workers[position];
            worker.waited += elapsed;
            if let (Life::Ready, Some(triage)) = (&worker.life, &mut worker.triage) {
                triage.spent += elapsed;
            }
            match worker.activity() {
                Activity::Idle => worker.timings.add(Phase::Idle, elapsed.as_secs_f64()),
                Activity::Retired => {}
                _ if matches!(worker.life, Life::Ready) => {}
                _ => worker.timings.add(Phase::StartUp, elapsed.as_secs_f64()),
            }
            let within = |limit| humantime::format_duration(limit);
            match worker.life {
                Life::Down(pause) if worker.waited >= pause => self.start(position),
                Life::Starting if worker.waited > limits::STARTING => {
                    let cause =
                        format!("the worker was not ready within {}", within(limits::STARTING));
                    self.kill(position, Loss::Machine(cause));
                }
                Life::Ready if worker.assignment.tasks == 0 => worker.waited = Duration::ZERO,
                Life::Ready if worker.waited > limits::SILENCE => {
                    let cause = format!("the worker was frozen for {}", within(limits::SILENCE));
                    self.kill(position, Loss::Outside(cause));
                }
                Life::Dying(_) if worker.waited > limits::DYING => {
                    let cause = format!(
                        "the worker did not end within {} of a kill",
                        within(limits::DYING)
                    );
                    self.retire(position, cause);
                }
                _ => {}
            }
        }
    }

    /// Takes in something that happened to the worker at `position`.
    pub fn handle(&mut self, position: usize, event: Event) {
        let worker = &mut self.workers[position];
        match (&worker.life, event) {
            (Life::Retired | Life::Down(_), _) => {}
            (_, Event::Ended(end)) => self.recover(position, &end),
            // What a worker says once it has failed cannot be trusted.
            (Life::Dying(_), Event::Said(_)) => {}
            (_, Event::Said(message)) => {
                worker.waited = Duration::ZERO;
                self.hear(position, message);
                while self.feed(position) {}
            }
        }
    }

    fn hear(&mut self, position: usize, message: Message) {
        let worker = &mut self.workers[position];
        match message {
            Message::Gpus(_) => {}
            Message::Ready(info) if identity(&info) != identity(&worker.record.info) => {
                self.retire(
                    position,
                    "its GPU, its cuDNN or its cuBLASLt changed during the run".to_owned(),
                );
            }
            Message::Ready(_) => {
                worker.enter(Life::Ready);
                worker.was_ready = true;
            }
            Message::Progress(progress) => self.follow(position, progress),
            Message::Memory(memory) => worker.note_memory(memory),
            Message::TaskDone(memory) => {
                worker.note_memory(memory);
                worker.assignment.tasks = worker.assignment.tasks.saturating_sub(1);
                if worker.assignment.tasks == 0 && worker.assignment.has_cases() {
                    // The worker counts as busy until its cases have been taken back.
                    worker.assignment.tasks = 1;
                    self.kill(
                        position,
                        Loss::Machine("the worker left cases unfinished".to_owned()),
                    );
                }
            }
            Message::Pulse => {
                if let Some(limit) = worker.assignment.pulse() {
                    let cause = format!("no answer within {}", humantime::format_duration(limit));
                    self.kill(position, Loss::Stall(cause));
                }
            }
            Message::Failed(DeviceError::Poisoned(cause)) => {
                self.kill(position, Loss::Poisoned(cause))
            }
            // A library that does not start may only lack memory for a while.
            Message::Failed(DeviceError::Library(cause)) if matches!(worker.life, Life::Ready) => {
                self.retire(position, cause);
            }
            Message::Bug(cause) => self.kill(position, Loss::Bug(cause)),
            Message::Failed(error) => self.kill(position, Loss::Machine(error.to_string())),
        }
    }

    fn follow(&mut self, position: usize, progress: Progress) {
        let worker = &mut self.workers[position];
        match progress {
            Progress::Entering { case, stage, algo } if worker.assignment.holds(case) => {
                let timeout = self.options.timeout.filter(|_| case != KNOWN_GOOD_ID);
                let pace = match self.options.work {
                    Work::Hunt => Pace::Hunt { is_alone: worker.triage.is_some() },
                    _ => Pace::Run,
                };
                let device = (worker.record.info.kind, pace);
                let limit = limits::stage(stage, self.cases.node(case), device, timeout);
                let is_awaited = stage == Stage::Running && worker.triage.is_some();
                let patience = self.cases.patience.get(&case).copied().filter(|_| is_awaited);
                worker.assignment.enter(case, stage, algo, patience.or(limit));
            }
            Progress::Picked { case, algos } if worker.assignment.holds(case) => {
                self.cases.picked.entry(case).or_default().extend(algos);
            }
            Progress::Launching { case, check } if worker.assignment.holds(case) => {
                worker
                    .triage
                    .iter_mut()
                    .for_each(|triage| triage.suspects[0].launched = Some((*check).clone()));
            }
            Progress::Checked { case, check } if worker.assignment.holds(case) => {
                worker.assignment.count_check(case, check.algo.clone());
                if case != KNOWN_GOOD_ID {
                    self.actions.push_back(Action::Keep(position, case, check.clone()));
                }
                // Only news counts, or a loss after the same checks could repeat for ever.
                if worker.triage.as_mut().is_some_and(|t| t.suspects[0].settle(*check)) {
                    worker.made_progress();
                }
            }
            Progress::Finished { case, outcome } if worker.assignment.holds(case) => {
                worker.assignment.finish(case, self.cases.node(case).cost());
                worker.made_progress();
                self.conclude(position, case, outcome);
            }
            _ => {}
        }
    }
}

/// What must stay the same for a device's results to belong together.
fn identity(info: &DeviceInfo) -> impl PartialEq {
    (&info.uuid, info.cudnn(), info.cublaslt())
}

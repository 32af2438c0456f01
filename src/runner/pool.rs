//! Worker processes that stay up from one graph to the next, and the loop that serves them.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io, mem,
    ops::ControlFlow,
    os::fd::AsRawFd,
    time::{Duration, Instant},
};

use crossbeam::channel::{self, Receiver, Sender};
use itertools::Itertools;

use super::{
    Finished, PoolOptions, RunOptions, Sink,
    allot::{allot, cores},
    dispatch::{Action, Care, Dispatcher, End, Event, Message, Worker},
    process::Process,
    protocol::Order,
    sharing::Demand,
};
use crate::{
    compiler::{CaseNode, JobGraph},
    conv::Bytes,
    device::{DeviceError, DeviceRequest, Plant},
    journal::Ending,
    outcome::{DeviceKind, Outcome, Phase, Timings, Work},
};

const TICK: Duration = Duration::from_millis(50);

/// A longer gap between ticks means that this process was suspended, which is no worker's fault.
const LONGEST_TICK: Duration = Duration::from_millis(500);

/// Workers wait for a slow sink once this many events are queued, so that memory stays flat.
const QUEUED_EVENTS: usize = 1024;

/// How long workers get to end by themselves, and then again to die.
const FAREWELL: Duration = Duration::from_secs(3);

/// One worker process for each device. Dropping the pool ends them.
#[derive(Debug)]
pub struct Pool {
    pub(super) workers: Vec<Worker>,
    processes: Processes,
    fallback: Option<DeviceError>,
}

impl Pool {
    /// Starts the workers and waits until each is ready or retired. It fails if none is ready.
    pub fn start(options: &PoolOptions) -> Result<Self, DeviceError> {
        Self::start_for(options, Work::Check)
    }

    /// The same, with the workers that suit this work.
    pub fn start_for(
        options: &PoolOptions,
        demand: impl Into<Demand>,
    ) -> Result<Self, DeviceError> {
        let started = Instant::now();
        let plants = [Plant::from_environment()?, options.plants.clone()].concat();
        let demand = demand.into();
        let allotment = allot(options, &demand)?;
        let mut workers = allotment.workers;
        // A fault that is planted on every device stands for the library's, and would strike the
        // known-good case too.
        if plants.iter().any(|plant| plant.worker.is_none()) {
            workers.iter_mut().for_each(Worker::trust);
        }
        let request = |(position, worker): (usize, &Worker)| {
            let plants =
                plants.iter().filter(|plant| plant.worker.is_none_or(|only| only == position));
            DeviceRequest {
                kind: worker.record.info.kind,
                memory_limit: worker.record.memory_limit,
                cudnn: options.cudnn.clone(),
                plants: plants.cloned().collect(),
            }
        };
        let turns = turns(&workers, demand.work).map_err(|error| {
            DeviceError::Machine(format!("cannot make a file for the workers' turns: {error}"))
        })?;
        let (events, inbox) = channel::bounded(QUEUED_EVENTS);
        let mut processes = Processes {
            options: options.clone(),
            requests: workers.iter().enumerate().map(request).collect(),
            running: workers.iter().map(|_| None).collect(),
            turns,
            events,
            inbox,
        };

        let (graph, options) = (JobGraph::default(), RunOptions::default());
        let mut dispatcher = Dispatcher::new(&graph, &options, &mut workers, |_, _| false);
        processes.serve(&mut dispatcher, &mut |_: Finished<'_>| {}, Dispatcher::is_up);
        let reasons: Option<Vec<_>> = workers.iter().map(|w| w.record.retired.as_ref()).collect();
        if let Some([reason, ..]) = reasons.as_deref() {
            return Err(DeviceError::Machine(format!(
                "{} cannot be used: {reason}",
                workers[0].record.label
            )));
        }
        // This includes listing the GPUs, and is finer than the dispatcher's ticks.
        let start_up = Timings([(Phase::StartUp, started.elapsed().as_secs_f64())].into());
        workers.iter_mut().for_each(|worker| worker.timings = start_up.clone());
        Ok(Self { workers, processes, fallback: allotment.fallback })
    }

    /// The workers, in the order of the chosen devices.
    pub fn workers(&self) -> &[Worker] {
        &self.workers
    }

    /// Why `auto` took the CPU, if it did.
    pub fn fallback(&self) -> Option<&DeviceError> {
        self.fallback.as_ref()
    }

    /// Runs the cases that `sink` wants, until all are finished, it breaks, or no device is left.
    /// Only the graph's `cases` and `jobs` matter.
    pub fn run(&mut self, graph: &JobGraph, options: &RunOptions, sink: &mut dyn Sink) -> Ending {
        let mut dispatcher = Dispatcher::new(graph, options, &mut self.workers, |group, case| {
            sink.wants(group, case)
        });
        let stopped = self.processes.serve(&mut dispatcher, sink, Dispatcher::is_done);
        stopped.unwrap_or(if dispatcher.is_stranded() {
            Ending::NoDevices
        } else {
            Ending::Finished
        })
    }

    /// Whether a case that does not fit could get a larger arena.
    pub(super) fn can_grow(&self) -> bool {
        let mut workers = self.workers.iter().zip(&self.processes.requests);
        workers.any(|(worker, request)| {
            !worker.is_retired() && request.memory_limit < worker.most_memory
        })
    }

    /// Leaves one worker for each label, with an arena of this size or the most that it may have.
    pub(super) fn grow(&mut self, needed: Bytes) {
        self.processes.end();
        // A new channel, so that the end of a worker that is slow to die is not taken for its successor's.
        (self.processes.events, self.processes.inbox) = channel::bounded(QUEUED_EVENTS);
        self.processes.running.fill_with(|| None);
        let mut labels = HashSet::new();
        let lanes = self
            .workers
            .iter()
            .into_grouping_map_by(|it| it.record.label.clone())
            .fold(0, |sum, _, it| sum + it.lanes);
        for (worker, request) in self.workers.iter_mut().zip(&mut self.processes.requests) {
            let stays = !worker.is_retired() && labels.insert(worker.record.label.clone());
            request.memory_limit = needed.max(request.memory_limit).min(worker.most_memory);
            worker.lanes = worker.lanes.max(lanes[&worker.record.label].min(12));
            worker.replace(stays.then_some(request.memory_limit));
        }
    }

    /// Runs a few cases and gives their outcomes in the same order. It fails if no device is left.
    pub fn check(
        &mut self,
        cases: &[CaseNode],
        options: &RunOptions,
    ) -> Result<Vec<Outcome>, DeviceError> {
        let graph = JobGraph::of_cases(cases.to_vec());
        let mut outcomes = vec![None; cases.len()];
        self.run(&graph, options, &mut |Finished { case, outcome, .. }: Finished<'_>| {
            outcomes[case.0 as usize] = Some(outcome);
        });
        outcomes.into_iter().collect::<Option<_>>().ok_or_else(|| {
            let reason = self.workers.iter().find_map(|worker| worker.record.retired.as_deref());
            DeviceError::Machine(format!("no device is left: {}", reason.unwrap_or_default()))
        })
    }

    /// Lets the workers end while the caller does something else. Dropping what is returned waits
    /// for them.
    pub fn close(mut self) -> impl Sized {
        self.processes.close();
        self.processes
    }
}

#[derive(Debug)]
struct Processes {
    options: PoolOptions,
    requests: Vec<DeviceRequest>,
    running: Vec<Option<Process>>,
    /// For each GPU with several workers, the files by which they take turns.
    turns: HashMap<DeviceKind, [File; 2]>,
    events: Sender<(usize, Event)>,
    inbox: Receiver<(usize, Event)>,
}

impl Processes {
    /// Passes events to the dispatcher until `done`, or until the sink breaks, and then says why.
    fn serve<'a>(
        &mut self,
        dispatcher: &mut Dispatcher<'a>,
        sink: &mut dyn Sink,
        done: fn(&Dispatcher<'a>) -> bool,
    ) -> Option<Ending> {
        let mut ticked = Instant::now();
        let mut stopped = sink.tick(dispatcher.workers()).break_value();
        loop {
            // Results come first, as the sink may answer one with further cases.
            loop {
                while let Some(action) = dispatcher.next_action() {
                    stopped = stopped.or(self.perform(action, dispatcher, sink).break_value());
                }
                let has_room = stopped.is_none() && dispatcher.has_room();
                let Some((case, node)) = has_room.then(|| sink.next_case()).flatten() else {
                    break;
                };
                let care = Care {
                    may_crash: sink.expects_crash(case),
                    needs_room: sink.needs_room(case),
                    patience: sink.patience(case),
                };
                dispatcher.add(case, node, care);
            }
            if stopped.is_some() {
                for worker in dispatcher.dismiss() {
                    self.running[worker].iter().for_each(Process::kill);
                }
                return stopped;
            }
            if done(dispatcher) {
                return None;
            }
            if let Some((worker, event)) = self.receive(ticked + TICK) {
                dispatcher.handle(worker, event);
            }
            if ticked.elapsed() >= TICK {
                dispatcher
                    .tick(mem::replace(&mut ticked, Instant::now()).elapsed().min(LONGEST_TICK));
                stopped = sink.tick(dispatcher.workers()).break_value();
            }
        }
    }

    fn receive(&mut self, deadline: Instant) -> Option<(usize, Event)> {
        let (worker, event) = self.inbox.recv_deadline(deadline).ok()?;
        if matches!(event, Event::Ended(_)) {
            self.running[worker] = None;
        }
        Some((worker, event))
    }

    fn perform(
        &mut self,
        action: Action,
        dispatcher: &mut Dispatcher<'_>,
        sink: &mut dyn Sink,
    ) -> ControlFlow<Ending> {
        match action {
            Action::Start(worker) => {
                if let Err(error) = self.start(worker, dispatcher.workers()[worker].lanes()) {
                    dispatcher.handle(worker, Event::Said(Message::Failed(error)));
                    dispatcher.handle(worker, Event::Ended(End::default()));
                }
            }
            Action::Send(worker, mut task) => {
                sink.prepare(&mut task, &dispatcher.workers()[worker].record);
                if let Some(process) = &self.running[worker] {
                    process.send(Order::Run(task));
                }
            }
            Action::Kill(worker) => self.running[worker].iter().for_each(Process::kill),
            Action::Keep(worker, case, check) => {
                sink.checked(case, &dispatcher.workers()[worker].record, *check);
            }
            Action::Finish(worker, case, outcome) => {
                let device = &dispatcher.workers()[worker].record;
                return sink.finished(Finished { case, device, outcome });
            }
            Action::Notice(text) => sink.notice(&text),
        }
        ControlFlow::Continue(())
    }

    fn start(&mut self, worker: usize, lanes: usize) -> Result<(), DeviceError> {
        let request = self.requests[worker].clone();
        let path =
            |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        let turns = self.turns.get(&request.kind).map(|files| files.each_ref().map(path));
        let order = Order::Open { request, lanes, turns };
        let threads = (cores() / self.running.len()).max(1);
        let events = self.events.clone();
        let deliver = move |event| {
            // With the pool gone there is nobody to tell.
            let _ = events.send((worker, event));
        };
        self.running[worker] = Some(Process::start(&self.options, Some(threads), order, deliver)?);
        Ok(())
    }

    fn close(&mut self) {
        self.running.iter_mut().flatten().for_each(Process::close);
    }

    fn end(&mut self) {
        self.close();
        self.await_ends();
        self.running.iter().flatten().for_each(Process::kill);
        self.await_ends();
    }

    fn await_ends(&mut self) {
        let deadline = Instant::now() + FAREWELL;
        while self.running.iter().any(Option::is_some) && Instant::now() < deadline {
            self.receive(deadline);
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.end();
    }
}

/// A hunt meets hangs, and all its workers would wait for each behind one that wants to time.
fn turns(workers: &[Worker], work: Work) -> io::Result<HashMap<DeviceKind, [File; 2]>> {
    let gpus = workers.iter().map(|it| it.record.info.kind).filter(|&kind| kind != DeviceKind::Cpu);
    gpus.filter(|_| work != Work::Hunt)
        .duplicates()
        .map(|kind| Ok((kind, [tempfile::tempfile()?, tempfile::tempfile()?])))
        .collect()
}

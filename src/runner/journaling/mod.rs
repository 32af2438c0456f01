//! A run that keeps its results in a folder, from which it can be resumed.

use std::{ops::ControlFlow, time::Instant};

use hangs::Hangs;
use rustc_hash::FxHashMap;
use unfinished::{Key, Unfinished};

use super::{Finished, Pool, RunOptions, Sink, dispatch::Worker};
use crate::{
    checker::{Isolation, Task},
    compiler::{CaseId, Entry, JobGraph},
    conv::Bytes,
    fault::Faults,
    journal::{CaseRecord, DeviceRecord, Ending, JournalError, JournalWriter, RunRecord},
    oracle::Status,
    outcome::{Check, DEFAULT_MEMORY_LIMIT, Outcome},
};

mod hangs;
mod remaining;
mod saver;
mod start;
mod succession;
mod unfinished;

pub use remaining::Remaining;
pub use saver::RunSaver;
pub use start::environment;

/// A line that has been added to the journal.
#[derive(Clone, Copy, Debug)]
pub struct Recorded<'a> {
    pub record: &'a CaseRecord,
    pub entry: &'a Entry,
    pub device: &'a DeviceRecord,
}

/// Follows a [`Journaling`]. Breaking stops the run, for the reason given. `()` only lets it run.
pub trait Observer {
    fn recorded(&mut self, _recorded: Recorded<'_>) -> ControlFlow<Ending> {
        ControlFlow::Continue(())
    }

    /// As [`Sink::notice`].
    fn notice(&mut self, _text: &str) {}

    /// As [`Sink::tick`].
    fn tick(&mut self, _workers: &[Worker], _remaining: &Remaining) -> ControlFlow<Ending> {
        ControlFlow::Continue(())
    }
}

impl Observer for () {}

/// The sink that appends to a run's journal.
pub struct Journaling<'a> {
    graph: &'a JobGraph,
    saver: RunSaver<'a>,
    remaining: Remaining,
    unfinished: Unfinished,
    observer: &'a mut dyn Observer,
    known: &'a Faults,
    /// By the device's label, as one bad card must not take an engine from the others.
    hangs: FxHashMap<String, Hangs>,
    /// While the pool can grow, the largest arena that a case which did not fit has asked for.
    outgrown: Option<Bytes>,
}

impl<'a> Journaling<'a> {
    /// Goes on with `run` in the writer's folder. `started` is when this start's wall time began.
    /// The failures of the `known` faults are not confirmed alone again.
    pub fn new(
        graph: &'a JobGraph,
        writer: &'a mut JournalWriter,
        run: RunRecord,
        remaining: Remaining,
        started: Instant,
        (observer, known): (&'a mut dyn Observer, &'a Faults),
    ) -> Self {
        let run = RunRecord { seconds: run.seconds.max(remaining.latest()), ..run };
        let unfinished = Unfinished::read(graph, &run, &remaining);
        let (saver, hangs) = (RunSaver::new(writer, run, started), FxHashMap::default());
        Self { graph, saver, remaining, unfinished, observer, known, hangs, outgrown: None }
    }

    /// Runs what remains. The error is why the run's folder could not be written to the end.
    pub fn run(
        mut self,
        pool: &mut Pool,
        options: &RunOptions,
    ) -> (RunRecord, Result<(), JournalError>) {
        self.outgrown = pool.can_grow().then_some(Bytes(0));
        let mut ending = match self.saver.tick(pool.workers()) {
            ControlFlow::Continue(()) => pool.run(self.graph, options, &mut self),
            ControlFlow::Break(ending) => ending,
        };
        if let (Ending::Finished, Some(needed @ Bytes(1..))) = (ending, self.outgrown.take()) {
            pool.grow(needed);
            ending = pool.run(self.graph, options, &mut self);
        }
        self.end(ending, pool.workers())
    }

    /// Writes the last `run.json`. [`Self::run`] does so itself.
    pub fn end(
        mut self,
        ending: Ending,
        workers: &[Worker],
    ) -> (RunRecord, Result<(), JournalError>) {
        let ending = match ending {
            Ending::FailFast | Ending::MaxTime if self.remaining.records() == 0 => Ending::Finished,
            // The cases of a device that took no part in this start are still owed.
            Ending::Finished if self.remaining.records() > 0 => Ending::NoDevices,
            ending => ending,
        };
        self.hand_over_unfinished(workers);
        self.saver.end(ending, workers)
    }

    fn key(&self, case: CaseId, device: &DeviceRecord) -> Key {
        (case, self.saver.run().on.group(&device.label, &device.info).to_owned())
    }

    /// Gives the saver a record for each entry of each case that has some of its checks.
    fn hand_over_unfinished(&mut self, workers: &[Worker]) {
        let is_retired = |label: &str| {
            workers.iter().any(|w| w.record.label == label && w.record.retired.is_some())
        };
        let mut records = Vec::new();
        for ((case, _), kept) in self.unfinished.iter(is_retired) {
            let outcome = Outcome { checks: kept.checks.clone(), ..Outcome::default() };
            let record =
                self.saver.describe(&self.graph.cases[case.0 as usize].case, &kept.label, outcome);
            records.extend(self.remaining.entries_of(*case).map(|entry| {
                let test = &self.graph.tests[self.graph.entries[entry as usize].test as usize];
                CaseRecord { entry, class: test.class.clone(), ..record.clone() }
            }));
        }
        self.saver.keep_unfinished(records);
    }
}

impl Sink for Journaling<'_> {
    fn wants(&self, group: &str, case: CaseId) -> bool {
        self.remaining.holds(group, case)
    }

    fn prepare(&mut self, task: &mut Task, device: &DeviceRecord) {
        let so_far = match &task.isolation {
            Isolation::Together => &[][..],
            Isolation::Alone { settled, .. } => settled,
        };
        for case in &mut task.cases {
            case.hints.known = self.known.expected(&case.case, &device.info);
            case.hints.strays = [self.known, Faults::catalogue()]
                .map(|it| it.strays(&case.case, &device.info))
                .concat();
            let hangs = self.hangs.entry(device.label.clone()).or_default();
            case.hints.avoided = hangs.set_aside(&case.case, so_far);
            case.hints.reports_early = true;
            // A case that has checks to its name is in the midst of a triage.
            if so_far.is_empty() {
                case.hints.checked = self.unfinished.start(&self.key(case.id, device), device);
            }
        }
    }

    fn checked(&mut self, case: CaseId, device: &DeviceRecord, check: Check) {
        self.unfinished.add(self.key(case, device), device, check);
    }

    fn finished(
        &mut self,
        Finished { case, device, mut outcome }: Finished<'_>,
    ) -> ControlFlow<Ending> {
        let node = &self.graph.cases[case.0 as usize];
        let unfit = outcome.checks.iter().filter(|check| check.status == Status::NoMemory);
        let workspace = unfit.map(|check| check.workspace.unwrap_or_default()).max();
        if let (Some(needed), Some(workspace)) = (&mut self.outgrown, workspace) {
            // It stays owed, and its other checks are kept. The factor is for guards and neighbours.
            let own = node.case.estimated_memory().0.saturating_add(workspace.0).saturating_mul(2);
            *needed = Bytes(own).max(*needed).max(DEFAULT_MEMORY_LIMIT);
            for check in self.saver.count(outcome) {
                self.checked(case, device, check);
            }
            return ControlFlow::Continue(());
        }
        self.unfinished.finish(&self.key(case, device), &mut outcome.checks);
        let hangs = self.hangs.entry(device.label.clone()).or_default();
        for sentence in hangs.count(&node.case, &outcome.checks) {
            let gap = format!("On {}, {sentence}", device.label);
            if !self.saver.run().gaps.contains(&gap) {
                self.observer.notice(&gap);
                self.saver.add_gap(gap)?;
            }
        }
        let mut record = self.saver.record(&node.case, device, outcome);
        let group = self.saver.run().on.group(&device.label, &device.info);
        let mut flow = ControlFlow::Continue(());
        for position in self.remaining.take(self.graph, group, case) {
            let entry = &self.graph.entries[position as usize];
            record.entry = position;
            record.class.clone_from(&self.graph.tests[entry.test as usize].class);
            self.saver.write(|writer| writer.append(&record))?;
            if let stop @ ControlFlow::Break(_) =
                self.observer.recorded(Recorded { record: &record, entry, device })
            {
                flow = stop;
            }
        }
        self.saver.write(JournalWriter::flush)?;
        flow
    }

    fn notice(&mut self, text: &str) {
        self.observer.notice(text);
    }

    fn tick(&mut self, workers: &[Worker]) -> ControlFlow<Ending> {
        if self.saver.is_stale() {
            self.hand_over_unfinished(workers);
        }
        self.saver.tick(workers)?;
        self.observer.tick(workers, &self.remaining)
    }
}

//! Keeping `run.json` up to date, for any sink that writes a run's folder.

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use crate::{
    conv::Case,
    journal::{
        CaseRecord, DeviceRecord, Ending, FORMAT_VERSION, JournalError, JournalWriter, RunRecord,
    },
    outcome::{Check, Outcome, Timings},
    runner::dispatch::{Worker, devices},
};

/// How stale the times and peaks in `run.json` can be after a kill.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

/// One start's writing to a run's folder. After the first error it adds nothing to the journal,
/// and breaks with [`Ending::Disk`].
pub struct RunSaver<'a> {
    writer: &'a mut JournalWriter,
    run: RunRecord,
    /// The run's wall time before this start.
    earlier_seconds: f64,
    /// The time of the cases so far, and all time before this start.
    timings: Timings,
    started: Instant,
    saved: Option<Instant>,
    error: Option<JournalError>,
}

impl<'a> RunSaver<'a> {
    /// Goes on with `run` in the writer's folder. `started` is when this start's wall time began.
    pub fn new(writer: &'a mut JournalWriter, run: RunRecord, started: Instant) -> Self {
        let (earlier_seconds, timings) = (run.seconds, run.timings.clone());
        let run = RunRecord { ending: None, ..run };
        Self { writer, run, earlier_seconds, timings, started, saved: None, error: None }
    }

    pub fn run(&self) -> &RunRecord {
        &self.run
    }

    /// The wall time, over all the run's starts.
    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.started.elapsed().as_secs_f64()
    }

    /// Counts the time of a finished case that gets no record, and gives its checks.
    pub fn count(&mut self, outcome: Outcome) -> Vec<Check> {
        self.timings += &outcome.timings;
        outcome.checks
    }

    /// Counts a finished case's time, and gives its record, which lacks its entry and its class.
    pub fn record(&mut self, case: &Case, device: &DeviceRecord, outcome: Outcome) -> CaseRecord {
        self.timings += &outcome.timings;
        self.describe(case, &device.label, outcome)
    }

    /// The same record, without counting its time.
    pub(super) fn describe(&self, case: &Case, label: &str, outcome: Outcome) -> CaseRecord {
        let rounded = |seconds: f64| (seconds * 1e6).round() / 1e6;
        CaseRecord {
            format_version: FORMAT_VERSION,
            entry: 0,
            class: String::new(),
            name: case.to_string(),
            status: Check::worst(&outcome.checks),
            device: label.to_owned(),
            finished: rounded(self.seconds()),
            seconds: rounded(outcome.seconds),
            checks: outcome.checks,
        }
    }

    /// Adds to what keeps the run from passing, and saves that before any result can follow.
    pub fn add_gap(&mut self, sentence: String) -> ControlFlow<Ending> {
        self.run.gaps.push(sentence);
        let run = self.run.clone();
        self.write(|writer| writer.save_run(&run))
    }

    /// Writes to the folder, unless a write has failed: a line after a torn one would be damage.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut JournalWriter) -> Result<(), JournalError>,
    ) -> ControlFlow<Ending> {
        self.error = self.error.take().or_else(|| write(self.writer).err());
        match self.error {
            Some(_) => ControlFlow::Break(Ending::Disk),
            None => ControlFlow::Continue(()),
        }
    }

    /// Replaces [`RunRecord::unfinished`], from the next save on.
    pub(super) fn keep_unfinished(&mut self, records: Vec<CaseRecord>) {
        self.run.unfinished = records;
    }

    /// Whether the next tick will save `run.json`.
    pub(super) fn is_stale(&self) -> bool {
        self.saved.is_none_or(|saved| saved.elapsed() >= SAVE_INTERVAL)
    }

    /// Saves `run.json` at the first call, and then whenever it is stale.
    pub fn tick(&mut self, workers: &[Worker]) -> ControlFlow<Ending> {
        if self.is_stale() {
            self.save(workers);
        }
        self.write(|_| Ok(()))
    }

    /// Writes the last `run.json`. The error is why the folder could not be written to the end.
    pub fn end(
        mut self,
        ending: Ending,
        workers: &[Worker],
    ) -> (RunRecord, Result<(), JournalError>) {
        self.error = self.error.or(self.writer.sync().err());
        self.run.ending = Some(if self.error.is_some() { Ending::Disk } else { ending });
        self.save(workers);
        (self.run, self.error.map_or(Ok(()), Err))
    }

    fn save(&mut self, workers: &[Worker]) {
        self.run.seconds = self.seconds();
        self.run.timings = self.timings.clone();
        workers.iter().for_each(|worker| self.run.timings += &worker.timings);
        for now in devices(workers) {
            match self.run.devices.iter_mut().find(|device| device.label == now.label) {
                Some(device) => *device = now,
                None => self.run.devices.push(now),
            }
        }
        self.saved = Some(Instant::now());
        self.error = self.error.take().or(self.writer.save_run(&self.run).err());
    }
}

//! What every step knows of the case in hand, and how it tells of its progress.

use std::{cell::RefCell, time::Instant};

use super::{
    Peers,
    covered::Covered,
    footprint::Footprint,
    task::{Hints, Isolation, Progress, Stage, Task, TaskCase},
};
use crate::{
    compiler::CaseId,
    conv::{Algo, Bytes, Case, RunSettings, Step},
    device::{Device, DeviceError, backend::Lane, kernels::Kernels, library::Library},
    oracle::Status,
    outcome::{Check, Phase, Timings},
};

/// What stands for the case as a whole, where a check's name is wanted.
pub(super) const WHOLE_CASE: Algo = Algo::Step(Step::Case);

pub(super) struct Context<'a> {
    pub device: &'a Device,
    pub peers: &'a Peers,
    pub kernels: &'a dyn Kernels,
    pub library: &'a dyn Library,
    pub task: &'a Task,
    pub case: &'a Case,
    pub settings: &'a RunSettings,
    pub hints: &'a Hints,
    pub footprint: Footprint,
    pub timings: RefCell<Timings>,
    pub covered: RefCell<Covered>,
    id: CaseId,
    report: &'a dyn Fn(Progress),
}

impl<'a> Context<'a> {
    pub fn new(
        (device, peers, lane): (&'a Device, &'a Peers, &'a Lane),
        task: &'a Task,
        TaskCase { id, case, settings, hints }: &'a TaskCase,
        report: &'a dyn Fn(Progress),
    ) -> Self {
        let (kernels, library) = (&*lane.kernels, &*lane.library);
        let (footprint, timings) = (Footprint::new(case), RefCell::default());
        Self {
            device,
            peers,
            kernels,
            library,
            task,
            case,
            settings,
            hints,
            footprint,
            timings,
            covered: RefCell::default(),
            id: *id,
            report,
        }
    }

    /// Whether a crash must be traceable to one check.
    pub fn is_traced(&self) -> bool {
        matches!(self.task.isolation, Isolation::Alone { .. })
    }

    /// Whether checks are reported before the case ends, as a traced one's are anyway.
    pub fn reports_early(&self) -> bool {
        self.hints.reports_early && !self.is_traced()
    }

    /// Whether each execution is awaited and announced by itself, so that a time limit is its own.
    pub fn watches_each_execution(&self) -> bool {
        self.is_traced() || self.task.has_timeout || self.settings.timeout.is_some()
    }

    /// Announces a stage, and in a traced case the check that it is for.
    pub fn enter(&self, stage: Stage, algo: &Algo) {
        let algo = self.is_traced().then(|| algo.clone());
        (self.report)(Progress::Entering { case: self.id, stage, algo });
    }

    /// Waits for other threads. Meanwhile no time limit runs, and no crash is held against the case.
    pub fn wait<T>(&self, until: impl FnOnce() -> T) -> T {
        self.enter(Stage::Waiting, &WHOLE_CASE);
        let result = self.timed(Phase::Waiting, until);
        self.enter(Stage::Preparing, &WHOLE_CASE);
        result
    }

    /// Whether the case chose this offer before its worker was lost.
    pub fn picked_before(&self, algo: &Algo) -> bool {
        matches!(&self.task.isolation, Isolation::Alone { picked, .. } if picked.contains(algo))
    }

    /// Reports the offers that the case has chosen, so that it can run the same again.
    pub fn tell_picks(&self, algos: Vec<Algo>) {
        (self.report)(Progress::Picked { case: self.id, algos });
    }

    /// Reports what is known of a check before it is launched, in case that it takes the worker down.
    pub fn announce(&self, check: Check) {
        (self.report)(Progress::Launching { case: self.id, check: Box::new(check) });
    }

    /// Reports a check at once, so that a later crash cannot lose it.
    pub fn secure(&self, check: &Check) {
        (self.report)(Progress::Checked { case: self.id, check: Box::new(check.clone()) });
    }

    pub fn spend(&self, phase: Phase, seconds: f64) {
        self.timings.borrow_mut().add(phase, seconds);
    }

    /// Counts the device's time since the last call, and gives the seconds of each execution.
    pub fn spend_spans(&self) -> Result<Vec<f64>, DeviceError> {
        let spans =
            self.kernels.spans()?.into_iter().inspect(|&(phase, time)| self.spend(phase, time));
        Ok(spans.filter(|&(phase, _)| phase == Phase::Library).map(|(_, time)| time).collect())
    }

    /// Does host work, and counts its time.
    pub fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.spend(phase, start.elapsed().as_secs_f64());
        result
    }

    /// The record of a check that needs this many bytes, if they are more than the cap.
    pub fn without_memory(&self, algo: &Algo, needs: u64) -> Option<Check> {
        let (cap, needs) = (Bytes(self.device.arena.capacity()), Bytes(needs));
        (needs > cap).then(|| {
            let mib = needs.0.div_ceil(Bytes::mib(1).0);
            let reason =
                format!("it needs {needs}, and the cap is {cap}: use `--memory-limit {mib}MiB`");
            Check::because(algo.clone(), Status::NoMemory, reason)
        })
    }
}

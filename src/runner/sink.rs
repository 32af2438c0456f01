//! Where a pool delivers its results.

use std::{ops::ControlFlow, time::Duration};

use super::dispatch::Worker;
use crate::{
    checker::Task,
    compiler::{CaseId, CaseNode},
    journal::{DeviceRecord, Ending},
    outcome::{Check, Outcome},
};

/// A case that has its result.
#[derive(Debug)]
pub struct Finished<'a> {
    /// The case.
    pub case: CaseId,
    /// Where it ran.
    pub device: &'a DeviceRecord,
    /// Its checks.
    pub outcome: Outcome,
}

/// Takes the results of a run as they arrive. Breaking stops the run, for the reason given.
pub trait Sink {
    /// Whether a case is to run on a group of devices, as [`crate::journal::Repetition::group`]
    /// names it. It is asked before anything runs.
    fn wants(&self, _group: &str, _case: CaseId) -> bool {
        true
    }

    /// One more case to run, with an id that is not in use. It is asked whenever there is room.
    fn next_case(&mut self) -> Option<(CaseId, CaseNode)> {
        None
    }

    /// Whether a case from [`Self::next_case`] is likely to take its worker down. In a pool for
    /// hunting it then runs alone on a worker of its own, and costs the others nothing.
    fn expects_crash(&self, _case: CaseId) -> bool {
        false
    }

    /// Whether such a case goes to a worker for large cases, even if it is not one.
    fn needs_room(&self, _case: CaseId) -> bool {
        false
    }

    /// How long one execution of such a case may take, if it runs alone, before the case is given up
    /// with no blame.
    fn patience(&self, _case: CaseId) -> Option<Duration> {
        None
    }

    /// Sees each task before it goes to a device, and may add what it knows of the cases.
    fn prepare(&mut self, _task: &mut Task, _device: &DeviceRecord) {}

    /// Sees a check of a case that is still in flight. It may come again, and is in the result too.
    fn checked(&mut self, _case: CaseId, _device: &DeviceRecord, _check: Check) {}

    /// Takes a result.
    fn finished(&mut self, finished: Finished<'_>) -> ControlFlow<Ending>;

    /// Hears of trouble with a device, which its record holds too.
    fn notice(&mut self, _text: &str) {}

    /// Is called at the start, and then some twenty times a second.
    fn tick(&mut self, _workers: &[Worker]) -> ControlFlow<Ending> {
        ControlFlow::Continue(())
    }
}

/// A closure is a sink that wants every case and never stops the run.
impl<F: FnMut(Finished<'_>)> Sink for F {
    fn finished(&mut self, finished: Finished<'_>) -> ControlFlow<Ending> {
        self(finished);
        ControlFlow::Continue(())
    }
}

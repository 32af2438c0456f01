//! The one driver that sequences a case's checks, over any device.
//!
//! A case is planned on the host ([`planning`]), takes its memory ([`rig`]), and then all its
//! engines run on one set of data after another ([`exact`], [`real`]), with one synchronisation
//! for each set. What fails runs again alone ([`examine`]).

mod dump;
mod engine;
mod exact;
mod examine;
mod footprint;
mod guards;
mod mismatch;
mod planning;
mod probing;
mod real;
mod rig;
#[cfg(test)]
mod scenarios;
mod search;
mod shelf;
mod timing;
mod tuning;
mod visit;

pub use dump::Dump;

use super::{Device, DeviceError, Progress, Task, Work, backend::Lane};

/// One thread's use of a device.
pub struct Checker<'d> {
    device: &'d Device,
    lane: Lane,
}

impl<'d> Checker<'d> {
    pub(super) fn new(device: &'d Device, lane: Lane) -> Self {
        Self { device, lane }
    }

    /// Runs a task's cases in order, and reports each as it goes.
    pub fn run(
        &mut self,
        task: &Task,
        report: &mut dyn FnMut(Progress),
    ) -> Result<(), DeviceError> {
        let mut shelf = None;
        for (position, item) in task.cases.iter().enumerate() {
            // A bench needs the whole device after each case, so nothing is kept through it.
            let shared = task.work == Work::Check
                && task.cases.get(position + 1).is_some_and(|next| {
                    (next.case.data_key(), next.case.direction, next.case.mode)
                        == (item.case.data_key(), item.case.direction, item.case.mode)
                });
            let mut visit = visit::Visit::new(self.device, &mut self.lane, task, item, report);
            (visit.shelf, visit.shelf_is_shared) = (shelf, shared);
            shelf = visit.complete()?.filter(|_| shared);
        }
        Ok(())
    }
}

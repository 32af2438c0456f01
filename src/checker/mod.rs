//! A case's way over any back end, in steps that call one way.
//!
//! | step | what it does |
//! |---|---|
//! | `plan` | turns the selectors into plans, on the host |
//! | `run` | leases memory, and executes plans on one set of data |
//! | `judge` | chooses the data, gives each plan its status, and confirms failures alone |
//! | `time` | times plans, alone on the device |
//!
//! `waves`, `tune` and `probe` are built on those, and `case` puts them all in order.

mod case;
mod context;
mod cores;
mod covered;
mod dump;
mod footprint;
mod judge;
mod peers;
mod plan;
mod planned;
mod probe;
mod run;
mod task;
mod time;
mod tune;
mod waves;

pub(crate) use cores::STACK_BYTES;
pub use dump::Dumped;
pub(crate) use footprint::least_memory;
pub use peers::Peers;
pub use task::{Exploring, Hints, Isolation, Progress, Stage, Task, TaskCase};

use self::{context::Context, run::Memory};
use crate::{
    conv::Case,
    device::{Device, DeviceError, backend::Lane},
    oracle::Pass,
    outcome::Work,
};

/// One thread's use of a device.
pub struct Checker<'d> {
    device: &'d Device,
    peers: &'d Peers,
    lane: Lane,
}

impl<'d> Checker<'d> {
    /// Takes a stream and a library handle for the calling thread.
    pub fn new(device: &'d Device, peers: &'d Peers) -> Result<Self, DeviceError> {
        Ok(Self { device, peers, lane: device.lane()? })
    }

    /// Runs a task's cases in order, and reports each as it goes.
    pub fn run(&self, task: &Task, report: &dyn Fn(Progress)) -> Result<(), DeviceError> {
        let mut memory = Memory::new(&self.device.arena);
        for (position, item) in task.cases.iter().enumerate() {
            let shares = |next: &TaskCase| {
                next.case.reference_key() == item.case.reference_key()
                    && next.case.geometry.batch <= item.case.geometry.batch
            };
            // A bench needs the whole device after each case, so nothing is kept through it.
            memory.keeps_references =
                task.work == Work::Check && task.cases.get(position + 1).is_some_and(shares);
            let cx = Context::new((self.device, self.peers, &self.lane), task, item, report);
            report(Progress::Finished { case: item.id, outcome: case::check(&cx, &mut memory)? });
            memory.end_case();
        }
        Ok(())
    }

    /// A case's operands and its reference, for people to look at.
    pub fn dump(&self, case: &Case, pass: Pass) -> Result<Vec<Dumped>, DeviceError> {
        dump::dump((self.device, self.peers, &self.lane), case, pass)
    }
}

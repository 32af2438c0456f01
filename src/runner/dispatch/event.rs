//! What the dispatcher hears, and what it asks for.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    checker::{Progress, Task},
    compiler::CaseId,
    device::DeviceError,
    outcome::{Check, DeviceInfo, MemoryUse, Outcome},
};

/// The least time between two [`Message::Pulse`]s.
pub const PULSE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The visible GPUs, from a worker that was started to list them.
    Gpus(Vec<DeviceInfo>),
    Ready(Box<DeviceInfo>),
    Progress(Progress),
    /// It has used this much memory so far, which a stop before the task's end should know.
    Memory(MemoryUse),
    /// It has come to the end of a task, and has used this much memory so far.
    TaskDone(MemoryUse),
    /// It has had work for another [`PULSE`]. Time limits count pulses, so the time in which a
    /// worker or the coordinator is suspended counts against no check.
    Pulse,
    /// Its device cannot go on.
    Failed(DeviceError),
    /// convspec's own code has failed, as by a panic, which says nothing of the library.
    Bug(String),
}

#[derive(Clone, Debug, Default)]
pub struct End {
    /// Such as `the worker died of SIGSEGV`.
    pub cause: String,
    /// It was a signal that another process sends, and no fault raises.
    pub from_outside: bool,
    /// The tail of what it printed.
    pub output: String,
}

impl End {
    /// `cause`, followed by what the worker printed.
    pub(crate) fn told(&self, cause: &str) -> String {
        with_output(cause, &self.output)
    }
}

#[derive(Clone, Debug)]
pub enum Event {
    Said(Message),
    /// Its process has ended. Nothing follows until it is started again.
    Ended(End),
}

/// Something to do. A number is a worker's position.
#[derive(Debug)]
pub enum Action {
    Start(usize),
    Send(usize, Task),
    Kill(usize),
    /// Keep a check of a case that has yet to finish on it.
    Keep(usize, CaseId, Box<Check>),
    /// Record a case's result on it.
    Finish(usize, CaseId, Outcome),
    Notice(String),
}

/// Why a worker is lost. The text is the cause, for the user.
#[derive(Debug)]
pub(super) enum Loss {
    /// It died by itself.
    Crash(String),
    /// It said that something in flight broke the device's context.
    Poisoned(String),
    /// A time limit ran out.
    Stall(String),
    /// convspec's own code failed.
    Bug(String),
    /// The machine failed it.
    Machine(String),
    /// Somebody else killed or stopped it.
    Outside(String),
    /// The run was stopped.
    Dismissed,
}

pub(super) const OWN_ERROR: &str =
    "convspec itself failed, which says nothing of the library. Please report this";

pub(in crate::runner) const HEADING: &str = "\nthe worker printed:\n";

/// `cause`, and on further lines what the worker printed, if anything.
pub(in crate::runner) fn with_output(cause: &str, output: &str) -> String {
    if output.is_empty() { cause.to_owned() } else { format!("{cause}{HEADING}{output}") }
}

//! Runs a program with cuDNN's API log turned on, and reads the log as it is written.

mod family;
mod loaded;
mod logs;

use std::{
    ffi::OsString,
    io,
    process::{Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use family::Family;
pub use loaded::Loaded;
pub use logs::sweep;
use logs::{Logs, TICK};
use rustix::process::Signal;

use crate::import::CudnnLog;

/// How long processes that the command left behind get to start a log. One that has none by then
/// is taken for a daemon, and is not waited for.
const LINGER: Duration = Duration::from_secs(2);
/// How long a program that was asked to stop gets, before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// A signal that asks the recording to stop.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Its number.
    pub signal: i32,
    /// Whether the program has had it too, as it has from a terminal.
    pub is_shared: bool,
}

/// Why the program ended.
#[derive(Clone, Copy, Debug)]
pub enum End {
    /// By itself.
    Exited(ExitStatus),
    TimeUp,
    /// This signal asked for it.
    Interrupted(i32),
}

/// What a program did with cuDNN.
#[derive(Debug)]
pub struct Recording {
    /// The logs of all its processes.
    pub log: CudnnLog,
    pub loaded: Loaded,
    pub end: End,
    /// Each log that could not be read to its end, with the cause.
    pub troubles: Vec<String>,
}

/// Why the program did not run.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot make a folder for cuDNN's log: {0}")]
    Folder(io::Error),
    #[error(transparent)]
    Start(io::Error),
}

/// What to record, and for how long.
#[derive(Debug)]
pub struct Options<'a> {
    pub program: &'a OsString,
    pub arguments: &'a [OsString],
    /// When to stop it.
    pub max_time: Option<Duration>,
    /// A command that calls [`sweep`] on the folder that is added as its last argument.
    pub sweeper: Command,
}

/// Runs the program to its end, or until the time is up or `requested` gives a request.
pub fn record(
    options: Options<'_>,
    mut requested: impl FnMut() -> Option<Request>,
    mut say: impl FnMut(&str),
) -> Result<Recording, RecordError> {
    let mut logs = Logs::new(options.sweeper).map_err(RecordError::Folder)?;
    let mut command = Command::new(options.program);
    command.args(options.arguments).env("CUDNN_LOGDEST_DBG", logs.pattern());
    // Before version 9 each level had a switch of its own.
    command.env("CUDNN_LOGLEVEL_DBG", "3").env("CUDNN_LOGINFO_DBG", "1");
    let mut family = Family::start(&mut command, logs.sweeper()).map_err(RecordError::Start)?;

    let (started, mut has_said) = (Instant::now(), false);
    let end = loop {
        logs.collect();
        if let Some(Request { signal, is_shared }) = requested() {
            let passed = Signal::from_named_raw(signal).filter(|_| !is_shared);
            stop(&mut family, &mut logs, passed);
            break End::Interrupted(signal);
        }
        if let Some((status, ended)) = family.command_ended() {
            let has_lingered = ended.elapsed() > LINGER;
            if family.is_gone() || (has_lingered && !logs.are_written()) {
                break End::Exited(status);
            } else if has_lingered && !std::mem::replace(&mut has_said, true) {
                say("waiting for processes that use cuDNN and outlive the command; Ctrl-C stops");
            }
            // Looking for them reads all of /proc.
            thread::sleep(TICK * 4);
        }
        if options.max_time.is_some_and(|limit| started.elapsed() >= limit) {
            let ended = family.command_ended();
            stop(&mut family, &mut logs, Some(Signal::TERM));
            break ended.map_or(End::TimeUp, |(status, _)| End::Exited(status));
        }
        thread::sleep(TICK);
    };
    let (log, loaded, troubles) = logs.finish();
    Ok(Recording { log, loaded, end, troubles })
}

/// Ends the program, in the first place by `signal`.
fn stop(family: &mut Family, logs: &mut Logs, signal: Option<Signal>) {
    signal.inspect(|&signal| family.signal(signal));
    let (asked, mut has_terminated) = (Instant::now(), signal == Some(Signal::TERM));
    while !family.is_gone() && asked.elapsed() < GRACE {
        // A shell's background jobs ignore Ctrl-C, and outlive it.
        if !has_terminated && family.command_ended().is_some() {
            family.signal(Signal::TERM);
            has_terminated = true;
        }
        logs.collect();
        thread::sleep(TICK);
    }
    family.signal(Signal::KILL);
    // Their GPU memory is free only once they are gone.
    while !family.is_gone() && asked.elapsed() < 2 * GRACE {
        thread::sleep(TICK);
    }
}

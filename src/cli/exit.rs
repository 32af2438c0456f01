//! Exit codes, and the errors that end a command.

use std::{fmt::Display, io, path::Path, process::ExitCode};

use crate::{compiler::printable, device::DeviceError};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// All as expected.
    Success,
    Failures,
    /// Bad arguments or a bad spec.
    Usage,
    /// No GPU, no library, no disk.
    Machine,
    /// Not everything was checked, and nothing has failed so far.
    Incomplete,
    Signal(i32),
    /// Another program's code.
    Passed(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failures => 1,
            Exit::Usage => 2,
            Exit::Machine => 3,
            Exit::Incomplete => 4,
            Exit::Passed(code) => code,
            Exit::Signal(signal) => 128u8.wrapping_add(signal as u8),
        })
    }
}

/// What stopped a command: the whole text for standard error, and the exit code.
#[derive(Debug)]
pub(crate) struct Stop {
    pub exit: Exit,
    pub text: String,
}

impl Stop {
    /// A cause may hold any path, so its control characters are spelled out.
    pub fn new(exit: Exit, cause: impl Display) -> Self {
        let lines: Vec<_> = cause.to_string().lines().map(printable).collect();
        Self { exit, text: format!("error: {}", lines.join("\n")) }
    }

    pub fn usage(cause: impl Display) -> Self {
        Self::new(Exit::Usage, cause)
    }

    pub fn machine(cause: impl Display) -> Self {
        Self::new(Exit::Machine, cause)
    }

    /// For a failed write, as in `cannot write to FOLDER: why`.
    pub fn writing(what: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::machine(format!("cannot write {what}: {error}"))
    }
}

impl From<DeviceError> for Stop {
    fn from(error: DeviceError) -> Self {
        Self::machine(error)
    }
}

/// Writes data to standard output. A closed pipe is no error, so the exit code stays the command's.
pub(crate) fn print(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<(), Stop> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| io::Write::flush(&mut out)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Stop::machine(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, with its colours only where they are wanted.
pub(crate) fn say(message: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = io::Write::write_fmt(&mut anstream::stderr(), format_args!("{message}\n"));
}

/// A path that is safe on a terminal.
pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

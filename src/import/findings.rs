//! What an import says about a file: warnings and errors, each with its line.

use std::{fmt, sync::Arc};

use derive_more::Display;
use itertools::Itertools;

use crate::{compiler::printable, plumbing::counted};

/// A line of a foreign file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Display)]
#[display("{}:{line}", printable(path))]
pub struct Location {
    /// The file, which may be one that a `--batch` named.
    pub path: Arc<str>,
    /// The line, from 1.
    pub line: usize,
}

/// What became of something that could not be carried over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// It gave no test.
    LeftOut,
    /// It gave no test, as it is no convolution.
    OtherWork,
    /// The file ends early or has a hole, so what it lacks is not known.
    Unread,
    /// It gave a test that differs from it, or that cuDNN will decline.
    Changed,
    /// Nothing is known to be lost, but the file is not as it should be.
    Noted,
}

/// Something that could not be carried over as it is. It prints as `path:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub place: Location,
    pub loss: Loss,
    /// The cause, safe to print.
    pub message: String,
    /// How many problems it concerns: an option may last for many.
    pub count: usize,
}

impl Warning {
    /// For a log that is gone, and so without the place.
    pub(super) fn as_calls(&self) -> String {
        format!("{}{} ({})", self.verdict(), self.message, counted(self.count, "call"))
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.loss, Loss::LeftOut | Loss::OtherWork)
    }

    /// Whether the spec lacks a convolution for it, or may.
    pub fn is_gap(&self) -> bool {
        matches!(self.loss, Loss::LeftOut | Loss::Unread)
    }

    fn verdict(&self) -> &'static str {
        if self.is_left_out() { "left out: " } else { "" }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}{}", self.place, self.verdict(), self.message)?;
        let noun =
            if matches!(self.loss, Loss::Noted | Loss::Unread) { "places" } else { "problems" };
        if self.count > 1 { write!(f, " ({} {noun})", self.count) } else { Ok(()) }
    }
}

/// Why a file gave no spec. The caller labels the first line of its message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error(
        "{} is none of the formats that can be imported: cuDNN's API log, XLA's HLO, the cuDNN \
         frontend's JSON, nvidia_libs_test textproto, benchdnn problems, \
         MIOpenDriver lines or PyTorch's error text.\nTo check the convolutions of a program, run it: \
         `convspec verify -- python train.py`",
        printable(path)
    )]
    Unrecognised { path: String },
    #[error("{} is empty", printable(path))]
    Blank { path: String },
    /// It has these mistakes, or is past a limit.
    #[error("{}", .0.iter().map(|(place, cause)| format!("{place}: {cause}")).join("\nerror: "))]
    Damaged(Vec<(Location, String)>),
    /// The warnings say what it holds instead.
    #[error(
        "{} holds no convolution that can be imported{}",
        printable(path),
        warnings.iter().map(|warning| format!("\nwarning: {warning}")).join("")
    )]
    Empty { path: String, warnings: Vec<Warning> },
}

/// Why one problem gave no test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// Its own tool would refuse it too.
    Damaged(String),
    /// It is sound, and a spec cannot say it.
    Foreign(String),
    /// It is sound, and no convolution.
    OtherWork(String),
}

/// The start of a user's text, in backticks.
pub(super) fn cited(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

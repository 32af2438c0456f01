//! Why a run's folder cannot be read or written.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::FORMAT_VERSION;

/// Why a run's folder cannot be read or written. The text is a whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{} holds no run: it has no run.json", .0.display())]
    NoRun(PathBuf),
    #[error("{} holds another run: resume it, or choose another folder", .0.display())]
    Occupied(PathBuf),
    #[error("{} is in use by a run that is still going", .0.display())]
    Busy(PathBuf),
    /// The folder is no longer the one that this process began to write in.
    #[error("{} was removed or replaced during the run, which therefore has no verdict", .0.display())]
    Displaced(PathBuf),
    #[error(
        "{} has format version {version}, and this convspec reads up to {FORMAT_VERSION}: \
         use a newer convspec",
        path.display()
    )]
    Newer { path: PathBuf, version: u64 },
    #[error("{}:{line}: the file is damaged: {cause}", path.display())]
    Damaged {
        path: PathBuf,
        /// The line, from 1.
        line: u64,
        cause: String,
    },
    /// What is asked does not suit the folders, or a line of a file of failures.
    #[error("{0}")]
    Refused(String),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

impl JournalError {
    /// Whether the machine is at fault, and not the choice of the folder.
    pub fn is_machine(&self) -> bool {
        match self {
            Self::Read(_, error) => error.kind() != io::ErrorKind::NotFound,
            Self::Write(..) | Self::Displaced(_) => true,
            _ => false,
        }
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Read(path.to_owned(), error)
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Write(path.to_owned(), error)
    }
}

//! Reading a run's folder, which may still be growing.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;

use super::{
    CaseRecord, Entries, HuntRecord, JournalError, Records, RunRecord, Selected, lines::parse,
};
use crate::{outcome::Work, plumbing::duration};

pub(crate) const RUN: &str = "run.json";
pub(crate) const SELECTED: &str = "selected.jsonl";
pub(crate) const RESULTS: &str = "results.jsonl";
pub(crate) const PLAN: &str = "plan.json";

#[derive(Clone, Debug)]
pub struct Journal {
    pub folder: PathBuf,
    pub run: RunRecord,
}

impl Journal {
    /// Reads a folder's `run.json`.
    pub fn open(folder: &Path) -> Result<Self, JournalError> {
        match read_json(&folder.join(RUN)) {
            Ok(run) => Ok(Self { folder: folder.to_owned(), run: upgraded(run) }),
            Err(JournalError::Read(_, error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Err(JournalError::NoRun(folder.to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// What the run is to check, in entry order.
    pub fn selected(&self) -> Result<Records<Selected>, JournalError> {
        Ok(Records::open(self.folder.join(SELECTED))?.expecting(self.run.selected))
    }

    /// The results, in the order in which they arrived.
    pub fn results(&self) -> Result<Records<CaseRecord>, JournalError> {
        Records::open(self.folder.join(RESULTS))
    }

    /// The same of any folder, if it has them.
    pub fn results_in(folder: &Path) -> Result<Option<Records<CaseRecord>>, JournalError> {
        Some(folder.join(RESULTS)).filter(|path| path.exists()).map(Records::open).transpose()
    }

    /// What the run is to check, in entry order, each with its results.
    pub fn entries(&self) -> Result<Entries, JournalError> {
        Entries::new(self.selected()?, self.folder.join(RESULTS))
    }

    pub fn text(&self, name: &str) -> Result<String, JournalError> {
        let path = self.folder.join(name);
        fs::read_to_string(&path).map_err(JournalError::reading(&path))
    }

    /// A hunt's `--seed`.
    pub fn seed(&self) -> Result<Option<u64>, JournalError> {
        let hunt = (self.run.work == Work::Hunt).then(|| self.hunt::<HuntRecord>());
        Ok(hunt.transpose()?.map(|hunt| hunt.seed))
    }

    /// A hunt's totals, or all that it keeps for going on.
    pub fn hunt<T: DeserializeOwned>(&self) -> Result<T, JournalError> {
        read_json(&self.folder.join(super::HUNT_FILE))
    }

    /// What was kept for resuming: the `plan` of [`super::JournalWriter::start`].
    pub fn plan<T: DeserializeOwned>(&self) -> Result<T, JournalError> {
        read_json(&self.folder.join(PLAN))
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, JournalError> {
    parse(&fs::read(path).map_err(JournalError::reading(path))?, path, 1)
}

/// A run without `cudnn_named` has that, and its timeout, only in its command line.
fn upgraded(mut run: RunRecord) -> RunRecord {
    if run.cudnn_named.is_none() {
        run.cudnn_named = Some(option(&run.command, "--cudnn").is_some());
        run.timeout = option(&run.command, "--timeout").and_then(|time| duration(time).ok());
    }
    run
}

/// The value that a command line gave to `flag`.
fn option<'a>(command: &'a [String], flag: &str) -> Option<&'a str> {
    command.iter().enumerate().find_map(|(position, word)| match word.strip_prefix(flag)? {
        "" => command.get(position + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    })
}

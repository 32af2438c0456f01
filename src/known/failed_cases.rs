//! The cases that failed in an earlier run.

use std::path::Path;

use indexmap::IndexMap;

use super::{Baseline, CaseKey, FAILURES_FILE};
use crate::journal::{CaseRecord, Journal, JournalError};

/// The cases that failed in a run, whether or not that was known beforehand.
#[derive(Clone, Debug, Default)]
pub struct FailedCases {
    /// Each with its class and name, if a journal had it.
    cases: IndexMap<CaseKey, Option<String>>,
    /// The lines of the journal that could not be read. Any may have been a failure.
    pub damaged_lines: u64,
}

impl FailedCases {
    /// Reads a run's folder, a folder of merged reports, or a failures file by itself.
    pub fn read(path: &Path) -> Result<Self, JournalError> {
        let failures = if path.is_dir() { path.join(FAILURES_FILE) } else { path.to_owned() };
        let results = Journal::results_in(path)?;
        let mut failed = Self::default();
        // A run that was killed has only its journal, and merged reports have none.
        if failures.exists() || results.is_none() {
            failed.cases.extend(Baseline::read(&failures)?.keys().map(|key| (key, None)));
        }
        let unfinished = Journal::open(path).into_iter().flat_map(|journal| journal.run.unfinished);
        for record in results.into_iter().flatten().chain(unfinished.map(Ok)) {
            match record {
                Ok(CaseRecord { class, name, status, .. }) if status.is_failure() => {
                    failed
                        .cases
                        .insert(CaseKey::new(&class, &name), Some(format!("{class} {name}")));
                }
                Ok(_) => {}
                Err(JournalError::Damaged { .. }) => failed.damaged_lines += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(failed)
    }

    /// Takes this case of this test out, and says whether it was there.
    pub fn remove(&mut self, class: &str, name: &str) -> bool {
        self.cases.swap_remove(&CaseKey::new(class, name)).is_some()
    }

    pub fn contains(&self, class: &str, name: &str) -> bool {
        self.cases.contains_key(&CaseKey::new(class, name))
    }

    pub fn count(&self) -> usize {
        self.cases.len()
    }

    /// The class and name of one of them.
    pub fn example(&self) -> Option<&str> {
        self.cases.values().find_map(Option::as_deref)
    }
}

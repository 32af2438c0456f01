//! Known failures, looked up by case.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{CaseKey, KnownFailure, failures_file};
use crate::journal::JournalError;

/// The failures that do not fail a run. The default has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    cases: FxHashMap<CaseKey, Vec<KnownFailure>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, JournalError> {
        Self::parse(path, &failures_file::read(path)?)
    }

    /// Reads the text of a failures file, which errors call `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, JournalError> {
        let mut cases = FxHashMap::<_, Vec<_>>::default();
        failures_file::parse(path, text, |case, known| {
            let of_case = cases.entry(case).or_insert_with(|| Vec::with_capacity(1));
            if !of_case.contains(&known) {
                of_case.push(known);
            }
        })?;
        Ok(Self { cases })
    }

    pub fn cases(&self) -> usize {
        self.cases.len()
    }

    pub fn names(&self, class: &str, name: &str) -> bool {
        !self.of(class, name).is_empty()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = CaseKey> {
        self.cases.keys().copied()
    }

    pub(super) fn of(&self, class: &str, name: &str) -> &[KnownFailure] {
        if self.cases.is_empty() {
            return &[];
        }
        self.cases.get(&CaseKey::new(class, name)).map_or(&[], Vec::as_slice)
    }
}

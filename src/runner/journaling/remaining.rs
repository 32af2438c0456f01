//! The records that a run still owes.

use std::ops::Range;

use indexmap::IndexMap;

use crate::{
    compiler::{CaseId, JobGraph},
    journal::{self, Journal, JournalError, RunRecord},
};

/// The records that a run still owes: one for each selected entry from each group of devices.
#[derive(Clone, Debug)]
pub struct Remaining {
    /// The selected entries, each after its case, sorted.
    entries: Vec<(CaseId, u32)>,
    /// For each group, whether it owes each of `entries`.
    owed: IndexMap<String, Vec<bool>>,
    records: u64,
    seconds: f64,
    latest: f64,
}

impl Remaining {
    /// Everything, for a new run of `entries`, which are positions in the graph's.
    pub fn all(graph: &JobGraph, entries: &[u32], run: &RunRecord) -> Self {
        let mut entries: Vec<_> =
            entries.iter().map(|&at| (graph.entries[at as usize].case, at)).collect();
        entries.sort_unstable();
        let groups = run.groups().into_iter();
        let owed: IndexMap<_, _> =
            groups.map(|group| (group.to_owned(), vec![true; entries.len()])).collect();
        let once: f64 = entries.chunk_by(|a, b| a.0 == b.0).map(|same| graph.cost(same[0].0)).sum();
        let (records, seconds) = ((entries.len() * owed.len()) as u64, once * owed.len() as f64);
        Self { entries, owed, records, seconds, latest: 0.0 }
    }

    /// What a stopped run of `graph` lacks.
    pub fn read(graph: &JobGraph, journal: &Journal) -> Result<Self, JournalError> {
        let foreign = |file: &str, line: usize| JournalError::Damaged {
            path: journal.folder.join(file),
            line: line as u64 + 1,
            cause: "this line belongs to another run".to_owned(),
        };
        let case_of = |entry: u32| graph.entries.get(entry as usize).map(|entry| entry.case);
        let mut entries = Vec::new();
        for (line, selected) in journal.selected()?.enumerate() {
            let selected = selected?;
            if case_of(selected.entry) != Some(selected.id) {
                return Err(foreign(journal::SELECTED, line));
            }
            entries.push(selected.entry);
        }
        let run = &journal.run;
        let mut remaining = Self::all(graph, &entries, run);
        for (line, record) in journal.results()?.enumerate() {
            let record = record?;
            let place =
                run.device(&record.device).zip(case_of(record.entry)).and_then(|(device, case)| {
                    let group =
                        remaining.owed.get_index_of(run.on.group(&device.label, &device.info))?;
                    Some((group, remaining.entries.binary_search(&(case, record.entry)).ok()?))
                });
            let (group, position) = place.ok_or_else(|| foreign(journal::RESULTS, line))?;
            remaining.settle(graph, group, position);
            remaining.latest = remaining.latest.max(record.finished);
        }
        Ok(remaining)
    }

    /// The case of each entry that some group owes.
    pub fn cases(&self) -> impl Iterator<Item = CaseId> {
        let is_owed = |at: &usize| self.owed.values().any(|owed| owed[*at]);
        (0..self.entries.len()).filter(is_owed).map(|at| self.entries[at].0)
    }

    /// How many lines the journal lacks.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// How many lines the journal has when it is complete.
    pub fn total(&self) -> u64 {
        (self.entries.len() * self.owed.len()) as u64
    }

    /// The estimated cost of what is lacking.
    pub fn seconds(&self) -> f64 {
        self.seconds.max(0.0)
    }

    /// When the last of the lines that were read had finished, in the run's wall time.
    pub(super) fn latest(&self) -> f64 {
        self.latest
    }

    pub(super) fn holds(&self, group: &str, case: CaseId) -> bool {
        self.owed.get(group).is_some_and(|owed| owed[self.positions(case)].contains(&true))
    }

    pub(super) fn entries_of(&self, case: CaseId) -> impl Iterator<Item = u32> {
        self.entries[self.positions(case)].iter().map(|&(_, entry)| entry)
    }

    /// The entries of a case that a group owed until now.
    pub(super) fn take(&mut self, graph: &JobGraph, group: &str, case: CaseId) -> Vec<u32> {
        let Some(group) = self.owed.get_index_of(group) else { return Vec::new() };
        let positions = self.positions(case);
        positions
            .filter_map(|at| self.settle(graph, group, at).then_some(self.entries[at].1))
            .collect()
    }

    /// Says whether the record was owed. A case's cost goes with its first entry.
    fn settle(&mut self, graph: &JobGraph, group: usize, position: usize) -> bool {
        let was_owed = std::mem::take(&mut self.owed[group][position]);
        let case = self.entries[position].0;
        self.records -= u64::from(was_owed);
        if was_owed && (position == 0 || self.entries[position - 1].0 != case) {
            self.seconds -= graph.cost(case);
        }
        was_owed
    }

    fn positions(&self, case: CaseId) -> Range<usize> {
        let start = self.entries.partition_point(|(other, _)| *other < case);
        start..start + self.entries[start..].iter().take_while(|(other, _)| *other == case).count()
    }
}

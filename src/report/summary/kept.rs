//! What is kept of a run as its cases stream by. Its size does not grow with their number.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Counts, fault_examples::FaultExamples, reach::Reaches, suites::Suites};
use crate::{
    known::Knowledge,
    report::{
        Runs, charts::Charts, examples::Examples, failure::gist, groups::FailureGroups,
        judged::JudgedCase, model::Model, speed::Speed,
    },
};

/// A run in brief. It prints as the terminal's summary, with ANSI colours.
#[derive(Debug)]
pub struct Summary<'a> {
    pub(in crate::report) runs: &'a Runs,
    pub(in crate::report) knowledge: Knowledge<'a>,
    /// Whether the run is one shard that answers for its own cases alone.
    pub(in crate::report) one_shard: bool,
    pub(in crate::report) counts: Counts,
    pub(in crate::report) groups: FailureGroups,
    pub(in crate::report) reaches: Reaches,
    pub(in crate::report) suites: Suites,
    pub(super) fault_examples: FaultExamples,
    /// Where the spec is a recording.
    pub(in crate::report) model: Model,
    pub(in crate::report) charts: Charts,
    /// For a bench run.
    pub(in crate::report) speed: Option<Speed>,
    pub(in crate::report) fixed: Examples,
    /// Cases that fit no device's cap, with what they need.
    pub(in crate::report) no_memory: Examples,
    pub(in crate::report) not_run: Examples,
    /// Cases that the baseline names and this run lacks.
    pub(in crate::report) unused_baseline: u64,
    /// Further rows on what was checked, further remarks, and further files of the folder.
    pub(in crate::report) rows: Vec<(&'static str, String)>,
    pub(in crate::report) notes: Vec<String>,
    pub(in crate::report) files: Vec<&'static str>,
    /// The passing cases that were only counted, by class.
    pub(in crate::report) unlisted: Vec<(String, u64)>,
    /// Each known fault for which a hunt left engines out, with a sentence on that.
    pub(in crate::report) left_out: Vec<(String, String)>,
    /// Where the reports are, and into how many files JUnit is split.
    pub(in crate::report) written: (PathBuf, usize),
}

impl<'a> Summary<'a> {
    pub(in crate::report) fn new(
        runs: &'a Runs,
        knowledge: Knowledge<'a>,
        one_shard: bool,
    ) -> Self {
        let found = runs.hunts.as_ref().map_or(knowledge.found, |hunts| &hunts.faults);
        let rechecked = runs.hunts.as_ref().map_or(knowledge.rechecked, |hunts| &hunts.carried);
        Self {
            runs,
            knowledge: Knowledge { found, rechecked, ..knowledge },
            one_shard,
            counts: Counts::default(),
            groups: FailureGroups::default(),
            reaches: Reaches::default(),
            suites: Suites::default(),
            fault_examples: FaultExamples::default(),
            model: Model::default(),
            charts: Charts::default(),
            speed: None,
            fixed: Examples::default(),
            no_memory: Examples::default(),
            not_run: Examples::default(),
            unused_baseline: knowledge.baseline.cases() as u64,
            rows: Vec::new(),
            notes: Vec::new(),
            files: Vec::new(),
            unlisted: Vec::new(),
            left_out: Vec::new(),
            written: Default::default(),
        }
    }

    pub(in crate::report) fn add(&mut self, case: &JudgedCase) {
        self.groups.add(case, self.knowledge);
        if !self.lists_cases() {
            return;
        }
        self.counts.add(case);
        self.reaches.add(case);
        self.suites.add(case);
        self.model.add(case);
        self.fault_examples.add(case, self.knowledge.found);
        self.charts.add(case);
        if self.knowledge.baseline.names(&case.selected.class, &case.name) {
            self.unused_baseline = self.unused_baseline.saturating_sub(1);
        }
        if case.fixed().next().is_some() {
            self.fixed.add(case, || case.fixed().cloned().join("; "));
        }
        if !case.is_complete() {
            self.not_run.add(case, || case.not_run());
        }
        if let Some(check) = case.unfit() {
            self.no_memory.add(case, || gist(check.reason.as_deref().unwrap_or("it does not fit")));
        }
    }

    /// Whether the journals have every case, and not only the examples of what failed.
    pub(in crate::report) fn lists_cases(&self) -> bool {
        self.runs.hunts.is_none()
    }

    /// To be called after the last case.
    pub(in crate::report) fn finish(&mut self) {
        self.notes.extend(self.model.remark());
        self.groups.finish();
        self.runs.hunts.iter().for_each(|hunts| self.take_hunts(hunts));
    }
}

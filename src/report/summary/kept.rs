//! What is kept of a run as its cases stream by. Its size does not grow with their number.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Counts, fault_examples::FaultExamples, reach::Reaches, suites::Suites};
use crate::{
    fault::Culprit,
    journal::{FAULTS_FILE, FaultCounts, Recheck},
    known::Knowledge,
    report::{
        Runs,
        charts::{Charts, Growth},
        examples::Examples,
        failure::{gist, percent},
        groups::FailureGroups,
        hunts::Hunts,
        judged::JudgedCase,
        model::Model,
        speed::Speed,
        text::{counted, grouped, listed},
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
    fault_examples: FaultExamples,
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
        let groups = self.groups.finish();
        let Some(hunts) = &self.runs.hunts else { return };
        for group in groups {
            // A later `--known` may explain what was counted under a name of the hunt's own.
            let counted = |name: &String| hunts.totals.faults.get(name).filter(|it| it.failed > 0);
            let names = match &group.culprit {
                Culprit::Fault(_, name) if counted(name).is_some() => [name.clone()].into(),
                _ => group.found_as.clone(),
            };
            let mut all = FaultCounts::default();
            names.iter().filter_map(counted).for_each(|counts| all += *counts);
            group.checks = FaultCounts { failed: all.failed.max(group.checks.failed), ..all };
            group.files = names.iter().flat_map(|name| hunts.files_of(name)).collect();
            group.is_sample = true;
        }
        self.take_totals(hunts);
    }

    /// Puts what hunts counted where a run's cases would have.
    fn take_totals(&mut self, hunts: &Hunts) {
        self.counts = Counts::of_totals(&hunts.totals, self.groups.sorted(false).is_empty());
        self.reaches.count_faults(&self.groups);
        self.charts.growths = Growth::all(&hunts.timelines);
        for (name, engines) in &hunts.totals.left_out {
            let (name, checks) = (gist(name), counted(engines.values().sum(), "check"));
            let engines = listed(engines.keys(), 8);
            let sentence = format!(
                "The known fault {name} kept {engines} out of {checks}, as it costs a worker."
            );
            self.left_out.push((name, sentence));
        }
        self.unlisted = Vec::from_iter(hunts.totals.passed_in.clone());
        let too_large = hunts.totals.parts.iter().filter(|(_, part)| part.too_large > 0);
        self.notes.extend(too_large.map(|(name, part)| {
            format!(
                "Of {}, {} ran and {} did not, for want of a GPU with the memory.",
                gist(name),
                counted(part.cases, "case"),
                grouped(part.too_large)
            )
        }));
        (self.unused_baseline, self.files) = (0, vec![FAULTS_FILE]);
        match hunts.kernels.len() as u64 {
            0 => self.notes.push(
                "The driver named no kernels, so the hunt steered by engines and knobs.".into(),
            ),
            kernels => self.rows.push(("kernels", grouped(kernels))),
        }
    }

    /// What became of each known fault that a hunt was to recheck.
    pub(in crate::report) fn rechecks(&self) -> Vec<(&String, &Recheck)> {
        let all = self.runs.hunts.iter().flat_map(|hunts| &hunts.totals.rechecks);
        all.sorted_by_key(|(_, it)| it.fate).collect()
    }

    /// A title, and what became of each fault: in a hunt's rechecks, or where the spec is a file of them.
    pub(in crate::report) fn fault_fates(&self) -> (&'static str, Vec<(String, String)>) {
        let line = |(name, it): (&String, &Recheck)| {
            (gist(name), format!("{}: {}", it.fate, gist(&it.detail)))
        };
        match self.lists_cases() {
            true => ("Examples of faults", self.fault_examples.lines(self.knowledge.found)),
            false => ("Rechecked faults", self.rechecks().into_iter().map(line).collect()),
        }
    }

    /// For each part of a hunt: its name, its share of the time, its cases, and its new kernels and faults.
    pub(in crate::report) fn parts(&self) -> Vec<[String; 5]> {
        let parts = Vec::from_iter(self.runs.hunts.iter().flat_map(|hunts| &hunts.totals.parts));
        let all = parts.iter().map(|(_, part)| part.seconds).sum::<f64>().max(f64::MIN_POSITIVE);
        let longest_first = parts.into_iter().sorted_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
        longest_first
            .map(|(name, it)| {
                [
                    gist(name),
                    percent((it.seconds / all) as f32),
                    grouped(it.cases),
                    grouped(it.kernels),
                    grouped(it.faults),
                ]
            })
            .collect()
    }
}

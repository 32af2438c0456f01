//! What hunts counted, in the places that a run's cases have in a summary.

use super::{Counts, Summary};
use crate::{
    fault::Culprit,
    journal::{FAULTS_FILE, FaultCounts, Recheck},
    report::{
        charts::Growth,
        failure::{gist, percent},
        hunts::Hunts,
        text::{counted, grouped, listed},
    },
};
use itertools::Itertools;

impl Summary<'_> {
    pub(super) fn take_hunts(&mut self, hunts: &Hunts) {
        for group in self.groups.iter_mut() {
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

    fn take_totals(&mut self, hunts: &Hunts) {
        self.counts = Counts::of_totals(
            &hunts.totals,
            [false, true].map(|known| !self.groups.sorted(known).is_empty()),
        );
        self.reaches.count_faults(&self.groups);
        self.charts.growths = Growth::all(&hunts.timelines);
        for (name, engines) in &hunts.totals.left_out {
            let (name, checks) = (gist(name), counted(engines.values().sum(), "check"));
            let engines = listed(engines.keys(), 8);
            let sentence = format!(
                "{checks} of {engines} did not run: the known fault {name} crashes or hangs there."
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
        let too_slow: u64 = hunts.totals.parts.values().map(|part| part.too_slow).sum();
        self.notes.extend((too_slow > 0).then(|| {
            let cases = counted(too_slow, "case");
            format!("The hunt gave up {cases} as too slow. A longer one waits longer, and looks into more of them for hangs.")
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

//! Whether a run is green, and all that a reader must know before trusting that.

use indexmap::IndexSet;
use itertools::Itertools;

use super::Summary;
use crate::{
    conv::keywords,
    journal::{Ending, Fate},
    oracle::{Pass, Status},
    outcome::{PLANT_VARIABLE, Work},
    report::{
        failure::gist,
        text::{capped, counted, listed, one_line},
    },
};

/// Devices whose incidents are told.
const INCIDENTS: usize = 8;
/// Gaps that are told, and the most bytes of each.
const GAPS: usize = 16;
const LONGEST_GAP: usize = 1000;

keywords! {
    /// What a run comes to.
    pub enum Conclusion {
        /// Every case has its result, something was checked, and all is as expected.
        Passed = "Passed",
        /// Something failed that nothing excuses.
        Failed = "Failed",
        /// Not everything was checked, and nothing has failed so far.
        Incomplete = "Incomplete",
    }
}

impl Summary<'_> {
    pub fn conclusion(&self) -> Conclusion {
        if !self.groups.sorted(false).is_empty() {
            Conclusion::Failed
        } else if self.shortfalls().is_empty() {
            Conclusion::Passed
        } else {
            Conclusion::Incomplete
        }
    }

    /// Why each folder's run ended; none for one that was killed or is still going.
    pub fn endings(&self) -> impl Iterator<Item = Option<Ending>> {
        self.runs.records().map(|run| run.ending)
    }

    /// Whether the machine ended the run: no device was left, or no room on the disk.
    pub fn broke_down(&self) -> bool {
        self.endings().any(|ending| matches!(ending, Some(Ending::NoDevices | Ending::Disk)))
    }

    /// Such as `32 cases: 2 failed, 30 passed`.
    pub(in crate::report) fn headline(&self) -> String {
        match self.counts.cases {
            0 => "no cases".to_owned(),
            cases => format!("{}: {}", counted(cases, "case"), self.counts.in_words()),
        }
    }

    /// What was asked for and has no verdict, in sentences: the first of the [`Self::shortfalls`].
    pub(in crate::report) fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        if self.runs.first().work == Work::Floor {
            gaps.push("This is a floor run: it times the library and judges nothing.".to_owned());
        }
        gaps.extend(self.runs.missing_shards().filter(|_| !self.one_shard));
        let stopped = self.endings().filter(|&ending| ending != Some(Ending::Finished));
        let why: IndexSet<_> = stopped.map(why_it_stopped).collect();
        if self.not_run.count > 0 {
            let why =
                if why.is_empty() { "the journal lacks them".to_owned() } else { listed(why, 6) };
            let cases = counted(self.not_run.count, "case");
            gaps.push(format!("{cases} not run: {why}. `convspec resume` runs the rest."));
        } else if self.broke_down() {
            gaps.push(format!("The run broke down: {}.", listed(why, 6)));
        } else if let Some(ending) = self
            .endings()
            .find(|it| matches!(it, None | Some(Ending::Signal(_))))
            .filter(|_| !self.lists_cases())
        {
            gaps.push(format!(
                "The hunt's time was not up: {}. `convspec resume` goes on.",
                why_it_stopped(ending)
            ));
        }
        let unchecked =
            self.rechecks().into_iter().filter(|(_, it)| it.fate == Fate::NotRechecked).count();
        if unchecked > 0 && self.runs.hunts.as_ref().is_some_and(|hunts| hunts.totals.only_rechecks)
        {
            gaps.push(format!(
                "{} could not be rechecked, and may be there or gone.",
                counted(unchecked as u64, "fault")
            ));
        }
        let of_devices = self.runs.devices.iter().flat_map(|device| {
            device.record.gaps.iter().map(|gap| format!("{}: {gap}", device.name))
        });
        let recorded = self.runs.records().flat_map(|run| run.gaps.clone()).chain(of_devices);
        let recorded: IndexSet<_> = recorded.collect();
        let shown = recorded.iter().take(GAPS);
        gaps.extend(shown.map(|gap| one_line(&capped(gap, LONGEST_GAP)).into_owned()));
        if let more @ 1.. = recorded.len().saturating_sub(GAPS) {
            gaps.push(format!("run.json has {}.", counted(more as u64, "more gap")));
        }
        gaps
    }

    /// Why the run is incomplete, in sentences. This alone decides whether it is, for the exit code
    /// and for every report.
    pub(in crate::report) fn shortfalls(&self) -> Vec<String> {
        let mut shortfalls = self.gaps();
        if self.counts.forbidden_no_memory > 0 {
            shortfalls.push(format!(
                "{} did not fit: raise --memory-limit, or pass --allow-no-memory.",
                counted(self.counts.forbidden_no_memory, "case")
            ));
        }
        // With more shards than jobs, some rightly have nothing to do.
        let idle_shard = self.one_shard && self.counts.cases == 0 && self.lists_cases();
        if self.counts.checks_that_ran() == self.counts.in_planning
            && !idle_shard
            && self.runs.first().work != Work::Floor
        {
            shortfalls.push("No check ran, so nothing was shown to be right.".to_owned());
        }
        // A rehearsal that went red has done its job, but one that stayed green proves nothing.
        if self.runs.differ_in_plants() && self.groups.sorted(false).is_empty() {
            shortfalls.push(format!(
                "The shards differ in {PLANT_VARIABLE}, so they checked unlike things."
            ));
        }
        let failed = self.counts.checks_that_ran() - self.counts.checks_with(Status::Pass);
        if failed > 0 && self.groups.all().is_empty() {
            let failed = counted(failed, "failed check");
            shortfalls.push(format!("The hunt counted {failed}, and its journal has none."));
        }
        shortfalls
    }

    /// All that qualifies the conclusion, the weightiest first.
    pub(in crate::report) fn warnings(&self) -> Vec<String> {
        let retired = self.runs.devices.iter().filter_map(|device| {
            Some(format!("{} was retired: {}", device.name, gist(device.record.retired.as_ref()?)))
        });
        let incidents = self.runs.devices.iter().filter_map(|device| {
            let (first, others) = device.record.incidents.split_first()?;
            let more =
                format!(" (and {} in run.json)", counted(others.len() as u64, "more incident"));
            Some(format!(
                "{}: {}{}",
                device.name,
                gist(first),
                if others.is_empty() { "" } else { &more }
            ))
        });
        let troubles = retired.chain(incidents.take(INCIDENTS));
        self.shortfalls().into_iter().chain(troubles).chain(self.runs.disclaimers()).collect()
    }

    /// Lesser limits of what was shown, in sentences.
    pub(in crate::report) fn remarks(&self) -> Vec<String> {
        let whole = self.runs.missing_shards().is_none();
        let unused = if whole { self.unused_baseline } else { 0 };
        let (counts, reaches) = (&self.counts, &self.reaches);
        let too_wide = "could not be judged for precision, as rounding might explain almost any error \
                        in so long a sum. That rarely matters: integer data still showed that the \
                        right products were added, and only a loss of digits would go unseen.";
        let cleared = "ran beside a stray write, and then passed alone: `reason` in results.jsonl \
                       says what was seen.";
        let outside = reaches.outside_contract.map(|(cases, why)| {
            (cases, format!("lay outside cuDNN's documented contract: {why}."))
        });
        let (outside, why) = outside.unwrap_or_default();
        let remarks = [
            (
                reaches.without_default,
                "case",
                "ran no default pick: `algo = heuristic` adds those.",
            ),
            (
                reaches.without_tensor_cores,
                "case",
                "had `math = fma` in 16 bits, and so ran none of the tensor-core engines that frameworks pick.",
            ),
            (outside, "case", &*why),
            (
                counts.cut_short,
                "case",
                "failed before an engine was chosen, which left the engines of that API unchecked.",
            ),
            (counts.cleared, "passing check", cleared),
            (counts.inconclusive, "passing check", too_wide),
            (counts.partly_covered, "passing check", "covered only part of a long reduction."),
            (counts.too_slow, "passing check", "got fewer sets of data, as the engine is slow."),
            (
                counts.spreading,
                "passing check",
                "spread a NaN or an infinity within its image, as padded tiles and transforms do.",
            ),
            (counts.flushing, "passing check", "took a subnormal for 0."),
            (unused, "case", "of the baseline had no counterpart in this run."),
        ];
        let remarks = remarks.into_iter().filter(|&(count, ..)| count > 0);
        let remarks = remarks.map(|(count, noun, rest)| format!("{} {rest}", counted(count, noun)));
        let dormant = self.groups.dormant().take(GAPS).map(|(name, passed)| {
            let (name, passed) = (gist(name), counted(passed, "matching check"));
            format!("The known fault {name} did not show in {passed}.")
        });
        let compiled = "The engines that compile at run time were left out, by --skip-compiled.";
        let compiled = self.runs.first().skips_compiled.then(|| compiled.to_owned());
        let has_extreme = self.runs.records().map(|run| run.passes.has(Pass::Extreme));
        let uneven = (!has_extreme.into_iter().all_equal())
            .then(|| "Only some of the shards made the extreme pass.".to_owned());
        let left_out = self.left_out.iter().take(GAPS).map(|(_, sentence)| sentence.clone());
        compiled
            .into_iter()
            .chain(uneven)
            .chain(remarks)
            .chain(dormant)
            .chain(left_out)
            .chain(self.notes.clone())
            .collect()
    }
}

fn why_it_stopped(ending: Option<Ending>) -> String {
    match ending {
        None => "the run was killed or is still going".to_owned(),
        Some(Ending::Finished) => "the run finished".to_owned(),
        Some(Ending::Signal(signal)) => format!("the run was interrupted by signal {signal}"),
        Some(Ending::MaxTime) => "--max-time ran out".to_owned(),
        Some(Ending::FailFast) => "--fail-fast stopped the run".to_owned(),
        Some(Ending::NoDevices) => "no device was left".to_owned(),
        Some(Ending::Disk) => "the journal could not be written".to_owned(),
    }
}

//! Whom a run's failures concern, and whom its passes speak for.

use super::Summary;
use crate::{
    conv::{Algo, Keyword},
    known::outside_contract,
    outcome::Reach,
    report::{
        judged::JudgedCase,
        text::{counted, grouped, listed},
    },
};

#[derive(Debug, Default)]
pub(in crate::report) struct Reaches {
    failures: Tally,
    known: Tally,
    /// The checks that ran, for each [`Reach`].
    ran: [u64; Reach::ALL.len()],
    /// Cases in which engines ran, but no first choice.
    pub without_default: u64,
    /// Cases that cuDNN's manual does not allow, and why it does not allow the first.
    pub outside_contract: Option<(u64, &'static str)>,
}

#[derive(Debug, Default)]
struct Tally {
    all: u64,
    default: u64,
    /// Of engines in a journal that did not record reach.
    unrecorded: u64,
}

impl Tally {
    fn add(&mut self, reach: Option<Reach>, is_an_engines: bool) {
        self.all += 1;
        self.default += u64::from(reach == Some(Reach::Default));
        self.unrecorded += u64::from(reach.is_none() && is_an_engines);
    }

    fn in_words(&self, noun: &str) -> Option<String> {
        let reach = match (self.default, self.unrecorded) {
            (0, 0) => "none on a default pick".to_owned(),
            (0, unrecorded) => format!("{} of unknown reach", grouped(unrecorded)),
            (default, _) => format!("{} on a default pick", grouped(default)),
        };
        (self.all > 0).then(|| format!("{}, {reach}", counted(self.all, noun)))
    }
}

impl Reaches {
    pub fn add(&mut self, case: &JudgedCase) {
        for (_, finding) in case.findings() {
            let tally = if finding.excuse.is_some() { &mut self.known } else { &mut self.failures };
            let is_an_engines =
                finding.status.is_failure() && !matches!(finding.algo, Algo::Probe(_));
            tally.add(finding.concerns(), is_an_engines);
        }
        let checks = case.checks();
        let reaches = checks.filter(|check| check.status.ran()).filter_map(|check| check.reach);
        let widest = reaches.inspect(|&reach| self.ran[reach as usize] += 1).min();
        self.without_default += u64::from(widest > Some(Reach::Default));
        if let Some(why) = outside_contract(&case.selected.case) {
            self.outside_contract.get_or_insert((0, why)).0 += 1;
        }
    }
}

impl Summary<'_> {
    /// What every report opens with, such as `14 failures, none on a default pick`.
    pub(in crate::report) fn opening(&self) -> String {
        let mut faults = [Tally::default(), Tally::default()];
        for group in self.groups.all() {
            faults[usize::from(group.is_known())].add(group.place().reach, false);
        }
        let (noun, [new, known]) = match self.runs.hunts {
            Some(_) => ("fault", faults.each_ref()),
            None => ("failure", [&self.reaches.failures, &self.reaches.known]),
        };
        match (new.in_words(noun), known.in_words(&format!("known {noun}"))) {
            (Some(new), Some(known)) => format!("{new}; {known}"),
            (Some(new), None) => new,
            (None, Some(known)) => format!("No new {noun}; {known}"),
            (None, None) => match (self.counts.checks_that_ran(), self.reaches.ran) {
                (0, _) => "Nothing was checked".to_owned(),
                (checks, [0, 0, 0]) => format!("No {noun} in {}", counted(checks, "check")),
                (checks, [default, ..]) => {
                    let default = if default == 0 { "none".to_owned() } else { grouped(default) };
                    format!(
                        "No {noun} in {}, {default} on a default pick",
                        counted(checks, "check")
                    )
                }
            },
        }
    }

    /// What was checked, as labels and values: the checks by reach, and each operation's engines.
    pub(in crate::report) fn covered(&self) -> Vec<(&'static str, String)> {
        if let Some(hunts) = &self.runs.hunts {
            let kernels = hunts.kernels.len() as u64;
            return Vec::from_iter((kernels > 0).then(|| ("kernels", grouped(kernels))));
        }
        let [default, autotune, direct] = self.reaches.ran;
        let parts = [
            (default, "on a default pick"),
            (autotune, "within reach of autotuning"),
            (direct, "on an engine that must be named"),
            (self.counts.checks_that_ran() - default - autotune - direct, "with no recorded reach"),
        ];
        let parts = parts.into_iter().filter(|&(checks, _)| checks > 0);
        let parts = parts.map(|(checks, reach)| format!("{} {reach}", counted(checks, "check")));
        let reach = (self.reaches.ran != [0; 3]).then(|| ("reach", listed(parts, 4)));
        reach.into_iter().chain(self.charts.coverage.engines().map(|it| ("engines", it))).collect()
    }
}

//! How one case's raw results changed.

use super::snapshot::{Failed, Fate, Novelty, Snapshot};
use crate::{
    conv::{Keyword, NamedAlgo, keywords},
    oracle::Status,
    report::{failure::outcome, judged::JudgedCase, text::listed},
};

keywords! {
    /// A way in which a case differs. The regressions come first.
    pub(super) enum Change {
        NewlyFailing = "newly failing",
        ReachesFurther = "failing for more programs",
        AddedFailing = "added and failing",
        NewlyUnsupported = "newly unsupported",
        Missing = "missing",
        DefaultFails = "failing on a default pick, which is no regression",
FailingUncompared = "failing where the old run did not look",
        NotReached = "not run on one side or both",
        NotRunAgain = "failed before, and not checked again",
        NewlyKnown = "failing by a fault of --known",
        Fixed = "fixed",
        NowDeclined = "failed before, and now declined",
        NewlySupported = "newly supported",
        FewerAlgorithms = "fewer legacy algorithms",
        StillFailing = "still failing",
        Added = "added",
    }
}

impl Change {
    pub fn is_regression(self) -> bool {
        self <= Self::Missing
    }

    /// Whether one of the runs lacks what it would take to say that the case changed, or did not.
    pub fn is_uncompared(self) -> bool {
        (Self::FailingUncompared..=Self::NotRunAgain).contains(&self)
    }
}

/// A case in both runs, with each side's failures as the other side sees them.
pub(super) struct Pair<'c, 'a> {
    /// None where the old run's specs lack the case.
    pub was: Option<&'c Snapshot>,
    pub now: Snapshot,
    pub case: &'c JudgedCase<'a>,
    pub failures: Vec<(Novelty, Failed<'c, 'a>)>,
    /// One for each failure of `was`.
    pub fates: Vec<Fate>,
}

impl<'c, 'a> Pair<'c, 'a> {
    pub fn new(was: Option<&'c Snapshot>, case: &'c JudgedCase<'a>) -> Self {
        let place = |failed| match was {
            Some(was) => {
                (was.novelty(case, &failed), Failed { fault: was.fault_of(&failed), ..failed })
            }
            None => (Novelty::Added, failed),
        };
        let fates = was.iter().flat_map(|was| was.failures.iter().map(|old| was.fate(old, case)));
        let failures = Failed::all_of(case).map(place).collect();
        Self { was, now: Snapshot::of(case), case, failures, fates: fates.collect() }
    }

    /// How the case differs, with a remark.
    pub fn change(&self) -> Option<(Change, String)> {
        let (change, after) = match self.new_failure().or_else(|| self.other_change()) {
            Some((change, after)) if change.is_regression() => (change, after),
            other => self
                .failing_default()
                .map(|it| (Change::DefaultFails, outcome(it.check)))
                .or(other)?,
        };
        let before = match self.was.map(|was| was.status) {
            None => "not in the old run".to_owned(),
            Some(None) => "was not run".to_owned(),
            Some(Some(status)) => format!("was {status}"),
        };
        Some((change, format!("{before}; now {after}")))
    }

    /// A failure on a default pick that `--known` does not excuse.
    pub fn failing_default(&self) -> Option<&Failed<'c, 'a>> {
        let mut failures = self.failures.iter().map(|(_, failed)| failed);
        failures.find(|failed| failed.hits_a_default())
    }

    fn new_failure(&self) -> Option<(Change, String)> {
        let news = self.failures.iter().filter(|(novelty, _)| *novelty != Novelty::Old);
        let (novelty, failed) = news.min_by_key(|(novelty, failed)| {
            (failed.is_known(), *novelty, failed.finding.reach_order(), failed.check.status)
        })?;
        let change = match novelty {
            _ if failed.is_known() => Change::NewlyKnown,
            Novelty::New => Change::NewlyFailing,
            Novelty::ReachesFurther => Change::ReachesFurther,
            Novelty::Added => Change::AddedFailing,
            Novelty::Unknown | Novelty::Old => Change::FailingUncompared,
        };
        let reach = failed.check.reach.map(|reach| format!(" (reach: {reach})"));
        Some((change, outcome(failed.check) + &reach.unwrap_or_default()))
    }

    fn other_change(&self) -> Option<(Change, String)> {
        let Some(new) = self.now.status.filter(|_| self.now.is_complete) else {
            return Some((Change::NotReached, self.case.not_run()));
        };
        let Some(was) = self.was else { return Some((Change::Added, new.to_string())) };
        let lost = was.named & !self.now.named;
        let lost = NamedAlgo::ALL.iter().filter(|&&algo| lost >> algo as u32 & 1 == 1);
        let lost = listed(lost, usize::MAX);
        let without = |fate| {
            let failures = was.failures.iter().zip(&self.fates).filter(|(_, own)| **own == fate);
            let failures =
                failures.map(|(old, _)| format!("{}: {}", old.known.algo, old.known.status));
            format!("{new}, without the check that gave {}", listed(failures, 4))
        };
        Some(match self.fates.iter().max() {
            _ if was.ran() && !new.ran() => {
                let declined = self.case.checks().find(|check| check.status == new);
                (Change::NewlyUnsupported, declined.map_or(new.to_string(), outcome))
            }
            _ if !was.is_complete => (Change::NotReached, new.to_string()),
            _ if self.fates.contains(&Fate::NotRun) => {
                // Another cuDNN may have given the engine's number to any of those.
                let lacks_memory = self.case.checks().any(|it| it.status == Status::NoMemory);
                let cause =
                    if lacks_memory { "; some engines lacked the memory to run" } else { "" };
                (Change::NotRunAgain, without(Fate::NotRun) + cause)
            }
            Some(Fate::Persists | Fate::NotRun) => (Change::StillFailing, new.to_string()),
            Some(Fate::Declined) => (Change::NowDeclined, without(Fate::Declined)),
            Some(Fate::Passes) => (Change::Fixed, new.to_string()),
            None if new == Status::Pass && !was.ran() => (Change::NewlySupported, new.to_string()),
            None if !lost.is_empty() => (Change::FewerAlgorithms, format!("{new}, without {lost}")),
            None => return None,
        })
    }
}

//! The faults of two runs, each with what it does on either side.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    change::Pair,
    snapshot::{Failed, Fate, Novelty, OldFailure},
};
use crate::{
    conv::keywords,
    fault::Culprit,
    report::{groups::FailureGroup, judged::JudgedCase},
};

keywords! {
    /// How a fault fares in the new run, in the order in which they are listed.
    pub(super) enum Standing {
        New = "New",
        /// It strikes more cases or more programs.
        Worse = "Worse",
        /// The old run did not look for it.
        Unsure = "Perhaps new",
        InBoth = "In both",
        NotRunAgain = "Not checked again",
        Gone = "Gone",
    }
}

#[derive(Debug, Default)]
pub(super) struct Faults(BTreeMap<Culprit, Fault>);

#[derive(Debug, Default)]
pub(super) struct Fault {
    pub old: FailureGroup,
    pub new: FailureGroup,
    novelties: BTreeSet<Novelty>,
    fates: BTreeSet<Fate>,
    /// Whether some failure of the new run is not excused by `--known`.
    counts: bool,
}

impl Faults {
    pub fn add_old(&mut self, case: &JudgedCase) {
        Failed::all_of(case)
            .for_each(|failed| self.entry(&failed).old.add(case, failed.result, failed.finding));
    }

    pub fn add_new(&mut self, pair: &Pair) {
        for (novelty, failed) in &pair.failures {
            let fault = self.entry(failed);
            fault.new.add(pair.case, failed.result, failed.finding);
            fault.novelties.insert(*novelty);
            fault.counts |= !failed.is_known();
        }
        let old = pair.was.iter().flat_map(|was| &was.failures);
        old.zip(&pair.fates).for_each(|(old, &fate)| self.add_fate(old, fate));
    }

    pub fn add_fate(&mut self, old: &OldFailure, fate: Fate) {
        if let Some(fault) = self.0.get_mut(&old.fault) {
            fault.fates.insert(fate);
        }
    }

    /// New ones first, then those that strike a default pick.
    pub fn sorted(&self) -> Vec<(Standing, &Fault)> {
        let mut faults: Vec<_> =
            self.0.values().filter_map(|fault| Some((fault.standing()?, fault))).collect();
        faults.sort_by_key(|&(standing, fault)| {
            let seen = fault.latest();
            (
                standing,
                seen.picks.pickers.is_empty(),
                seen.picks.autotuners.is_empty(),
                Reverse(seen.cases.count),
            )
        });
        faults
    }

    fn entry(&mut self, failed: &Failed) -> &mut Fault {
        let group = || FailureGroup::new(failed.fault.clone(), failed.finding);
        self.0.entry(failed.fault.clone()).or_insert_with(|| Fault {
            old: group(),
            new: group(),
            ..Fault::default()
        })
    }
}

impl Fault {
    /// None for a fault of the old run whose failures go on under another name or number.
    fn standing(&self) -> Option<Standing> {
        let was_there = self.old.cases.count > 0
            || [Novelty::ReachesFurther, Novelty::Old].iter().any(|n| self.novelties.contains(n));
        Some(match (self.novelties.first(), self.fates.last()) {
            (Some(Novelty::New | Novelty::ReachesFurther), _) if was_there => Standing::Worse,
            (Some(Novelty::New), _) => Standing::New,
            (Some(_), _) if was_there => Standing::InBoth,
            (Some(_), _) => Standing::Unsure,
            (None, _) if self.fates.contains(&Fate::NotRun) => Standing::NotRunAgain,
            (None, Some(Fate::Passes | Fate::Declined)) => Standing::Gone,
            (None, _) => return None,
        })
    }

    /// In the new run if it is there, and else in the old one.
    pub fn latest(&self) -> &FailureGroup {
        if self.new.cases.count > 0 { &self.new } else { &self.old }
    }

    /// Whether `--known` excuses all its failures in the new run.
    pub fn is_known(&self) -> bool {
        self.new.cases.count > 0 && !self.counts
    }

    /// Whether some of its cases are now declined, and so do not pass either.
    pub fn is_declined(&self) -> bool {
        self.fates.contains(&Fate::Declined)
    }
}

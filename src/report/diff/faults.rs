//! The faults of two runs, each with what it does on either side.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use indexmap::IndexSet;

use super::{
    change::Pair,
    picks::Picker,
    snapshot::{Failed, Fate, Novelty, OldFailure},
};
use crate::{
    conv::{Algo, Case, Keyword, Operation, Role, keywords},
    known::{Finding, Framework, Label},
    oracle::Status,
    outcome::{Heuristic, Reach},
    report::{
        errata::engine_to_block,
        failure::Failure,
        judged::JudgedCase,
        text::{counted, listed, one_line},
    },
};

/// The name of a fault that is written down, or else what fails.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FaultKey<'a> {
    Named(&'a str),
    Unnamed(Operation, Algo),
}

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
pub(super) struct Faults<'a>(BTreeMap<FaultKey<'a>, Fault<'a>>);

#[derive(Debug)]
pub(super) struct Fault<'a> {
    pub key: FaultKey<'a>,
    pub label: Option<Label<'a>>,
    pub old: Sightings,
    pub new: Sightings,
    novelties: BTreeSet<Novelty>,
    fates: BTreeSet<Fate>,
    /// Whether some failure of the new run is not excused by `--known`.
    counts: bool,
}

/// A fault in one run.
#[derive(Debug, Default)]
pub(super) struct Sightings {
    pub cases: Cases,
    /// Those in which it strikes a default pick.
    pub picked: Cases,
    pub pickers: BTreeSet<Picker>,
    pub autotuners: BTreeSet<Framework>,
    /// The heuristics whose first choice was not seen to pass in some case of `picked`.
    pub unproven: BTreeSet<Heuristic>,
    pub has_errata: bool,
    /// Whether some failure's reach was not recorded.
    pub lacks_reach: bool,
    checks: BTreeSet<(Status, Algo)>,
    /// The smallest case of the widest reach, after its rank in that order.
    example: Option<((bool, u128), Failure)>,
}

/// A count of cases, and their tests.
#[derive(Debug, Default)]
pub(super) struct Cases {
    pub count: u64,
    last: Option<u32>,
    tests: IndexSet<String>,
}

impl<'a> FaultKey<'a> {
    pub fn of(case: &Case, finding: &Finding<'a>) -> Self {
        let named = finding.fault.map(|label| Self::Named(&label.fault.name));
        named.unwrap_or(Self::Unnamed(Operation::of(case), finding.algo.family()))
    }

    pub fn is_named(&self) -> bool {
        matches!(self, Self::Named(_))
    }
}

impl fmt::Display for FaultKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(&one_line(name)),
            Self::Unnamed(operation, algo) => write!(f, "{operation} {algo}"),
        }
    }
}

impl<'a> Faults<'a> {
    pub fn add_old(&mut self, case: &JudgedCase<'a>) {
        Failed::all_of(case).for_each(|failed| self.entry(&failed).old.add(case, &failed));
    }

    pub fn add_new(&mut self, pair: &Pair<'_, 'a>) {
        for (novelty, failed) in &pair.failures {
            let fault = self.entry(failed);
            fault.new.add(pair.case, failed);
            fault.novelties.insert(*novelty);
            fault.counts |= !failed.is_known();
        }
        let old = pair.was.iter().flat_map(|was| &was.failures);
        old.zip(&pair.fates).for_each(|(old, &fate)| self.add_fate(old, fate));
    }

    pub fn add_fate(&mut self, old: &OldFailure<'a>, fate: Fate) {
        if let Some(fault) = self.0.get_mut(&old.fault) {
            fault.fates.insert(fate);
        }
    }

    /// New ones first, then those that strike a default pick.
    pub fn sorted(&self) -> Vec<(Standing, &Fault<'a>)> {
        let mut faults: Vec<_> =
            self.0.values().filter_map(|fault| Some((fault.standing()?, fault))).collect();
        faults.sort_by_key(|&(standing, fault)| {
            let seen = fault.latest();
            (
                standing,
                seen.pickers.is_empty(),
                seen.autotuners.is_empty(),
                Reverse(seen.cases.count),
            )
        });
        faults
    }

    fn entry(&mut self, failed: &Failed<'_, 'a>) -> &mut Fault<'a> {
        self.0.entry(failed.fault.clone()).or_insert_with(|| Fault {
            key: failed.fault.clone(),
            label: failed.finding.fault,
            old: Sightings::default(),
            new: Sightings::default(),
            novelties: BTreeSet::new(),
            fates: BTreeSet::new(),
            counts: false,
        })
    }
}

impl Fault<'_> {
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
    pub fn latest(&self) -> &Sightings {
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

    pub fn summary(&self) -> Option<String> {
        Some(one_line(&self.label?.fault.summary).into_owned())
    }
}

impl Sightings {
    fn add(&mut self, judged: &JudgedCase, failed: &Failed) {
        let (case, check) = (&judged.selected.case, failed.check);
        self.cases.add(judged);
        self.checks.insert((check.status, check.algo.family()));
        self.has_errata |= engine_to_block(case, check).is_ok();
        let autotunes = |one: &&Framework| one.reach(case, check) == Some(Reach::Autotune);
        self.autotuners.extend(Framework::ALL.iter().filter(autotunes));

        let pickers = Picker::all_of(case, check);
        self.lacks_reach |= check.reach.is_none() && pickers.is_empty();
        if !pickers.is_empty() {
            self.picked.add(judged);
            let passes = |heuristic| {
                let mut firsts = judged.checks().filter(|c| c.first_choice_of.contains(heuristic));
                firsts.next().is_some_and(|first| first.status == Status::Pass)
                    && firsts.all(|first| first.status == Status::Pass)
            };
            self.unproven.extend(Heuristic::ALL.iter().filter(|heuristic| !passes(*heuristic)));
        }
        let [input, filter] = [Role::Input, Role::Filter].map(|role| case.shape(role).elements());
        let rank = (pickers.is_empty(), u128::from(input) * u128::from(filter));
        if self.example.as_ref().is_none_or(|(best, _)| rank < *best) {
            self.example = Some((rank, Failure::new(judged, failed.result, failed.finding)));
        }
        self.pickers.extend(pickers);
    }

    pub fn example(&self) -> Option<&Failure> {
        self.example.as_ref().map(|(_, failure)| failure)
    }

    /// Such as `wrong on algo_1, engine(73), in 2 cases of net.stem`.
    pub fn extent(&self) -> String {
        let statuses: BTreeSet<_> = self.checks.iter().map(|(status, _)| status).collect();
        let algos: BTreeSet<_> = self.checks.iter().map(|(_, algo)| algo).collect();
        format!("{} on {}, in {}", listed(statuses, 4), listed(algos, 6), self.cases)
    }

    /// Who gets a failing engine, in words.
    pub fn reach(&self) -> String {
        let is_picker = |one: &&Framework| self.pickers.contains(&Picker::Framework(**one));
        let autotuners = listed(self.autotuners.iter().filter(|one| !is_picker(one)), 3);
        let mut parts = Vec::new();
        if !self.pickers.is_empty() {
            parts.push(format!("the default pick of {}", listed(&self.pickers, 5)));
        }
        if !autotuners.is_empty() {
            parts.push(format!("autotuning can pick it in {autotuners}"));
        }
        match parts.is_empty() {
            false => parts.join("; "),
            true if self.lacks_reach => "who picks it was not recorded".to_owned(),
            true => "no framework picks it".to_owned(),
        }
    }
}

impl Cases {
    fn add(&mut self, case: &JudgedCase) {
        if self.last.replace(case.selected.entry) != Some(case.selected.entry) {
            self.count += 1;
            self.tests.insert(one_line(&case.selected.class).into_owned());
        }
    }
}

impl fmt::Display for Cases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", counted(self.count, "case"), listed(&self.tests, 6))
    }
}

//! Who runs a failing engine without having named it, and in which cases.

use std::collections::BTreeSet;

use derive_more::Display;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::{
    conv::{Algo, Case, Keyword, Step},
    framework::{Framework, Platform},
    oracle::Status,
    outcome::{Check, Heuristic, Reach},
    report::{
        errata::engine_to_block,
        judged::JudgedCase,
        text::{counted, listed, one_line},
    },
};

/// Someone for whom an engine is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
pub(in crate::report) enum Picker {
    Framework(Framework),
    #[display("the legacy API")]
    Legacy,
    /// It is a first choice, on a case that the heuristic's frameworks never send.
    #[display("programs other than the frameworks")]
    Others,
}

impl Picker {
    pub fn all_of(case: &Case, check: &Check, on: Platform) -> BTreeSet<Self> {
        let mut pickers = BTreeSet::new();
        // Nobody gets past a step that fails.
        let is_step = check.status.is_failure() && matches!(check.algo, Algo::Step(_));
        if check.reach == Some(Reach::Default) || is_step {
            let frameworks = Framework::ALL.iter().filter(|framework| match check.algo {
                Algo::Step(Step::Graph)
                    if check.only_in_mode_b && **framework == Framework::PyTorch =>
                {
                    false
                }
                Algo::Step(step) => {
                    step != Step::Legacy && framework.never_sends(case, on).is_empty()
                }
                _ => framework.reach(case, check, on) == Some(Reach::Default),
            });
            pickers.extend(frameworks.copied().map(Self::Framework));
            pickers
                .extend(check.first_choice_of.contains(&Heuristic::Legacy).then_some(Self::Legacy));
            if pickers.is_empty() {
                pickers.insert(Self::Others);
            }
        }
        pickers
    }
}

/// Who gets the engines of a group of failures.
#[derive(Debug, Default)]
pub(in crate::report) struct Picks {
    /// The cases in which a default pick fails.
    pub cases: CaseCount,
    pub pickers: BTreeSet<Picker>,
    pub autotuners: BTreeSet<Framework>,
    /// The heuristics whose first choice was not seen to pass in some of those cases.
    pub unproven: BTreeSet<Heuristic>,
    pub has_errata: bool,
    /// Whether some failure's reach was not recorded.
    pub lacks_reach: bool,
}

impl Picks {
    pub(super) fn add(&mut self, judged: &JudgedCase, check: &Check, on: Platform) {
        let case = &judged.selected.case;
        self.has_errata |= engine_to_block(case, check, on).is_ok();
        let autotunes = |one: &&Framework| one.reach(case, check, on) == Some(Reach::Autotune);
        self.autotuners.extend(Framework::ALL.iter().filter(autotunes));
        let pickers = Picker::all_of(case, check, on);
        self.lacks_reach |= check.reach.is_none() && pickers.is_empty();
        if !pickers.is_empty() {
            self.cases.add(judged);
            let passes = |heuristic| {
                let firsts = judged.checks().filter(|c| c.first_choice_of.contains(heuristic));
                firsts.map(|first| first.status).dedup().eq([Status::Pass])
            };
            self.unproven.extend(Heuristic::ALL.iter().filter(|heuristic| !passes(*heuristic)));
        }
        self.pickers.extend(pickers);
    }

    /// Who gets a failing engine, in words.
    pub fn in_words(&self) -> String {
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

/// Counts a case once, however many of its checks and devices fail alike.
#[derive(Debug, Default, Display)]
#[display("{}", counted(*count, "case"))]
pub(in crate::report) struct CaseCount {
    pub count: u64,
    last: Option<u32>,
    tests: IndexSet<String>,
}

impl CaseCount {
    pub(super) fn add(&mut self, case: &JudgedCase) {
        if self.last.replace(case.selected.entry) != Some(case.selected.entry) {
            self.count += 1;
            self.tests.insert(one_line(&case.selected.class).into_owned());
        }
    }

    /// Such as `2 cases of net.stem`.
    pub fn with_tests(&self) -> String {
        format!("{self} of {}", listed(&self.tests, 6))
    }
}

//! Whom a run's failures concern, and whom its passes speak for.

use crate::{
    conv::{Algo, Keyword, Math},
    framework::outside_contract,
    outcome::Reach,
    report::{
        failure::ON_EXTREMES,
        groups::FailureGroups,
        judged::JudgedCase,
        text::{counted, grouped},
    },
};

#[derive(Debug, Default)]
pub(in crate::report) struct Reaches {
    pub(super) failures: Tally,
    pub(super) known: Tally,
    /// Whether those are of faults.
    pub(super) counts_faults: bool,
    /// The checks that ran, for each [`Reach`].
    pub(super) ran: [u64; Reach::ALL.len()],
    /// Cases in which engines ran, but no first choice.
    pub without_default: u64,
    /// Cases with `math = fma` in a 16-bit type.
    pub without_tensor_cores: u64,
    /// Cases that cuDNN's manual does not allow, and why it does not allow the first.
    pub outside_contract: Option<(u64, &'static str)>,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    all: u64,
    default: u64,
    /// Of engines in a journal that did not record reach.
    unrecorded: u64,
    /// Those that need extreme data, which are in none of the other counts.
    extreme: u64,
}

impl Tally {
    fn add(&mut self, reach: Option<Reach>, is_an_engines: bool, needs_extremes: bool) {
        if needs_extremes {
            self.extreme += 1;
            return;
        }
        self.all += 1;
        self.default += u64::from(reach == Some(Reach::Default));
        self.unrecorded += u64::from(reach.is_none() && is_an_engines);
    }

    pub fn in_words(&self, noun: &str) -> Option<String> {
        let reach = match (self.default, self.unrecorded) {
            (0, 0) => "none on a default pick".to_owned(),
            (0, unrecorded) => format!("{} of unknown reach", grouped(unrecorded)),
            (default, _) => format!("{} on a default pick", grouped(default)),
        };
        let ordinary = format!("{}, {reach}", counted(self.all, noun));
        match (self.all, self.extreme) {
            (0, 0) => None,
            (_, 0) => Some(ordinary),
            (0, extreme) => Some(format!("{}, {ON_EXTREMES}", counted(extreme, noun))),
            (_, extreme) => {
                Some(format!("{ordinary}, and {} more {ON_EXTREMES}", grouped(extreme)))
            }
        }
    }
}

impl Reaches {
    /// Counts each group once, in place of its failures.
    pub fn count_faults(&mut self, groups: &FailureGroups) {
        self.counts_faults = true;
        for group in groups.all() {
            let tally = if group.is_known() { &mut self.known } else { &mut self.failures };
            tally.add(group.place().reach, false, group.place().needs_extremes);
        }
    }

    pub fn add(&mut self, case: &JudgedCase) {
        for (_, finding) in case.findings() {
            let tally = if finding.excuse.is_some() { &mut self.known } else { &mut self.failures };
            let is_an_engines =
                finding.status.is_failure() && !matches!(finding.algo, Algo::Probe(_));
            tally.add(finding.concerns(), is_an_engines, finding.needs_extremes);
        }
        let checks = case.checks();
        let reaches = checks.filter(|check| check.status.ran()).filter_map(|check| check.reach);
        let widest = reaches.inspect(|&reach| self.ran[reach as usize] += 1).min();
        self.without_default += u64::from(widest > Some(Reach::Default));
        let conv = &case.selected.case;
        self.without_tensor_cores += u64::from(
            conv.math == Math::Fma
                && conv.input.data_type.size() == 2
                && case.run.cudnn().is_some(),
        );
        if let Some(why) = outside_contract(&case.selected.case) {
            self.outside_contract.get_or_insert((0, why)).0 += 1;
        }
    }
}

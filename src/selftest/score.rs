//! Counting what was caught.

use std::{collections::BTreeMap, fmt};

use super::faults::FAULTS;
use crate::{
    compiler::CaseNode,
    conv::Algo,
    device::Fault,
    fault::Faults,
    oracle::Status,
    outcome::{Cause, Check},
};

/// So many checks out of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, derive_more::Add, derive_more::Sum)]
pub struct Share {
    pub flagged: u64,
    /// The checks that ran.
    pub of: u64,
}

/// What became of the checks with one fault, or of those with none.
#[derive(Clone, Debug)]
pub struct Row {
    pub fault: Option<Fault>,
    /// The statuses that name it rightly.
    pub right: &'static [Status],
    /// Those that got such a status or, with no fault, any failing one.
    pub oracle: Share,
    /// Those that the customary test fails.
    pub customary: Share,
}

/// A fault that escaped or got the wrong status, or an alarm without a fault.
#[derive(Clone, Debug)]
pub struct Misjudged {
    pub fault: Option<Fault>,
    pub node: CaseNode,
    pub check: Check,
}

#[derive(Clone, Debug)]
pub struct Score {
    pub faults: Vec<Row>,
    /// The same cases without a fault.
    pub sound: Row,
    /// Every check that got another status than it should.
    pub mistakes: Vec<Misjudged>,
    /// Checks that the library declined or the memory limit kept out, which are in no row.
    pub not_run: u64,
    /// Nor are the checks without a plant that show a true fault of the library: how many, by its name.
    pub catalogued: BTreeMap<&'static str, u64>,
}

impl Score {
    pub(super) fn new() -> Self {
        let none = Share::default();
        let row = |fault, right| Row { fault, right, oracle: none, customary: none };
        let faults = FAULTS.map(|(fault, right)| row(Some(fault), right)).into();
        Self {
            faults,
            sound: row(None, &[Status::Pass]),
            mistakes: Vec::new(),
            not_run: 0,
            catalogued: BTreeMap::new(),
        }
    }

    /// All the rows, that without a fault last.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.faults.iter().chain([&self.sound])
    }

    /// Whether every row had checks, and every check the right status.
    pub fn passed(&self) -> bool {
        self.mistakes.is_empty() && self.rows().all(|row| row.oracle.of > 0)
    }

    /// Counts a check that was judged by all passes.
    pub(super) fn count(&mut self, fault: Option<Fault>, node: &CaseNode, check: &Check) {
        if !ran(check) {
            self.not_run += 1;
            return;
        }
        if let Some(known) =
            Faults::catalogue().resemble(&node.case, check).filter(|_| fault.is_none())
        {
            *self.catalogued.entry(&known.name).or_default() += 1;
            return;
        }
        let row = self.row(fault);
        // A fault that is blamed on the case as a whole has not been traced to its engine.
        let right = row.right.contains(&check.status) && !matches!(check.algo, Algo::Step(_));
        row.oracle.count(if fault.is_some() { right } else { check.status.is_failure() });
        if !right {
            self.mistakes.push(Misjudged { fault, node: node.clone(), check: check.clone() });
        }
    }

    /// Counts a check that ran on real data. Any test notices a crash, a hang and an error code.
    pub(super) fn count_customary(&mut self, fault: Option<Fault>, check: &Check) {
        let plain = matches!(check.status, Status::Crash | Status::Timeout | Status::Rejected);
        if ran(check) {
            self.row(fault).customary.count(plain || check.fails_customary);
        }
    }

    fn row(&mut self, fault: Option<Fault>) -> &mut Row {
        self.faults.iter_mut().find(|row| row.fault == fault).unwrap_or(&mut self.sound)
    }
}

/// A check that the oracle could not judge ran all the same, and a fault in it has escaped.
fn ran(check: &Check) -> bool {
    check.status.ran() || check.cause == Some(Cause::NotJudged)
}

impl Share {
    fn count(&mut self, flagged: bool) {
        self.flagged += u64::from(flagged);
        self.of += 1;
    }
}

/// `57/60  95%`. Only all is 100%, and only none is 0%.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(percent) = (100 * self.flagged).checked_div(self.of) else {
            return f.pad("none ran");
        };
        f.pad(&format!("{}/{} {:3}%", self.flagged, self.of, percent.max(self.flagged.min(1))))
    }
}

#[cfg(test)]
mod tests {
    use super::{Score, Share};
    use crate::{
        compiler::CaseNode,
        conv::{Algo, NamedAlgo},
        device::Fault,
        oracle::Status,
        outcome::{Cause, Check},
        selftest::{Extent, shapes::shapes},
    };

    fn after(fault: Option<Fault>, status: Status, cause: Option<Cause>) -> Score {
        let node =
            CaseNode { case: shapes(Extent::Quick).swap_remove(0), settings: Default::default() };
        let mut score = Score::new();
        score.count(
            fault,
            &node,
            &Check { cause, ..Check::new(Algo::Named(NamedAlgo::Fft), status) },
        );
        score
    }

    #[test]
    fn only_the_right_status_catches_a_fault() {
        let caught = |status, cause| after(Some(Fault::OffByOne), status, cause).faults[0].oracle;
        assert_eq!(caught(Status::Wrong, None), Share { flagged: 1, of: 1 });
        assert_eq!(caught(Status::Imprecise, None), Share { flagged: 0, of: 1 });
        assert_eq!(caught(Status::Unsupported, Some(Cause::NotJudged)).of, 1);
        assert_eq!(caught(Status::Unsupported, Some(Cause::Declined)), Share::default());
    }

    #[test]
    fn a_fault_that_was_never_planted_fails_the_selftest() {
        let score = after(None, Status::Pass, None);
        assert!(score.mistakes.is_empty() && !score.passed());
    }

    #[test]
    fn rounding_hides_no_single_check() {
        assert_eq!(Share { flagged: 999, of: 1000 }.to_string(), "999/1000  99%");
        assert_eq!(Share { flagged: 1, of: 1000 }.to_string(), "1/1000   1%");
    }
}

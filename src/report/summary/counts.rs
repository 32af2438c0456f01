//! How many cases and checks ended in each way.

use itertools::Itertools;

use crate::{
    conv::{Algo, Keyword},
    journal::HuntRecord,
    known::{Excuse, Verdict},
    oracle::Status,
    report::{judged::JudgedCase, text::grouped},
};

#[derive(Debug, Default)]
pub(in crate::report) struct Counts {
    pub cases: u64,
    verdicts: [u64; Verdict::ALL.len()],
    case_statuses: [u64; Status::ALL.len()],
    check_statuses: [u64; Status::ALL.len()],
    /// Cases with a check that they need and that did not fit, in a run that does not allow it.
    pub forbidden_no_memory: u64,
    /// Passing checks whose real pass had too wide a bound to say anything.
    pub inconclusive: u64,
    /// Passing checks whose exact pass ran out of time before every index had counted.
    pub partly_covered: u64,
    /// Passing checks that got fewer sets of data than their case asks for.
    pub too_slow: u64,
    /// Passing checks that spread a NaN or an infinity, and those that flush subnormals.
    pub spreading: u64,
    pub flushing: u64,
    /// Passing checks that an earlier release cleared of a failure beside a stray write.
    pub cleared: u64,
    /// Checks that failed before they were executed, where the spec does not say that they do.
    pub in_planning: u64,
    /// Cases in which no engine of some API was planned, as asking it failed.
    pub cut_short: u64,
    /// Whether those that failed take in some that are known to.
    is_mixed: bool,
}

impl Counts {
    /// A hunt does not count its failing cases by fault, so they are known only if all faults are.
    pub fn of_totals(totals: &HuntRecord, [has_new, has_known]: [bool; 2]) -> Self {
        let mut counts = Self {
            in_planning: totals.in_planning,
            is_mixed: has_new && has_known,
            ..Self::default()
        };
        for (&status, &cases) in &totals.cases {
            let verdict = match status {
                Status::Pass => Verdict::Passed,
                Status::NoMemory | Status::Unsupported => Verdict::Skipped,
                _ if !has_new => Verdict::Known,
                _ => Verdict::Failed,
            };
            counts.cases += cases;
            counts.verdicts[verdict as usize] += cases;
            counts.case_statuses[status as usize] = cases;
        }
        for (&status, &checks) in &totals.checks {
            counts.check_statuses[status as usize] = checks;
        }
        counts
    }

    pub fn add(&mut self, case: &JudgedCase) {
        self.cases += 1;
        self.forbidden_no_memory += u64::from(!case.run.allow_no_memory && case.unfit().is_some());
        if let (Some(verdict), Some(status)) = (case.verdict(), case.status()) {
            self.verdicts[verdict as usize] += 1;
            self.case_statuses[status as usize] += 1;
        }
        let unasserted =
            case.findings().filter(|(_, it)| !matches!(it.excuse, Some(Excuse::Expected(_))));
        let failed = unasserted.filter_map(|(result, finding)| result.check(finding));
        let early = Vec::from_iter(failed.filter(|check| check.in_planning));
        self.in_planning += early.len() as u64;
        self.cut_short += u64::from(
            early.iter().any(|it| matches!(it.algo, Algo::Step(_)) && !it.only_in_mode_b),
        );
        for check in case.checks() {
            self.check_statuses[check.status as usize] += 1;
            if check.status == Status::Pass {
                self.inconclusive += u64::from(check.precision.is_some_and(|p| !p.conclusive));
                self.too_slow += u64::from(check.most_sets.is_some());
                self.spreading += u64::from(check.spreads);
                self.flushing += u64::from(check.flushes);
                self.cleared += u64::from(check.reason.is_some());
                let own = check.exact.filter(|_| check.covered_by.is_none());
                self.partly_covered += u64::from(own.is_some_and(|exact| exact.covered < 1.0));
            }
        }
    }

    pub fn with(&self, verdict: Verdict) -> u64 {
        self.verdicts[verdict as usize]
    }

    pub fn without_verdict(&self) -> u64 {
        self.cases - self.verdicts.iter().sum::<u64>()
    }

    pub fn checks(&self) -> u64 {
        self.check_statuses.iter().sum()
    }

    pub fn checks_with(&self, status: Status) -> u64 {
        self.check_statuses[status as usize]
    }

    pub fn checks_that_ran(&self) -> u64 {
        let statuses = Status::ALL.iter().filter(|status| status.ran());
        statuses.map(|&status| self.check_statuses[status as usize]).sum()
    }

    /// Each status that occurs, with its cases and its checks.
    pub fn by_status(&self) -> impl Iterator<Item = (Status, u64, u64)> {
        let all = Status::ALL.iter().zip(self.case_statuses).zip(self.check_statuses);
        let all = all.map(|((&status, cases), checks)| (status, cases, checks));
        all.filter(|&(_, cases, checks)| cases + checks > 0)
    }

    /// Each verdict that occurs, in words, with its cases.
    pub fn by_verdict(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = [
            ("failed", self.with(Verdict::Failed)),
            ("known to fail", self.with(Verdict::Known)),
            ("passed", self.with(Verdict::Passed)),
            ("skipped", self.with(Verdict::Skipped)),
            ("not run", self.without_verdict()),
        ];
        all.into_iter().filter(|&(_, cases)| cases > 0)
    }

    /// Such as `2 failed, 30 passed`.
    pub fn in_words(&self) -> String {
        let mut parts = self
            .by_verdict()
            .map(|(word, cases)| format!("{} {word}", grouped(cases)))
            .collect_vec();
        if self.is_mixed && self.with(Verdict::Failed) > 0 {
            parts[0] += " by new or known faults";
        }
        parts.join(", ")
    }
}

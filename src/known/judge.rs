//! Applies expectations, a baseline and known faults to the checks of one case on one device.

use super::{
    Knowledge,
    expectations::{Expectations, was_accepted},
    failures_file::{EXTREME, REACH},
};
use crate::{
    conv::{Algo, Case, Expectation, Expected, Selector, keywords},
    fault::Label,
    oracle::{Passes, Status},
    outcome::{Check, DeviceInfo, Reach, Work},
};

keywords! {
    /// What a case means for the run, worst first.
    pub enum Verdict {
        /// Something went wrong that nothing excuses.
        Failed = "failed",
        /// It failed only as the spec, the baseline or a known fault says that it does.
        Known = "known",
        /// Some check ran, and all that ran were right.
        Passed = "passed",
        /// No check ran.
        Skipped = "skipped",
    }
}

/// Why a finding does not fail the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excuse {
    /// `expect = fail(...)`, with its reason.
    Expected(String),
    Baseline,
    /// The finding's fault, which `--known` gave.
    Fault,
}

/// A check that failed, or an expectation that was not met.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    /// The position of the check; none where `expect = pass` saw no check run.
    pub check: Option<usize>,
    /// The check's algorithm. Without a check, the one that was missed, or `case`.
    pub algo: Algo,
    /// The raw status. It is `unsupported` for an unmet `expect = pass`, and `pass` for an unmet
    /// `expect = unsupported`.
    pub status: Status,
    /// The check's reach, where it failed and has one.
    pub reach: Option<Reach>,
    /// Whether it failed on extreme data alone.
    pub needs_extremes: bool,
    /// The fault that it is of, whether or not that excuses it.
    pub fault: Option<Label<'a>>,
    pub excuse: Option<Excuse>,
    /// Whether it is news only because it concerns more programs than the baseline's failure did.
    pub outreaches_baseline: bool,
}

impl Finding<'_> {
    fn new(check: Option<usize>, algo: Algo, status: Status) -> Self {
        let (reach, fault, excuse) = (None, None, None);
        Self {
            check,
            algo,
            status,
            reach,
            fault,
            excuse,
            needs_extremes: false,
            outreaches_baseline: false,
        }
    }

    /// Its reach. A step has none of its own, and stops every program that comes to it.
    pub fn concerns(&self) -> Option<Reach> {
        let is_step = self.status.is_failure() && matches!(self.algo, Algo::Step(_));
        self.reach.or(is_step.then_some(Reach::Default))
    }

    /// Sorts what strikes ordinary data first, and then the widest reach.
    pub fn reach_order(&self) -> impl Ord + Copy + use<> {
        (self.needs_extremes, self.concerns().is_none(), self.concerns())
    }
}

#[derive(Clone, Debug)]
pub struct Judgement<'a> {
    pub verdict: Verdict,
    /// The findings: those without an excuse first, then by reach, then the worst.
    pub findings: Vec<Finding<'a>>,
    /// Each `expect = fail` and line of the baseline whose checks now pass, in words.
    pub fixed: Vec<String>,
    /// A check that did not fit in memory and that the case cannot do without: nothing else ran,
    /// it is a default pick, or `expect = pass` asks for it.
    pub unfit: Option<usize>,
}

impl Judgement<'_> {
    /// The same for a case that has not finished, whose other checks may yet meet an `expect = pass`.
    pub fn so_far(mut self) -> Self {
        self.findings.retain(|finding| finding.check.is_some());
        if self.findings.iter().all(|finding| finding.excuse.is_some()) {
            self.verdict = self.verdict.max(Verdict::Known);
        }
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub case: &'a Case,
    /// Its `algo`.
    pub selectors: &'a [Selector],
    /// Its `expect`s, innermost first.
    pub expect: &'a [Expectation],
}

#[derive(Clone, Copy, Debug)]
pub struct Judge<'a, 'd> {
    pub knowledge: Knowledge<'a>,
    pub device: &'d DeviceInfo,
    pub work: Work,
    pub passes: Passes,
}

impl<'a> Judge<'a, '_> {
    pub fn judge(&self, subject: Subject<'_>, checks: &[Check]) -> Judgement<'a> {
        // A floor run compares nothing, and a hunt chooses its own engines.
        let takes_expect = !matches!(self.work, Work::Floor | Work::Hunt);
        let expect = if takes_expect { subject.expect } else { &[] };
        let expectations = Expectations { expect, checks, device: self.device };

        let of_check = |(at, check)| self.finding(subject.case, at, check, expectations.of(check));
        let mut findings: Vec<_> = checks.iter().enumerate().filter_map(of_check).collect();
        let unmet = expectations.unmet_passes();
        findings.extend(unmet.map(|algo| Finding::new(None, algo, Status::Unsupported)));
        findings.dedup_by(|one, other| (one.check, &one.algo) == (other.check, &other.algo));

        // `expect = fail` does not say which pass shows the failure.
        let mended = expectations
            .failures_that_pass()
            .filter(|_| matches!(self.passes, Passes::Both | Passes::All));
        let mut fixed: Vec<_> = mended.map(|why| format!("expected to fail ({why})")).collect();
        self.apply_baseline(subject, checks, &mut findings, &mut fixed);

        findings.sort_by_key(|f| (f.excuse.is_some(), f.reach_order(), f.status));
        let some_ran = Check::worst(checks).ran();
        let verdict = match findings.first() {
            Some(Finding { excuse: None, .. }) => Verdict::Failed,
            Some(_) => Verdict::Known,
            None if self.work != Work::Floor && some_ran => Verdict::Passed,
            None => Verdict::Skipped,
        };
        let unfit = checks.iter().position(|check| {
            check.status == Status::NoMemory
                && (!some_ran
                    || check.reach == Some(Reach::Default)
                    || expectations.waits_for(check))
        });
        Judgement { verdict, findings, fixed, unfit }
    }

    fn finding(
        &self,
        case: &Case,
        position: usize,
        check: &Check,
        expected: Option<&Expected>,
    ) -> Option<Finding<'a>> {
        let new = |status| Finding::new(Some(position), check.algo.clone(), status);
        if !check.status.is_failure() {
            let is_unmet = expected == Some(&Expected::Unsupported) && was_accepted(check);
            return is_unmet.then(|| new(Status::Pass));
        }
        let fault = self.knowledge.label(case, check, self.device);
        let excuse = match expected {
            Some(Expected::Fail(why)) => Some(Excuse::Expected(why.clone())),
            _ => fault.filter(Label::excuses).map(|_| Excuse::Fault),
        };
        Some(Finding {
            reach: check.reach,
            needs_extremes: check.needs_extremes(),
            fault,
            excuse,
            ..new(check.status)
        })
    }

    fn apply_baseline(
        &self,
        subject: Subject<'_>,
        checks: &[Check],
        findings: &mut [Finding<'_>],
        fixed: &mut Vec<String>,
    ) {
        let cudnn = self.device.cudnn();
        for known in self.knowledge.baseline.of(subject.class, subject.name) {
            let mut seen = false;
            for finding in findings.iter_mut().filter(|f| known.covers(&f.algo, cudnn)) {
                seen = true;
                if (finding.status, finding.needs_extremes) == (known.status, known.needs_extremes)
                    && finding.excuse.is_none()
                {
                    finding.outreaches_baseline = known.is_outreached_by(finding.reach, cudnn);
                    finding.excuse = (!finding.outreaches_baseline).then_some(Excuse::Baseline);
                }
            }
            if !seen && known.now_passes(checks, (subject.selectors, self.passes), cudnn) {
                fixed.push(format!("{} was {} in the baseline", known.algo, known.status));
            }
        }
    }
}

/// One line of the file, with its line end.
pub(crate) fn failure_line(class: &str, name: &str, finding: &Finding) -> String {
    let plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let class = match !class.is_empty() && class.chars().all(plain) {
        true => class.to_owned(),
        false => serde_json::Value::from(class).to_string(),
    };
    let remark = match (&finding.excuse, finding.status) {
        (Some(Excuse::Expected(_)), _) => "  # as the spec expects",
        (_, Status::Unsupported) => "  # the spec expects a pass",
        (_, Status::Pass) => "  # the spec expects it to be unsupported",
        _ => "",
    };
    let reach = finding.reach.map(|reach| format!("  # {REACH}{reach}")).unwrap_or_default();
    let extreme = if finding.needs_extremes { format!("  # {EXTREME}") } else { String::new() };
    format!("{:<13} {:<21} {class}  {name}{reach}{extreme}{remark}\n", finding.status, finding.algo)
}

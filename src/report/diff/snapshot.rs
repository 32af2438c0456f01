//! What is kept of a case of the old run, and how its failures pair with those of the new one.

use std::time::Duration;

use super::slowdown::Times;
use crate::{
    conv::{Algo, Selector},
    fault::Culprit,
    known::{Finding, KnownFailure},
    oracle::{Pass, Passes, Status},
    outcome::{Cause, Check, Heuristic, Reach},
    report::judged::{DeviceResult, JudgedCase},
};

/// A case over all its devices. The default is one that its run never reached.
#[derive(Debug, Default)]
pub(super) struct Snapshot {
    /// The worst; none without a result.
    pub status: Option<Status>,
    pub is_complete: bool,
    /// A bit for each [`crate::conv::NamedAlgo`] that ran.
    pub named: u32,
    pub failures: Box<[OldFailure]>,
    pub times: Box<[Times]>,
    /// What was skipped, did not fit or could not be judged, without its knobs.
    unseen: Box<[Algo]>,
    setup: Option<(Box<[Selector]>, Passes)>,
    limits: Limits,
}

/// The settings that decide whether a check that runs can fail.
#[derive(Clone, Copy, Debug, Default)]
struct Limits {
    tolerance: Option<f64>,
    repeat: u32,
    timeout: Option<Duration>,
}

impl Limits {
    fn of(case: &JudgedCase) -> Self {
        let settings = &case.selected.settings;
        let timeout = case.run.timeout.or(settings.timeout);
        Self { tolerance: settings.tolerance.map(|it| it.0), repeat: settings.repeat, timeout }
    }

    /// Whether these may let a failure pass that had this status and `bound` under `other`.
    fn may_hide(self, status: Status, bound: Option<f32>, other: Self) -> bool {
        match status {
            Status::Imprecise => match self.tolerance {
                Some(own) => bound.is_none_or(|bound| own as f32 > bound),
                None => other.tolerance.is_some(),
            },
            Status::Nondeterministic | Status::Flaky => self.repeat < other.repeat,
            Status::Timeout => {
                other.timeout.is_some_and(|its| self.timeout.is_none_or(|own| own > its))
            }
            _ => false,
        }
    }
}

#[derive(Debug)]
pub(super) struct OldFailure {
    pub fault: Culprit,
    pub known: KnownFailure,
    first_choice_of: Box<[Heuristic]>,
    /// That of the real pass.
    bound: Option<f32>,
}

pub(super) struct Failed<'c, 'a> {
    pub result: &'c DeviceResult<'a>,
    pub finding: &'c Finding<'a>,
    pub check: &'c Check,
    pub fault: Culprit,
}

/// What the old run says of a failure of the new one, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Novelty {
    /// It looked, and had no such failure.
    New,
    /// It had the failure where fewer programs come.
    ReachesFurther,
    /// Its specs lack the case.
    Added,
    /// It did not run the case, the engine or the pass.
    Unknown,
    /// It had the failure.
    Old,
}

/// What the new run says of a failure of the old one, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Passes,
    Declined,
    NotRun,
    Persists,
}

impl<'c, 'a> Failed<'c, 'a> {
    /// Unmet expectations are none, and no expectation excuses one.
    pub fn all_of(case: &'c JudgedCase<'a>) -> impl Iterator<Item = Self> {
        case.findings().filter(|(_, finding)| finding.status.is_failure()).filter_map(
            |(result, finding)| {
                let fault = Culprit::of(&case.selected.case, &finding.algo, finding.fault);
                Some(Self { result, finding, check: result.check(finding)?, fault })
            },
        )
    }

    /// Whether `--known` excuses it.
    pub fn is_known(&self) -> bool {
        self.finding.fault.is_some_and(|label| label.excuses())
    }

    /// Whether it is on a default pick, and `--known` does not excuse it.
    pub fn hits_a_default(&self) -> bool {
        !self.is_known() && self.finding.concerns() == Some(Reach::Default)
    }

    /// Whether `old` is of this engine, as far as numbers tell, and of no other fault.
    fn continues(&self, old: &OldFailure) -> bool {
        old.known.covers(&self.check.algo, self.result.device.record.info.cudnn())
            && self.fault.agrees_with(&old.fault)
    }
}

impl Snapshot {
    pub fn of(case: &JudgedCase) -> Self {
        let bit = |check: &Check| match check.algo {
            Algo::Named(algo) if check.status.ran() => 1 << algo as u32,
            _ => 0,
        };
        let is_unseen = |check: &&Check| {
            check.status == Status::NoMemory
                || matches!(check.cause, Some(Cause::Skipped | Cause::NotJudged))
        };
        let kept = |Failed { result, check, fault, .. }| {
            let (algo, cudnn) = (check.algo.clone(), result.device.record.info.cudnn());
            let known = KnownFailure {
                status: check.status,
                algo,
                reach: check.reach,
                needs_extremes: check.needs_extremes(),
                cudnn,
            };
            OldFailure {
                fault,
                known,
                first_choice_of: check.first_choice_of[..].into(),
                bound: check.precision.map(|it| it.bound),
            }
        };
        Self {
            status: case.results.iter().map(|result| result.record.status).min(),
            is_complete: case.is_complete(),
            named: case.checks().map(bit).fold(0, |all, bit| all | bit),
            failures: Failed::all_of(case).map(kept).collect(),
            times: Times::of(case),
            unseen: case.checks().filter(is_unseen).map(|check| check.algo.family()).collect(),
            setup: Some((case.selected.settings.algo[..].into(), case.run.passes)),
            limits: Limits::of(case),
        }
    }

    pub fn ran(&self) -> bool {
        self.status.is_some_and(Status::ran)
    }

    /// Whether `case` was asked for the same engines.
    pub fn selects_as(&self, case: &JudgedCase) -> bool {
        self.setup
            .as_ref()
            .is_some_and(|(selectors, _)| **selectors == *case.selected.settings.algo)
    }

    /// The fault to list a failure under. One that the catalogue does not know of this cuDNN keeps
    /// its name, if the same engine fails the case in the same way.
    pub fn fault_of(&self, failed: &Failed) -> Culprit {
        let family = failed.check.algo.family();
        let mut same = self.like(failed).filter(|old| old.known.algo.family() == family);
        let inherited = same.find(|old| old.fault.is_fault()).map(|old| &old.fault);
        inherited.unwrap_or(&failed.fault).clone()
    }

    pub fn novelty(&self, case: &JudgedCase, failed: &Failed) -> Novelty {
        let (check, cudnn) = (failed.check, failed.result.device.record.info.cudnn());
        if self.like(failed).next().is_none() {
            return if self.would_show(case, check) { Novelty::New } else { Novelty::Unknown };
        }
        // Mode B's first choice is not PyTorch's, though both have the same reach.
        let was_hit = |heuristic| {
            self.like(failed)
                .any(|old| old.known.reach.is_none() || old.first_choice_of.contains(heuristic))
        };
        let is_wider = self.like(failed).all(|old| old.known.is_outreached_by(check.reach, cudnn))
            || !check.first_choice_of.iter().all(was_hit);
        if is_wider { Novelty::ReachesFurther } else { Novelty::Old }
    }

    pub fn fate(&self, old: &OldFailure, case: &JudgedCase) -> Fate {
        if Failed::all_of(case).any(|failed| failed.continues(old)) {
            return Fate::Persists;
        }
        // What showed the failure once is enough to show it again.
        let passes = match &self.setup {
            Some((_, passes)) if passes.or(case.run.passes) == case.run.passes => Passes::All,
            _ => case.run.passes,
        };
        let selectors = if self.selects_as(case) {
            &[Selector::Knobs]
        } else {
            &case.selected.settings.algo[..]
        };
        let on_device = |result: &DeviceResult| {
            let all = result.record.checks.iter();
            let sound: Vec<_> = all.filter(|check| !check.status.is_failure()).cloned().collect();
            let cudnn = result.device.record.info.cudnn();
            if is_declined(&old.known.algo, &result.record.checks) {
                Fate::Declined
            } else if !Limits::of(case).may_hide(old.known.status, old.bound, self.limits)
                && old.known.now_passes(&sound, (selectors, passes), cudnn)
            {
                Fate::Passes
            } else {
                Fate::NotRun
            }
        };
        let fates = case.results.iter().filter(|_| case.is_complete()).map(on_device);
        fates.max().unwrap_or(Fate::NotRun)
    }

    fn like(&self, failed: &Failed) -> impl Iterator<Item = &OldFailure> {
        let failures = self.failures.iter();
        failures.filter(|old| {
            (old.known.status, old.known.needs_extremes)
                == (failed.check.status, failed.check.needs_extremes())
                && failed.continues(old)
        })
    }

    /// Whether this run of the case would have shown a failure that `case` has.
    fn would_show(&self, case: &JudgedCase, check: &Check) -> bool {
        let Some((selectors, passes)) = &self.setup else { return false };
        let selects = |selector: &Selector| {
            selector.names(&check.algo)
                || check.picked_by.iter().any(|&pick| *selector == Selector::Pick(pick))
                || (*selector == Selector::Heuristic && check.reach == Some(Reach::Default))
        };
        let has_pass = passes.or(case.run.passes) == *passes
            || passes.has(match check.status {
                _ if check.needs_extremes() => Pass::Extreme,
                Status::Imprecise => Pass::Real,
                _ => Pass::Exact,
            });
        let hides = |algo: &Algo| match algo {
            Algo::Step(_) => algo.selector().names(&check.algo),
            _ => *algo == check.algo.family(),
        };
        let has_run = self.is_complete && !self.unseen.iter().any(hides);
        let is_looser = self.limits.may_hide(
            check.status,
            check.precision.map(|it| it.bound),
            Limits::of(case),
        );
        has_run
            && has_pass
            && !is_looser
            && (self.selects_as(case) || selectors.iter().any(selects))
    }
}

fn is_declined(algo: &Algo, checks: &[Check]) -> bool {
    let family = algo.family();
    let mut own = checks.iter().filter(|check| check.algo.family() == family).peekable();
    own.peek().is_some()
        && own.all(|check| {
            check.status == Status::Unsupported
                && matches!(check.cause, None | Some(Cause::Declined))
        })
}

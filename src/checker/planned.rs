//! An algorithm or engine on its way to a status.

use crate::{
    device::{
        DeviceError,
        library::{Plan, Refusal},
    },
    oracle::{ExactVerdict, Note, Status},
    outcome::{Cause, Check},
};

/// A planned check. Its status is `unsupported` until a comparison gives evidence for another.
pub(super) struct Planned {
    pub check: Check,
    pub plan: Box<dyn Plan>,
    /// Whether the selectors ask for it by name, rather than as a candidate for `fastest`.
    pub wanted: bool,
    /// Whether it has been given all rounds of thin data, and so gets them whenever it runs again.
    pub leads: bool,
    /// Whether a hunt runs it only if it launches a kernel that is new.
    pub scouts: bool,
    /// The worst that dense data has shown of it.
    pub dense: ExactVerdict,
    pub last_run: RunTime,
    /// The sets of each kind of data that it has time for, once it has been timed.
    pub affords: Option<u32>,
}

/// The seconds of one execution.
#[derive(Clone, Copy, Default)]
pub(super) struct RunTime {
    /// From the call to the end of its kernels.
    pub whole: f64,
    /// The call, which may have loaded code.
    pub call: f64,
}

impl Planned {
    pub fn new(check: Check, plan: Box<dyn Plan>) -> Self {
        Self {
            check,
            plan,
            wanted: true,
            leads: false,
            scouts: false,
            dense: ExactVerdict::Right,
            last_run: RunTime::default(),
            affords: None,
        }
    }

    pub fn workspace(&self) -> u64 {
        self.plan.workspace().0
    }

    pub fn has_failed(&self) -> bool {
        self.check.status.is_failure()
    }

    /// Whether it has failed or been declined, and so runs no more.
    pub fn is_out(&self) -> bool {
        self.has_failed() || self.check.cause.is_some()
    }

    /// Whether dense data showed a miss, which only thin data can put down to rounding.
    pub fn is_unsure(&self) -> bool {
        self.dense == ExactVerdict::Unsure
    }

    pub fn claims_to_repeat(&self) -> bool {
        !self.check.notes.contains(&Note::Nondeterministic)
    }

    pub fn fail(&mut self, status: Status, reason: impl Into<String>) {
        (self.check.status, self.check.reason) = (status, Some(reason.into()));
    }

    /// Ends it without a verdict.
    pub fn set_aside(&mut self, cause: Cause, reason: impl Into<String>) {
        self.fail(Status::Unsupported, reason);
        self.check.cause = Some(cause);
    }

    /// Whether a timed execution was accepted. If not, it is `rejected` and has no time.
    pub fn accepted(&mut self, executed: Result<(), Refusal>) -> Result<bool, DeviceError> {
        let Err(refusal) = Refusal::unless_fatal(executed)? else { return Ok(true) };
        self.fail(Status::Rejected, refusal.to_string());
        (self.check.timing, self.check.cause) = (None, None);
        Ok(false)
    }

    /// Notes evidence that it is right.
    pub fn credit(&mut self) {
        self.check.status = self.check.status.min(Status::Pass);
    }

    /// Forgets what has been found so far, and returns that.
    pub fn restart(&mut self) -> Check {
        self.dense = ExactVerdict::Right;
        let fresh = Check {
            status: Status::Unsupported,
            cause: None,
            reason: None,
            mismatch: None,
            harm: None,
            exact: None,
            covered_by: None,
            precision: None,
            fails_customary: false,
            kernels: Vec::new(),
            spreads: false,
            flushes: false,
            ..self.check.clone()
        };
        std::mem::replace(&mut self.check, fresh)
    }
}

/// Those that are not out yet.
pub(super) fn standing<'a>(engines: &'a mut [&mut Planned]) -> Vec<&'a mut Planned> {
    engines.iter_mut().filter(|engine| !engine.is_out()).map(|engine| &mut **engine).collect()
}

pub(super) fn largest_workspace<'p>(plans: impl IntoIterator<Item = &'p Planned>) -> u64 {
    plans.into_iter().map(Planned::workspace).max().unwrap_or(0)
}

//! An algorithm or engine on its way to a status.

use crate::{
    device::{
        Check, DeviceError,
        library::{Plan, Refusal},
    },
    oracle::Status,
};

/// A planned check. Its status is `unsupported` until a comparison gives evidence for another.
pub(super) struct Engine {
    pub check: Check,
    pub plan: Box<dyn Plan>,
    /// Whether the selectors ask for it by name, rather than as a candidate for a choice.
    pub wanted: bool,
}

impl Engine {
    pub fn workspace(&self) -> u64 {
        self.plan.workspace().0
    }

    pub fn has_failed(&self) -> bool {
        self.check.status.is_failure()
    }

    /// Whether it has failed or been declined, and so runs no more.
    pub fn is_out(&self) -> bool {
        self.check.reason.is_some()
    }

    pub fn fail(&mut self, status: Status, reason: impl Into<String>) {
        (self.check.status, self.check.reason) = (status, Some(reason.into()));
    }

    /// Whether a timed execution was accepted. If not, it is `rejected` and has no time.
    pub fn accepted(&mut self, executed: Result<(), Refusal>) -> Result<bool, DeviceError> {
        match executed {
            Ok(()) => Ok(true),
            Err(Refusal::Fatal(error)) => Err(error),
            Err(Refusal::Declined(why) | Refusal::Wrong(why)) => {
                self.fail(Status::Rejected, why);
                self.check.timing = None;
                Ok(false)
            }
        }
    }

    /// Notes evidence that it is right.
    pub fn credit(&mut self) {
        self.check.status = self.check.status.min(Status::Pass);
    }

    /// Forgets what has been found so far, and returns that.
    pub fn restart(&mut self) -> Check {
        let fresh = Check {
            workspace: self.check.workspace,
            notes: self.check.notes.clone(),
            chosen_by: self.check.chosen_by.clone(),
            executions: self.check.executions,
            timing: self.check.timing,
            ..Check::new(self.check.algo.clone(), Status::Unsupported)
        };
        std::mem::replace(&mut self.check, fresh)
    }
}

/// Those that are not out yet.
pub(super) fn standing<'a>(engines: &'a mut [&mut Engine]) -> Vec<&'a mut Engine> {
    engines.iter_mut().filter(|engine| !engine.is_out()).map(|engine| &mut **engine).collect()
}

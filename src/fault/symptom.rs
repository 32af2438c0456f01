//! The ways in which checks fail.

use serde::{Deserialize, Serialize};

use crate::{
    conv::Keyword,
    oracle::Status,
    outcome::{Cause, Check},
};

/// A way to fail. Only where a status has causes that lie far apart is the cause a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Symptom {
    pub status: Status,
    pub cause: Option<Cause>,
}

impl Symptom {
    pub fn of(check: &Check) -> Self {
        Self {
            status: check.status,
            cause: check.cause.filter(|cause| check.status != Status::Wrong || cause.is_extreme()),
        }
    }

    /// Whether each time costs a worker.
    pub fn is_fatal(self) -> bool {
        self.status <= Status::Timeout
    }

    pub fn is_extreme(self) -> bool {
        self.cause.is_some_and(Cause::is_extreme)
    }

    /// Whether one mistake can show as both: a wrong address gives any result and any stray access.
    pub fn is_akin(self, other: Self) -> bool {
        let corrupts = |symptom: Self| {
            matches!(symptom.status, Status::Wrong | Status::OutOfBounds) && !symptom.is_extreme()
        };
        self == other || (corrupts(self) && corrupts(other))
    }

    pub fn word(self) -> &'static str {
        self.cause.map_or(self.status.word(), Keyword::word)
    }

    pub(super) fn in_words(self) -> &'static str {
        match (self.status, self.cause) {
            (_, Some(Cause::StrayWrite)) => "writes out of bounds",
            (_, Some(Cause::StrayRead)) => "reads out of bounds",
            (_, Some(Cause::UninitialisedWorkspace)) => "reads its workspace uninitialised",
            (_, Some(Cause::InternalError)) => "ends in an internal error",
            (_, Some(Cause::MadeFinite)) => "makes a NaN, an infinity or an overflow finite",
            (_, Some(Cause::Leaked)) => "lets a NaN or an infinity into another image",
            (Status::Crash, _) => "crashes",
            (Status::Timeout, _) => "hangs",
            (Status::Rejected, _) => "is planned and then fails to run",
            (Status::Imprecise, _) => "is imprecise",
            (Status::Flaky | Status::Nondeterministic, _) => "does not repeat",
            _ => "is wrong",
        }
    }
}

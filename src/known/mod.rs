//! What a raw result means, given the spec's expectations, a baseline and known faults.

mod baseline;
mod expectations;
mod failed_cases;
mod failure;
mod failures_file;
mod judge;
mod knowledge;

pub use baseline::Baseline;
pub use failed_cases::FailedCases;
pub(crate) use failure::{CaseKey, KnownFailure};
pub use failures_file::FAILURES_FILE;
pub(crate) use failures_file::{failures_header, read as read_failures_file};
pub(crate) use judge::failure_line;
pub use judge::{Excuse, Finding, Judge, Judgement, Subject, Verdict};
pub use knowledge::Knowledge;

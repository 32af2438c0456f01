//! JUnit XML: one test for each case, in files that CI services accept.

mod cases;
mod faults;
mod files;
mod mend;
mod roll_up;

pub(super) use cases::{about_the_run, test_case};
pub(super) use faults::counted_tests;
pub(super) use files::{JunitFiles, is_junit_file};
pub(super) use mend::{Mark, Origin, Test};
pub(super) use roll_up::RollUp;

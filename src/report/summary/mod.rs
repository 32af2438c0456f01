//! A run in brief: what is kept as its cases stream by, and what that comes to.

mod conclusion;
mod counts;
mod fault_examples;
mod hunted;
mod kept;
mod opening;
mod reach;
mod suites;

pub use conclusion::Conclusion;
pub(super) use counts::Counts;
pub use kept::Summary;
pub(super) use suites::Suite;

//! What a release stored opens in every later one, and what its manual showed keeps working.
//!
//! Each `record-COMMIT.sh` wrote the folder `COMMIT/` with that commit's binary. They never change.

#[path = "../common/mod.rs"]
mod common;
mod hunts;
mod journals;
mod manual;
mod specs;
mod support;
mod timed;
mod verdicts;

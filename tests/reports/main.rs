//! Reports, baselines and comparisons, from journals that the tests write and from real runs.

mod baseline;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod diff_gaps;
mod diff_pages;
mod errata;
mod exits;
mod expectations;
mod extremes;
mod faults;
mod fixture;
mod hunts;
mod junit;
mod pages;
mod picks;
mod real_runs;
mod shards;
mod speed;

//! The runner: its dispatcher by itself, and the binary with real workers on CPU devices.

mod arguments;
mod blame;
mod chaos;
#[path = "../common/mod.rs"]
mod common;
mod deploy;
mod dispatcher;
mod faults;
mod folders;
mod gaps;
mod green;
mod journal;
mod library;
mod resume;
mod simulation;
mod sizing;
mod spread;
mod stopping;
mod storms;
mod support;
mod unfinished;
mod values;

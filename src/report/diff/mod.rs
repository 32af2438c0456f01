//! What changed between two runs. Cases are compared first, as engine numbers do not last.

mod advice;
mod change;
mod comparison;
mod decision;
mod faults;
mod folder;
mod json;
mod pages;
mod slowdown;
mod snapshot;

mod terminal;

pub use comparison::{Diff, DiffOptions};
pub use slowdown::MaxSlowdown;

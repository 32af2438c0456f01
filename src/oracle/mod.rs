//! Data patterns, error bounds and verdicts: what "right" means. Pure.

mod bound;
mod dataset;
mod epilogue;
mod extent;
mod extreme;
mod fused_data;
mod lattice;
mod narrowing;
mod pattern;
mod propagation;
mod status;
mod tally;
mod thin;
mod tolerance;
mod verdict;
mod walk;

pub use bound::{RealBound, SUMS_IN_TF32};
pub use dataset::{Data, Dataset};
pub use epilogue::{Epilogue, Terms};
pub use extreme::Extremes;
pub use fused_data::{FusedData, Side};
pub use lattice::Lattice;
pub use narrowing::NarrowingTest;
pub use pattern::{Pattern, Values};
pub use propagation::Propagation;
pub use status::{Note, Pass, Passes};
pub use tally::Tally;
pub use tolerance::Tolerance;
pub use verdict::{ExactVerdict, Limits};
pub use walk::{Part, Walk};

pub use crate::{compiler::mix, conv::status::Status};

/// The patterns and the tolerance in C++, for the GPU's kernels and for reproducers.
pub const HEADER: &str = include_str!("oracle.h");

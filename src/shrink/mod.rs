//! Finds a smallest case that fails as a given one does, and the edges of the fault.
//!
//! [`shrink`] is a pure search that asks a [`Tester`] about candidates. [`Shrinker`] runs them
//! on a pool's workers.

mod dimension;
mod failure;
mod large;
mod outcome;
mod search;
mod shrinker;
mod simplify;

pub use failure::{Failure, Failures};
pub(crate) use large::scale_down;
pub use outcome::{Answer, Edge, Shrunk};
pub use search::{Tester, shrink};
pub use shrinker::Shrinker;
pub(crate) use simplify::each_reset;

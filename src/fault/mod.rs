//! A fault: what many failures have in common, be it written in a file or learnt by a hunt.

mod clause;
mod condition;
mod culprit;
mod example;
mod identity;
mod model;
mod set;
mod symptom;
mod text;

pub(crate) use clause::{Clause, Demand};
pub(crate) use culprit::Culprit;
pub use culprit::{FaultSource, Label};
pub(crate) use example::Example;
pub use model::Fault;
pub use set::Faults;
pub(crate) use symptom::Symptom;

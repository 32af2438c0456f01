//! A fault: what many failures have in common, be it written in a file or learnt by a hunt.

mod condition;
mod culprit;
mod evidence;
mod example;
mod identity;
mod kernels;
mod learning;
mod model;
mod seen;
mod set;
mod symptom;
mod text;

pub(crate) use condition::FaultCondition;
pub(crate) use culprit::Culprit;
pub use culprit::{FaultSource, Label};
pub(crate) use evidence::{Age, Evidence, Row, Score};
pub(crate) use example::Example;
pub(crate) use kernels::families;
pub(crate) use learning::{Learnt, Line};
pub use model::Fault;
pub use seen::Stack;
pub use set::Faults;
pub(crate) use symptom::Symptom;

//! A `fault` block: what many failures have in common.

use std::sync::Arc;

use derive_more::Display;

use super::{
    CaseNode,
    expand::holds_for,
    sweep::{Fact, Predicate, Sweep},
    syntax::Key,
};
use crate::conv::{
    Algo, Case, Condition, Direction,
    status::{Cause, Reach, Status},
};

/// What a `fault` block says. `fault::Fault` gives it its meaning.
#[derive(Clone, Debug)]
pub(crate) struct FaultBlock {
    pub name: String,
    pub summary: String,
    pub engines: Vec<(Direction, Algo)>,
    pub statuses: Vec<Status>,
    pub causes: Vec<Cause>,
    pub reach: Reach,
    pub kernels: Vec<String>,
    pub tracker: Option<String>,
    /// The alternatives of `cudnn`, of `sm` and of `cublaslt`. None stands for any.
    pub seen: [Vec<Condition>; 3],
    pub gone: Vec<String>,
    pub moved: Vec<String>,
    pub is_tested: bool,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub condition: CaseCondition,
    pub examples: Vec<CaseNode>,
    /// Where it starts: a file and a byte.
    pub(super) start: (u32, u32),
}

/// A condition such as `where` takes, to be asked of any case. It prints as it was written,
/// but with the values of its `let`s, so that it can stand anywhere.
#[derive(
    serde_with::SerializeDisplay, serde_with::DeserializeFromStr, Clone, Debug, Default, Display,
)]
#[display("{}", _0.as_deref().map_or("", |(text, ..)| text))]
pub struct CaseCondition(Option<Arc<(String, Sweep, Predicate)>>);

impl CaseCondition {
    /// The `sweep` holds the `let`s that the predicate names.
    pub(super) fn new(text: String, sweep: Sweep, predicate: Predicate) -> Self {
        Self(Some(Arc::new((text, sweep, predicate))))
    }

    pub(crate) fn asks_about_fusion(&self) -> bool {
        let is_a_step =
            |fact: &Fact| matches!(fact, Fact::Setting(key) if Key::FUSION.contains(key));
        self.asked().iter().any(|fact| *fact == Fact::Fused || is_a_step(fact))
    }

    /// Whether the two ask about the same things, whatever they demand of them.
    pub(crate) fn is_on_the_subject_of(&self, other: &Self) -> bool {
        let (own, its) = (self.asked(), other.asked());
        !own.is_empty() && own.len() == its.len() && own.iter().all(|fact| its.contains(fact))
    }

    fn asked(&self) -> &[Fact] {
        self.0.as_deref().map_or(&[], |(_, sweep, _)| &sweep.asked)
    }

    /// The default holds for every case.
    pub fn holds(&self, case: &Case) -> bool {
        self.0.as_deref().is_none_or(|(_, sweep, predicate)| holds_for(sweep, predicate, case))
    }
}

impl PartialEq for CaseCondition {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

//! A `fault` block: what many failures have in common.

use std::sync::Arc;

use derive_more::Display;
use itertools::Itertools;

use super::{
    CaseNode,
    expand::holds_for,
    sweep::{Predicate, Sweep},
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
    /// The alternatives of `cudnn`, and those of `sm` if it is given.
    pub seen: Vec<Vec<Condition>>,
    pub condition: CaseCondition,
    pub examples: Vec<CaseNode>,
    /// Where it starts: a file and a byte.
    pub(super) start: (u32, u32),
}

/// A condition such as `where` takes, to be asked of any case. It prints as it was written.
#[derive(
    serde_with::SerializeDisplay, serde_with::DeserializeFromStr, Clone, Debug, Default, Display,
)]
#[display("{}", _0.as_deref().map_or("", |(text, ..)| text))]
pub struct CaseCondition(Option<Arc<(String, Sweep, Predicate)>>);

impl CaseCondition {
    /// The `sweep` holds the `let`s that the predicate names.
    pub(super) fn new(text: &str, sweep: Sweep, predicate: Predicate) -> Self {
        let code = text.split(['\n', '\r']).flat_map(|line| line.split('#').next());
        let text = code.flat_map(str::split_whitespace).join(" ");
        Self(Some(Arc::new((text, sweep, predicate))))
    }

    pub(crate) fn asks_about_fusion(&self) -> bool {
        self.0.as_deref().is_some_and(|(_, sweep, _)| sweep.asks_about_fusion)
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

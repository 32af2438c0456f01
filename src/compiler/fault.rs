//! A `fault` block: what many failures have in common.

use std::{fmt, sync::Arc};

use super::{
    CaseNode,
    expand::holds_for,
    sweep::{Predicate, Sweep},
};
use crate::conv::{
    Algo, Case, Condition, Direction, Facts, Operation, Version,
    status::{Cause, Reach, Status},
};

/// A fault, as a spec states it.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The block's name.
    pub name: String,
    /// One sentence.
    pub summary: String,
    /// What fails, in each direction. An engine stands for all its settings that have these knobs.
    pub engines: Vec<(Direction, Algo)>,
    /// How it fails.
    pub statuses: Vec<Status>,
    /// Where there are any, a failure must have one of them.
    pub causes: Vec<Cause>,
    /// The widest that it was seen with.
    pub reach: Reach,
    /// The versions of cuDNN and the GPUs where it was seen.
    pub seen: Condition,
    /// The cases that it strikes.
    pub condition: CaseCondition,
    /// The cases of its tests.
    pub examples: Vec<CaseNode>,
    /// Where its block starts: a file and a byte.
    pub(super) start: (u32, u32),
}

impl Fault {
    /// Those of its engines that it may strike in this case, on this cuDNN and GPU.
    pub fn engines_for(&self, case: &Case, cudnn: Option<Version>, sm: Option<u32>) -> Vec<&Algo> {
        // Engines are numbered for each operation, and a fused graph is another one.
        if case.is_fused() && !self.condition.asks_about_fusion() {
            return Vec::new();
        }
        let own = self.engines.iter().filter(|(direction, _)| *direction == case.direction);
        let seen =
            own.map(|(_, algo)| algo).filter(|algo| self.seen.holds(&Facts { cudnn, sm, algo }));
        let mut engines: Vec<_> = seen.collect();
        // Its examples say which kinds of graph its numbers are for.
        let numbers_alike = |node: &CaseNode| Operation::of(&node.case).has_graph_of(case);
        if !self.examples.is_empty() && !self.examples.iter().any(numbers_alike) {
            engines.retain(|algo| !matches!(algo, Algo::Engine { .. }));
        }
        if !engines.is_empty() && !self.condition.holds(case) {
            engines.clear();
        }
        engines
    }

    /// Whether one of its tests has this case.
    pub fn has_example(&self, case: &Case) -> bool {
        self.examples.iter().any(|example| example.case == *case)
    }

    /// Whether this is its kind of failure.
    pub fn shows_as(&self, status: Status, cause: Option<Cause>) -> bool {
        self.statuses.contains(&status)
            && (self.causes.is_empty() || cause.is_some_and(|cause| self.causes.contains(&cause)))
    }
}

/// A condition such as `where` takes, to be asked of any case. It prints as it was written.
#[derive(Clone, Debug, Default)]
pub struct CaseCondition(Option<Arc<(String, Sweep, Predicate)>>);

impl CaseCondition {
    /// The `sweep` holds the `let`s that the predicate names.
    pub(super) fn new(text: &str, sweep: Sweep, predicate: Predicate) -> Self {
        let code = text.split(['\n', '\r']).flat_map(|line| line.split('#').next());
        let text = code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        Self(Some(Arc::new((text, sweep, predicate))))
    }

    fn asks_about_fusion(&self) -> bool {
        self.0.as_deref().is_some_and(|(_, sweep, _)| sweep.asks_about_fusion)
    }

    /// The default holds for every case.
    pub fn holds(&self, case: &Case) -> bool {
        self.0.as_deref().is_none_or(|(_, sweep, predicate)| holds_for(sweep, predicate, case))
    }
}

impl fmt::Display for CaseCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_deref().map_or("", |(text, ..)| text))
    }
}

impl PartialEq for CaseCondition {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

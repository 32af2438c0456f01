//! A case that shows a fault.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    compiler::Test,
    conv::{
        Algo, Case, Keyword, Operation, RunSettings, Step,
        feature::{FEATURES, Feature, Reading},
    },
    framework::{Framework, Platform, unsent},
    outcome::{Check, Reach},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Example {
    pub case: Case,
    /// They run just this check.
    pub settings: RunSettings,
    pub check: Check,
    /// The test whose case it is, or was made from.
    #[serde(skip)]
    pub test: Option<Arc<Test>>,
}

impl Example {
    pub fn new(
        case: &Case,
        settings: &RunSettings,
        check: &Check,
        test: Option<Arc<Test>>,
    ) -> Self {
        let settings = RunSettings {
            algo: vec![check.algo.selector()],
            skip: Vec::new(),
            recorded: None,
            ..settings.clone()
        };
        Self { case: case.clone(), settings, check: check.clone(), test }
    }

    /// A failure that came of varying this one.
    pub fn varied(&self, case: &Case, check: &Check) -> Self {
        Self::new(case, &self.settings, check, self.test.clone())
    }

    /// Spec text.
    pub fn line(&self) -> String {
        format!("{}{}", self.case, self.settings)
    }

    /// A failure of the heuristics strikes every program that asks them.
    pub fn reach(&self) -> Reach {
        match self.check.algo {
            Algo::Step(Step::Legacy | Step::Graph) => Reach::Default,
            _ => self.check.reach.unwrap_or(Reach::Direct),
        }
    }

    /// Lower where it concerns more people: PyTorch's own pick is the lowest.
    pub fn obscurity(&self) -> (bool, u8, u8, u8) {
        let level = |reach: Option<Reach>| reach.unwrap_or(Reach::Direct) as u8;
        let of = |framework: &Framework| {
            level(framework.reach(&self.case, &self.check, Platform::default()))
        };
        (
            self.check.needs_extremes(),
            self.reach() as u8,
            Framework::ALL.iter().map(of).min().unwrap_or(0),
            of(&Framework::PyTorch),
        )
    }

    /// Whether ordinary data shows it on a default pick, in a case that some framework sends.
    pub fn is_on_a_pick(&self) -> bool {
        let is_sent = unsent(&self.case, &self.check.algo, Platform::default()).is_empty();
        is_sent && self.reach() == Reach::Default && !self.check.needs_extremes()
    }

    /// Whether a case has its operation, its kind of numbers and sizes, and each of its unusual settings.
    pub fn is_like(&self, case: &Case) -> bool {
        let kind = |it: &Case| (Operation::of(it), it.input.data_type.is_integer(), it.is_large());
        let is_set = |feature: &Feature, it: &Case| (feature.read)(it) == Reading::Flag(true);
        kind(case) == kind(&self.case)
            && FEATURES.iter().all(|it| !is_set(it, &self.case) || is_set(it, case))
    }

    pub fn size(&self) -> f64 {
        self.case.geometry.flops() + self.case.tensor_bytes().0 as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{compiler::parse_case, oracle::Status};

    #[test]
    fn a_crash_of_the_heuristics_is_on_a_pick_though_no_engine_was_chosen() {
        let node = parse_case("input=1x8x8x8 filter=8x8x3x3").unwrap();
        let is_on_a_pick = |algo: &str| {
            let check = Check::new(algo.parse().unwrap(), Status::Crash);
            Example::new(&node.case, &node.settings, &check, None).is_on_a_pick()
        };
        assert_eq!(["graph", "engine(3)"].map(is_on_a_pick), [true, false]);
    }
}

//! A case that shows a fault.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    compiler::Test,
    conv::{
        Case, Keyword, Operation, RunSettings,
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

    /// Lower where it concerns more people: PyTorch's own pick is the lowest.
    pub fn obscurity(&self) -> (bool, u8, u8, u8) {
        let level = |reach: Option<Reach>| reach.unwrap_or(Reach::Direct) as u8;
        let of = |framework: &Framework| {
            level(framework.reach(&self.case, &self.check, Platform::default()))
        };
        (
            self.check.needs_extremes(),
            level(self.check.reach),
            Framework::ALL.iter().map(of).min().unwrap_or(0),
            of(&Framework::PyTorch),
        )
    }

    /// Whether ordinary data shows it on a default pick, in a case that some framework sends.
    pub fn is_on_a_pick(&self) -> bool {
        let is_sent = unsent(&self.case, &self.check.algo, Platform::default()).is_empty();
        is_sent && self.check.reach == Some(Reach::Default) && !self.check.needs_extremes()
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

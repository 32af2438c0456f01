//! A case that shows a fault.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    compiler::Test,
    conv::{Case, Keyword, RunSettings},
    framework::{Framework, Platform},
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
        Self {
            case: case.clone(),
            settings,
            check: Check { kernels: Vec::new(), ..check.clone() },
            test,
        }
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
    pub fn obscurity(&self) -> (u8, u8, u8) {
        let level = |reach: Option<Reach>| reach.unwrap_or(Reach::Direct) as u8;
        let of = |framework: &Framework| {
            level(framework.reach(&self.case, &self.check, Platform::default()))
        };
        (
            level(self.check.reach),
            Framework::ALL.iter().map(of).min().unwrap_or(0),
            of(&Framework::PyTorch),
        )
    }

    pub fn size(&self) -> f64 {
        self.case.geometry.flops() + self.case.tensor_bytes().0 as f64
    }
}

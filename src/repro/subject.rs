//! What a reproducer is asked to show, and why it may not.

use crate::{
    conv::{Algo, Case, Direction, Probe, Real, RunSettings, keywords},
    oracle::Status,
    outcome::{Check, DeviceInfo},
};

/// Executions of a check that failed only now and then.
const FLAKY_REPEAT: u32 = 100;

keywords! {
    /// What a reproducer calls.
    pub(crate) enum Target {
        Cudnn = "cudnn",
        PyTorch = "pytorch",
    }
}

/// What a reproducer is to show.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub case: Case,
    pub settings: RunSettings,
    pub algo: Algo,
    /// The failure, where it comes from a run.
    pub seen: Option<Sighting>,
}

/// A failure in a run.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub check: Check,
    pub device: Option<DeviceInfo>,
    /// The variables that were set and that change results.
    pub environment: Vec<(String, String)>,
}

/// Why there can be no reproducer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReproError {
    #[error("a reproducer runs a convolution, and this case runs the probe `{0}` in its place")]
    Probe(Probe),
    #[error(
        "a reproducer runs one algorithm or engine, and `{0}` is the work before any is chosen"
    )]
    Step(Algo),
    #[error("cuDNN has no algorithm `{0}` for `dir = {1}`")]
    NoSuchAlgorithm(Algo, Direction),
    #[error("this case cannot be put to cuDNN: {0}")]
    Indescribable(String),
    #[error("no data can judge this case: its alpha or beta overflows or underflows its types")]
    NoData,
    #[error("stock PyTorch cannot state this case: it never sends cuDNN {0}")]
    NotSent(String),
    #[error("the script runs on data that nothing rounds, where `{0}` does not show")]
    NotOnExactData(Status),
    #[error("the script runs on data that nothing rounds, and has none for a residual of {0}")]
    LargeResidual(Real),
    #[error("the reproducer cannot be written: {0}")]
    Template(String),
}

impl Subject {
    pub(super) fn check(&self) -> Option<&Check> {
        self.seen.as_ref().map(|seen| &seen.check)
    }
}

/// Executions on each set of data.
pub(super) fn repeats(asked: u32, check: Option<&Check>) -> u32 {
    let is_rare = |check: &Check| matches!(check.status, Status::Flaky | Status::Nondeterministic);
    asked.max(if check.is_some_and(is_rare) { FLAKY_REPEAT } else { 1 })
}

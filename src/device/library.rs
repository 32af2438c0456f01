//! The library under test, as one thread of the driver sees it.

use super::{
    DeviceError,
    memory::{Buffers, Region},
};
use crate::{
    conv::{Algo, Bytes, Case, Probe, Selector, Step},
    oracle::Note,
};

/// Why the library did not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It answered with an error: `unsupported` when planning and `rejected` when running.
    Declined(String),
    /// It answered with something false, such as another output shape.
    Wrong(String),
    /// The device cannot go on.
    Fatal(DeviceError),
}

impl From<DeviceError> for Refusal {
    fn from(error: DeviceError) -> Self {
        Self::Fatal(error)
    }
}

/// Builds a plan, which may take the host a long time.
pub(crate) type Planner = Box<dyn FnOnce() -> Result<Box<dyn Plan>, Refusal>>;

/// An algorithm or engine configuration that has not been planned yet.
pub(crate) struct Offer {
    pub algo: Algo,
    /// Its place in the heuristics' order, from 0. The first that can be planned is their choice.
    pub rank: Option<usize>,
    pub plan: Planner,
}

/// An algorithm or engine that has accepted a case.
pub(crate) trait Plan {
    fn workspace(&self) -> Bytes;

    fn notes(&self) -> Vec<Note>;

    /// Queues one execution on the thread's stream.
    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal>;
}

/// Runs a probe to its end in scratch memory, and judges it.
pub(crate) type ProbeRun = Box<dyn FnOnce(Region) -> Result<(), Refusal>>;

/// A probe that has accepted a case.
pub(crate) enum ProbePlan {
    /// It computes the case's convolution, for the oracle to judge.
    Convolution(Box<dyn Plan>),
    /// It judges itself. `Declined` is then `unsupported`.
    Api { scratch: Bytes, run: ProbeRun },
}

/// Convolution algorithms, bound to one thread and its stream.
pub(crate) trait Library {
    /// What one API, [`Step::Legacy`] or [`Step::Graph`], has for these selectors, each once.
    ///
    /// For `heuristic` that is all that the heuristics rank, and for `fastest` all legacy
    /// algorithms: the driver picks among them. An API that no selector concerns offers nothing,
    /// and is not asked about the case.
    fn offer(
        &mut self,
        case: &Case,
        api: Step,
        selectors: &[Selector],
    ) -> Result<Vec<Offer>, Refusal>;

    /// The library's own timing of the legacy algorithms that fit the workspace, in microseconds,
    /// in the order in which it runs them. It overwrites the result.
    fn find(&mut self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal>;

    /// Plans a probe that may use a workspace of at most `workspace`.
    fn probe(&mut self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal>;
}

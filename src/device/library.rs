//! The library under test, as one thread of the checker sees it.

use super::{
    DeviceError,
    memory::{Buffers, Region},
};
use crate::{
    conv::{Algo, Bytes, Case, Knob, Probe},
    oracle::Note,
    outcome::Heuristic,
};

/// Why the library did not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) enum Refusal {
    /// It does not take these parameters.
    Declined(String),
    /// It answered with any other error.
    Failed(String),
    /// It answered with something false, such as another output shape.
    Wrong(String),
    /// The device cannot go on.
    #[error(transparent)]
    Fatal(#[from] DeviceError),
}

impl Refusal {
    /// The library's answer, with a fatal refusal left to end the caller's work.
    pub fn unless_fatal<T>(answer: Result<T, Self>) -> Result<Result<T, Self>, DeviceError> {
        match answer {
            Err(Self::Fatal(error)) => Err(error),
            answer => Ok(answer),
        }
    }
}

/// Builds a plan, which may take the host a long time.
pub(crate) type Builder = Box<dyn FnOnce() -> Result<Box<dyn Plan>, Refusal>>;

/// The long part of a [`Builder`]'s work, which any thread may do beforehand.
pub(crate) type Compilation = Box<dyn FnOnce() + Send>;

/// An algorithm or engine configuration that has not been planned yet.
pub(crate) struct Offer {
    pub algo: Algo,
    /// Its place in each list that has it, from 0. The first that can be planned is the choice.
    pub ranks: Vec<(Heuristic, u32)>,
    /// Whether only the fallback list has it.
    pub is_fallback: bool,
    /// What it says of itself before it is planned.
    pub notes: Vec<Note>,
    pub compile: Option<Compilation>,
    pub plan: Builder,
}

impl Offer {
    /// Its place for those who follow a list. PyTorch, which follows mode A, passes over the engines
    /// that narrow their inputs.
    pub fn place_in(&self, list: Heuristic) -> Option<u32> {
        let is_passed_over =
            list == Heuristic::ModeA && self.notes.contains(&Note::DownConvertsInputs);
        self.ranks.iter().find(|(of, _)| *of == list && !is_passed_over).map(|own| own.1)
    }
}

/// An algorithm or engine that has accepted a case.
pub(crate) trait Plan {
    fn workspace(&self) -> Bytes;

    fn notes(&self) -> Vec<Note>;

    /// Queues one execution on the thread's stream.
    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal>;

    /// Makes the library's call on a stream that only records it. Where there is no such stream, it
    /// names its kernels itself.
    fn rehearse(&mut self, buffers: &Buffers) -> Vec<String> {
        // What such a call answers says nothing of the engine.
        drop(self.execute(buffers));
        Vec::new()
    }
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

/// How settings of an engine's knobs are chosen that no heuristic proposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variation {
    /// Each knob of its best proposal in turn.
    OfTheBest,
    /// At random, from any proposal that has only its knobs.
    Drawn { seed: u64 },
}

/// What is asked of one of the library's APIs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Query {
    /// Every algorithm of the direction.
    Legacy,
    /// What the heuristics propose, and more.
    Graph {
        /// These engines too, with these knobs. Without knobs, only one that is not proposed.
        named: Vec<(u32, Vec<Knob>)>,
        /// Every engine too, with other settings of its knobs.
        vary_knobs: Option<Variation>,
        /// The heuristics that are asked.
        lists: Vec<Heuristic>,
    },
}

impl Query {
    /// Leaves heuristic mode B out, and says whether it was in.
    pub fn drop_mode_b(&mut self) -> bool {
        match self {
            Self::Graph { lists, .. } => {
                lists.extract_if(.., |it| *it == Heuristic::ModeB).count() > 0
            }
            Self::Legacy => false,
        }
    }
}

/// Convolution algorithms, bound to one thread and its stream.
pub(crate) trait Library {
    /// Whether it answers [`Query::Graph`].
    fn has_graph_api(&self) -> bool;

    /// What it has for the case, each once.
    fn offer(&self, case: &Case, query: &Query) -> Result<Vec<Offer>, Refusal>;

    /// The library's own timing of the legacy algorithms that fit the workspace, in microseconds,
    /// in the order in which it runs them. It overwrites the result.
    fn find(&self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal>;

    /// Plans a probe that may use a workspace of at most `workspace`.
    fn probe(&self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal>;
}

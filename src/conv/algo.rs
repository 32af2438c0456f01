//! The names of checks, and the selectors that choose them.

use std::{fmt, str::FromStr};

use super::{Keyword, Probe, keywords};

keywords! {
    /// An algorithm of cuDNN's legacy API, or of the CPU device (`direct` and `im2col`).
    pub enum NamedAlgo {
        ImplicitGemm = "implicit_gemm",
        ImplicitPrecompGemm = "implicit_precomp_gemm",
        Gemm = "gemm",
        Direct = "direct",
        Algo0 = "algo_0",
        Algo1 = "algo_1",
        Algo3 = "algo_3",
        Fft = "fft",
        FftTiling = "fft_tiling",
        Winograd = "winograd",
        WinogradNonfused = "winograd_nonfused",
        Im2col = "im2col",
    }
}

keywords! {
    /// Work that comes before any one algorithm, and can be declined, fail or crash by itself.
    pub enum Step {
        /// Describing the case to the legacy API and asking it for shapes and choices.
        Legacy = "legacy",
        /// Building the operation graph and asking the heuristics for engines.
        Graph = "graph",
        /// Anything else about the case as a whole.
        Case = "case",
    }
}

keywords! {
    /// What a framework comes to run.
    pub enum Pick {
        /// With PyTorch's defaults.
        PyTorch = "pytorch",
        /// With `cudnn.benchmark = True`.
        PyTorchBenchmark = "pytorch_benchmark",
        /// What XLA's autotuner tries.
        Xla = "xla",
        /// With ONNX Runtime's defaults.
        OnnxRuntime = "onnxruntime",
    }
}

impl Pick {
    /// Whether it times a whole list, and so may come to any of it.
    pub fn autotunes(self) -> bool {
        matches!(self, Self::PyTorchBenchmark | Self::Xla)
    }
}

/// One tuning knob of a graph engine, printed as cuDNN's frontend does: `k2=4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("k{kind}={value}")]
pub struct Knob {
    /// The number of the `cudnnBackendKnobType_t`.
    pub kind: u32,
    /// Its setting.
    pub value: i64,
}

/// What a check ran. It prints as text that `algo =` takes, but for steps and probes.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub enum Algo {
    /// `fft_tiling`.
    Named(NamedAlgo),
    /// `engine(12)` or `engine(12,k2=4,k5=1)`.
    Engine {
        /// The global index, which changes between versions of cuDNN.
        index: u32,
        /// The knobs that are set, sorted by kind.
        knobs: Vec<Knob>,
    },
    /// `legacy`, `graph` or `case`.
    Step(Step),
    /// `descriptors`.
    Probe(Probe),
}

/// One member of the union that `algo =` takes.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub enum Selector {
    /// `legacy` and `graph`.
    All,
    /// Every legacy algorithm of the direction.
    Legacy,
    /// Every engine configuration that the heuristics and the fallback list offer.
    Graph,
    /// `graph`, and other settings of each engine's knobs.
    Knobs,
    /// The first choice of each API's heuristics.
    Heuristic,
    /// The winner of `cudnnFind*Ex`.
    Fastest,
    /// The registry's choice, tuned on a miss.
    Tuned,
    /// What a framework picks.
    Pick(Pick),
    /// One algorithm or configuration. An engine without knobs stands for all its offered ones.
    One(Algo),
}

const GROUPS: [(&str, Selector); 7] = [
    ("all", Selector::All),
    ("legacy", Selector::Legacy),
    ("graph", Selector::Graph),
    ("knobs", Selector::Knobs),
    ("heuristic", Selector::Heuristic),
    ("fastest", Selector::Fastest),
    ("tuned", Selector::Tuned),
];

impl Selector {
    /// Every selector that is one word.
    pub fn words() -> impl Iterator<Item = &'static str> {
        let groups = GROUPS.into_iter().map(|(word, _)| word);
        groups
            .chain(Pick::ALL.iter().map(|pick| pick.word()))
            .chain(NamedAlgo::ALL.iter().map(|algo| algo.word()))
    }

    /// Whether `algo` belongs to this selector by its name. That is never so for `heuristic`,
    /// `fastest`, `tuned` and the picks, whose members only a device knows.
    pub fn names(&self, algo: &Algo) -> bool {
        match (self, algo) {
            (Self::All, _)
            | (Self::Legacy, Algo::Named(_) | Algo::Step(Step::Legacy))
            | (Self::Graph | Self::Knobs, Algo::Engine { .. } | Algo::Step(Step::Graph)) => true,
            (Self::One(Algo::Engine { index, knobs }), Algo::Engine { index: other, .. })
                if knobs.is_empty() =>
            {
                index == other
            }
            (Self::One(one), _) => one == algo,
            _ => false,
        }
    }
}

impl Algo {
    /// The narrowest selector that runs this check again.
    pub fn selector(&self) -> Selector {
        match self {
            Self::Named(_) | Self::Engine { .. } => Selector::One(self.clone()),
            Self::Step(Step::Legacy) => Selector::Legacy,
            Self::Step(Step::Graph) => Selector::Graph,
            Self::Step(Step::Case) | Self::Probe(_) => Selector::All,
        }
    }

    /// Whether `other` is this, perhaps with more knobs set.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Engine { index, knobs }, Self::Engine { index: same, knobs: all }) => {
                index == same && knobs.iter().all(|knob| all.contains(knob))
            }
            _ => self == other,
        }
    }

    pub(crate) fn knobs(&self) -> &[Knob] {
        if let Self::Engine { knobs, .. } = self { knobs } else { &[] }
    }

    pub(crate) fn has_knobs(&self) -> bool {
        !self.knobs().is_empty()
    }

    /// The same engine without its knobs.
    pub fn family(&self) -> Self {
        match *self {
            Self::Engine { index, .. } => Self::Engine { index, knobs: Vec::new() },
            _ => self.clone(),
        }
    }
}

impl fmt::Display for Algo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(algo) => algo.fmt(f),
            Self::Step(step) => step.fmt(f),
            Self::Probe(probe) => probe.fmt(f),
            Self::Engine { index, knobs } => {
                let knobs: String = knobs.iter().map(|knob| format!(",{knob}")).collect();
                f.pad(&format!("engine({index}{knobs})"))
            }
        }
    }
}

impl FromStr for Algo {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (NamedAlgo::from_word(text).map(Self::Named))
            .or_else(|| Step::from_word(text).map(Self::Step))
            .or_else(|| Probe::from_word(text).map(Self::Probe))
            .or_else(|| parse_engine(text))
            .ok_or_else(|| format!("`{text}` is not an algorithm or an engine"))
    }
}

fn parse_engine(text: &str) -> Option<Algo> {
    let mut parts = text.strip_prefix("engine(")?.strip_suffix(')')?.split(',').map(str::trim);
    let index = parts.next()?.parse().ok()?;
    let knob = |part: &str| {
        let (kind, value) = part.strip_prefix('k')?.split_once('=')?;
        Some(Knob { kind: kind.trim().parse().ok()?, value: value.trim().parse().ok()? })
    };
    let mut knobs = parts.map(knob).collect::<Option<Vec<_>>>()?;
    knobs.sort();
    Some(Algo::Engine { index, knobs })
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(algo) => algo.fmt(f),
            Self::Pick(pick) => pick.fmt(f),
            _ => GROUPS.iter().filter(|(_, group)| group == self).try_for_each(|(w, _)| f.pad(w)),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let group = GROUPS.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        (group.map(|(_, group)| group))
            .or_else(|| Pick::from_word(text).map(Self::Pick))
            .or_else(|| NamedAlgo::from_word(text).map(Algo::Named).map(Self::One))
            .or_else(|| parse_engine(text).map(Self::One))
            .ok_or_else(|| format!("`{text}` is not an algorithm, an engine or a group of them"))
    }
}

/// The case as a whole.
impl Default for Algo {
    fn default() -> Self {
        Self::Step(Step::Case)
    }
}

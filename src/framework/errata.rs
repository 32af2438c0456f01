//! The errata of cuDNN's frontend: rules by which PyTorch and XLA pass over engines.

use std::{env, fs, ops::Range};

use serde::{Deserialize, Serialize};

use super::Platform;
use crate::conv::{Algo, Case, Direction, Keyword, Version, fusion::Function, keywords};

/// The variable that names a file of them to a program.
pub const ERRATA_VARIABLE: &str = "CUDNN_ERRATA_JSON_FILE";

/// What PyTorch blocks in 3-D layers, but only while it is given no file: each engine with its
/// versions of cuDNN.
const UNTIL_A_FILE_IS_GIVEN: [(Tag, u32, Range<u64>); 2] =
    [(Tag::Fwd, 23, 90_800..91_500), (Tag::Dgrad, 23, 8_000..1_000_000)];

keywords! {
    /// A graph as the frontend tags it. Each numbers its engines for itself.
    pub enum Tag {
        Fwd = "ConvFwd",
        Dgrad = "ConvBwdData",
        Wgrad = "ConvBwdFilter",
        /// Both readers add z, if only with a factor of 0, and then the bias.
        Bias = "ConvFwd_ADD_ADD",
        BiasRelu = "ConvFwd_ADD_ADD_RELU_FWD",
    }
}

impl Tag {
    pub fn of(case: &Case) -> Option<Self> {
        let fusion = case.fusion;
        let has_only_adds = fusion.bias && !fusion.scale;
        match (case.direction, fusion.activation.function) {
            (Direction::Fwd, _) if fusion.is_none() => Some(Self::Fwd),
            (Direction::Dgrad, _) if fusion.is_none() => Some(Self::Dgrad),
            (Direction::Wgrad, _) => Some(Self::Wgrad),
            (Direction::Fwd, Function::None) if has_only_adds => Some(Self::Bias),
            (Direction::Fwd, Function::Relu) if has_only_adds => Some(Self::BiasRelu),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErrataFile {
    #[serde(default)]
    version: u32,
    rules: Vec<Rule>,
}

/// Ours name no knobs, as a kernel comes with other knobs under another heuristic or shape. Nor do
/// they name shapes, which neither reader passes to the filter.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rule {
    #[serde(default)]
    rule_id: String,
    operation: String,
    engine: u32,
    /// Such as `k2=4`, all of which a setting must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    knob: Vec<String>,
    #[serde(default)]
    cudnn_version_start: u64,
    /// The first version that the rule does not hold for, or -1.
    cudnn_version_end: Option<i64>,
}

impl ErrataFile {
    /// Blocks these engines of this cuDNN, and those that PyTorch would block without a file.
    pub fn new(engines: impl Iterator<Item = (Tag, u32)>, cudnn: Option<Version>) -> Self {
        let rule = |prefix, (operation, engine, versions): (Tag, u32, Range<u64>)| Rule {
            rule_id: format!("{prefix}{operation}_eng{engine}"),
            operation: operation.word().to_owned(),
            engine,
            cudnn_version_start: versions.start,
            knob: Vec::new(),
            cudnn_version_end: Some(versions.end as i64),
        };
        // The filter compares the `CUDNN_VERSION` that a program was built with. A program loads any
        // cuDNN of the same major version and no earlier minor one, so all those builds must match.
        let builds = cudnn.map(|it| {
            number(Version { minor: 0, patch: 0, ..it })..number(Version {
                minor: it.minor + 1,
                patch: 0,
                ..it
            })
        });
        let own =
            engines.filter_map(|(tag, engine)| Some(rule("", (tag, engine, builds.clone()?))));
        let kept = UNTIL_A_FILE_IS_GIVEN.into_iter().map(|it| rule("PyTorch_", it));
        Self { version: 1, rules: own.chain(kept).collect() }
    }

    /// The file that a framework would read here. As there, one that cannot be opened is none.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let Some(path) = env::var_os(ERRATA_VARIABLE) else { return Ok(None) };
        let read = |bytes: Vec<u8>| {
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        };
        let file = fs::read(&path).ok().map(read).transpose();
        file.map_err(|error| {
            format!("{ERRATA_VARIABLE} names {}, which holds no errata: {error}", path.display())
        })
    }

    pub(super) fn blocks(&self, case: &Case, algo: &Algo, on: Platform) -> bool {
        let (Algo::Engine { index, knobs }, Some(tag), Some(cudnn)) =
            (algo, Tag::of(case), on.cudnn)
        else {
            return false;
        };
        self.rules.iter().any(|rule| {
            let end = rule.cudnn_version_end.map_or(u64::MAX, i64::cast_unsigned);
            (rule.operation == tag.word() && rule.engine == *index)
                && (rule.cudnn_version_start..end).contains(&number(cudnn))
                && rule
                    .knob
                    .iter()
                    .all(|named| knobs.iter().any(|knob| knob.to_string().contains(named)))
        })
    }
}

/// The engines that every file of ours blocks on this cuDNN, for PyTorch's sake.
pub fn carried(cudnn: Option<Version>) -> impl Iterator<Item = (Tag, u32)> {
    let rules = UNTIL_A_FILE_IS_GIVEN.into_iter();
    rules
        .filter(move |rule| cudnn.is_some_and(|it| rule.2.contains(&number(it))))
        .map(|(tag, engine, _)| (tag, engine))
}

/// Whether PyTorch's own rules, those of `plan_errata_exception`, keep it from an engine.
pub fn pytorch_blocks(case: &Case, engine: u32, on: Platform, has_file: bool) -> bool {
    let (Some(tag), Some(version)) = (Tag::of(case), on.cudnn.map(number)) else { return false };
    let is_always = match (tag, engine) {
        (Tag::Fwd, 5) => (92_301..92_400).contains(&version),
        (Tag::Fwd, 58) | (Tag::Dgrad | Tag::Wgrad, 63) => on.sm == Some(120) && version >= 92_300,
        _ => false,
    };
    is_always
        || !has_file
            && case.geometry.axes().len() == 3
            && carried(on.cudnn).any(|it| it == (tag, engine))
}

/// As `CUDNN_VERSION`.
fn number(Version { major, minor, patch }: Version) -> u64 {
    u64::from(major) * 10_000 + u64::from(minor) * 100 + u64::from(patch)
}

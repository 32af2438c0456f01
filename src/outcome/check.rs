//! The record of one algorithm or engine run on one case.

use derive_more::{Display, FromStr};
use serde::{Deserialize, Serialize};

use crate::{
    conv::{
        Algo, Bytes, Pick, Real, Shape, keywords,
        status::{Cause, Reach},
    },
    oracle::{Data, Note, Pass, Status},
};

/// One algorithm or engine run on one case.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// What ran.
    pub algo: Algo,
    /// How it ended, before any expectation is applied.
    pub status: Status,
    /// Which of the status's meanings it has, where there are several.
    pub cause: Option<Cause>,
    /// Why, in words, for every status but a pass.
    pub reason: Option<String>,
    /// Whether it failed before anything of it was executed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_planning: bool,
    /// The elements that were wrong.
    pub mismatch: Option<Box<Mismatch>>,
    /// How far off a wrong result is on real data.
    pub harm: Option<Harm>,
    /// How the exact pass was passed.
    pub exact: Option<Exactness>,
    /// The setting of this engine that launches the same kernels, and ran all rounds of thin data.
    pub covered_by: Option<Algo>,
    /// The sets of each kind of data that it got, where it is too slow for all of them.
    pub most_sets: Option<u32>,
    /// What the real pass measured.
    pub precision: Option<Precision>,
    /// Whether the customary test, `rtol = atol = 0.01` on the real pass's data, would fail it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_customary: bool,
    /// Whether a NaN or an infinity reached elements of its own image whose sums lack it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spreads: bool,
    /// Whether it took a subnormal operand or result for 0.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flushes: bool,
    /// Whether it has met extreme data and passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub extreme: bool,
    /// The workspace that it asked for.
    pub workspace: Option<Bytes>,
    /// What the engine says of itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Who would have picked it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chosen_by: Vec<Choice>,
    /// Who gets it. There is none for a step or a probe, and in a journal that did not record it.
    pub reach: Option<Reach>,
    /// Its best place in any heuristic's list, from 0.
    pub rank: Option<u32>,
    /// The heuristics whose first choice it is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_choice_of: Vec<Heuristic>,
    /// The frameworks' picks that come to it, of those that `algo` names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub picked_by: Vec<Pick>,
    /// Whether no heuristic but mode B proposes it; for the step `graph`, whether only mode B failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_in_mode_b: bool,
    /// The kernels that it launches, if it failed or is a hunt's, and the driver can name them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<String>,
    /// How often the library executed it to reach this status.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub executions: u32,
    /// How long it takes, where it was timed.
    pub timing: Option<Timing>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Check {
    /// A record with a status and nothing measured.
    pub fn new(algo: Algo, status: Status) -> Self {
        Self { algo, status, ..Self::default() }
    }

    /// A record with a status and its reason.
    pub fn because(algo: Algo, status: Status, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(algo, status) }
    }

    /// The record of a check that did not run to a verdict.
    pub fn unsupported(algo: Algo, cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause: Some(cause), ..Self::because(algo, Status::Unsupported, reason) }
    }

    /// Whether it passed, or failed in a way that tells of an execution.
    pub fn was_executed(&self) -> bool {
        self.status.ran() && !self.in_planning
    }

    /// Whether it failed on NaN, infinities or overflow, and on no ordinary data.
    pub(crate) fn needs_extremes(&self) -> bool {
        self.mismatch.as_ref().is_some_and(|it| it.pass == Pass::Extreme)
            || self.cause.is_some_and(Cause::is_extreme)
    }

    /// The status of a case with these checks: the worst, and `unsupported` when there are none.
    pub fn worst(checks: &[Self]) -> Status {
        checks.iter().map(|check| check.status).min().unwrap_or(Status::Unsupported)
    }
}

keywords! {
    /// One of cuDNN's ranked lists.
    pub enum Heuristic {
        /// The graph API's mode A, followed by its fallback list.
        ModeA = "mode_a",
        /// The graph API's mode B.
        ModeB = "mode_b",
        /// The legacy API's.
        Legacy = "legacy",
    }
}

keywords! {
    /// A way of picking one algorithm.
    pub enum Choice {
        /// The winner of `cudnnFind*Ex`.
        Fastest = "fastest",
        /// The registry's choice.
        Tuned = "tuned",
    }
}

/// Where a result differs from the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The pass that found it.
    pub pass: Pass,
    /// The data that showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Data>,
    /// Elements that are wrong.
    pub wrong: u64,
    /// The result's logical shape.
    pub shape: Shape,
    /// The first few wrong elements, in logical order.
    pub samples: Vec<Sample>,
    /// The first corner of the smallest box that holds all wrong elements.
    pub lowest: Shape,
    /// The last corner of that box, included.
    pub highest: Shape,
}

/// An error on real data, as a share of the result's largest value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Harm {
    /// The largest. There is none where the result is not finite.
    pub error: Option<f32>,
    /// What rounding to the result's type may give.
    pub rounding: f32,
}

/// One wrong element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Its logical coordinates.
    pub at: Shape,
    /// The reference, with alpha and beta applied.
    pub expected: Number,
    /// What the engine wrote.
    pub actual: Number,
}

/// A number that may be NaN or infinite, which JSON holds as a string.
#[derive(Clone, Copy, Debug, Display, FromStr)]
#[display("{}", Real(*_0))]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
pub struct Number(pub f64);

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || (self.0.is_nan() && other.0.is_nan())
    }
}

/// How an engine passed the exact pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exactness {
    /// Rounds of thin data; 0 where dense data decided.
    pub thin_rounds: u32,
    /// The share of the longest reduced axis that counted in some result, up to 1.
    pub covered: f32,
}

/// The real pass's figures, in the oracle's units. All are finite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precision {
    /// The largest error.
    pub error: f32,
    /// The error past which the check is `imprecise`.
    pub bound: f32,
    /// False where the bound is too wide to say anything.
    pub conclusive: bool,
}

/// The time of one execution, alone on the device and warmed up, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median of the runs.
    pub median_us: f64,
    /// The distance between their first and third quartiles.
    pub spread_us: f64,
    /// How many runs were timed.
    pub runs: u32,
    /// One call of a legacy algorithm on an idle stream, with the host's time to launch it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_us: Option<f64>,
    /// What `cudnnFind*Ex` measured for the same legacy algorithm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub find_us: Option<f64>,
}

impl Timing {
    /// Shorter kernels are mostly their launch, so `call_us` and `find_us` say little of them.
    pub(crate) const LAUNCH_BOUND_US: f64 = 100.0;

    /// Whether the kernel is long enough for the comparison with `cudnnFind*Ex` to count.
    pub(crate) fn outlasts_launch(&self) -> bool {
        self.median_us > Self::LAUNCH_BOUND_US
    }
}

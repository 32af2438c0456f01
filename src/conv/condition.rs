//! `expect` and `skip`, with what is left of their `when` once the case's settings are known.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Algo, Selector, Version, keywords};

keywords! {
    /// A comparison operator.
    pub enum Comparison {
        Equal = "==",
        NotEqual = "!=",
        Less = "<",
        AtMost = "<=",
        Greater = ">",
        AtLeast = ">=",
    }
}

impl Comparison {
    /// Whether the comparison holds for two sides in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

/// What only a run knows.
#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    /// The version of cuDNN; none on the CPU.
    pub cudnn: Option<Version>,
    /// That of cuBLASLt, where it is known.
    pub cublaslt: Option<Version>,
    /// The compute capability, 90 for an H100; none on the CPU.
    pub sm: Option<u32>,
    /// The check in question.
    pub algo: &'a Algo,
    /// Whether cuDNN compiles its engine at run time.
    pub compiles: bool,
}

/// A question about [`Facts`]. A comparison with a fact that the device lacks is false.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// Known already.
    Fixed(bool),
    /// Compares as many parts as are given, so 9.14.1 is `== 9.14`.
    Cudnn(Comparison, Vec<u32>),
    /// The same for cuBLASLt.
    Cublaslt(Comparison, Vec<u32>),
    /// Compares the compute capability.
    Sm(Comparison, u32),
    /// The selector names the check.
    Algo(Selector),
    /// The check's engine is compiled at run time.
    Compiled,
    /// The opposite.
    Not(Box<Condition>),
    /// All hold.
    And(Vec<Condition>),
    /// One or more hold.
    Or(Vec<Condition>),
    /// The device is the CPU.
    #[serde(untagged, skip_deserializing, serialize_with = "no_version_matches")]
    NoCudnn,
}

/// The form that it has in the fingerprints of stopped runs.
fn no_version_matches<S: serde::Serializer>(out: S) -> Result<S::Ok, S::Error> {
    Condition::Not(Condition::Cudnn(Comparison::AtLeast, vec![0]).into()).serialize(out)
}

impl Condition {
    /// Whether the answer can differ between the checks of one case.
    pub fn mentions_algo(&self) -> bool {
        match self {
            Self::Fixed(_)
            | Self::Cudnn(..)
            | Self::Cublaslt(..)
            | Self::Sm(..)
            | Self::NoCudnn => false,
            Self::Algo(_) | Self::Compiled => true,
            Self::Not(inner) => inner.mentions_algo(),
            Self::And(parts) | Self::Or(parts) => parts.iter().any(Self::mentions_algo),
        }
    }

    /// The answer for these facts.
    pub fn holds(&self, facts: &Facts<'_>) -> bool {
        let compare = |version: Option<Version>, comparison: &Comparison, parts: &[u32]| {
            let actual = version.map(|it| [it.major, it.minor, it.patch]);
            actual.is_some_and(|it| {
                comparison.holds(it.iter().take(parts.len()).cmp(parts.iter().take(3)))
            })
        };
        match self {
            Self::Fixed(answer) => *answer,
            Self::Cudnn(comparison, parts) => compare(facts.cudnn, comparison, parts),
            Self::Cublaslt(comparison, parts) => compare(facts.cublaslt, comparison, parts),
            Self::Sm(comparison, sm) => facts.sm.is_some_and(|own| comparison.holds(own.cmp(sm))),
            Self::Algo(selector) => selector.names(facts.algo),
            Self::Compiled => facts.compiles,
            Self::NoCudnn => facts.cudnn.is_none(),
            Self::Not(inner) => !inner.holds(facts),
            Self::And(parts) => parts.iter().all(|part| part.holds(facts)),
            Self::Or(parts) => parts.iter().any(|part| part.holds(facts)),
        }
    }
}

/// What a spec says that a case will do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    /// Some check runs, and all that run pass.
    Pass,
    /// It is declined.
    Unsupported,
    /// It fails, for this reason.
    Fail(String),
}

/// One `expect`. The first whose condition holds for a check applies to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expectation {
    /// The outcome.
    pub expected: Expected,
    /// Where it applies.
    pub when: Condition,
}

/// One `skip`. A check for which the condition holds is not run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skip {
    /// Why, in the spec's words.
    pub reason: String,
    /// Where it applies.
    pub when: Condition,
}

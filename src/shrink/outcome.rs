//! What a search finds, and its wording.

use std::fmt;

use crate::{compiler::CaseNode, oracle::Status};

/// How a candidate compares with the failure that is being shrunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The same engine ended with the same status.
    Fails,
    /// The engine ran and was right.
    Passes,
    /// The engine did not run, so the fault may or may not be there.
    Declined,
    /// It failed in another way, or did not fit.
    Other(Status),
}

impl Answer {
    /// This answer at `place`, which starts with a preposition.
    pub fn told(self, place: impl fmt::Display) -> String {
        match self {
            Self::Fails => format!("fails {place}"),
            Self::Passes => format!("passes {place}"),
            Self::Declined => format!("is declined {place} (not a pass)"),
            Self::Other(status) => format!("is {status} {place} (not a pass)"),
        }
    }
}

/// One step from the shrunk case at which the failure is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edge {
    /// A number that cannot be lower.
    Size {
        /// Such as `N` or `stride H`.
        name: String,
        /// Its value in the shrunk case.
        fails_at: u64,
        /// The next lower value that makes a convolution, and what happens there.
        below: (u64, Answer),
        /// The highest value that was seen to pass, where `below` does not.
        passes_at: Option<u64>,
    },
    /// A setting that cannot go back to its default.
    Setting {
        /// The default, as spec text.
        default: String,
        answer: Answer,
    },
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { default, answer } => {
                f.write_str(&answer.told(format!("with {default}")))
            }
            Self::Size { name, fails_at, below: (below, answer), passes_at } => {
                let lower = match passes_at {
                    Some(at) => {
                        format!("passes at {name} = {at}, {}", answer.told(format!("at {below}")))
                    }
                    None => answer.told(format!("at {name} = {below}")),
                };
                write!(f, "{lower}, fails at {fails_at}")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shrunk {
    /// The smallest case that was seen to fail in the same way.
    pub smallest: CaseNode,
    /// Its edges, each tried with all else as in `smallest`.
    pub edges: Vec<Edge>,
    /// How many distinct cases were run.
    pub tried: usize,
    /// False if the search was stopped, so that there may be a smaller case or more edges.
    pub finished: bool,
}

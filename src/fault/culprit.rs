//! What a failure is put down to, and so what failures are grouped by.

use std::fmt;

use super::Fault;
use crate::{
    conv::{Algo, Case, Operation, keywords},
    plumbing::escape,
};

keywords! {
    /// Where a fault is written.
    pub enum FaultSource {
        /// A file of `--known`.
        Known = "known",
        /// A hunt's own, or one whose examples are being run.
        Found = "found",
        Catalogue = "catalogue",
    }
}

/// The fault that a failure is of.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub fault: &'a Fault,
    pub source: FaultSource,
    /// Whether the failure concerns more programs than the fault was known to, which is news.
    pub reaches_further: bool,
    /// Whether the fault names this library and GPU. If not, the failure is only like it.
    pub is_seen: bool,
    /// Whether its condition was tested, or the case is one of its examples.
    pub is_vouched_for: bool,
}

impl Label<'_> {
    /// Whether the failure is known, and so does not fail a run.
    pub fn excuses(&self) -> bool {
        self.source == FaultSource::Known
            && !self.reaches_further
            && self.is_seen
            && self.is_vouched_for
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { name, seen, .. } = self.fault;
        if self.is_seen { f.write_str(name) } else { write!(f, "like {name}, {}", seen.in_words()) }
    }
}

/// The fault that explains a failure, or else its engine.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Culprit {
    Fault(FaultSource, String),
    /// A fault that does not name this library or GPU.
    Like(String),
    /// An algorithm without its knobs, in one operation or in all.
    Engine(Algo, Option<Operation>),
    #[default]
    Spec,
}

impl Culprit {
    pub fn of(case: &Case, algo: &Algo, label: Option<Label<'_>>) -> Self {
        let named = label.map(|label| match label.is_seen {
            true => Self::Fault(label.source, label.fault.name.clone()),
            false => Self::Like(label.fault.name.clone()),
        });
        named.unwrap_or_else(|| Self::Engine(algo.family(), Some(Operation::of(case))))
    }

    /// The same in all operations, unless it is a number that each gives to another engine.
    pub fn in_all_operations(self) -> Self {
        match self {
            Self::Engine(algo, _) if !matches!(algo, Algo::Engine { .. }) => {
                Self::Engine(algo, None)
            }
            other => other,
        }
    }

    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(..))
    }

    /// Whether two failures of one engine and case can be one: two faults are never.
    pub fn agrees_with(&self, other: &Self) -> bool {
        !matches!((self, other), (Self::Fault(_, own), Self::Fault(_, its)) if own != its)
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(_, name) => f.write_str(&escape(name, |_| false)),
            Self::Like(name) => write!(f, "like {}", escape(name, |_| false)),
            Self::Engine(algo, Some(operation)) => write!(f, "{operation} {algo}"),
            Self::Engine(algo, None) => algo.fmt(f),
            Self::Spec => f.write_str("unmet expectations"),
        }
    }
}

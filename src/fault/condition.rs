//! The cases that a fault strikes.

use std::fmt;

use itertools::Itertools;

use super::Clause;
use crate::{compiler::CaseCondition, conv::Case};

#[derive(Clone, Debug)]
pub(crate) enum FaultCondition {
    /// Any one of these.
    Written(Vec<CaseCondition>),
    Learnt(Clause),
}

impl FaultCondition {
    pub fn holds(&self, case: &Case) -> bool {
        match self {
            Self::Written(any) => any.iter().any(|condition| condition.holds(case)),
            Self::Learnt(clause) => clause.holds(case),
        }
    }

    pub fn asks_about_fusion(&self) -> bool {
        match self {
            Self::Written(any) => any.iter().any(CaseCondition::asks_about_fusion),
            Self::Learnt(clause) => clause.0.iter().any(|atom| atom.feature == "fused"),
        }
    }

    /// Makes it hold wherever `other` does too.
    pub fn widen(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Learnt(own), Self::Learnt(other)) => *own = own.or(&other),
            (Self::Written(any), Self::Written(more)) => {
                let more = Vec::from_iter(more.into_iter().filter(|it| !any.contains(it)));
                any.extend(more);
            }
            _ => unreachable!("a hunt joins the faults that it learns, and a merge written ones"),
        }
    }
}

/// Spec text, which is empty where it holds for every case.
impl fmt::Display for FaultCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written(any) if any.contains(&CaseCondition::default()) => Ok(()),
            Self::Written(any) => any.iter().format(" or ").fmt(f),
            Self::Learnt(clause) => clause.fmt(f),
        }
    }
}

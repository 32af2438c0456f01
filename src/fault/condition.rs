//! The cases that a fault strikes.

use std::fmt;

use itertools::Itertools;

use crate::{
    compiler::CaseCondition,
    conv::{Case, feature::FEATURES},
};

/// The settings that few programs have, and that a kernel can simply lack the code for.
const ODDITIES: [&str; 7] =
    ["uneven_padding", "cropping", "strided", "mixed_layouts", "offset", "alpha", "beta"];
const FUSED: &str = "fused == true";

/// Any one of these.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FaultCondition(pub(super) Vec<CaseCondition>);

impl FaultCondition {
    pub fn holds(&self, case: &Case) -> bool {
        self.0.iter().any(|condition| condition.holds(case))
    }

    pub fn is_empty(&self) -> bool {
        self.0.contains(&CaseCondition::default())
    }

    pub fn asks_about_fusion(&self) -> bool {
        self.0.iter().any(CaseCondition::asks_about_fusion)
    }

    /// Whether a part of it asks about the same things as a part of the other.
    pub fn shares_a_subject(&self, other: &Self) -> bool {
        self.0.iter().cartesian_product(&other.0).any(|(own, its)| own.is_on_the_subject_of(its))
    }

    /// An unusual setting that all their parts need, as a condition by itself.
    pub fn common_oddity(&self, other: &Self) -> Option<Self> {
        let parts = self.0.iter().chain(&other.0).map(|it| format!(" and {it} and ")).collect_vec();
        let all_need = |text: &str| {
            parts.iter().all(|it| {
                it.contains(&format!(" and {text} and ")) && !it.replace(text, "").contains(" or ")
            })
        };
        let oddity =
            FEATURES.iter().find(|it| ODDITIES.contains(&it.name) && all_need(it.expression))?;
        let fused = if all_need(FUSED) { format!("{FUSED} and ") } else { String::new() };
        Some(Self(vec![format!("{fused}{}", oddity.expression).parse().ok()?]))
    }

    /// Makes it hold wherever `other` does too.
    pub fn widen(&mut self, other: Self) {
        let more = Vec::from_iter(other.0.into_iter().filter(|it| !self.0.contains(it)));
        self.0.extend(more);
    }

    /// What holds where both do.
    pub fn and(&self, other: &Self) -> Self {
        let both = format!("({self}) and ({other})").parse().ok().filter(|_| !other.is_empty());
        both.map_or_else(
            || if self.is_empty() { other } else { self }.clone(),
            |both| Self(vec![both]),
        )
    }
}

/// Spec text, which is empty where it holds for every case.
impl fmt::Display for FaultCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { Ok(()) } else { self.0.iter().format(" or ").fmt(f) }
    }
}

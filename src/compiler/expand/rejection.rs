//! Why a combination gives no case.

use std::collections::BTreeMap;

use super::{choices::Causes, mismatch::Mismatch};
use crate::{
    compiler::{
        errors::{Mistake, Span},
        outline::Site,
        syntax::Key,
    },
    conv::{Invalid, Shape},
};

/// Any combination that agrees with this one in `causes` gives no case either.
pub(super) struct Rejection {
    pub why: Why,
    pub causes: Causes,
}

pub(super) enum Why {
    /// By the condition or the range at this place.
    Excluded(Span),
    /// It is no convolution. The place is that of the setting most to blame.
    Flawed(Option<Span>, Box<Flaw>),
    /// The spec is wrong, whatever the other combinations give.
    Error(Box<Mistake>),
}

impl From<Mistake> for Rejection {
    fn from(problem: Mistake) -> Self {
        Self { why: Why::Error(problem.into()), causes: Causes::NONE }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Transposed(#[from] Untransposable),
    #[error("{0}")]
    Mismatch(Mismatch),
    #[error("`{key}` has {value}, but takes {least} or more")]
    TooSmall { key: Key, value: i128, least: i128 },
    #[error("`{key}` has {value}, but takes at most {most}")]
    TooLarge { key: Key, value: i128, most: i128 },
    #[error("`{key}` has {given} sizes, but needs {needed}")]
    Length { key: Key, given: usize, needed: usize },
    #[error("`output` is {given}, but the other settings make it {inferred}")]
    Output { given: Shape, inferred: Shape },
}

/// Why the settings make no transposed layer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Untransposable {
    #[error("`output_pad` adds to the output of a transposed layer: add `transposed = true`")]
    NotTransposed,
    #[error(
        "`output_pad` is {output_pad} on spatial axis {axis}, but must be less than the stride, \
         which is {stride}"
    )]
    OutputPad { axis: usize, output_pad: i128, stride: u32 },
    #[error(
        "a transposed layer's filter starts with its input channels, and has {filter} where the \
         input has {input}"
    )]
    Channels { filter: u64, input: u64 },
    #[error("the second size of a transposed layer's filter is its output channels in each group")]
    Blank,
    #[error("a transposed layer takes no `pad = same`: give the number")]
    Same,
    #[error("the padding leaves the transposed layer no output on spatial axis {axis}")]
    NoOutput { axis: usize },
}

impl Flaw {
    fn cause(&self) -> &'static str {
        match self {
            Self::Invalid(invalid) | Self::Mismatch(Mismatch { invalid, .. }) => invalid.cause(),
            Self::Transposed(_) => "settings that make no transposed layer",
            Self::TooSmall { value: 0, .. } => Invalid::Zero { what: "" }.cause(),
            Self::TooSmall { .. } => "a negative number",
            Self::TooLarge { .. } => "a number too large for its setting",
            Self::Length { .. } => Invalid::Rank { sizes: 0 }.cause(),
            Self::Output { .. } => "output disagrees with the other settings",
        }
    }
}

/// What became of the combinations that gave no case.
#[derive(Default)]
pub(in crate::compiler) struct Tally {
    pub dropped: BTreeMap<&'static str, u64>,
    /// The first rejection among those that got furthest through the conditions, and how far.
    furthest: Option<(usize, Why)>,
}

impl Tally {
    pub(super) fn count(&mut self, why: &Why) {
        if let Why::Flawed(_, flaw) = why {
            *self.dropped.entry(flaw.cause()).or_default() += 1;
        }
    }

    pub(super) fn note(&mut self, progress: usize, why: Why) {
        if self.furthest.as_ref().is_none_or(|&(furthest, _)| progress > furthest) {
            self.furthest = Some((progress, why));
        }
    }

    pub fn add(&mut self, later: Self) {
        for (cause, count) in later.dropped {
            *self.dropped.entry(cause).or_default() += count;
        }
        if let Some((progress, why)) = later.furthest {
            self.note(progress, why);
        }
    }

    /// The error for a test that is left with no case.
    pub fn no_case(self, site: &Site<'_>) -> Mistake {
        let (cause, place) = match self.furthest.map(|(_, why)| why) {
            Some(Why::Flawed(place, flaw)) => (flaw.to_string(), place),
            Some(Why::Excluded(place)) => ("no combination satisfies this".into(), Some(place)),
            Some(Why::Error(problem)) => return *problem,
            None => ("no combination is valid".into(), None),
        };
        let mut problem = site.error(&format!("has no case: {cause}"));
        match place {
            Some(place) if site.block().holds(place) => problem.span = Some(place),
            Some(place) => problem = problem.related(place, "the cause is here"),
            None => {}
        }
        if self.dropped.len() > 1 {
            let counts = self.dropped.iter().map(|(cause, count)| format!("{cause} ({count})"));
            problem = problem.help(format!("dropped: {}", counts.collect::<Vec<_>>().join(", ")));
        }
        problem
    }
}

//! Choosing cases by class, name and tag.

use serde::{Deserialize, Serialize};

use crate::{conv::Case, plumbing::wildcard};

/// A pattern for cases, in which `*` stands for any text and `?` for one character.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// The pattern.
    pub pattern: String,
    /// It must match all of the class, of the name or of `class.name`, not just a part.
    pub whole: bool,
    /// What it matches is left out.
    pub negative: bool,
}

impl Filter {
    /// Keeps the cases that have `pattern` somewhere in their class and name, as `--filter` does.
    pub fn part(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), whole: false, negative: false }
    }

    /// Keeps the cases whose whole class, name or `class.name` is `pattern`.
    pub fn whole(pattern: impl Into<String>) -> Self {
        Self { whole: true, ..Self::part(pattern) }
    }

    /// Leaves out what this filter would keep.
    pub fn negated(self) -> Self {
        Self { negative: !self.negative, ..self }
    }

    fn matches(&self, class: &str, name: &str) -> bool {
        if self.whole {
            let texts = [class, name, &format!("{class}.{name}")];
            texts.iter().any(|text| wildcard(&self.pattern, text))
        } else {
            // A line of `list` has a tab between the two, and a space once it is pasted.
            let pattern = format!("*{}*", self.pattern.replace('\t', " "));
            wildcard(&pattern, &format!("{class} {name}"))
        }
    }
}

/// The cases that match any positive filter, no negative one, and have any of the tags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Without a positive one, every case matches.
    pub filters: Vec<Filter>,
    /// Without any, every case has one.
    pub tags: Vec<String>,
}

impl Selection {
    pub(crate) fn keeps_case(&self, class: &str, case: &Case) -> bool {
        if self.filters.is_empty() {
            return true;
        }
        let name = case.to_string();
        let side = |negative| self.filters.iter().filter(move |filter| filter.negative == negative);
        let matches = |filter: &Filter| filter.matches(class, &name);
        (side(false).next().is_none() || side(false).any(matches)) && !side(true).any(matches)
    }

    pub(super) fn keeps_tags<'a>(&self, mut tags: impl Iterator<Item = &'a str>) -> bool {
        self.tags.is_empty()
            || tags.any(|tag| self.tags.iter().any(|wanted| wanted.eq_ignore_ascii_case(tag)))
    }
}

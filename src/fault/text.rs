//! A fault in words, and as spec text.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::{
    Example, Fault,
    seen::{Seen, value},
};
use crate::conv::{Direction, Keyword};

impl Fault {
    pub(super) fn has_plain_name(&self) -> bool {
        !self.name.is_empty() && self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// One sentence.
    pub fn summary(&self) -> String {
        self.summary.clone().unwrap_or_else(|| {
            let directions =
                self.engines.iter().map(|(direction, _)| direction).dedup().join(" or ");
            let does = self.symptoms.iter().map(|it| it.in_words()).sorted().dedup().join(" or ");
            match self.condition.to_string() {
                always if always.is_empty() => format!("{directions} {does}."),
                condition => format!("{directions} {does} when {condition}."),
            }
        })
    }
}

/// Its `fault` block. What is empty or repeated is left out.
impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.has_plain_name() { self.name.clone() } else { quoted(&self.name) };
        writeln!(f, "fault {name} {{\n  summary = {}", quoted(self.summary()))?;
        let mut line = |key: &str, value: String| match &*value {
            "" => Ok(()),
            _ => writeln!(f, "  {key} = {value}"),
        };
        line("kernel", self.kernels.iter().map(quoted).join(" | "))?;
        for direction in Direction::ALL {
            let own = self.engines.iter().filter(|(own, _)| own == direction);
            line(direction.word(), own.map(|(_, algo)| algo).join(" | "))?;
        }
        line("status", self.symptoms.iter().map(|it| it.status).dedup().join(" | "))?;
        let causes: Option<Vec<_>> = self.symptoms.iter().map(|it| it.cause).collect();
        line("cause", causes.iter().flatten().sorted().dedup().join(" | "))?;
        for (key, any) in Seen::KEYS.into_iter().zip(&self.seen.on) {
            line(key, any.iter().map(value).join(" | "))?;
        }
        line("gone", self.seen.gone.iter().map(quoted).join(" | "))?;
        line("moved", self.seen.moved.iter().map(quoted).join(" | "))?;
        line("tracker", self.tracker.iter().map(quoted).collect())?;
        line("reach", self.reach.to_string())?;
        line("condition", self.condition.to_string())?;
        line("tested", if self.score.is_tested { "" } else { "false" }.to_owned())?;
        for (key, share) in [("precision", self.score.precision), ("recall", self.score.recall)] {
            line(
                key,
                share
                    .map(|share| ((share * 1000.0).floor() / 1000.0).to_string())
                    .unwrap_or_default(),
            )?;
        }
        writeln!(f)?;
        let examples = Vec::from_iter(self.examples.iter().map(Example::line).unique());
        for (number, example) in (1..).zip(&examples) {
            let test = match number {
                1 => "smallest".to_owned(),
                2 if examples.len() == 2 => "widest_reach".to_owned(),
                _ => format!("example_{number}"),
            };
            writeln!(f, "  test {test} {{ {example} }}")?;
        }
        writeln!(f, "}}")
    }
}

fn quoted(text: impl AsRef<str>) -> String {
    format!("{:?}", text.as_ref().replace('\0', " "))
}

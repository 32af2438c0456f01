//! A fault in words, and as spec text.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::{Example, Fault};
use crate::conv::{Condition, Direction, Keyword};

impl Fault {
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
        writeln!(f, "fault {} {{\n  summary = {:?}", self.name, self.summary())?;
        let mut line = |key: &str, value: String| match &*value {
            "" => Ok(()),
            _ => writeln!(f, "  {key} = {value}"),
        };
        for direction in Direction::ALL {
            let own = self.engines.iter().filter(|(own, _)| own == direction);
            line(direction.word(), own.map(|(_, algo)| algo).join(" | "))?;
        }
        line("status", self.symptoms.iter().map(|it| it.status).dedup().join(" | "))?;
        let causes: Option<Vec<_>> = self.symptoms.iter().map(|it| it.cause).collect();
        line("cause", causes.iter().flatten().sorted().dedup().join(" | "))?;
        for (key, any) in ["cudnn", "sm"].into_iter().zip(&self.seen) {
            line(key, any.iter().map(value).join(" | "))?;
        }
        line("reach", self.reach.to_string())?;
        line("condition", self.condition.to_string())?;
        writeln!(f)?;
        let examples = [self.smallest(), self.widest()].map(Example::line).into_iter().dedup();
        for (test, example) in ["smallest", "widest_reach"].iter().zip(examples) {
            writeln!(f, "  test {test} {{ {example} }}")?;
        }
        writeln!(f, "}}")
    }
}

/// One alternative of `cudnn` or `sm`.
fn value(seen: &Condition) -> String {
    match seen {
        Condition::Cudnn(_, version) => version.iter().join("."),
        Condition::Sm(_, sm) => sm.to_string(),
        Condition::And(ends) => ends.iter().map(value).join(".."),
        _ => "none".to_owned(),
    }
}

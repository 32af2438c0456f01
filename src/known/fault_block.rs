//! Writing a fault as spec text.

use std::{
    collections::BTreeSet,
    fmt::{self, Display},
};

use indexmap::IndexSet;

use crate::{
    conv::{Algo, Direction, Keyword, Version},
    oracle::Status,
    outcome::{Cause, Reach},
};

/// It prints as a `fault` block. What is empty or repeated is left out.
pub(crate) struct FaultBlock<'a> {
    pub name: &'a str,
    pub summary: &'a str,
    pub engines: &'a BTreeSet<(Direction, Algo)>,
    pub statuses: Vec<Status>,
    pub causes: Vec<Cause>,
    pub cudnn: Option<Version>,
    pub sms: Vec<u32>,
    pub reach: Option<Reach>,
    /// A case needs to meet only one.
    pub conditions: Vec<String>,
    /// The settings of the smallest case, and of the one that reaches furthest.
    pub examples: Vec<String>,
}

impl Display for FaultBlock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "fault {} {{\n  summary = {:?}", self.name, self.summary)?;
        let mut line = |key: &str, value: String| match &*value {
            "" => Ok(()),
            _ => writeln!(f, "  {key} = {value}"),
        };
        for direction in Direction::ALL {
            let own = self.engines.iter().filter(|(own, _)| own == direction);
            line(direction.word(), any_of(own.map(|(_, algo)| algo), " | "))?;
        }
        line("status", any_of(&self.statuses, " | "))?;
        line("cause", any_of(&self.causes, " | "))?;
        let cudnn = self.cudnn.map(|it| format!("{}.{}", it.major, it.minor));
        line("cudnn", cudnn.unwrap_or_else(|| "none".to_owned()))?;
        line("sm", any_of(&self.sms, " | "))?;
        line("reach", any_of(self.reach, ""))?;
        if !self.conditions.contains(&String::new()) {
            line("condition", any_of(&self.conditions, " or "))?;
        }
        writeln!(f)?;
        let examples = IndexSet::<_>::from_iter(&self.examples);
        for (test, example) in ["smallest", "widest_reach"].iter().zip(examples) {
            writeln!(f, "  test {test} {{ {example} }}")?;
        }
        writeln!(f, "}}")
    }
}

/// Each of the items once.
pub(crate) fn any_of(items: impl IntoIterator<Item = impl Display>, between: &str) -> String {
    let distinct: IndexSet<_> = items.into_iter().map(|item| item.to_string()).collect();
    Vec::from_iter(distinct).join(between)
}

//! The first lines of every report: what failed, and what was checked.

use super::{Conclusion, Summary};
use crate::report::text::{counted, listed};

impl Summary<'_> {
    /// What every report opens with, such as `14 failures, none on a default pick`.
    pub(in crate::report) fn opening(&self) -> String {
        // The sentence on a program would pass over the failures of other specs in its run.
        if !self.model.is_empty() && self.model.cases == self.counts.cases {
            return self.model.opening();
        }
        let (new, known) = (&self.reaches.failures, &self.reaches.known);
        let noun = if self.reaches.counts_faults { "fault" } else { "failure" };
        match (new.in_words(noun), known.in_words(&format!("known {noun}"))) {
            (Some(_), Some(known)) => format!(
                "{}; {known}",
                self.reaches.failures.in_words(&format!("new {noun}")).unwrap_or_default()
            ),
            (Some(new), None) => new,
            (None, Some(known)) => format!("No new {noun}; {known}"),
            (None, None) => match (self.counts.checks_that_ran(), self.reaches.ran) {
                (0, _) => "Nothing was checked".to_owned(),
                (checks, [0, 0, 0]) => format!("No {noun} in {}", counted(checks, "check")),
                (checks, [default, ..]) => {
                    let picks = match default {
                        0 => "No default pick was checked".to_owned(),
                        _ => format!("{} passed", counted(default, "default pick")),
                    };
                    format!("No {noun} in {}. {picks}", counted(checks, "check"))
                }
            },
        }
    }

    /// The same for where no heading gives the conclusion, so that a part is not taken for the whole.
    pub(in crate::report) fn lone_opening(&self) -> String {
        match self.conclusion() {
            Conclusion::Incomplete if self.counts.checks_that_ran() > 0 => {
                format!("Incomplete. {}", self.opening())
            }
            _ => self.opening(),
        }
    }

    /// What was checked, as labels and values: the checks by reach, and each operation's engines.
    pub(in crate::report) fn covered(&self) -> Vec<(&'static str, String)> {
        let [default, autotune, direct] = self.reaches.ran;
        let parts = [
            (default, "on a default pick"),
            (autotune, "within reach of autotuning"),
            (direct, "on an engine that must be named"),
            (self.counts.checks_that_ran() - default - autotune - direct, "with no recorded reach"),
        ];
        let parts = parts.into_iter().filter(|&(checks, _)| checks > 0);
        let parts = parts.map(|(checks, reach)| format!("{} {reach}", counted(checks, "check")));
        let reach = (self.reaches.ran != [0; 3]).then(|| ("reach", listed(parts, 4)));
        reach
            .into_iter()
            .chain(self.charts.coverage.engines().map(|it| ("engines", it)))
            .chain(self.rows.clone())
            .collect()
    }
}

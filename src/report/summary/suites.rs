//! How each of the user's files and suites fared.

use indexmap::IndexMap;

use super::Counts;
use crate::{
    known::Verdict,
    outcome::Reach,
    report::{
        judged::JudgedCase,
        text::{grouped, one_line},
    },
};

/// Past this many rows, the others share one.
const ROWS: usize = 1000;

/// By `file.suite`, in the order of the specs.
#[derive(Debug, Default)]
pub(in crate::report) struct Suites(IndexMap<String, Suite>);

#[derive(Debug, Default)]
pub(in crate::report) struct Suite {
    pub counts: Counts,
    /// Its cases in which a default pick ran, and those in which one failed, excused or not.
    pub default_ran: u64,
    pub default_failed: u64,
}

impl Suites {
    pub fn add(&mut self, case: &JudgedCase) {
        let class = &case.selected.class;
        let name = one_line(class.rsplit_once('.').map_or(class, |(suite, _)| suite));
        let has_room = self.0.len() < ROWS || self.0.contains_key(&*name);
        let suite = self
            .0
            .entry(if has_room { name.into_owned() } else { "(all the others)".to_owned() })
            .or_default();
        suite.counts.add(case);
        let checks = case.checks();
        let worst = checks.filter(|it| it.reach == Some(Reach::Default)).map(|it| it.status).min();
        suite.default_ran += u64::from(worst.is_some_and(|status| status.ran()));
        suite.default_failed += u64::from(worst.is_some_and(|status| status.is_failure()));
    }

    /// The rows, those that did not pass first.
    pub fn rows(&self) -> Vec<(&String, &Suite)> {
        let mut rows = Vec::from_iter(&self.0);
        rows.sort_by_key(|(_, suite)| suite.state());
        rows
    }
}

/// What a suite comes to, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Failed,
    Incomplete,
    Unchecked,
    Known,
    Passed,
}

impl Suite {
    fn state(&self) -> State {
        let counts = &self.counts;
        if counts.with(Verdict::Failed) > 0 {
            State::Failed
        } else if counts.without_verdict() + counts.forbidden_no_memory > 0 {
            State::Incomplete
        } else if counts.with(Verdict::Known) > 0 {
            State::Known
        } else if counts.with(Verdict::Passed) > 0 {
            State::Passed
        } else {
            State::Unchecked
        }
    }

    /// The name of its style, and its result in words.
    pub fn look(&self) -> (&'static str, &'static str) {
        match self.state() {
            State::Failed => ("bad", "failed"),
            State::Incomplete => ("warn", "incomplete"),
            State::Unchecked => ("warn", "nothing checked"),
            State::Known => ("warn", "known failures"),
            State::Passed => ("good", "passed"),
        }
    }

    /// What became of its default picks, in cases.
    pub fn default_picks(&self) -> String {
        let [ran, failed] = [self.default_ran, self.default_failed].map(grouped);
        match (self.default_ran, self.default_failed) {
            (0, _) => "none ran".to_owned(),
            (_, 0) => format!("right in {ran}"),
            _ => format!("failed in {failed} of {ran}"),
        }
    }
}

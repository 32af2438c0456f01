//! A fault's table of cases and results, and what that says of its condition.

use std::fmt;

use itertools::Itertools;

use super::FaultCondition;
use crate::conv::{Algo, Case, keywords};

/// The rows that are kept of those that the condition was fitted to, and of the later ones.
const MOST_FITTED: usize = 900;
const MOST_FRESH: usize = 400;
/// A condition is tested once so many fresh cases inside it have run the fault's kernels.
const LEAST_INSIDE: usize = 2;
const HEADING: &str = "age\tfailed\tpassed\talgo\tcase";

keywords! {
    /// What a row is to the condition.
    pub(crate) enum Age {
        /// An example, for which it must hold.
        Example = "example",
        Fitted = "fitted",
        /// It came after the condition, and so tests it.
        Fresh = "fresh",
    }
}

/// What one engine did on one case with the fault's kernels.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub case: Case,
    /// A setting of the engine that failed, or else one that passed.
    pub algo: Algo,
    /// Its checks that failed in the fault's way, and those that passed.
    pub failed: u32,
    pub passed: u32,
    pub age: Age,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence(Vec<Row>);

/// How a condition fared on fresh cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Score {
    pub is_tested: bool,
    /// Of the fault's checks that match it, the share that failed.
    pub precision: Option<f64>,
    /// Of the fault's failures, the share that match it.
    pub recall: Option<f64>,
}

impl Evidence {
    pub fn rows(&self) -> &[Row] {
        &self.0
    }

    pub fn has(&self, case: &Case) -> bool {
        self.0.iter().any(|row| row.case == *case)
    }

    /// Whether `condition` holds for two in three of the cases that failed inside `own`, if there are several.
    pub fn fails_mostly_in(
        &self,
        own: &FaultCondition,
        condition: &FaultCondition,
    ) -> Option<bool> {
        let failing = self
            .0
            .iter()
            .filter(|row| row.failed > 0 && own.holds(&row.case))
            .map(|row| condition.holds(&row.case))
            .collect_vec();
        let inside = failing.iter().filter(|&&holds| holds).count();
        (failing.len() >= 6).then_some(3 * inside >= 2 * failing.len())
    }

    /// A case that is there already counts once.
    pub fn add(&mut self, row: Row) {
        let same = self
            .0
            .iter_mut()
            .find(|old| old.case == row.case && old.algo.family() == row.algo.family());
        match same {
            Some(old) if row.age == Age::Example => *old = row,
            Some(_) => {}
            None => self.0.push(row),
        }
        self.trim(Age::Fresh, MOST_FRESH, 0);
    }

    /// Counts all rows as fitted to.
    pub fn age(&mut self) {
        self.0.iter_mut().for_each(|row| row.age = row.age.min(Age::Fitted));
        // The earliest lie at the edges that shrinking found.
        self.trim(Age::Fitted, MOST_FITTED, MOST_FITTED / 3);
    }

    /// Drops the oldest of an age but for the `first` few.
    fn trim(&mut self, age: Age, most: usize, first: usize) {
        let excess = self.0.iter().filter(|row| row.age == age).count().saturating_sub(most);
        let mut positions = 0..;
        self.0.retain(|row| {
            row.age != age
                || !positions.next().is_some_and(|at| (first..first + excess).contains(&at))
        });
    }

    /// None until enough fresh cases lie inside the condition. Rows that are `foreign` do not count.
    pub fn score(
        &self,
        condition: &FaultCondition,
        is_foreign: impl Fn(&Row) -> bool,
    ) -> Option<Score> {
        let fresh = self.0.iter().filter(|row| row.age == Age::Fresh);
        let (inside, outside): (Vec<_>, Vec<_>) = fresh.partition(|row| condition.holds(&row.case));
        let (failed, passed) =
            inside.iter().fold((0, 0), |(f, p), row| (f + row.failed, p + row.passed));
        let missed: u32 = outside
            .iter()
            .filter(|row| row.failed > 0 && !is_foreign(row))
            .map(|row| row.failed)
            .sum();
        let share =
            |rest: u32| (failed + rest > 0).then(|| f64::from(failed) / f64::from(failed + rest));
        // Without a condition it would excuse every failure of a kernel that is mostly right.
        let is_tested = !(condition.is_empty() && passed > failed);
        (inside.len() >= LEAST_INSIDE).then(|| Score {
            is_tested,
            precision: share(passed),
            recall: share(missed),
        })
    }

    /// Reads what it prints as. A line that is no row is passed over, since a table can be made anew.
    pub fn read(text: &str) -> Self {
        let row = |line: &str| {
            let (age, failed, passed, algo, case) = line.split('\t').collect_tuple()?;
            Some(Row {
                case: case.parse().ok()?,
                algo: algo.parse().ok()?,
                failed: failed.parse().ok()?,
                passed: passed.parse().ok()?,
                age: age.parse().ok()?,
            })
        };
        Self(text.lines().filter_map(row).collect())
    }
}

/// A line for each row, with tabs between its fields.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}")?;
        self.0.iter().try_for_each(|Row { case, algo, failed, passed, age }| {
            writeln!(f, "{age}\t{failed}\t{passed}\t{algo}\t{case}")
        })
    }
}

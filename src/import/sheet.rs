//! Collects the tests, warnings and errors of one file, within the limits.

use std::{collections::HashSet, sync::Arc};

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    findings::{ImportError, Location, Loss, Refusal, Warning},
    writing::{Names, Test},
};
use crate::{
    compiler::{limits, printable},
    conv::{Bytes, Case, CaseDraft, Direction, Keyword, RunSettings},
};

/// Tests from one file, with all that its `--batch`es bring in.
pub(super) const TESTS: usize = 200_000;
/// Warnings about one file. Past this it is hardly a list of convolutions.
const WARNINGS: usize = 100_000;
/// Reading stops at this many errors.
const ERRORS: usize = 20;

/// A convolution that a reader has found.
pub(super) struct Found {
    /// The case, in any one of its directions.
    pub case: Case,
    pub directions: Vec<Direction>,
    pub settings: RunSettings,
    pub tags: Vec<&'static str>,
    /// Keys whose values no single case can hold.
    pub further: Vec<(&'static str, String)>,
    pub comment: Option<String>,
}

impl Found {
    pub fn new(case: Case, directions: Vec<Direction>) -> Self {
        Self {
            case,
            directions,
            settings: RunSettings::default(),
            tags: Vec::new(),
            further: Vec::new(),
            comment: None,
        }
    }

    /// The tests of a layer that has fused steps, or a beta, in one direction alone.
    pub fn split(
        plain: Case,
        mut directions: Vec<Direction>,
        stepped: CaseDraft,
    ) -> Result<Vec<Self>, Refusal> {
        let forward = stepped.direction;
        let stepped = Case::new(stepped).map_err(|why| Refusal::Foreign(why.to_string()))?;
        let differs = stepped.is_fused() || stepped.beta != plain.beta;
        let own = Vec::from_iter(directions.extract_if(.., |it| differs && *it == forward));
        let both = [Self::new(plain, directions), Self::new(stepped, own)];
        Ok(both.into_iter().filter(|found| !found.directions.is_empty()).collect())
    }

    /// Keys and values, in the order of a case's name.
    fn pairs(&self) -> Vec<(String, String)> {
        let mut directions = Direction::ALL.iter().filter(|&dir| self.directions.contains(dir));
        let name = format!("{}{}", self.case, self.settings);
        let rest = name.split(' ').skip(1).filter_map(|setting| setting.split_once('='));
        let mut pairs = vec![("dir".to_owned(), directions.join(" | "))];
        pairs.extend(rest.map(|(key, value)| (key.to_owned(), value.replace(',', ", "))));
        pairs.extend(self.further.iter().map(|(key, value)| ((*key).to_owned(), value.clone())));
        if !self.tags.is_empty() {
            pairs.push(("tags".to_owned(), self.tags.join(" | ")));
        }
        pairs
    }
}

/// What has been read of a file so far.
#[derive(Default)]
pub(super) struct Sheet {
    path: Arc<str>,
    tests: Vec<Test>,
    /// An upper bound on the spec's size.
    bytes: usize,
    names: Names,
    /// The settings of the tests that are not to be repeated.
    distinct: HashSet<Vec<(String, String)>>,
    suite: Option<(Arc<str>, Names)>,
    warnings: IndexMap<(Location, Loss, String), usize>,
    errors: Vec<(Location, String)>,
    stopped: bool,
}

impl Sheet {
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// A line of the file that is being imported.
    pub fn at(&self, line: usize) -> Location {
        Location { path: self.path.clone(), line }
    }

    /// Whether there is no point in reading on.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Puts the next tests in a new suite, or in none.
    pub fn enter_suite(&mut self, name: Option<&str>) {
        self.suite = name.map(|name| (self.names.unique(name).into(), Names::default()));
    }

    /// Adds a test for `line`. A name that is taken gets a number.
    pub fn add(&mut self, line: usize, name: &str, found: &Found) {
        let (suite, names) = match &mut self.suite {
            Some((suite, names)) => (Some(suite.clone()), names),
            None => (None, &mut self.names),
        };
        let (name, settings) = (names.unique(name), found.pairs());
        let test = Test { line, suite, name, settings, comment: found.comment.clone() };
        self.bytes += test.largest_size();
        self.tests.push(test);
        if self.tests.len() > TESTS {
            self.stop(self.at(line), format!("this is past the limit of {TESTS} tests for a file"));
        } else if self.bytes as u64 > limits::FILE_BYTES {
            let limit = Bytes(limits::FILE_BYTES);
            self.stop(self.at(line), format!("the spec would be past the limit of {limit}"));
        }
    }

    /// Adds a test that is named after its line, unless an earlier line gave the same.
    pub fn add_once(&mut self, line: usize, found: &Found) {
        if self.is_first(found) {
            self.add(line, &format!("line_{line}"), found);
        }
    }

    /// Whether it is asked about for the first time.
    pub fn is_first(&mut self, found: &Found) -> bool {
        self.distinct.insert(found.pairs())
    }

    /// Whether one more test, with hundreds of engines, could be past the limits.
    pub fn is_nearly_full(&self) -> bool {
        self.bytes as u64 > limits::FILE_BYTES / 2
    }

    /// Says that a test differs from its problem.
    pub fn changed(&mut self, place: Location, cause: &str) {
        self.warn(place, Loss::Changed, cause, 1);
    }

    /// Says why a problem gave no test.
    pub fn refuse(&mut self, place: Location, refusal: Refusal) {
        match refusal {
            Refusal::Foreign(cause) => self.warn(place, Loss::LeftOut, &cause, 1),
            Refusal::OtherWork(cause) => self.warn(place, Loss::OtherWork, &cause, 1),
            Refusal::Damaged(cause) => {
                let error = (place, printable(&cause));
                if !self.stopped && !self.errors.contains(&error) {
                    self.errors.push(error);
                }
                self.stopped |= self.errors.len() >= ERRORS;
            }
        }
    }

    /// Reports an error after which nothing more can be read.
    pub fn stop(&mut self, place: Location, cause: String) {
        self.refuse(place, Refusal::Damaged(cause));
        self.stopped = true;
    }

    /// Says something of `count` problems.
    pub fn warn(&mut self, place: Location, loss: Loss, cause: &str, count: usize) {
        if self.warnings.len() == WARNINGS {
            return self.stop(place, format!("this is past the limit of {WARNINGS} warnings"));
        }
        *self.warnings.entry((place, loss, printable(cause))).or_default() += count;
    }

    pub fn finish(self) -> Result<(Vec<Test>, Vec<Warning>), ImportError> {
        if !self.errors.is_empty() {
            return Err(ImportError::Damaged(self.errors));
        }
        let warning = |((place, loss, message), count)| Warning { place, loss, message, count };
        let warnings = self.warnings.into_iter().map(warning).collect();
        if self.tests.is_empty() {
            return Err(ImportError::Empty { path: self.path.to_string(), warnings });
        }
        Ok((self.tests, warnings))
    }
}

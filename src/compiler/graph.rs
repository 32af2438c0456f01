//! The job graph: what a set of specs asks for, arranged so that shared work is done once.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::conv::{Case, Expectation, RunSettings};

/// A position in [`JobGraph::cases`]. The same specs and selection always give the same ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CaseId(pub u32);

/// Compiled specs.
#[derive(Clone, Debug, Default)]
pub struct JobGraph {
    /// The tests, in the order of the specs.
    pub tests: Vec<Test>,
    /// What is reported: each test's cases, test by test.
    pub entries: Vec<Entry>,
    /// What is run: each distinct case with its run settings, job by job.
    pub cases: Vec<CaseNode>,
    /// What is scheduled.
    pub jobs: Vec<Job>,
    /// What the specs say that they lack, in sentences. A run of them is incomplete.
    pub gaps: Vec<String>,
    /// How many combinations gave no case, by cause.
    pub dropped: BTreeMap<&'static str, u64>,
}

impl JobGraph {
    /// A graph without tests, in which each of these cases is a job, with its position as its id.
    pub(crate) fn of_cases(cases: Vec<CaseNode>) -> Self {
        let jobs = (0..cases.len() as u32).map(|at| Job { cases: at..at + 1 }).collect();
        Self { cases, jobs, ..Self::default() }
    }

    /// A case's weight for the scheduler.
    pub(crate) fn cost(&self, case: CaseId) -> f64 {
        self.cases[case.0 as usize].cost()
    }

    /// The runs of a job's cases that share a reference, as ranges of [`Self::cases`].
    pub fn references(&self, job: &Job) -> impl Iterator<Item = Range<u32>> + use<'_> {
        let cases = &self.cases[job.cases.start as usize..job.cases.end as usize];
        let reference = |node: &CaseNode| (node.case.direction, node.case.mode);
        cases.chunk_by(move |a, b| reference(a) == reference(b)).scan(
            job.cases.start,
            |end, run| {
                *end += run.len() as u32;
                Some(*end - run.len() as u32..*end)
            },
        )
    }
}

/// One `test` block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// `file_stem.suite.test`, unique in the graph.
    pub class: String,
    /// The spec's file, as the user named it.
    pub path: String,
    /// The line on which the test starts, from 1.
    pub line: u32,
}

/// One case of one test.
#[derive(Clone, Debug)]
pub struct Entry {
    /// A position in [`JobGraph::tests`].
    pub test: u32,
    /// The case.
    pub case: CaseId,
    /// Its `expect`s, innermost first.
    pub expect: Arc<[Expectation]>,
}

/// A case that runs once, however many tests hold it. It prints as spec text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Display)]
#[display("{case}{settings}")]
pub struct CaseNode {
    /// The convolution.
    pub case: Case,
    /// How it is run.
    pub settings: Arc<RunSettings>,
}

impl CaseNode {
    /// Its weight for the scheduler, in estimated seconds.
    pub fn cost(&self) -> f64 {
        self.case.estimated_seconds(&self.settings)
    }
}

/// Cases with one [`crate::conv::DataKey`]. Those that share a reference are neighbours.
#[derive(Clone, Debug)]
pub struct Job {
    /// A range of [`JobGraph::cases`].
    pub cases: Range<u32>,
}

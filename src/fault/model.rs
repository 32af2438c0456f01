//! One fault, and the checks that it concerns.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    Age, Evidence, Example, FaultCondition, Row, Score, Stack, Symptom, kernels, seen::Seen,
};
use crate::{
    compiler::{CaseNode, FaultBlock},
    conv::{Algo, Case, Direction, Operation},
    oracle::Status,
    outcome::{Cause, Check, Reach},
    plumbing::wildcard,
};

/// What many failures have in common.
#[derive(Clone, Debug)]
pub struct Fault {
    /// A word for it.
    pub name: String,
    /// The widest that it was seen with.
    pub reach: Reach,
    /// Its sentence, if somebody wrote one.
    pub(crate) summary: Option<String>,
    /// Patterns for the kernels that fail. They identify it wherever a check's kernels are known.
    pub(crate) kernels: BTreeSet<String>,
    /// What fails, in each direction. An engine stands for all its settings that have these knobs.
    pub(crate) engines: BTreeSet<(Direction, Algo)>,
    /// One without a cause stands for any that ordinary data has.
    pub(crate) symptoms: BTreeSet<Symptom>,
    pub(crate) seen: Seen,
    /// Where it has been reported.
    pub(crate) tracker: Option<String>,
    pub(crate) condition: FaultCondition,
    pub(crate) score: Score,
    /// At least one. The first is the smallest, and the last concerns the most people.
    pub(crate) examples: Vec<Example>,
    /// Only a hunt has any.
    pub(crate) evidence: Evidence,
}

impl From<FaultBlock> for Fault {
    fn from(block: FaultBlock) -> Self {
        let causes =
            block.causes.iter().copied().map(Some).chain(block.causes.is_empty().then_some(None));
        let symptoms = block
            .statuses
            .iter()
            .flat_map(|&status| causes.clone().map(move |cause| Symptom { status, cause }));
        let example = |CaseNode { case, settings }| {
            let own = block.engines.iter().find(|(direction, _)| *direction == case.direction);
            let check = Check::new(own.unwrap_or(&block.engines[0]).1.clone(), block.statuses[0]);
            let check =
                Check { reach: Some(block.reach), cause: block.causes.first().copied(), ..check };
            Example { case, settings: (*settings).clone(), check, test: None }
        };
        Self {
            examples: block.examples.into_iter().map(example).collect(),
            name: block.name,
            reach: block.reach,
            summary: Some(block.summary),
            kernels: block.kernels.into_iter().collect(),
            symptoms: symptoms.collect(),
            engines: block.engines.into_iter().collect(),
            seen: Seen { on: block.seen, gone: block.gone, moved: block.moved },
            tracker: block.tracker,
            condition: FaultCondition(vec![block.condition]),
            score: Score {
                is_tested: block.is_tested,
                precision: block.precision,
                recall: block.recall,
            },
            evidence: Evidence::default(),
        }
    }
}

impl Fault {
    /// That of one failure and one engine. It has no name and no condition yet.
    pub(crate) fn new(example: Example, engine: Algo, stack: Stack) -> Self {
        let any = if example.case.is_fused() { "fused == true" } else { "" };
        let mut fault = Self {
            name: String::new(),
            reach: example.reach(),
            summary: None,
            kernels: kernels::families(&example.check.kernels),
            engines: [(example.case.direction, engine)].into(),
            symptoms: [Symptom::of(&example.check)].into(),
            seen: Seen::only(stack, kernels::are_of_cublaslt(&example.check.kernels)),
            tracker: None,
            condition: FaultCondition(vec![any.parse().expect("it is a condition")]),
            score: Score::default(),
            examples: vec![example.clone()],
            evidence: Evidence::default(),
        };
        fault.note(&example.case, &[example.check], Age::Example);
        fault
    }

    pub(crate) fn smallest(&self) -> &Example {
        &self.examples[0]
    }

    pub(crate) fn widest(&self) -> &Example {
        &self.examples[self.examples.len() - 1]
    }

    /// Those of its engines that it may strike in this case, on these libraries and this GPU.
    pub fn engines_for(&self, case: &Case, stack: Stack) -> Vec<&Algo> {
        if self.seen.holds(stack) { self.engines_in(case) } else { Vec::new() }
    }

    /// The same, where it was seen.
    pub(crate) fn engines_in(&self, case: &Case) -> Vec<&Algo> {
        let mut engines = self.numbered_in(case).collect_vec();
        // The condition costs the most, so it is asked last.
        if !(engines.is_empty() || self.condition.holds(case)) {
            engines.clear();
        }
        engines
    }

    /// The same, each with a status that it may end with.
    pub(crate) fn expected(&self, case: &Case) -> Vec<(Algo, Status)> {
        let engines = self.engines_in(case).into_iter().cartesian_product(&self.symptoms);
        engines.map(|(algo, symptom)| (algo.clone(), symptom.status)).collect()
    }

    /// Engines are numbered for each kind of graph, and its examples say which are meant.
    fn numbered_in(&self, case: &Case) -> impl Iterator<Item = &Algo> {
        let is_covered = !case.is_fused() || self.condition.asks_about_fusion();
        let (direction, has_graph) = (case.direction, self.has_graph_of(case));
        self.engines_of(direction)
            .filter(move |algo| is_covered && (has_graph || !matches!(algo, Algo::Engine { .. })))
    }

    pub(crate) fn engines_of(&self, direction: Direction) -> impl Iterator<Item = &Algo> {
        self.engines.iter().filter(move |(own, _)| *own == direction).map(|(_, algo)| algo)
    }

    /// Whether a check ran what has the fault: its kernels or, where those are not known, its engines.
    pub(crate) fn is_run_by(&self, case: &Case, check: &Check) -> bool {
        if self.kernels.is_empty() || check.kernels.is_empty() {
            return self.has_engine_of(case, check);
        }
        // A knob can break a kernel that is right without it.
        self.engines_of(case.direction)
            .any(|own| own.knobs().iter().all(|knob| check.algo.knobs().contains(knob)))
            && self
                .kernels
                .iter()
                .any(|pattern| check.kernels.iter().any(|kernel| wildcard(pattern, kernel)))
    }

    /// Whether a check ran it, on data that would have shown it, and passed.
    pub(crate) fn is_passed_by(&self, case: &Case, check: &Check) -> bool {
        let could_show = |it: &Symptom| match it.status {
            Status::Imprecise => check.precision.is_some(),
            _ => check.extreme || !it.is_extreme(),
        };
        check.status == Status::Pass
            && self.symptoms.iter().any(could_show)
            && self.is_run_by(case, check)
    }

    /// How many of a case's checks passed although it concerns them, if any did.
    pub(crate) fn passes(&self, case: &Case, checks: &[Check]) -> Option<u64> {
        self.engines_of(case.direction).next()?;
        let count = checks.iter().filter(|check| self.is_passed_by(case, check)).count();
        (count > 0 && self.condition.holds(case)).then_some(count as u64)
    }

    pub(crate) fn has_engine_of(&self, case: &Case, check: &Check) -> bool {
        self.engines.iter().any(|(_, own)| own.includes(&check.algo))
            && self.numbered_in(case).any(|own| own.includes(&check.algo))
    }

    /// Whether this failure is of it, where it was seen.
    pub(crate) fn strikes(&self, case: &Case, check: &Check) -> bool {
        self.shows_as(check.status, check.cause)
            && self.is_run_by(case, check)
            && self.condition.holds(case)
    }

    /// Whether it could be why this engine fails in one of these ways on a case, whatever the kernels.
    pub(crate) fn may_explain(
        &self,
        case: &Case,
        algo: &Algo,
        symptoms: &BTreeSet<Symptom>,
    ) -> bool {
        symptoms.iter().any(|it| self.shows_as(it.status, it.cause))
            && self.engines_in(case).iter().any(|own| own.includes(algo))
    }

    /// Whether its condition counts for a case, as one that was not tested does for its examples alone.
    pub(crate) fn vouches_for(&self, case: &Case) -> bool {
        self.score.is_tested || self.has_example(case)
    }

    pub(crate) fn has_graph_of(&self, case: &Case) -> bool {
        self.examples.iter().any(|example| Operation::of(&example.case).has_graph_of(case))
    }

    pub fn has_example(&self, case: &Case) -> bool {
        self.examples.iter().any(|example| example.case == *case)
    }

    /// Whether this is its kind of failure.
    pub fn shows_as(&self, status: Status, cause: Option<Cause>) -> bool {
        let is_ordinary = !cause.is_some_and(Cause::is_extreme);
        self.symptoms.iter().any(|own| {
            own.status == status && (own.cause == cause || own.cause.is_none() && is_ordinary)
        })
    }

    pub(crate) fn is_fatal(&self) -> bool {
        self.symptoms.iter().copied().any(Symptom::is_fatal)
    }

    /// Whether a failure concerns more programs than the fault was known to.
    pub(crate) fn is_outreached_by(&self, check: &Check) -> bool {
        check.reach.is_some_and(|reach| reach < self.reach)
    }

    /// The same fault as it is on this stack, where a failure has shown that it reaches further.
    pub(crate) fn reaching(&self, failure: &Example, stack: Stack) -> Option<Self> {
        let reach = failure.check.reach.filter(|_| self.has_plain_name())?;
        let name = format!("{}_in_{reach}", self.name);
        let examples = vec![failure.clone()];
        Some(Self { name, reach, seen: self.seen.moved_to(stack), examples, ..self.clone() })
    }

    /// Keeps an example that concerns more people, or as many and is far smaller, and says so.
    pub(crate) fn consider(&mut self, example: &Example) -> bool {
        let widest = self.widest();
        let is_better = self.has_graph_of(&example.case)
            && (example.obscurity(), 2.0 * example.size()) < (widest.obscurity(), widest.size());
        if is_better {
            self.reach = example.reach();
            self.examples.truncate(1);
            self.examples.push(example.clone());
        }
        is_better
    }

    /// Adds to its table what the checks of a case show of it.
    pub(crate) fn note(&mut self, case: &Case, checks: &[Check], age: Age) {
        let own = checks.iter().filter(|check| {
            self.is_passed_by(case, check)
                || (self.shows_as(check.status, check.cause) && self.is_run_by(case, check))
        });
        let mut rows = Vec::new();
        for (_, engine) in &own
            .sorted_by_key(|check| (check.algo.family(), check.status))
            .chunk_by(|check| check.algo.family())
        {
            let engine = engine.collect_vec();
            let passed = engine.iter().filter(|check| check.status == Status::Pass).count() as u32;
            rows.push((engine[0].algo.clone(), engine.len() as u32 - passed, passed));
        }
        // A step that goes well leaves no check of its own.
        for step in self.numbered_in(case).filter(|algo| matches!(algo, Algo::Step(_))) {
            let mut later = checks.iter().filter(|check| step.selector().names(&check.algo));
            if later.clone().all(|check| check.algo != *step)
                && later.any(|check| check.status.ran())
            {
                rows.push((step.clone(), 0, 1));
            }
        }
        for (algo, failed, passed) in rows {
            self.evidence.add(Row { case: case.clone(), algo, failed, passed, age });
        }
    }

    /// Scores its condition on the fresh rows, without the failures that are the `others`'.
    pub(crate) fn rescore<'a>(&mut self, others: impl Iterator<Item = &'a Self> + Clone) {
        let is_foreign = |row: &Row| {
            others.clone().any(|other| other.may_explain(&row.case, &row.algo, &self.symptoms))
        };
        self.score = self.evidence.score(&self.condition, is_foreign).unwrap_or(self.score);
    }
}

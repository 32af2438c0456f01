//! One fault, and the checks that it concerns.

use std::collections::BTreeSet;

use super::{Clause, Example, Symptom, condition::FaultCondition};
use crate::{
    compiler::{CaseNode, FaultBlock},
    conv::{Algo, Case, Comparison, Condition, Direction, Facts, Operation, Step, Version},
    oracle::Status,
    outcome::{Cause, Check, DeviceInfo, Reach},
};

/// What many failures have in common.
#[derive(Clone, Debug)]
pub struct Fault {
    /// A word for it.
    pub name: String,
    /// The widest that it was seen with.
    pub reach: Reach,
    /// Its sentence, if somebody wrote one.
    pub(super) summary: Option<String>,
    /// What fails, in each direction. An engine stands for all its settings that have these knobs.
    pub(crate) engines: BTreeSet<(Direction, Algo)>,
    /// One without a cause stands for any that ordinary data has.
    pub(crate) symptoms: BTreeSet<Symptom>,
    /// The versions of cuDNN where it was seen, and then perhaps the GPUs.
    pub(super) seen: Vec<Vec<Condition>>,
    pub(crate) condition: FaultCondition,
    /// At least one. The first is the smallest, and the last concerns the most people.
    pub(crate) examples: Vec<Example>,
    /// Cases like the smallest that pass, each for lack of one part of the condition.
    pub(crate) near_misses: Vec<Case>,
}

impl From<FaultBlock> for Fault {
    fn from(block: FaultBlock) -> Self {
        let causes =
            block.causes.iter().copied().map(Some).chain(block.causes.is_empty().then_some(None));
        let symptoms = block
            .statuses
            .iter()
            .flat_map(|&status| causes.clone().map(move |cause| Symptom { status, cause }));
        let (algo, status) = (&block.engines[0].1, block.statuses[0]);
        let check = Check { reach: Some(block.reach), ..Check::new(algo.clone(), status) };
        let example = |CaseNode { case, settings }| Example {
            case,
            settings: (*settings).clone(),
            check: check.clone(),
            test: None,
        };
        Self {
            name: block.name,
            reach: block.reach,
            summary: Some(block.summary),
            symptoms: symptoms.collect(),
            engines: block.engines.into_iter().collect(),
            seen: block.seen,
            condition: FaultCondition::Written(vec![block.condition]),
            examples: block.examples.into_iter().map(example).collect(),
            near_misses: Vec::new(),
        }
    }
}

impl Fault {
    /// That of one failure and one engine. It has no name yet, and holds on any device.
    pub(crate) fn learnt(example: Example, engine: Algo, clause: Clause) -> Self {
        Self {
            name: String::new(),
            reach: example.check.reach.unwrap_or(Reach::Direct),
            summary: None,
            engines: [(example.case.direction, engine)].into(),
            symptoms: [Symptom::of(&example.check)].into(),
            seen: Vec::new(),
            condition: FaultCondition::Learnt(clause),
            examples: vec![example],
            near_misses: Vec::new(),
        }
    }

    /// The same, for this kind of device alone.
    pub(crate) fn seen_on(self, device: &DeviceInfo) -> Self {
        let version = |it: Version| Condition::Cudnn(Comparison::Equal, vec![it.major, it.minor]);
        let sm = device.sm.map(|sm| vec![Condition::Sm(Comparison::Equal, sm)]);
        let cudnn = vec![device.cudnn().map_or(Condition::NoCudnn, version)];
        Self { seen: [cudnn].into_iter().chain(sm).collect(), ..self }
    }

    pub(crate) fn clause(&self) -> Option<&Clause> {
        let FaultCondition::Learnt(clause) = &self.condition else { return None };
        Some(clause)
    }

    pub(crate) fn smallest(&self) -> &Example {
        &self.examples[0]
    }

    pub(crate) fn widest(&self) -> &Example {
        &self.examples[self.examples.len() - 1]
    }

    /// Those of its engines that it may strike in this case, on this cuDNN and GPU.
    pub fn engines_for(&self, case: &Case, cudnn: Option<Version>, sm: Option<u32>) -> Vec<&Algo> {
        if self.is_seen(cudnn, sm) { self.engines_in(case) } else { Vec::new() }
    }

    pub(crate) fn is_seen(&self, cudnn: Option<Version>, sm: Option<u32>) -> bool {
        let facts =
            Facts { cudnn, cublaslt: None, sm, algo: &Algo::Step(Step::Case), compiles: false };
        self.seen.iter().all(|any| any.iter().any(|it| it.holds(&facts)))
    }

    /// Whether it would explain this check's failure, were that on this case.
    pub(crate) fn strikes(&self, case: &Case, check: &Check) -> bool {
        self.shows_as(check.status, check.cause)
            && self.engines_in(case).iter().any(|own| own.includes(&check.algo))
    }

    /// Those that it may strike in this case, where it was seen.
    pub(crate) fn engines_in(&self, case: &Case) -> Vec<&Algo> {
        // Engines are numbered for each kind of graph, and its examples say which are meant.
        let is_meant =
            |algo: &Algo| !matches!(algo, Algo::Engine { .. }) || self.has_graph_of(case);
        let own =
            self.engines.iter().filter(|(own, algo)| *own == case.direction && is_meant(algo));
        let mut engines: Vec<_> = own.map(|(_, algo)| algo).collect();
        let is_plain = !case.is_fused() || self.condition.asks_about_fusion();
        if !(engines.is_empty() || is_plain && self.condition.holds(case)) {
            engines.clear();
        }
        engines
    }

    pub(crate) fn has_graph_of(&self, case: &Case) -> bool {
        self.examples.iter().any(|example| Operation::of(&example.case).has_graph_of(case))
    }

    pub fn has_example(&self, case: &Case) -> bool {
        self.examples.iter().any(|example| example.case == *case)
    }

    /// Whether this is its kind of failure.
    pub fn shows_as(&self, status: Status, cause: Option<Cause>) -> bool {
        self.symptoms.iter().any(|own| {
            own.status == status
                && (own.cause == cause
                    || own.cause.is_none() && !cause.is_some_and(Cause::is_extreme))
        })
    }

    /// Whether a failure concerns more programs than the fault was known to.
    pub(crate) fn is_outreached_by(&self, check: &Check) -> bool {
        check.reach.is_some_and(|reach| reach < self.reach)
    }

    /// Keeps an example that concerns more people, or as many and is far smaller, and says so.
    pub(crate) fn consider(&mut self, example: &Example) -> bool {
        let widest = self.widest();
        let is_better = self.has_graph_of(&example.case)
            && (example.obscurity(), 2.0 * example.size()) < (widest.obscurity(), widest.size());
        if is_better {
            self.reach = example.check.reach.unwrap_or(Reach::Direct);
            self.examples.truncate(1);
            self.examples.push(example.clone());
        }
        is_better
    }
}

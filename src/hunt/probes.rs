//! Fresh cases for a fault's condition: inside it, outside it, and where its rivals disagree.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    crossing,
    lab::{Lab, node},
};
use crate::{
    compiler::{CaseNode, random::Random},
    conv::{Algo, Bytes, Case, Selector},
    fault::{Age, Example, Fault, Learnt, Line, families},
    oracle::{Note, Status},
    outcome::Check,
};

/// Cases that are made for each one that is run.
const CHOICE: usize = 12;
/// A probe may take this much arithmetic and memory, or a few times what an example does.
const FLOPS: f64 = 1e7;
const BYTES: u64 = 256 << 10;
/// Steps of the walk by which a probe gets away from a failure, and deeper into the condition.
const STEPS: u64 = 6;
const ATTEMPTS: usize = 3;

/// Whether cases like this one take long, and on some engines seconds.
pub(super) fn is_heavy(case: &Case) -> bool {
    case.tensor_bytes() > Bytes::mib(64)
}

/// What one probe costs, the cheapest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cost {
    Little,
    /// A second of cuDNN's compiler.
    Compiling,
    /// A worker, if it fails.
    Worker,
    /// Seconds of the whole GPU, or of waiting for a hang.
    Seconds,
}

/// The probes of one round: inside the condition, disputed, and outside it.
pub(super) type Quota = [usize; 3];

/// A fault that is being probed.
pub(super) struct Probing<'a> {
    lab: &'a Lab<'a>,
    pub fault: Fault,
    pub others: Vec<&'a Fault>,
    /// Whether a failure of its engines inside its condition adds to its kernels.
    pub learns_kernels: bool,
    pub cost: Cost,
    /// Each time that it has failed.
    pub failures: Vec<Example>,
    pub random: Random,
}

impl<'a> Probing<'a> {
    pub fn new(lab: &'a Lab<'a>, fault: Fault, random: Random) -> Self {
        let cost = match fault.smallest() {
            Example { case, .. } if is_heavy(case) || fault.shows_as(Status::Timeout, None) => {
                Cost::Seconds
            }
            _ if fault.is_fatal() => Cost::Worker,
            Example { check, .. } if check.notes.contains(&Note::RuntimeCompiled) => {
                Cost::Compiling
            }
            _ => Cost::Little,
        };
        Self {
            lab,
            others: lab.apart_from(fault.smallest()),
            fault,
            learns_kernels: true,
            cost,
            failures: Vec::new(),
            random,
        }
    }

    /// Takes in the checks of a case, and says whether the fault showed.
    pub fn take(&mut self, case: &Case, checks: &[Check], age: Age) -> bool {
        let fault = &mut self.fault;
        let failed = checks.iter().filter(|check| fault.shows_as(check.status, check.cause));
        // A fault that only shares its kernels cannot take its own example from it.
        let is_foreign = |check: &Check| {
            let is_own = age == Age::Example && fault.has_engine_of(case, check);
            let mut others = self.others.iter().filter(|it| it.strikes(case, check));
            others.any(|it| !is_own || it.has_engine_of(case, check))
        };
        let failed = failed.filter(|check| !is_foreign(check)).collect_vec();
        if self.learns_kernels && fault.condition.holds(case) {
            let own = failed.iter().filter(|check| fault.has_engine_of(case, check));
            let kernels = BTreeSet::from_iter(own.flat_map(|check| families(&check.kernels)));
            fault.kernels.extend(kernels);
        }
        if checks.iter().any(|check| {
            check.notes.contains(&Note::RuntimeCompiled) && fault.is_run_by(case, check)
        }) {
            self.cost = self.cost.max(Cost::Compiling);
        }
        let own = failed
            .iter()
            .filter(|check| fault.is_run_by(case, check))
            .min_by_key(|check| check.reach);
        self.failures.extend(own.map(|check| fault.smallest().varied(case, check)));
        let kept = checks.iter().filter(|check| {
            check.status == Status::Pass
                || failed.contains(check)
                || !fault.shows_as(check.status, check.cause)
        });
        let kept = kept.cloned().collect_vec();
        // An example that passes is none.
        fault.note(case, &kept, if own.is_none() { age.max(Age::Fitted) } else { age });
        own.is_some()
    }

    /// Runs each case on the engine beside it, and gives how many showed the fault.
    pub fn run(&mut self, cases: &[(Case, Algo)], age: Age) -> Option<usize> {
        let all =
            self.lab.try_out(cases.iter().map(|(case, algo)| self.node(case, algo)).collect())?;
        Some(
            cases
                .iter()
                .zip(all)
                .filter(|((case, _), checks)| self.take(case, checks, age))
                .count(),
        )
    }

    /// Where that costs little, all settings of all its engines run.
    fn node(&self, case: &Case, algo: &Algo) -> CaseNode {
        let all = self.fault.engines_of(case.direction).filter(|_| self.cost == Cost::Little);
        let selectors: Vec<Selector> =
            [algo].into_iter().chain(all).map(Algo::selector).unique().collect();
        node(case, self.fault.smallest(), &selectors)
    }

    /// Makes and runs one round, and again while the fault's kernels take few of its cases.
    pub fn round(&mut self, learnt: Option<&Learnt>, quota: Quota) -> Option<()> {
        let fresh = |this: &Self| {
            this.fault.evidence.rows().iter().filter(|row| row.age == Age::Fresh).count()
        };
        let wanted = fresh(self) + quota.iter().sum::<usize>() / 2;
        for _ in 0..ATTEMPTS {
            self.attempt(learnt, quota)?;
            if fresh(self) >= wanted
                || self.cost == Cost::Seconds
                || self.fault.evidence.rows().is_empty()
            {
                break;
            }
        }
        Some(())
    }

    fn attempt(
        &mut self,
        learnt: Option<&Learnt>,
        [inside, disputed, outside]: Quota,
    ) -> Option<usize> {
        let mut chosen = self.make(3 * inside, Self::far_inside);
        chosen.truncate(inside);
        let mut made = self.make(CHOICE * (disputed + outside), Self::nearby);
        made.retain(|it| !chosen.contains(it));
        let cases = made.iter().map(|it| &it.0).collect_vec();
        let mut positions = learnt.map_or(Vec::new(), |it| it.disputed(&cases, disputed));
        let others = (0..made.len())
            .filter(|at| !positions.contains(at) && !self.fault.condition.holds(cases[*at]));
        positions.extend(others.take(outside).collect_vec());
        chosen.extend(positions.into_iter().map(|at| made[at].clone()));
        self.run(&chosen, Age::Fresh)
    }

    /// Runs up to so many cases, each with a value of the line's number that the table lacks.
    pub fn sweep(&mut self, Line { example, number, .. }: &Line, count: usize) -> Option<usize> {
        let made =
            self.make(CHOICE * count, |_, _, random| crossing::swept(example, number, random));
        let mut seen = BTreeSet::from_iter(
            self.fault.evidence.rows().iter().map(|row| (number.read)(&row.case)),
        );
        let new = made.into_iter().filter(|(case, _)| seen.insert((number.read)(case))).take(count);
        self.run(&new.collect_vec(), Age::Fresh)
    }

    /// A case that shares with its parent only what the condition demands, and so measures that fairly.
    fn far_inside(&self, parent: &Case, random: &mut Random) -> Option<Case> {
        let is_wanted = |case: &Case| self.is_cheap(case) && self.fault.condition.holds(case);
        // A kernel for one kind of layer takes only cases that keep most of their parent.
        let (is_bold, mut chance) = (random.below(2) == 0, random.fork(1));
        let steps = if is_bold { STEPS } else { 1 };
        let step =
            |case: Case, _| crossing::nudged(&case, random).filter(is_wanted).unwrap_or(case);
        let walked = (0..steps).fold(parent.clone(), step);
        let takes = |case: &Case| (is_bold || chance.below(3) == 0) && is_wanted(case);
        crossing::blend(&walked, self.fresh(random).unwrap_or(parent), takes, random)
    }

    /// A case on either side of the condition.
    fn nearby(&self, parent: &Case, random: &mut Random) -> Option<Case> {
        match random.below(8) {
            0..=2 => crossing::nudged(parent, random),
            3 => crossing::nudged(&self.far_inside(parent, random)?, random),
            4 => crossing::near(parent, self.lab.typical, random),
            5 => crossing::turned(parent, random),
            6 => crossing::turned(&self.far_inside(parent, random)?, random),
            _ => crossing::blend(parent, self.fresh(random)?, |case| self.is_cheap(case), random),
        }
    }

    fn fresh(&self, random: &mut Random) -> Option<&'a Case> {
        self.lab.typical.get(random.below(self.lab.typical.len() as u64) as usize)
    }

    /// By the examples, since probes are made of probes and could grow without end.
    fn is_cheap(&self, case: &Case) -> bool {
        self.fault.examples.iter().any(|it| {
            crossing::is_usable(case, &it.case)
                && case.tensor_bytes().0 <= BYTES.max(4 * it.case.tensor_bytes().0)
                && case.geometry.flops() <= FLOPS.max(4.0 * it.case.geometry.flops())
        })
    }

    /// New cases, from those inside the condition that failed, and now and then from one that passed.
    fn make(
        &mut self,
        count: usize,
        child: impl Fn(&Self, &Case, &mut Random) -> Option<Case>,
    ) -> Vec<(Case, Algo)> {
        let (fault, mut random) = (&self.fault, self.random);
        let inside = fault.evidence.rows().iter().filter(|row| fault.condition.holds(&row.case));
        let (failing, passing): (Vec<_>, Vec<_>) = inside.partition(|row| row.failed > 0);
        let examples = fault.examples.iter().map(|it| (&it.case, &it.check.algo)).collect_vec();
        let [failing, passing] = [failing, passing]
            .map(|rows| rows.into_iter().map(|row| (&row.case, &row.algo)).collect_vec());
        let made = (0..count).filter_map(|_| {
            let kinds =
                if random.below(6) == 0 { [&passing, &failing] } else { [&failing, &passing] };
            let (parent, algo) =
                random.pick(kinds.into_iter().find(|it| !it.is_empty()).unwrap_or(&examples));
            let case = child(self, parent, &mut random).filter(|case| self.is_cheap(case))?;
            let is_foreign =
                self.others.iter().any(|other| other.may_explain(&case, algo, &fault.symptoms));
            (!is_foreign && !fault.evidence.has(&case)).then(|| (case, algo.clone()))
        });
        let made = made.unique_by(|it| it.0.clone()).collect();
        self.random = random;
        made
    }
}

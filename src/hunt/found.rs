//! A fault as a hunt knows it, and its text.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::condition::Clause;
use crate::{
    conv::{Algo, Case, Direction, Keyword, Operation, RunSettings},
    known::{FaultBlock, Framework, any_of},
    oracle::Status,
    outcome::{Cause, Check, DeviceInfo, Reach},
    tools::shrink::Candidate,
};

/// A way to fail. Only where a status has causes that lie far apart is the cause a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Symptom {
    pub status: Status,
    pub cause: Option<Cause>,
}

impl Symptom {
    pub fn of(check: &Check) -> Self {
        Self { status: check.status, cause: check.cause.filter(|_| check.status != Status::Wrong) }
    }

    /// Whether each time costs a worker.
    pub fn is_fatal(self) -> bool {
        self.status <= Status::Timeout
    }

    /// Whether one mistake can show as both: a wrong address gives any result and any stray access.
    pub fn is_akin(self, other: Self) -> bool {
        let corrupts =
            |symptom: Self| matches!(symptom.status, Status::Wrong | Status::OutOfBounds);
        self == other || (corrupts(self) && corrupts(other))
    }

    pub fn word(self) -> &'static str {
        self.cause.map_or(self.status.word(), Keyword::word)
    }

    fn in_words(self) -> &'static str {
        match (self.status, self.cause) {
            (_, Some(Cause::StrayWrite)) => "writes out of bounds",
            (_, Some(Cause::StrayRead)) => "reads out of bounds",
            (_, Some(Cause::UninitialisedWorkspace)) => "reads its workspace uninitialised",
            (_, Some(Cause::InternalError)) => "ends in an internal error",
            (Status::Crash, _) => "crashes",
            (Status::Timeout, _) => "hangs",
            (Status::Rejected, _) => "is planned and then fails to run",
            (Status::Imprecise, _) => "is imprecise",
            (Status::Flaky | Status::Nondeterministic, _) => "does not repeat",
            _ => "is wrong",
        }
    }
}

/// One failing check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Example {
    pub case: Case,
    /// They run just this check.
    pub settings: RunSettings,
    pub check: Check,
}

impl Example {
    pub fn new(case: &Case, settings: &RunSettings, check: &Check) -> Self {
        let settings =
            RunSettings { algo: vec![check.algo.selector()], skip: Vec::new(), ..settings.clone() };
        Self { case: case.clone(), settings, check: Check { kernels: Vec::new(), ..check.clone() } }
    }

    pub fn candidate(&self) -> Candidate {
        Candidate { case: self.case.clone(), settings: self.settings.clone() }
    }

    /// Lower where it concerns more people: PyTorch's own pick is the lowest.
    pub fn obscurity(&self) -> (u8, u8, u8) {
        let level = |reach: Option<Reach>| reach.unwrap_or(Reach::Direct) as u8;
        let of = |framework: &Framework| level(framework.reach(&self.case, &self.check));
        (
            level(self.check.reach),
            Framework::ALL.iter().map(of).min().unwrap_or(0),
            of(&Framework::PyTorch),
        )
    }

    pub fn size(&self) -> f64 {
        self.case.geometry.flops() + self.case.tensor_bytes().0 as f64
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Found {
    pub name: String,
    pub engines: BTreeSet<(Direction, Algo)>,
    pub symptoms: BTreeSet<Symptom>,
    pub clause: Clause,
    pub smallest: Example,
    /// The example that concerns the most people.
    pub widest: Example,
    /// Cases like the smallest that pass, each for lack of one atom.
    pub near_misses: Vec<Case>,
}

impl Found {
    /// Whether a case has the fault's engines: each kind of graph numbers its own.
    pub fn shares_engines_with(&self, case: &Case) -> bool {
        Operation::of(&self.smallest.case).has_graph_of(case)
    }

    pub fn has_engine(&self, direction: Direction, algo: &Algo) -> bool {
        self.engines.iter().any(|(own, engine)| *own == direction && engine.includes(algo))
    }

    /// Keeps an example that concerns more people, or as many and is far smaller, and says so.
    pub fn consider(&mut self, example: &Example) -> bool {
        let is_better = self.shares_engines_with(&example.case)
            && (example.obscurity(), 2.0 * example.size())
                < (self.widest.obscurity(), self.widest.size());
        if is_better {
            self.widest = example.clone();
        }
        is_better
    }

    /// Takes in another that is the same fault.
    pub fn absorb(&mut self, other: Self) {
        self.clause = self.clause.or(&other.clause);
        self.engines.extend(other.engines);
        let all = self.engines.clone();
        self.engines.retain(|one| {
            !all.iter().any(|wider| wider != one && wider.0 == one.0 && wider.1.includes(&one.1))
        });
        self.symptoms.extend(other.symptoms);
        if other.smallest.size() < self.smallest.size() {
            (self.smallest, self.near_misses) = (other.smallest, other.near_misses);
        }
        self.near_misses.retain(|case| !self.clause.holds(case));
        self.consider(&self.smallest.clone());
        self.consider(&other.widest);
    }

    pub fn summary(&self) -> String {
        let directions: BTreeSet<_> =
            self.engines.iter().map(|(direction, _)| *direction).collect();
        let does: BTreeSet<_> = self.symptoms.iter().map(|symptom| symptom.in_words()).collect();
        let when =
            if self.clause.0.is_empty() { String::new() } else { format!(" when {}", self.clause) };
        format!("{} {}{when}.", any_of(directions, " or "), any_of(does, " or "))
    }

    /// Its `fault` block, for the device on which it was found.
    pub fn text(&self, device: &DeviceInfo) -> String {
        let statuses = BTreeSet::from_iter(self.symptoms.iter().map(|symptom| symptom.status));
        let causes: Option<BTreeSet<_>> =
            self.symptoms.iter().map(|symptom| symptom.cause).collect();
        let block = FaultBlock {
            name: &self.name,
            summary: &self.summary(),
            engines: &self.engines,
            statuses: Vec::from_iter(statuses),
            causes: Vec::from_iter(causes.unwrap_or_default()),
            cudnn: device.cudnn(),
            sms: Vec::from_iter(device.sm),
            reach: self.widest.check.reach,
            conditions: vec![self.clause.to_string()],
            examples: [&self.smallest, &self.widest].map(|it| it.candidate().to_string()).into(),
        };
        block.to_string()
    }
}

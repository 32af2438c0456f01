//! Finding the guilty check among the cases that were in flight when a worker died or stalled.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, VecDeque},
    mem,
    time::Duration,
};

use super::{assignment::Flight, cases::KNOWN_GOOD_ID, event::Loss};
use crate::{
    checker::Stage,
    compiler::CaseId,
    conv::{Algo, Step},
    oracle::Status,
    outcome::{Cause, Check, Outcome},
};

/// How often each suspect runs alone before a fault counts as unexplained. A race that strikes one
/// run in ten is then caught seven times in eight.
const MOST_TRIES: u32 = 20;

/// After this long, no suspect runs for a second time.
const RETRYING: Duration = Duration::from_secs(30);

/// A case that runs alone, again and again, until each of its checks has a status.
#[derive(Debug)]
pub(super) struct Suspect {
    pub case: CaseId,
    /// The checks that have a status.
    settled: Vec<Check>,
    /// How many of them the worker was told not to run.
    told: usize,
    /// The time that went to hangs.
    pub seconds: f64,
    /// How often it has run to its end without taking the worker down.
    tries: u32,
    /// The outcome of the last such run.
    pub survived: Option<Outcome>,
    /// The check that was last about to launch its kernels.
    pub launched: Option<Check>,
}

impl Suspect {
    pub fn new(case: CaseId) -> Self {
        Self {
            case,
            settled: Vec::new(),
            told: 0,
            seconds: 0.0,
            tries: 0,
            survived: None,
            launched: None,
        }
    }

    /// The checks that its next task is not to run.
    pub fn tell(&mut self) -> Vec<Check> {
        self.told = self.settled.len();
        self.settled.clone()
    }

    /// Keeps the latest record of a check, and says whether it is the first.
    pub fn settle(&mut self, check: Check) -> bool {
        let before = self.settled.len();
        self.settled.retain(|settled| settled.algo != check.algo);
        self.settled.push(check);
        self.settled.len() > before
    }

    /// The check that got its status last, until the case has its outcome.
    pub fn latest(&self) -> Option<&Check> {
        self.settled.last()
    }

    /// Notes a run that the worker survived. Its failures stand, and the rest may run again.
    pub fn survive(&mut self, mut outcome: Outcome) {
        self.settled = outcome.checks.iter().filter(|c| c.status.is_failure()).cloned().collect();
        if let Some(earlier) = &self.survived {
            outcome.timings += &earlier.timings;
        }
        (self.tries, self.survived) = (self.tries + 1, Some(outcome));
    }

    /// Ends it without a verdict on the checks that have none yet.
    pub fn give_up(&mut self, reason: String) -> Outcome {
        self.settle(Check::unsupported(Algo::Step(Step::Case), Cause::NotJudged, reason));
        Outcome { checks: mem::take(&mut self.settled), ..Outcome::default() }
    }

    /// The same where the check that was announced last takes too long to wait for.
    pub fn give_up_on(&mut self, flight: Flight) -> Outcome {
        let (seconds, algo) = (flight.worked(), flight.algo.unwrap_or(Algo::Step(Step::Case)));
        self.settle(Check::unsupported(algo, Cause::TooSlow, "it was given up as too slow"));
        Outcome { checks: mem::take(&mut self.settled), seconds, timings: flight.spent }
    }

    /// Blames the check that was announced last. Where that is none, or one that was not to run,
    /// another try could only end in the same way, so this gives the case's outcome.
    pub fn blame(&mut self, flight: Flight, status: Status, reason: String) -> Option<Outcome> {
        self.seconds += flight.waited.as_secs_f64();
        let whole_case = Algo::Step(Step::Case);
        let told = |algo: &Algo| self.settled[..self.told].iter().find(|check| check.algo == *algo);
        // The graph API is asked once more, without mode B, before it is given up.
        let graph = Algo::Step(Step::Graph);
        let asks_again = told(&graph).is_none();
        let algo = flight
            .algo
            .filter(|algo| told(algo).is_none_or(|check| *algo == graph && check.only_in_mode_b));
        let algo = algo.unwrap_or(whole_case.clone());
        let last = algo == whole_case;
        // A check can take the worker down after it has been judged, as when its plan is freed.
        let judged = self.settled.iter().find(|check| check.algo == algo);
        let launched = self
            .launched
            .take()
            .filter(|check| check.algo == algo && flight.stage != Stage::Planning);
        let known =
            launched.or(judged.cloned()).unwrap_or_else(|| Check::new(algo.clone(), status));
        let Check {
            reach, rank, first_choice_of, picked_by, only_in_mode_b, kernels, notes, ..
        } = known;
        self.settle(Check {
            reach,
            rank,
            first_choice_of,
            picked_by,
            kernels,
            notes,
            only_in_mode_b: if algo == graph { asks_again } else { only_in_mode_b },
            in_planning: flight.stage == Stage::Planning && known.executions == 0,
            ..Check::because(algo, status, reason)
        });
        last.then(|| Outcome { checks: mem::take(&mut self.settled), ..Outcome::default() })
    }
}

/// What it means if a loss does not recur.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    /// Nothing: a user's time limit, or a hunt's, may have run out because the cases shared the device.
    Harmless,
    /// Some check is at fault, and nobody knows which.
    Open,
    /// The device itself reported a fault, and only one case can have caused it.
    OneCase,
}

/// The suspects of one loss of a worker. They run on the same device, as it may be the cause.
#[derive(Debug)]
pub(super) struct CrashTriage {
    /// The first is the one that runs.
    pub suspects: VecDeque<Suspect>,
    /// What happened to the worker, until a suspect explains it.
    pub unexplained: Option<String>,
    /// The position of that worker, which may have handed its suspects to another.
    pub lost: Option<usize>,
    pub doubt: Doubt,
    /// The time since the loss.
    pub spent: Duration,
    /// A result that counts only if the device then gets the known-good case right.
    pub held: Option<(CaseId, Outcome)>,
    /// Whether whoever gave its case expects it to crash, so that a crash is no news.
    pub is_expected: bool,
}

impl CrashTriage {
    /// For a case that runs alone before it has cost a worker. It is over once the case has run.
    pub fn foreseen(case: CaseId) -> Self {
        let suspects = [Suspect::new(case)].into();
        let (doubt, spent) = (Doubt::Harmless, Duration::ZERO);
        Self {
            suspects,
            unexplained: None,
            lost: None,
            doubt,
            spent,
            held: None,
            is_expected: false,
        }
    }

    /// Whether the loss is explained, or every suspect has had its tries.
    pub fn is_over(&self) -> bool {
        let is_brief = self.doubt == Doubt::Harmless || self.spent >= RETRYING;
        let tries = if is_brief { 1 } else { MOST_TRIES };
        self.unexplained.is_none() || self.suspects.iter().all(|suspect| suspect.tries >= tries)
    }

    /// Takes out the suspects that have run to their end, with their outcomes.
    pub fn take_survivors(&mut self) -> Vec<(CaseId, Outcome)> {
        let mut survivors = Vec::new();
        self.suspects.retain_mut(|suspect| {
            // One that has been blamed since has an outcome that is out of date.
            let is_current = Check::worst(&suspect.settled) > Status::Timeout;
            let outcome = suspect.survived.take().filter(|_| is_current);
            outcome.map(|outcome| survivors.push((suspect.case, outcome))).is_none()
        });
        survivors
    }

    /// The cases that have no result yet.
    pub fn into_cases(self) -> impl Iterator<Item = CaseId> {
        let suspects = self.suspects.into_iter().map(|suspect| suspect.case);
        suspects.filter(|&case| case != KNOWN_GOOD_ID).chain(self.held.map(|(case, _)| case))
    }
}

/// A stall is most likely of the case that has been in the library for longest. A crash comes soon
/// after its cause, and a fault of the GPU's is caused in the library. Slow cases then come last.
pub(super) fn likeliest_first(flights: BTreeMap<CaseId, Flight>, loss: &Loss) -> VecDeque<Suspect> {
    let mut flights: Vec<_> = flights.into_iter().collect();
    let is_idle = |flight: &Flight| flight.stage != Stage::Running;
    match loss {
        Loss::Stall(_) => flights.sort_by_key(|(_, it)| (is_idle(it), Reverse(it.waited))),
        Loss::Poisoned(_) => flights.sort_by_key(|(_, it)| (is_idle(it), it.waited)),
        _ => flights.sort_by_key(|(_, it)| (it.waited, is_idle(it))),
    }
    flights.into_iter().map(|(case, _)| Suspect::new(case)).collect()
}

pub(super) fn took_a_worker_down(outcome: &Outcome) -> bool {
    Check::worst(&outcome.checks) <= Status::Timeout
}

/// Whether something failed and nothing passed, as on a broken device.
pub(super) fn only_failed(outcome: &Outcome) -> bool {
    Check::worst(&outcome.checks).is_failure()
        && outcome.checks.iter().all(|check| check.status != Status::Pass)
}

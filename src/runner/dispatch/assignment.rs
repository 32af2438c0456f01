//! The work that one worker holds, and the time limits on it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{PULSE, limits};
use crate::{
    checker::Stage,
    compiler::CaseId,
    conv::Algo,
    outcome::{Phase, Timings},
};

/// A case that has been announced and has not finished.
#[derive(Clone, Debug)]
pub(super) struct Flight {
    pub stage: Stage,
    pub algo: Option<Algo>,
    limit: Option<Duration>,
    /// The time since its last announcement, in pulses, of which the first may come at once.
    pub waited: Duration,
    /// All its time, by the stage that each pulse found it in.
    pub spent: Timings,
    /// The checks that it has reported, some more than once.
    pub checks: BTreeSet<Algo>,
}

impl Flight {
    /// The seconds in which it did not only wait.
    pub fn worked(&self) -> f64 {
        self.spent.0.iter().filter(|(phase, _)| **phase != Phase::Waiting).map(|(_, s)| s).sum()
    }

    fn pulse(&mut self) {
        self.waited += PULSE;
        let phase = match self.stage {
            Stage::Planning => Phase::Planning,
            Stage::Waiting => Phase::Waiting,
            Stage::Preparing => Phase::Reference,
            Stage::Running => Phase::Library,
        };
        self.spent.add(phase, PULSE.as_secs_f64());
    }
}

#[derive(Debug, Default)]
pub(super) struct Assignment {
    /// Tasks that were sent and are not done.
    pub tasks: usize,
    /// The estimated cost of their unfinished cases.
    pub seconds: f64,
    /// Their cases that have not been announced.
    pub queued: BTreeSet<CaseId>,
    pub flights: BTreeMap<CaseId, Flight>,
    /// The time for which no case has had a limit running.
    unwatched: Duration,
}

impl Assignment {
    pub fn give(&mut self, cases: &[CaseId], seconds: f64) {
        self.seconds += seconds;
        self.tasks += 1;
        self.queued.extend(cases);
    }

    pub fn holds(&self, case: CaseId) -> bool {
        self.flights.contains_key(&case) || self.queued.contains(&case)
    }

    pub fn has_cases(&self) -> bool {
        !self.flights.is_empty() || !self.queued.is_empty()
    }

    pub fn enter(
        &mut self,
        case: CaseId,
        stage: Stage,
        algo: Option<Algo>,
        limit: Option<Duration>,
    ) {
        self.queued.remove(&case);
        let (spent, checks) = self
            .flights
            .remove(&case)
            .map(|flight| (flight.spent, flight.checks))
            .unwrap_or_default();
        let waited = Duration::ZERO;
        self.flights.insert(case, Flight { stage, algo, limit, waited, spent, checks });
        self.unwatched = Duration::ZERO;
    }

    pub fn count_check(&mut self, case: CaseId, algo: Algo) {
        self.flights.entry(case).and_modify(|flight| _ = flight.checks.insert(algo));
    }

    pub fn finish(&mut self, case: CaseId, seconds: f64) {
        self.seconds -= seconds;
        self.queued.remove(&case);
        self.flights.remove(&case);
        self.unwatched = Duration::ZERO;
    }

    /// Counts the cases that only wait as not begun, unless there are no others to suspect.
    pub fn clear_waiting(&mut self) {
        let waits = |flight: &Flight| flight.stage == Stage::Waiting;
        if !self.flights.values().all(waits) {
            self.queued.extend(
                self.flights.iter().filter(|(_, flight)| waits(flight)).map(|(case, _)| case),
            );
            self.flights.retain(|_, flight| !waits(flight));
        }
    }

    /// Counts a pulse, and gives the limit that has run out, if one has.
    pub fn pulse(&mut self) -> Option<Duration> {
        let watched = self.flights.values().any(|flight| flight.limit.is_some());
        self.unwatched = if watched { Duration::ZERO } else { self.unwatched + PULSE };
        self.flights.values_mut().for_each(Flight::pulse);
        let expired =
            |flight: &Flight| flight.limit.filter(|&limit| flight.waited - PULSE >= limit);
        self.flights
            .values()
            .find_map(expired)
            .or((self.unwatched > limits::HOST).then_some(limits::HOST))
    }
}

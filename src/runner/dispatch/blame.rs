//! The course of a crash triage: from a loss with cases in flight to the check that is blamed.

use std::time::Duration;

use super::{
    Action, Dispatcher, End, Worker,
    assignment::Assignment,
    cases::KNOWN_GOOD_ID,
    event::{Loss, OWN_ERROR},
    triage::{CrashTriage, Doubt, Suspect, likeliest_first, only_failed, took_a_worker_down},
};
use crate::{
    checker::Stage,
    compiler::CaseId,
    conv::{Algo, Step},
    oracle::Status,
    outcome::{Check, Outcome, Work},
};

/// Crashes of other workers that may wait for the reserved one.
const MOST_HANDED_OVER: usize = 3;

impl Dispatcher<'_> {
    /// A loss that a case in flight may have caused. Only one that ran alone is blamed.
    pub(super) fn suspect(
        &mut self,
        position: usize,
        mut assignment: Assignment,
        loss: &Loss,
        cause: &str,
        end: &End,
    ) {
        let worker = &mut self.workers[position];
        let Some(triage) = &mut worker.triage else {
            return self.open_triage(position, assignment, loss, end.told(cause));
        };
        let Some((case, flight)) = assignment.flights.pop_first() else { return };
        let outcome = if matches!(loss, Loss::Bug(_)) {
            // Our own error explains no fault of the library's.
            triage.unexplained.take_if(|_| triage.doubt == Doubt::Harmless);
            Some(triage.suspects[0].give_up(format!("{OWN_ERROR}: {cause}")))
        } else if matches!(loss, Loss::Stall(_))
            && flight.stage == Stage::Running
            && self.cases.patience.contains_key(&case)
        {
            triage.unexplained = None;
            Some(triage.suspects[0].give_up_on(flight))
        } else {
            let status =
                if matches!(loss, Loss::Stall(_)) { Status::Timeout } else { Status::Crash };
            if status == Status::Timeout {
                // With many engines that hang, the case's result may be hours away.
                let algo = flight.algo.clone().unwrap_or(Algo::Step(Step::Case));
                let (label, name) = (&worker.record.label, &self.cases.node(case).case);
                let notice = format!("{label}: {algo} timed out on {name}");
                self.actions.push_back(Action::Notice(notice));
            }
            triage.unexplained = None;
            let reason = end.told(&format!("while {}: {cause}", flight.stage));
            let outcome = triage.suspects[0].blame(flight, status, reason);
            let blamed = triage.suspects[0].latest().filter(|_| case != KNOWN_GOOD_ID);
            self.actions.extend(blamed.map(|c| Action::Keep(position, case, Box::new(c.clone()))));
            outcome
        };
        worker.made_progress();
        match outcome {
            Some(outcome) if case != KNOWN_GOOD_ID && !took_a_worker_down(&outcome) => {
                self.workers[position].triage.as_mut().and_then(|t| t.suspects.pop_front());
                self.finish(position, case, outcome);
                self.close_triage_if_over(position);
            }
            Some(outcome) => self.conclude(position, case, outcome),
            None => {}
        }
    }

    fn open_triage(
        &mut self,
        position: usize,
        mut assignment: Assignment,
        loss: &Loss,
        cause: String,
    ) {
        let has_users_limit = |&case: &CaseId| {
            self.options.timeout.or(self.cases.node(case).settings.timeout).is_some()
        };
        let uuid = |worker: &Worker| worker.record.info.uuid.clone();
        let is_beside = |(other, worker): (usize, &Worker)| {
            other != position && uuid(worker) == uuid(&self.workers[position]) && worker.has_work()
        };
        let was_shared =
            assignment.flights.len() > 1 || self.workers.iter().enumerate().any(is_beside);
        let is_hasty =
            self.options.work == Work::Hunt || assignment.flights.keys().any(has_users_limit);
        let doubt = match loss {
            Loss::Poisoned(_) if assignment.flights.len() == 1 => Doubt::OneCase,
            Loss::Stall(_) if is_hasty && was_shared => Doubt::Harmless,
            // It has its gap already.
            Loss::Bug(_) => Doubt::Harmless,
            _ => Doubt::Open,
        };
        assignment.clear_waiting();
        // Being slow can explain a stall, but to give up the suspect of a crash would lose the crash.
        if !matches!(loss, Loss::Stall(_)) {
            self.cases.patience.retain(|case, _| !assignment.flights.contains_key(case));
        }
        let triage = CrashTriage {
            suspects: likeliest_first(assignment.flights, loss),
            unexplained: Some(cause),
            lost: Some(position),
            doubt,
            spent: Duration::ZERO,
            held: None,
            is_expected: false,
        };
        // A device that keeps crashing fills the queue, and must then show that it is sound.
        let handed_over = self.risky.iter().filter(|other| other.unexplained.is_some()).count();
        // What does not recur elsewhere may be this device's own, and a stall would be let off.
        if self.has_reserved_worker()
            && handed_over < MOST_HANDED_OVER
            && !matches!(loss, Loss::Stall(_))
        {
            self.risky.push_front(triage);
        } else {
            self.workers[position].triage = Some(triage);
        }
        self.backlogs[self.groups[position]].put_first(assignment.queued);
    }

    /// Passes a case's outcome on, unless it is to run again, or the device must first show that
    /// it is sound.
    pub(super) fn conclude(&mut self, position: usize, case: CaseId, mut outcome: Outcome) {
        let worker = &mut self.workers[position];
        let Some(triage) = &mut worker.triage else {
            return self.finish(position, case, outcome);
        };
        let mut suspect = triage.suspects.pop_front().expect("the first suspect is what runs");
        outcome.seconds += suspect.seconds;
        let finished = if case == KNOWN_GOOD_ID {
            if only_failed(&outcome) {
                let failures = outcome.checks.iter().filter(|check| check.status.is_failure());
                let reason = failures.filter_map(|c| c.reason.as_deref()).next();
                let reason = format!("it fails a known-good case {}", reason.unwrap_or_default());
                return self.retire(position, reason);
            }
            triage.held.take()
        } else if took_a_worker_down(&outcome) {
            triage.unexplained = None;
            if only_failed(&outcome) && !worker.trusted {
                triage.held = Some((case, outcome));
                return triage.suspects.push_front(Suspect::new(KNOWN_GOOD_ID));
            }
            Some((case, outcome))
        } else {
            suspect.survive(outcome);
            triage.suspects.push_back(suspect);
            None
        };
        finished.into_iter().for_each(|(case, outcome)| self.finish(position, case, outcome));
        self.close_triage_if_over(position);
    }

    fn finish(&mut self, position: usize, case: CaseId, outcome: Outcome) {
        self.workers[position].storm.note(&outcome);
        self.actions.push_back(Action::Finish(position, case, outcome));
    }

    fn close_triage_if_over(&mut self, position: usize) {
        let Some(mut triage) = self.workers[position].triage.take_if(|t| t.is_over()) else {
            return;
        };
        let (mut survivors, lost) = (triage.take_survivors(), triage.lost.unwrap_or(position));
        match (triage.unexplained.take(), triage.doubt, &mut survivors[..]) {
            (None, ..) => {}
            (Some(cause), Doubt::Harmless, _) => self.note(
                lost,
                format!(
                    "a worker was restarted, and its cases then ran alone without trouble: {cause}"
                ),
            ),
            (Some(cause), Doubt::OneCase, [(_, outcome)]) => {
                let reason =
                    format!("it broke the device once, and not when run again alone: {cause}");
                outcome.checks.push(Check::because(Algo::Step(Step::Case), Status::Flaky, reason));
            }
            (Some(cause), ..) => {
                let cases = survivors.iter().map(|(case, _)| *case).collect();
                self.leave_unexplained(lost, "did not recur", &cause, cases);
            }
        }
        survivors.into_iter().for_each(|(case, outcome)| self.finish(position, case, outcome));
        // Running alone leaves the other lanes idle. A second culprit will give itself away again.
        self.backlogs[self.groups[position]].put_first(triage.into_cases());
        self.feed_all();
    }

    /// Takes a triage that cannot go on away from its worker.
    pub(super) fn break_off_triage(&mut self, position: usize) -> Option<CrashTriage> {
        let triage = self.workers[position].triage.take()?;
        // A run keeps its suspects to run again. A hunt forgets them, and with them a real hang.
        let is_lost = triage.doubt != Doubt::Harmless || self.options.work == Work::Hunt;
        if let Some(cause) = triage.unexplained.as_ref().filter(|_| is_lost) {
            let cases = triage.suspects.iter().map(|suspect| suspect.case).collect();
            self.leave_untraced(triage.lost.unwrap_or(position), cause, cases);
        }
        Some(triage)
    }

    /// Records a fault that there was no time to trace.
    pub(super) fn leave_untraced(&mut self, position: usize, cause: &str, cases: Vec<CaseId>) {
        self.leave_unexplained(position, "was not traced to a check", cause, cases);
    }

    /// The gap is one line. The incident has the rest, which is what a person needs to go on.
    fn leave_unexplained(&mut self, position: usize, how: &str, cause: &str, cases: Vec<CaseId>) {
        let names = cases.into_iter().map(|case| format!("\n{}", self.cases.node(case).case));
        let incident = format!("this {how}: {cause}\nin flight:{}", names.collect::<String>());
        self.note(position, incident);
        let gist = cause.lines().next().unwrap_or_default();
        let gap = format!(
            "A fault {how}, and may be a race: {gist}. The incidents in run.json name the cases."
        );
        self.gap(position, gap);
    }
}

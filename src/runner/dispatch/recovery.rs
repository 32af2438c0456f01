//! What the dispatcher does when a worker dies, stalls or fails: what runs again, and where.

use std::time::Duration;

use super::{
    Action, Dispatcher, End,
    assignment::Assignment,
    event::{Loss, OWN_ERROR},
    limits,
    triage::CrashTriage,
    worker::Life,
};

/// Faults of the machine in a row, with no result between them, that retire a device.
const MOST_FAULTS: u32 = 3;

/// The same for kills from outside, which say less about the device.
const MOST_KILLS: u32 = 12;

/// How many incidents a device's record keeps, and how many gaps.
const KEPT_INCIDENTS: usize = 20;

impl Dispatcher<'_> {
    pub(super) fn start(&mut self, position: usize) {
        self.workers[position].enter(Life::Starting);
        self.actions.push_back(Action::Start(position));
    }

    /// Its work stays in hand until it has ended, when its last output is known.
    pub(super) fn kill(&mut self, position: usize, loss: Loss) {
        self.workers[position].enter(Life::Dying(loss));
        self.actions.push_back(Action::Kill(position));
    }

    pub(super) fn recover(&mut self, position: usize, end: &End) {
        let worker = &mut self.workers[position];
        let loss = match worker.enter(Life::Down(Duration::ZERO)) {
            Life::Dying(loss) => loss,
            _ if end.from_outside => {
                Loss::Outside(format!("{}, which came from outside", end.cause))
            }
            _ => Loss::Crash(end.cause.clone()),
        };
        let assignment = worker.take_assignment();
        let restarts = u32::from(!matches!(loss, Loss::Dismissed));
        match &loss {
            Loss::Bug(cause) => self.gap(position, format!("{OWN_ERROR}: {cause}")),
            Loss::Crash(cause) | Loss::Poisoned(cause)
                if assignment.flights.is_empty() && worker.was_ready =>
            {
                self.gap(
                    position,
                    format!("A fault with no case in flight is unexplained: {cause}"),
                );
            }
            _ => {}
        }
        let worker = &mut self.workers[position];
        match &loss {
            Loss::Dismissed => {}
            Loss::Crash(cause) | Loss::Poisoned(cause) | Loss::Stall(cause) | Loss::Bug(cause)
                if !assignment.flights.is_empty() =>
            {
                self.suspect(position, assignment, &loss, cause, end);
            }
            Loss::Crash(cause)
            | Loss::Poisoned(cause)
            | Loss::Stall(cause)
            | Loss::Bug(cause)
            | Loss::Machine(cause) => {
                worker.faults += 1;
                self.excuse(position, assignment, end.told(cause));
            }
            Loss::Outside(cause) => {
                worker.kills += 1;
                self.excuse(position, assignment, cause.clone());
            }
        }
        let worker = &mut self.workers[position];
        if !worker.is_retired() {
            worker.record.restarts += restarts;
            match limits::pause(worker.record.info.kind, worker.faults) {
                Duration::ZERO => self.start(position),
                pause => worker.life = Life::Down(pause),
            }
        }
        self.feed_all();
    }

    /// A loss that is no case's fault: the work runs again, and a device that keeps failing goes.
    fn excuse(&mut self, position: usize, assignment: Assignment, cause: String) {
        self.take_back(position, assignment);
        let worker = &self.workers[position];
        if worker.faults > 0 && !worker.was_ready {
            self.retire(position, cause);
        } else if worker.faults >= MOST_FAULTS || worker.kills >= MOST_KILLS {
            let losses = worker.faults + worker.kills;
            self.retire(position, format!("it was lost {losses} times in a row: {cause}"));
        } else {
            self.note(position, format!("no case is blamed for this: {cause}"));
        }
    }

    /// A suspect stays with its triage.
    fn take_back(&mut self, position: usize, assignment: Assignment) {
        if self.workers[position].triage.is_none() {
            let backlog = &mut self.backlogs[self.groups[position]];
            backlog.put_first(assignment.queued);
            backlog.put_last(assignment.flights.into_keys());
        }
    }

    /// Gives a device's work to the others of its group.
    pub(super) fn retire(&mut self, position: usize, reason: String) {
        let assignment = self.workers[position].take_assignment();
        self.take_back(position, assignment);
        let triage = self.break_off_triage(position);
        self.backlogs[self.groups[position]]
            .put_last(triage.into_iter().flat_map(CrashTriage::into_cases));
        while self.workers[position].reserved
            && let Some(waiting) = self.risky.pop_back()
        {
            self.workers[position].triage = Some(waiting);
            let triage = self.break_off_triage(position);
            self.backlogs[0].put_first(triage.into_iter().flat_map(CrashTriage::into_cases));
        }
        let worker = &mut self.workers[position];
        worker.enter(Life::Retired);
        self.actions.push_back(Action::Kill(position));
        self.actions
            .push_back(Action::Notice(format!("{} is retired: {reason}", worker.record.label)));
        worker.record.retired = Some(reason);
        self.feed_all();
    }

    /// Records what keeps the run from passing, though no check has failed.
    pub(super) fn gap(&mut self, position: usize, sentence: String) {
        let record = &mut self.workers[position].record;
        if record.gaps.len() < KEPT_INCIDENTS && !record.gaps.contains(&sentence) {
            self.actions.push_back(Action::Notice(format!("{}: {sentence}", record.label)));
            record.gaps.push(sentence);
        }
    }

    pub(super) fn note(&mut self, position: usize, incident: String) {
        let record = &mut self.workers[position].record;
        if record.incidents.len() < KEPT_INCIDENTS {
            self.actions.push_back(Action::Notice(format!("{}: {incident}", record.label)));
            record.incidents.push(incident);
        }
    }
}

//! What the dispatcher does when a worker dies, stalls or fails: who is blamed, and what runs again.

use std::{mem, time::Duration};

use super::{
    Action, Dispatcher, End,
    hand::Hand,
    inquiry::{Inquiry, KNOWN_GOOD_ID, Suspect, likeliest_first, only_failed, took_a_worker_down},
    limits, node,
    worker::Life,
};
use crate::{
    compiler::CaseId,
    conv::{Algo, Step},
    device::{Check, Outcome},
    oracle::Status,
};

/// Faults of the machine in a row, with no result between them, that retire a device.
const MOST_FAULTS: u32 = 3;

/// The same for kills from outside, which say less about the device.
const MOST_KILLS: u32 = 12;

/// How many incidents a device's record keeps.
const KEPT_INCIDENTS: usize = 20;

/// Why a worker is lost. The text is the cause, for the user.
#[derive(Debug)]
pub(super) enum Loss {
    /// It died by itself.
    Crash(String),
    /// It said that something in flight broke the device's context.
    Poisoned(String),
    /// A time limit ran out.
    Stall(String),
    /// The machine failed it.
    Machine(String),
    /// Somebody else killed or stopped it.
    Outside(String),
    /// The run was stopped.
    Dismissed,
}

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

    /// Deals with the end of a worker's process.
    pub(super) fn recover(&mut self, position: usize, end: &End) {
        let worker = &mut self.workers[position];
        let loss = match worker.enter(Life::Down(Duration::ZERO)) {
            Life::Dying(loss) => loss,
            _ if end.from_outside => {
                Loss::Outside(format!("{}, which came from outside", end.cause))
            }
            _ => Loss::Crash(end.cause.clone()),
        };
        let hand = mem::take(&mut worker.hand);
        let restarts = u32::from(!matches!(loss, Loss::Dismissed));
        match &loss {
            Loss::Dismissed => {}
            Loss::Crash(cause) | Loss::Poisoned(cause) | Loss::Stall(cause)
                if !hand.flights.is_empty() =>
            {
                self.suspect(position, hand, &loss, cause, end);
            }
            Loss::Crash(cause)
            | Loss::Poisoned(cause)
            | Loss::Stall(cause)
            | Loss::Machine(cause) => {
                worker.faults += 1;
                self.excuse(position, hand, end.told(cause));
            }
            Loss::Outside(cause) => {
                worker.kills += 1;
                self.excuse(position, hand, cause.clone());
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
    fn excuse(&mut self, position: usize, hand: Hand, cause: String) {
        self.take_back(position, hand);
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

    /// A suspect stays with its inquiry.
    fn take_back(&mut self, position: usize, hand: Hand) {
        if self.workers[position].inquiry.is_none() {
            let backlog = &mut self.backlogs[self.groups[position]];
            backlog.put_first(hand.queued);
            backlog.put_last(hand.flights.into_keys());
        }
    }

    /// A loss that a case in flight may have caused. Only one that ran alone is blamed.
    fn suspect(&mut self, position: usize, mut hand: Hand, loss: &Loss, cause: &str, end: &End) {
        let worker = &mut self.workers[position];
        let Some(inquiry) = &mut worker.inquiry else {
            let certain = matches!(loss, Loss::Poisoned(_)) && hand.flights.len() == 1;
            hand.clear_waiting();
            worker.inquiry = Some(Inquiry {
                certain,
                suspects: likeliest_first(hand.flights),
                unexplained: Some(end.told(cause)),
                held: None,
            });
            return self.backlogs[self.groups[position]].put_first(hand.queued);
        };
        let Some((case, flight)) = hand.flights.pop_first() else { return };
        let status = if matches!(loss, Loss::Stall(_)) { Status::Timeout } else { Status::Crash };
        if status == Status::Timeout {
            // With many engines that hang, the case's result may be hours away.
            let algo = flight.algo.clone().unwrap_or(Algo::Step(Step::Case));
            let (label, name) = (&worker.record.label, &node(self.graph, case).case);
            self.actions.push_back(Action::Notice(format!("{label}: {algo} timed out on {name}")));
        }
        let reason = end.told(&format!("while {}: {cause}", flight.stage));
        let outcome = inquiry.suspects[0].blame(flight, status, reason);
        worker.made_progress();
        if let Some(outcome) = outcome {
            self.conclude(position, case, outcome);
        }
    }

    /// Passes a case's outcome on, unless the device must first show that it is sound.
    pub(super) fn conclude(&mut self, position: usize, case: CaseId, mut outcome: Outcome) {
        let worker = &mut self.workers[position];
        let Some(inquiry) = &mut worker.inquiry else {
            return self.actions.push_back(Action::Finish(position, case, outcome));
        };
        outcome.seconds += inquiry.suspects.pop_front().map_or(0.0, |suspect| suspect.seconds);
        let finished = if case == KNOWN_GOOD_ID {
            if only_failed(&outcome) {
                let reason = outcome
                    .checks
                    .iter()
                    .filter(|check| check.status.is_failure())
                    .find_map(|c| c.reason.as_deref());
                return self.retire(
                    position,
                    format!("it fails a known-good case {}", reason.unwrap_or_default()),
                );
            }
            inquiry.held.take()
        } else if took_a_worker_down(&outcome) {
            inquiry.unexplained = None;
            if only_failed(&outcome) && !worker.trusted {
                inquiry.held = Some((case, outcome));
                return inquiry.suspects.push_front(Suspect::new(KNOWN_GOOD_ID));
            }
            Some((case, outcome))
        } else {
            if let Some(cause) = inquiry.unexplained.take_if(|_| inquiry.certain) {
                let reason =
                    format!("it broke the device once, and not when run again alone: {cause}");
                outcome.checks.push(Check::because(Algo::Step(Step::Case), Status::Flaky, reason));
            }
            Some((case, outcome))
        };
        self.actions
            .extend(finished.map(|(case, outcome)| Action::Finish(position, case, outcome)));
        let is_over =
            |inquiry: &mut Inquiry| inquiry.suspects.is_empty() || inquiry.unexplained.is_none();
        let Some(mut closed) = worker.inquiry.take_if(is_over) else { return };
        let unexplained = closed.unexplained.take();
        // Running alone leaves the other lanes idle. A second culprit will give itself away again.
        self.backlogs[self.groups[position]].put_first(closed.into_cases());
        self.feed_all();
        if let Some(cause) = unexplained {
            self.note(
                position,
                format!("this did not recur when the cases in flight ran alone: {cause}"),
            );
        }
    }

    /// Gives a device's work to the others of its group.
    pub(super) fn retire(&mut self, position: usize, reason: String) {
        let hand = mem::take(&mut self.workers[position].hand);
        self.take_back(position, hand);
        let worker = &mut self.workers[position];
        self.backlogs[self.groups[position]]
            .put_last(worker.inquiry.take().into_iter().flat_map(Inquiry::into_cases));
        worker.enter(Life::Retired);
        self.actions.push_back(Action::Kill(position));
        self.actions
            .push_back(Action::Notice(format!("{} is retired: {reason}", worker.record.label)));
        worker.record.retired = Some(reason);
        self.feed_all();
    }

    fn note(&mut self, position: usize, incident: String) {
        let record = &mut self.workers[position].record;
        if record.incidents.len() < KEPT_INCIDENTS {
            self.actions.push_back(Action::Notice(format!("{}: {incident}", record.label)));
            record.incidents.push(incident);
        }
    }
}

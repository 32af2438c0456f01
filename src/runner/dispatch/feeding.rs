//! Which worker gets which task.

use itertools::Itertools;

use super::{Action, Dispatcher, cases::KNOWN_GOOD_ID, triage::CrashTriage, worker::Life};
use crate::{
    checker::{Hints, Isolation, Task, TaskCase},
    compiler::CaseNode,
    oracle::Passes,
    outcome::Work,
};

/// Cases that may wait for the reserved workers, before an idle one takes the next.
const LONG_QUEUE: usize = 3;

impl Dispatcher<'_> {
    /// Deals one task at a time, so that costly ones go to different devices.
    pub(super) fn feed_all(&mut self) {
        while (0..self.workers.len()).filter(|&position| self.feed(position)).count() > 0 {}
    }

    /// Gives a worker a task if it should have one, and says whether it did.
    pub(super) fn feed(&mut self, position: usize) -> bool {
        let sorts_by_size = self.has_roomy_worker();
        let (worker, backlog) =
            (&mut self.workers[position], &mut self.backlogs[self.groups[position]]);
        let is_wary = worker.reserved || worker.storm.is_on();
        if matches!(worker.life, Life::Ready) && !worker.has_work() {
            let is_own = |it: &CrashTriage| {
                !sorts_by_size || self.cases.roomy.contains(&it.suspects[0].case) == worker.roomy
            };
            let mut own = self.risky.iter().positions(is_own);
            worker.triage = match worker.reserved {
                true => own.next().and_then(|at| self.risky.remove(at)),
                // With nothing else to do, as at a hunt's end, it shortens a long queue.
                false if backlog.is_empty() => {
                    own.nth(LONG_QUEUE).and_then(|at| self.risky.remove(at))
                }
                false if is_wary => backlog.take_one().map(CrashTriage::foreseen),
                false => None,
            };
        }
        let (cases, isolation) = match (&worker.life, &mut worker.triage) {
            (Life::Ready, Some(triage)) if worker.assignment.tasks == 0 => {
                let suspect = &mut triage.suspects[0];
                worker.assignment.give(&[suspect.case], self.cases.node(suspect.case).cost());
                let picked = self.cases.picked.get(&suspect.case).cloned().unwrap_or_default();
                (vec![suspect.case], Isolation::Alone { settled: suspect.tell(), picked })
            }
            (Life::Ready, None) if !is_wary => {
                match backlog.deal(&mut worker.assignment, worker.lanes) {
                    Some(cases) => (cases, Isolation::Together),
                    None => return false,
                }
            }
            _ => return false,
        };
        let (work, passes) = match cases[..] {
            [KNOWN_GOOD_ID] => (Work::Check, Passes::Exact),
            _ => (self.options.work, self.options.passes),
        };
        let task_case = |id| {
            let CaseNode { case, settings } = self.cases.node(id).clone();
            let hints = Hints { skips_compiled: self.options.skips_compiled, ..Hints::default() };
            TaskCase { id, case, settings, hints }
        };
        let (cases, registry) =
            (cases.into_iter().map(task_case).collect(), self.options.registry.clone());
        self.actions.push_back(Action::Send(
            position,
            Task {
                cases,
                passes,
                work,
                has_timeout: self.options.timeout.is_some(),
                isolation,
                registry,
                errata: self.options.errata.clone(),
            },
        ));
        true
    }
}

//! What the dispatcher knows of one worker. It lasts from one graph to the next.

use std::time::Duration;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{assignment::Assignment, event::Loss, storm::Storm, triage::CrashTriage};
use crate::{
    checker::Stage,
    compiler::CaseId,
    conv::Bytes,
    journal::DeviceRecord,
    outcome::{DeviceInfo, MemoryUse, Timings},
};

/// Where a worker's process is in its life.
#[derive(Debug)]
pub(super) enum Life {
    /// It has none, and gets one after this pause.
    Down(Duration),
    Starting,
    Ready,
    /// It has been killed for this reason, and has yet to end.
    Dying(Loss),
    Retired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Its process is starting, or starting again.
    Starting,
    Idle,
    /// It has this many cases in flight.
    Checking(usize),
    /// It has this many suspects to run alone.
    Isolating(usize),
    /// It gets no more work.
    Retired,
}

/// The case that a worker has worked on for longest.
#[derive(Clone, Copy, Debug)]
pub struct LongCase {
    pub case: CaseId,
    /// Its time so far, less the waiting.
    pub seconds: f64,
    pub stage: Stage,
    /// How many of its checks are known to be done.
    pub checks: usize,
}

#[derive(Debug)]
pub struct Worker {
    /// What the journal says of it.
    pub record: DeviceRecord,
    /// Its time that no outcome has: starting, idle, and in cases that were cut short.
    pub timings: Timings,
    /// The largest arena that it may get, once the others of its label have gone.
    pub(in crate::runner) most_memory: Bytes,
    pub(in crate::runner) lanes: usize,
    pub(super) life: Life,
    /// The time since its life changed, or, while it is ready, since it was last heard.
    pub(super) waited: Duration,
    pub(super) was_ready: bool,
    /// Whether it is spared the known-good case.
    pub(super) trusted: bool,
    /// Whether it runs only the cases that are expected to take a worker down.
    pub(super) reserved: bool,
    /// Whether it is reserved for large cases instead.
    pub(super) roomy: bool,
    /// Faults of the machine since its last result.
    pub(super) faults: u32,
    /// Kills from outside since its last result.
    pub(super) kills: u32,
    pub(super) assignment: Assignment,
    pub(super) triage: Option<CrashTriage>,
    pub(super) storm: Storm,
}

impl Worker {
    /// A worker that has no process yet, and will run `lanes` tasks at a time.
    pub fn new(label: String, info: DeviceInfo, memory_limit: Bytes, lanes: usize) -> Self {
        let memory = MemoryUse::default();
        Self {
            record: DeviceRecord {
                label,
                info,
                memory_limit,
                memory,
                restarts: 0,
                retired: None,
                incidents: Vec::new(),
                gaps: Vec::new(),
            },
            timings: Timings::default(),
            most_memory: memory_limit,
            lanes: lanes.max(1),
            life: Life::Down(Duration::ZERO),
            waited: Duration::ZERO,
            was_ready: false,
            trusted: false,
            reserved: false,
            roomy: false,
            faults: 0,
            kills: 0,
            assignment: Assignment::default(),
            triage: None,
            storm: Storm::default(),
        }
    }

    /// The same for a device that cannot be used, for this reason.
    pub fn retired(mut self, reason: Option<String>) -> Self {
        (self.life, self.record.retired) = (Life::Retired, reason);
        self
    }

    /// How many tasks it runs at a time.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn activity(&self) -> Activity {
        match (&self.life, &self.triage) {
            (Life::Retired, _) => Activity::Retired,
            (_, Some(triage)) => Activity::Isolating(triage.suspects.len()),
            (Life::Ready, None) if self.assignment.tasks == 0 => Activity::Idle,
            (Life::Ready, None) => Activity::Checking(self.assignment.flights.len()),
            _ => Activity::Starting,
        }
    }

    pub fn longest_case(&self) -> Option<LongCase> {
        let flights = self.assignment.flights.iter().map(|(&case, flight)| LongCase {
            case,
            seconds: flight.worked(),
            stage: flight.stage,
            checks: flight.checks.len(),
        });
        flights.max_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    /// Takes its crashes for the library's even where nothing passes, without asking whether the
    /// device gets a known-good case right.
    pub fn trust(&mut self) {
        self.trusted = true;
    }

    /// Keeps it for the cases that are expected to crash, so that the others stay warm and busy.
    pub fn reserve(&mut self) {
        (self.reserved, self.lanes) = (true, 1);
    }

    /// Keeps it for large cases, which it runs one at a time.
    pub(crate) fn reserve_for_large_cases(mut self) -> Self {
        self.reserve();
        Self { roomy: true, ..self }
    }

    /// Notes that its process has ended on purpose. It starts again with an arena of this size, if any.
    pub(in crate::runner) fn replace(&mut self, arena: Option<Bytes>) {
        (self.life, self.reserved) =
            (arena.map_or(Life::Retired, |_| Life::Down(Duration::ZERO)), false);
        self.record.memory_limit = arena.unwrap_or(Bytes(0));
        self.record.memory.peak = self.record.memory.peak.min(self.record.memory_limit);
    }

    pub(crate) fn is_roomy(&self) -> bool {
        self.roomy
    }

    pub(crate) fn is_retired(&self) -> bool {
        matches!(self.life, Life::Retired)
    }

    pub(super) fn has_work(&self) -> bool {
        self.assignment.tasks > 0 || self.triage.is_some()
    }

    pub(super) fn enter(&mut self, life: Life) -> Life {
        self.waited = Duration::ZERO;
        std::mem::replace(&mut self.life, life)
    }

    /// Takes its work away, and counts the time of the cases in flight.
    pub(super) fn take_assignment(&mut self) -> Assignment {
        self.assignment.flights.values().for_each(|flight| self.timings += &flight.spent);
        std::mem::take(&mut self.assignment)
    }

    pub(super) fn made_progress(&mut self) {
        (self.faults, self.kills) = (0, 0);
    }

    pub(crate) fn note_memory(&mut self, used: MemoryUse) {
        let memory = &mut self.record.memory;
        memory.peak = memory.peak.max(used.peak);
        memory.outside_arena = memory.outside_arena.max(used.outside_arena);
    }
}

/// One record for each label, which the workers that share it make together.
pub fn devices(workers: &[Worker]) -> Vec<DeviceRecord> {
    let mut devices = IndexMap::<&str, DeviceRecord>::new();
    for Worker { record, .. } in workers {
        let Some(all) = devices.get_mut(&*record.label) else {
            devices.insert(&record.label, record.clone());
            continue;
        };
        // Each counts the others' arenas among what is outside its own.
        let used = |it: &DeviceRecord| it.memory.outside_arena.0 + it.memory_limit.0;
        let used = used(all).max(used(record));
        all.memory_limit.0 += record.memory_limit.0;
        all.memory.peak.0 += record.memory.peak.0;
        all.memory.outside_arena.0 = used.saturating_sub(all.memory_limit.0);
        all.restarts += record.restarts;
        let gone = if record.retired.is_some() { &record.retired } else { &all.retired.take() };
        let gone = gone
            .iter()
            .filter(|_| all.retired.is_none())
            .map(|why| format!("a worker was retired: {why}"));
        all.incidents =
            all.incidents.iter().chain(&record.incidents).cloned().chain(gone).unique().collect();
        all.gaps = all.gaps.iter().chain(&record.gaps).unique().cloned().collect();
    }
    devices.into_values().collect()
}

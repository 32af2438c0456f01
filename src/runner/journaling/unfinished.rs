//! The checks of the cases that have no result yet, which a stop or a lost worker must not lose.

use std::collections::BTreeMap;

use super::Remaining;
use crate::{
    compiler::{CaseId, JobGraph},
    journal::{DeviceRecord, RunRecord},
    oracle::Status,
    outcome::Check,
};

/// A case, and the group of devices that owes it.
pub(super) type Key = (CaseId, String);

#[derive(Debug, Default)]
pub(super) struct Unfinished(BTreeMap<Key, Kept>);

#[derive(Debug)]
pub(super) struct Kept {
    /// Where the last of the checks ran.
    pub label: String,
    model: String,
    /// Only checks that ran. The others cost little, and may end otherwise the next time.
    pub checks: Vec<Check>,
}

impl Kept {
    fn on(device: &DeviceRecord, checks: Vec<Check>) -> Self {
        Self { label: device.label.clone(), model: device.info.model.clone(), checks }
    }

    /// Whether a worker was lost and nothing passed, as on a broken device.
    fn is_doubtful(&self) -> bool {
        Check::worst(&self.checks) <= Status::Timeout
            && self.checks.iter().all(|check| check.status != Status::Pass)
    }
}

impl Unfinished {
    /// What earlier starts left of the cases that remain.
    pub fn read(graph: &JobGraph, run: &RunRecord, remaining: &Remaining) -> Self {
        let kept = run.unfinished.iter().filter_map(|record| {
            let case = graph.entries.get(record.entry as usize)?.case;
            let device = run.device(&record.device)?;
            let group = run.on.group(&device.label, &device.info);
            let is_own = graph.cases[case.0 as usize].case.to_string() == record.name;
            (is_own && remaining.holds(group, case))
                .then(|| ((case, group.to_owned()), Kept::on(device, record.checks.clone())))
        });
        Self(kept.collect())
    }

    /// Keeps a check. A failure stands although the check passes when it runs again.
    pub fn add(&mut self, key: Key, device: &DeviceRecord, check: Check) {
        if !check.status.ran() {
            return;
        }
        let kept = self.0.entry(key).or_insert_with(|| Kept::on(device, Vec::new()));
        kept.label.clone_from(&device.label);
        match kept.checks.iter_mut().find(|earlier| earlier.algo == check.algo) {
            Some(earlier) if earlier.status.is_failure() && !check.status.is_failure() => {}
            Some(earlier) => *earlier = check,
            None => kept.checks.push(check),
        }
    }

    /// The checks from which a case goes on. Those of another model say nothing of this device.
    pub fn start(&mut self, key: &Key, device: &DeviceRecord) -> Vec<Check> {
        let is_of_use = |kept: &&Kept| kept.model == device.info.model && !kept.is_doubtful();
        let checks = self.0.get(key).filter(is_of_use).map(|kept| kept.checks.clone());
        checks.unwrap_or_else(|| {
            self.0.remove(key);
            Vec::new()
        })
    }

    /// Forgets a case that has its `checks`, and puts back any failure that they no longer show.
    pub fn finish(&mut self, key: &Key, checks: &mut Vec<Check>) {
        let kept = self.0.remove(key).into_iter().flat_map(|kept| kept.checks);
        for failure in kept.filter(|check| check.status.is_failure()) {
            match checks.iter_mut().find(|check| check.algo == failure.algo) {
                Some(check) if check.status.is_failure() => {}
                Some(check) => *check = failure,
                None => checks.push(failure),
            }
        }
    }

    /// All that is kept, but for what a retired device may have caused by itself.
    pub fn iter(&self, is_retired: impl Fn(&str) -> bool) -> impl Iterator<Item = (&Key, &Kept)> {
        self.0.iter().filter(move |(_, kept)| !(kept.is_doubtful() && is_retired(&kept.label)))
    }
}

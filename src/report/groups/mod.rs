//! The list of faults: failures grouped by the fault that explains them, and the rest by engine.

mod group;
mod picks;
mod words;

use super::judged::DeviceResult;
use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    fault::{Culprit, Fault, FaultSource},
    known::Knowledge,
    report::judged::JudgedCase,
};

pub(super) use self::{group::FailureGroup, picks::Picker};

#[derive(Debug, Default)]
pub(in crate::report) struct FailureGroups {
    /// The excused failures of an engine have a group of their own.
    groups: BTreeMap<(Culprit, bool), FailureGroup>,
    /// The checks that passed although a fault concerns them.
    passed: BTreeMap<Culprit, u64>,
    /// By the index of a device, the faults that name it.
    held: BTreeMap<usize, Vec<(FaultSource, Fault)>>,
}

impl FailureGroups {
    pub fn add(&mut self, case: &JudgedCase, knowledge: Knowledge) {
        let conv = &case.selected.case;
        for (result, finding) in case.findings() {
            let culprit = match finding.status.is_failure() {
                true => Culprit::of(conv, &finding.algo, finding.fault).in_all_operations(),
                false => Culprit::Spec,
            };
            let key = (culprit.clone(), !culprit.is_fault() && finding.excuse.is_some());
            let group =
                self.groups.entry(key).or_insert_with(|| FailureGroup::new(culprit, finding));
            group.add(case, result, finding);
            let found = result
                .check(finding)
                .and_then(|check| knowledge.found.explain(conv, check, &result.device.record.info));
            group.found_as.extend(found.map(|fault| fault.name.clone()));
        }
        for DeviceResult { device, record, .. } in &case.results {
            let held = self.held.entry(device.index).or_insert_with(|| {
                let sets = knowledge.faults().into_iter();
                sets.flat_map(|(source, faults)| {
                    faults.on(&device.record.info).map(move |it| (source, it.clone()))
                })
                .collect()
            });
            for (source, fault) in held {
                if let Some(passed) = fault.passes(conv, &record.checks) {
                    *self.passed.entry(Culprit::Fault(*source, fault.name.clone())).or_default() +=
                        passed;
                }
            }
        }
    }

    /// Gives each fault its passes, after the last case.
    pub fn finish(&mut self) {
        for group in self.groups.values_mut() {
            group.checks.passed = self.passed.remove(&group.culprit).unwrap_or(0);
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut FailureGroup> {
        self.groups.values_mut()
    }

    /// All the groups: the new first, then by reach, then the worst, then the largest.
    pub fn all(&self) -> Vec<&FailureGroup> {
        let mut groups = Vec::from_iter(self.groups.values());
        groups.sort_by_key(|group| (group.place(), Reverse(group.checks.failed)));
        groups
    }

    /// Those of [`Self::all`] that are excused, or those that are not.
    pub fn sorted(&self, known: bool) -> Vec<&FailureGroup> {
        self.all().into_iter().filter(|group| group.is_known() == known).collect()
    }

    /// The faults of `--known` that concerned some checks, all of which passed.
    pub fn dormant(&self) -> impl Iterator<Item = (&String, u64)> {
        self.passed.iter().filter_map(|(culprit, &passed)| match culprit {
            Culprit::Fault(FaultSource::Known, name) => Some((name, passed)),
            _ => None,
        })
    }
}

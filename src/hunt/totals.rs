//! What is counted of the cases that a hunt does not keep.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::{
    conv::{Algo, Case, DataType, Direction, Layout},
    journal::{HuntRecord, Moment},
    known::Faults,
    oracle::Status,
    outcome::{Check, DeviceInfo},
};

/// Kernels that are compiled for one case could fill any memory with their names.
const MOST_NAMES: usize = 50_000;
/// The timeline is thinned to half of this whenever it gets so long.
const MOST_MOMENTS: usize = 400;

pub(super) struct Totals {
    pub record: HuntRecord,
    pub kernels: BTreeSet<String>,
    /// What stands for a kernel where the driver names none.
    configurations: FxHashSet<(Direction, Algo, DataType, Layout)>,
}

impl Totals {
    pub fn new(record: HuntRecord, kernels: BTreeSet<String>) -> Self {
        Self { record, kernels, configurations: FxHashSet::default() }
    }

    pub fn cases(&self) -> u64 {
        self.record.cases.values().sum()
    }

    /// Counts a case of the test `class`, and says whether it ran something new.
    pub fn count(&mut self, class: &str, case: &Case, checks: &[Check]) -> bool {
        let worst = Check::worst(checks);
        *self.record.cases.entry(worst).or_default() += 1;
        if worst == Status::Pass {
            *self.record.passed_in.entry(class.to_owned()).or_default() += 1;
        }
        let mut is_new = false;
        for check in checks {
            *self.record.checks.entry(check.status).or_default() += 1;
            for kernel in check.kernels.iter().filter(|_| check.status.ran()) {
                is_new |= self.kernels.len() < MOST_NAMES
                    && !self.kernels.contains(kernel)
                    && self.kernels.insert(kernel.clone());
            }
            if check.status.ran()
                && check.kernels.is_empty()
                && self.configurations.len() < MOST_NAMES
            {
                let (algo, input) = (check.algo.clone(), &case.input);
                is_new |= self.configurations.insert((
                    case.direction,
                    algo,
                    input.data_type,
                    input.layout,
                ));
            }
        }
        self.record.kernels = self.kernels.len() as u64;
        is_new
    }

    /// Counts the checks that pass although one of these faults concerns them.
    pub fn count_passes(
        &mut self,
        faults: &Faults,
        case: &Case,
        checks: &[Check],
        device: &DeviceInfo,
    ) {
        for fault in &faults.0 {
            let engines = fault.engines_for(case, device.cudnn(), device.sm);
            let concerned =
                checks.iter().filter(|check| engines.iter().any(|own| own.includes(&check.algo)));
            if let passed @ 1.. = concerned.filter(|check| check.status == Status::Pass).count() {
                self.record.faults.entry(fault.name.clone()).or_default().passed += passed as u64;
            }
        }
    }

    /// Counts a failure of the fault with this name, and says whether it is the first.
    pub fn count_failure(&mut self, name: &str) -> bool {
        let counts = self.record.faults.entry(name.to_owned()).or_default();
        counts.failed += 1;
        counts.failed == 1
    }

    pub fn join(&mut self, gone: &str, name: &str) {
        let gone = self.record.faults.remove(gone).unwrap_or_default();
        *self.record.faults.entry(name.to_owned()).or_default() += gone;
    }

    /// Adds a moment to the timeline, if the last is long enough ago.
    pub fn note(&mut self, seconds: f64, faults: usize, is_last: bool) {
        let moment = Moment {
            seconds,
            cases: self.cases(),
            kernels: self.record.kernels,
            faults: faults as u64,
        };
        let timeline = &mut self.record.timeline;
        let gap = (seconds / MOST_MOMENTS as f64 * 2.0).max(0.5);
        if is_last || timeline.last().is_none_or(|last| seconds - last.seconds >= gap) {
            timeline.push(moment);
        }
        if timeline.len() >= MOST_MOMENTS {
            *timeline = timeline.iter().copied().skip(1).step_by(2).collect();
        }
    }
}

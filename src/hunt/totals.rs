//! What is counted of the cases that a hunt does not keep.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::{
    conv::{Algo, Case, DataType, Direction, Layout},
    fault::{Fault, Faults},
    journal::{HuntRecord, Moment, PartCounts},
    oracle::Status,
    outcome::{Cause, Check, DeviceInfo},
};

/// Kernels that are compiled for one case could fill any memory with their names.
const MOST_NAMES: usize = 50_000;
/// The timeline is thinned to half of this whenever it gets so long.
const MOST_MOMENTS: usize = 400;

#[derive(Default)]
pub(crate) struct Totals {
    pub record: HuntRecord,
    pub kernels: BTreeSet<String>,
    /// The lines of the journal.
    pub entries: u32,
    /// What stands for a kernel where the driver names none.
    pub(super) configurations: FxHashSet<(Direction, Algo, DataType, Layout)>,
}

impl Totals {
    pub fn cases(&self) -> u64 {
        self.record.cases.values().sum()
    }

    pub fn part(&mut self, name: &str) -> &mut PartCounts {
        self.record.parts.entry(name.to_owned()).or_default()
    }

    pub fn spend(&mut self, part: &str, seconds: f64) {
        *self.part(part) += PartCounts { seconds, cases: 1, ..PartCounts::default() };
    }

    /// Counts a new fault for the part that met it.
    pub fn count_find(&mut self, part: &str) {
        let part = self.part(part);
        (part.faults, part.last_yield) = (part.faults + 1, part.seconds);
    }

    /// Counts a case of the test `class`, and says whether it ran something new.
    pub fn count(&mut self, class: &str, (case, seconds): (&Case, f64), checks: &[Check]) -> bool {
        let worst = Check::worst(checks);
        *self.record.cases.entry(worst).or_default() += 1;
        if worst == Status::Pass {
            *self.record.passed_in.entry(class.to_owned()).or_default() += 1;
        }
        let (mut is_new, before) = (false, self.kernels.len() as u64);
        for check in checks {
            *self.record.checks.entry(check.status).or_default() += 1;
            self.record.in_planning += u64::from(check.in_planning);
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
        let new = self.record.kernels - before;
        self.spend(class, seconds);
        let part = self.part(class);
        part.kernels += new;
        part.too_slow += u64::from(checks.iter().any(|it| it.cause == Some(Cause::TooSlow)));
        if is_new {
            part.last_yield = part.seconds;
        }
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
        for fault in faults.on(device) {
            if let Some(passed) = fault.passes(case, checks) {
                self.record.faults.entry(fault.name.clone()).or_default().passed += passed;
            }
        }
    }

    /// Counts the checks that were left out for one of these faults.
    pub fn count_left_out(
        &mut self,
        faults: &Faults,
        case: &Case,
        checks: &[Check],
        device: &DeviceInfo,
    ) {
        for check in checks.iter().filter(|check| check.cause == Some(Cause::Skipped)) {
            let engine = check.algo.family();
            let keeps_it_out = |fault: &&Fault| {
                fault.is_fatal()
                    && fault
                        .engines_for(case, device.into())
                        .iter()
                        .any(|own| own.family() == engine)
            };
            if let Some(fault) = faults.0.iter().find(keeps_it_out) {
                *self
                    .record
                    .left_out
                    .entry(fault.name.clone())
                    .or_default()
                    .entry(engine)
                    .or_default() += 1;
            }
        }
    }

    /// Counts a failure of the fault with this name, and says whether it is the first.
    pub fn count_failure(&mut self, name: &str) -> bool {
        let counts = self.record.faults.entry(name.to_owned()).or_default();
        counts.failed += 1;
        counts.failed == 1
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_kernel_that_ran_for_the_first_time_is_new() {
        let case = "dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1".parse().unwrap();
        let mut totals = Totals::default();
        let runs = [
            ("a", Status::Pass),
            ("a", Status::Pass),
            ("b", Status::Unsupported),
            ("b", Status::Wrong),
        ];
        let new = runs.map(|(kernel, status)| {
            let check = Check {
                kernels: vec![kernel.to_owned()],
                ..Check::new("fft".parse().unwrap(), status)
            };
            totals.count("class", (&case, 0.0), &[check])
        });
        assert_eq!(
            (new, totals.record.kernels, totals.cases()),
            ([true, false, false, true], 2, 4)
        );
    }

    #[test]
    fn the_timeline_of_a_long_night_stays_short_and_reaches_its_end() {
        let mut totals = Totals::default();
        (0..=36_000).for_each(|second| totals.note(second.into(), 0, second == 36_000));
        let timeline = totals.record.timeline;
        assert!((MOST_MOMENTS / 2..MOST_MOMENTS).contains(&timeline.len()));
        assert_eq!(timeline.last().map(|it| it.seconds), Some(36_000.0));
    }
}

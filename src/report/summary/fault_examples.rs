//! Which examples still fail, where the spec is a file of faults.

use crate::{
    fault::{Fault, Faults},
    oracle::Status,
    report::{
        failure::gist,
        judged::JudgedCase,
        text::{counted, listed},
    },
};

/// By the fault's position in its [`Faults`].
#[derive(Debug, Default)]
pub(in crate::report) struct FaultExamples(Vec<Fates>);

/// The tests of one fault, by what became of them.
#[derive(Clone, Debug, Default)]
struct Fates {
    failing: Vec<String>,
    failing_otherwise: u64,
    passing: u64,
    not_run: u64,
}

impl FaultExamples {
    pub fn add(&mut self, case: &JudgedCase, faults: &Faults) {
        self.0.resize(faults.0.len(), Fates::default());
        let class = &case.selected.class;
        let is_own = |fault: &Fault| {
            class.split('.').any(|part| part == fault.name)
                && fault.has_example(&case.selected.case)
        };
        let Some((fates, fault)) = self.0.iter_mut().zip(&faults.0).find(|(_, it)| is_own(it))
        else {
            return;
        };
        let mut checks = case.checks();
        match case.status() {
            _ if checks.any(|check| fault.shows_as(check.status, check.cause)) => {
                fates.failing.push(gist(class.rsplit('.').next().unwrap_or(class)));
            }
            Some(status) if status.is_failure() => fates.failing_otherwise += 1,
            Some(Status::Pass) => fates.passing += 1,
            _ => fates.not_run += 1,
        }
    }

    /// Each fault of which an example was selected, and what became of those.
    pub fn lines(&self, faults: &Faults) -> Vec<(String, String)> {
        let line = |(fates, fault): (&Fates, &Fault)| {
            let mut tests = fates.failing.clone();
            tests.dedup();
            tests.retain(|test| *test != fault.name);
            let tests =
                if tests.is_empty() { String::new() } else { format!(" ({})", listed(tests, 6)) };
            let parts = [
                (fates.failing.len() as u64, format!("still failing{tests}")),
                (fates.failing_otherwise, "failing in another way".to_owned()),
                (fates.passing, "now passing".to_owned()),
                (fates.not_run, "declined or not run".to_owned()),
            ];
            let parts = parts.into_iter().filter(|(count, _)| *count > 0);
            let parts = parts.map(|(count, fate)| format!("{} {fate}", counted(count, "example")));
            Some((gist(&fault.name), listed(parts, 4))).filter(|(_, parts)| !parts.is_empty())
        };
        self.0.iter().zip(&faults.0).filter_map(line).collect()
    }
}

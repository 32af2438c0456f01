//! Faults that are known, and which failures they explain.

use std::sync::LazyLock;

use super::Fault;
use crate::{
    compiler::{self, Errors, Program, Source},
    conv::{Algo, Case},
    oracle::Status,
    outcome::{Cause, Check, DeviceInfo},
};

/// Some faults, of which the first that fits a failure explains it.
#[derive(Clone, Debug, Default)]
pub struct Faults(pub Vec<Fault>);

impl Faults {
    pub fn read(program: &Program) -> Result<Self, Errors> {
        Ok(Self(compiler::fault_blocks(program)?.into_iter().map(Fault::from).collect()))
    }

    /// Adds a fault, or joins it to those that are the same. Gives the name that it then has, which is
    /// none of `taken`, and the names that have become a part of it.
    pub(crate) fn enter(&mut self, mut new: Fault, taken: &Self) -> (String, Vec<String>) {
        let mut names = Vec::new();
        while let Some(position) = self.0.iter().position(|old| old.is_same(&new)) {
            let mut old = self.0.remove(position);
            names.push(old.name.clone());
            old.absorb(new);
            new = old;
        }
        let name = names.pop().unwrap_or_else(|| {
            let numbered = (2..).map(|number| format!("{}_{number}", new.name));
            let is_free = |name: &String| self.named(name).or(taken.named(name)).is_none();
            [new.name.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
        });
        self.0.push(Fault { name: name.clone(), ..new });
        (name, names)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Fault> {
        self.0.iter().find(|fault| fault.name == name)
    }

    /// A file of them.
    pub(crate) fn text(&self) -> String {
        let heading =
            "# The faults that `convspec hunt` found. Give this file to --known, or run it.\n";
        self.0.iter().fold(heading.to_owned(), |text, fault| format!("{text}\n{fault}"))
    }

    /// Each fault that concerns some of the checks that passed, and how many.
    pub(crate) fn passes(
        &self,
        case: &Case,
        checks: &[Check],
        device: &DeviceInfo,
    ) -> impl Iterator<Item = (&Fault, u64)> {
        self.0.iter().filter_map(move |fault| {
            let passes = checks.iter().filter(|check| check.status == Status::Pass);
            let own = || fault.engines.iter().filter(|(own, _)| *own == case.direction);
            let count =
                passes.filter(|check| own().any(|(_, own)| own.includes(&check.algo))).count();
            // The condition costs the most, so it is asked last.
            (count > 0 && !fault.engines_for(case, device.cudnn(), device.sm).is_empty())
                .then_some((fault, count as u64))
        })
    }

    pub fn catalogue() -> &'static Self {
        static CATALOGUE: LazyLock<Faults> = LazyLock::new(|| {
            let program =
                Program { sources: vec![Faults::catalogue_source()], ..Program::default() };
            Faults::read(&program).expect("a test compiles the catalogue")
        });
        &CATALOGUE
    }

    pub fn catalogue_source() -> Source {
        Source::new("known.conv", include_str!("../../specs/known.conv"))
    }

    /// The fault that a failure is of. It is still news if it reaches further.
    pub fn explain(&self, case: &Case, check: &Check, device: &DeviceInfo) -> Option<&Fault> {
        let is_it = |own: &&Algo| own.includes(&check.algo);
        let fitting = self.0.iter().filter(|fault| {
            fault.shows_as(check.status, check.cause)
                && fault.engines.iter().any(|(_, own)| is_it(&own))
                && fault.engines_for(case, device.cudnn(), device.sm).iter().any(is_it)
        });
        fitting.min_by_key(|fault| (fault.is_outreached_by(check), !fault.has_example(case)))
    }

    /// The engines that are known to write outside their memory on a case.
    pub fn strays(&self, case: &Case, device: &DeviceInfo) -> Vec<Algo> {
        let faults =
            self.0.iter().filter(|it| it.shows_as(Status::OutOfBounds, Some(Cause::StrayWrite)));
        faults
            .flat_map(|fault| fault.engines_for(case, device.cudnn(), device.sm))
            .cloned()
            .collect()
    }

    /// The engines that are known to fail on a case, each with a status that it may end with.
    pub fn expected(&self, case: &Case, device: &DeviceInfo) -> Vec<(Algo, Status)> {
        let mut expected = Vec::new();
        for fault in &self.0 {
            for algo in fault.engines_for(case, device.cudnn(), device.sm) {
                expected.extend(fault.symptoms.iter().map(|it| (algo.clone(), it.status)));
            }
        }
        expected
    }
}

//! Faults that are known, and which failures they explain.

use itertools::Itertools;
use std::sync::LazyLock;

use super::{Evidence, Fault, Stack};
use crate::{
    compiler::{self, Errors, Program, Source},
    conv::{Algo, Case},
    journal::{FAULTS_FILE, Fate, HuntRecord, Journal, JournalError},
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

    /// A hunt's file of faults: those that it found, and those that it carries forward.
    pub(crate) fn of_hunt(
        journal: &Journal,
        record: &HuntRecord,
    ) -> Result<[Self; 2], JournalError> {
        let path = journal.folder.join(FAULTS_FILE);
        let sources = vec![Source::new(path.to_string_lossy(), journal.text(FAULTS_FILE)?)];
        let refuse =
            |why| JournalError::Refused(format!("the faults of a hunt cannot be read:\n{why}"));
        let all = Self::read(&Program { sources, ..Program::default() })
            .map_err(|errors| refuse(errors.to_string()))?;
        let (known, found): (Vec<_>, Vec<_>) =
            all.0.into_iter().partition(|it| record.carried.contains(&it.name));
        // A name becomes that of a folder.
        if let Some(Fault { name, .. }) = found.iter().find(|it| !it.has_plain_name()) {
            return Err(refuse(format!(
                "{}: name {name:?} with letters, digits and `_` alone",
                path.display()
            )));
        }
        Ok([Self(found), Self(known)])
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
        let name = names.pop().unwrap_or_else(|| self.free_name(&new.name, taken));
        self.0.push(Fault { name: name.clone(), ..new });
        (name, names)
    }

    /// The name, with a number if it is one of its own or of `taken`.
    pub(crate) fn free_name(&self, name: &str, taken: &Self) -> String {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let is_free = |name: &String| self.named(name).or(taken.named(name)).is_none();
        [name.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Adds known faults. Of an entry that is there twice the later state stays, and any other gets a
    /// name of its own, which is none of `taken`.
    pub(crate) fn carry(&mut self, more: &Self, taken: &Self) {
        for new in &more.0 {
            // An earlier carrying may have numbered it.
            let is_it = |old: &Fault| {
                old.name.starts_with(&new.name)
                    && Fault { name: old.name.clone(), ..new.clone() }.is_outdated_by(old)
            };
            if !self.0.iter().any(is_it) {
                self.0.retain(|old| !old.is_outdated_by(new));
                self.0.push(Fault { name: self.free_name(&new.name, taken), ..new.clone() });
            }
        }
    }

    /// Writes down what became of one of them on a stack, where it is now `new`. Gives the name of a
    /// further entry if it takes one, which is none of `taken`.
    pub(crate) fn take_recheck(
        &mut self,
        mut new: Fault,
        fate: Fate,
        stack: Stack,
        taken: &Self,
    ) -> Option<String> {
        new.evidence = Evidence::default();
        let (place, here) = (new.seen.place(stack), new.seen.moved_to(stack));
        let numbers = place.split([' ', ',', '.']).filter(|it| it.parse::<u32>().is_ok());
        let copy = self.free_name(&[&*new.name].into_iter().chain(numbers).join("_"), taken);
        let old = self.0.iter_mut().find(|it| it.name == new.name)?;
        match fate {
            Fate::NotRechecked => {}
            Fate::Gone if old.seen.is_elsewhere(stack) => {}
            Fate::Gone => old.seen.gone.push(place),
            _ if old.seen.moved.contains(&place) => {}
            _ if old.seen == here || (fate == Fate::StillThere && new.seen.extend(stack)) => {
                *old = new
            }
            _ => {
                old.seen.gone.retain(|it| *it != place);
                old.seen.moved.push(place);
                self.0.push(Fault { name: copy.clone(), seen: here, ..new });
                return Some(copy);
            }
        }
        None
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Fault> {
        self.0.iter().find(|fault| fault.name == name)
    }

    /// A file of them, and after them of those that were known before.
    pub(crate) fn text(&self, known: &Self) -> String {
        let heading =
            "# The faults that `convspec hunt` found. Give this file to --known, or run it.\n";
        let blocks =
            |faults: &Self| String::from_iter(faults.0.iter().map(|fault| format!("\n{fault}")));
        let between = if known.0.is_empty() {
            ""
        } else {
            "\n# Those that were known before, with what their rechecks showed.\n"
        };
        format!("{heading}{}{between}{}", blocks(self), blocks(known))
    }

    /// Those that name this device's libraries and GPU.
    pub(crate) fn on(&self, device: &DeviceInfo) -> impl Iterator<Item = &Fault> + use<'_> {
        let stack = Stack::from(device);
        self.0.iter().filter(move |fault| fault.seen.holds(stack))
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
        Source::new("known.conv", compiler::shipped::named("catalogue"))
    }

    /// The fault that a failure is of. It is still news if it reaches further.
    pub fn explain(&self, case: &Case, check: &Check, device: &DeviceInfo) -> Option<&Fault> {
        let fitting = self
            .0
            .iter()
            .filter(|fault| fault.strikes(case, check) && fault.seen.holds(device.into()));
        fitting.min_by_key(|fault| {
            (!fault.vouches_for(case), fault.is_outreached_by(check), !fault.has_example(case))
        })
    }

    /// The fault that a failure would be of, had that been seen on such a device.
    pub(crate) fn resemble(&self, case: &Case, check: &Check) -> Option<&Fault> {
        self.0
            .iter()
            .filter(|fault| fault.strikes(case, check))
            .min_by_key(|fault| !fault.has_example(case))
    }

    /// The engines that are known to write outside their memory on a case.
    pub fn strays(&self, case: &Case, device: &DeviceInfo) -> Vec<Algo> {
        let faults =
            self.0.iter().filter(|it| it.shows_as(Status::OutOfBounds, Some(Cause::StrayWrite)));
        faults.flat_map(|fault| fault.engines_for(case, device.into())).cloned().collect()
    }

    /// The engines that are known to fail on a case, each with a status that it may end with.
    pub fn expected(&self, case: &Case, device: &DeviceInfo) -> Vec<(Algo, Status)> {
        let faults = self
            .0
            .iter()
            .filter(|fault| fault.vouches_for(case) && fault.seen.holds(device.into()));
        faults.flat_map(|fault| fault.expected(case)).collect()
    }
}

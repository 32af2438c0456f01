//! The faults of several hunts as one file, in which each is once.

use std::{
    collections::BTreeMap,
    fmt::{self, Display},
    path::PathBuf,
};

use super::FAULTS_FOLDER;
use crate::{
    compiler::{CaseNode, Fault},
    journal::Journal,
    known::{FaultBlock, Faults},
};

#[derive(Default)]
pub(super) struct Union<'a>(Vec<Joined<'a>>);

/// One fault, as each hunt that found it wrote it.
struct Joined<'a> {
    name: String,
    sightings: Vec<(Fault, &'a Journal)>,
}

impl<'a> Union<'a> {
    /// Adds a hunt's faults, and says what each is now called.
    pub fn add(&mut self, faults: &Faults, journal: &'a Journal) -> BTreeMap<String, String> {
        let mut names = BTreeMap::new();
        for fault in &faults.0 {
            // What one hunt told apart stays apart.
            let is_it = |joined: &Joined| {
                joined.sightings.iter().all(|(_, other)| other.folder != journal.folder)
                    && joined.sightings.iter().any(|(other, _)| is_same(fault, other))
            };
            let position = self.0.iter().position(is_it).unwrap_or_else(|| {
                self.0.push(Joined { name: self.free_name(&fault.name), sightings: Vec::new() });
                self.0.len() - 1
            });
            self.0[position].sightings.push((fault.clone(), journal));
            names.insert(fault.name.clone(), self.0[position].name.clone());
        }
        names
    }

    fn free_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for number in 2.. {
            if self.0.iter().all(|joined| joined.name != name) {
                break;
            }
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Each fault's folder, in the hunt where it reached furthest.
    pub fn folders(&self) -> BTreeMap<String, PathBuf> {
        let folder = |joined: &Joined| {
            let (fault, journal) = joined.widest();
            (joined.name.clone(), journal.folder.join(FAULTS_FOLDER).join(&fault.name))
        };
        self.0.iter().map(folder).collect()
    }
}

/// Two are one if they fail alike, and either have one condition, or share an engine while one's
/// condition holds for the other's smallest example.
fn is_same(one: &Fault, other: &Fault) -> bool {
    let shares_cause = one.causes.iter().any(|cause| other.causes.contains(cause));
    let fail_alike = one.statuses.iter().any(|status| other.statuses.contains(status))
        && (shares_cause || one.causes.is_empty() || other.causes.is_empty());
    let share_engine = one.engines.iter().any(|(direction, algo)| {
        other.engines.iter().any(|it| it.0 == *direction && it.1.family() == algo.family())
    });
    let holds = |own: &Fault, its: &Fault| {
        its.examples.first().is_some_and(|smallest| own.condition.holds(&smallest.case))
    };
    let one_condition = one.condition == other.condition && !one.condition.to_string().is_empty();
    fail_alike && (one_condition || share_engine && (holds(one, other) || holds(other, one)))
}

impl Joined<'_> {
    fn widest(&self) -> &(Fault, &Journal) {
        self.sightings.iter().min_by_key(|(fault, _)| fault.reach).expect("some hunt found it")
    }
}

impl Display for Union<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# The faults that several hunts found. Give this file to --known, or run it."
        )?;
        self.0.iter().try_for_each(|joined| write!(f, "\n{joined}"))
    }
}

/// A block that matches all that any of its sightings does.
impl Display for Joined<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = || self.sightings.iter().map(|(fault, _)| fault);
        let devices = || self.sightings.iter().flat_map(|(_, hunt)| &hunt.run.devices);
        let widest = &self.widest().0;
        let size = |node: &&CaseNode| node.case.tensor_bytes();
        let smallest = faults().filter_map(|fault| fault.examples.first()).min_by_key(size);
        let examples = smallest.into_iter().chain(widest.examples.last());
        let has_causes = faults().all(|fault| !fault.causes.is_empty());
        let block = FaultBlock {
            name: &self.name,
            summary: &widest.summary,
            engines: &faults().flat_map(|fault| fault.engines.clone()).collect(),
            statuses: faults().flat_map(|fault| fault.statuses.clone()).collect(),
            causes: faults().filter(|_| has_causes).flat_map(|it| it.causes.clone()).collect(),
            cudnn: devices().find_map(|device| device.info.cudnn()),
            sms: devices().filter_map(|device| device.info.sm).collect(),
            reach: Some(widest.reach),
            conditions: faults().map(|fault| fault.condition.to_string()).collect(),
            examples: examples.map(|node| format!("{}{}", node.case, node.settings)).collect(),
        };
        block.fmt(f)
    }
}

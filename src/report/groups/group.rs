//! One entry of the list of faults.

use std::collections::{BTreeMap, BTreeSet};

use super::picks::{CaseCount, Picks};
use crate::{
    conv::{Algo, DataType, Layout, Operation, Role, keywords},
    fault::{Culprit, Fault, FaultSource, Faults, families},
    framework::{Platform, unsent},
    journal::FaultCounts,
    known::Finding,
    oracle::Status,
    outcome::{Check, Reach},
    report::{
        failure::{Failure, gist},
        judged::{DeviceResult, JudgedCase},
    },
};

keywords! {
    /// How much of a surprise a failure is, the greatest first.
    pub(in crate::report) enum Standing {
        /// Nobody has written it down, or it concerns more programs than they knew.
        New = "new",
        /// The catalogue has it, which does not excuse it.
        Catalogued = "in the catalogue",
        /// `--known`, the baseline or an `expect` excuses it.
        Known = "known",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::report) struct Place {
    pub standing: Standing,
    /// Whether it takes NaN, infinities or overflow.
    pub needs_extremes: bool,
    /// Puts a failure without a reach after those with one.
    pub(super) unranked: bool,
    pub reach: Option<Reach>,
    /// Whether no framework sends the case.
    pub unsent: bool,
    pub status: Status,
}

/// All the failures of one fault, or those of one engine that no fault explains.
#[derive(Debug, Default)]
pub(in crate::report) struct FailureGroup {
    pub culprit: Culprit,
    pub fault: Option<Fault>,
    pub cases: CaseCount,
    /// Passes are counted only for a fault.
    pub checks: FaultCounts,
    pub picks: Picks,
    /// Whether its cases are only examples of the checks that were counted.
    pub is_sample: bool,
    /// The run's own faults that explain some of them.
    pub found_as: BTreeSet<String>,
    /// Its reproducers: each file's name and path.
    pub files: Vec<(&'static str, String)>,
    /// The catalogue's faults that explain some of them.
    pub catalogued: BTreeSet<String>,
    /// The faults that would explain some of them, on another library or GPU.
    pub(super) alike: BTreeSet<String>,
    /// Patterns for the kernels that failed.
    pub kernels: BTreeSet<String>,
    /// Kernels that have been made into those.
    pub(super) launched: BTreeSet<String>,
    pub(super) algos: BTreeSet<Algo>,
    pub(super) outreaches_fault: bool,
    pub(super) outreaches_baseline: bool,
    pub(super) devices: BTreeSet<usize>,
    pub(super) symptoms: BTreeMap<(Place, Operation, DataType), Symptom>,
}

/// Those of a group's failures that have one place, operation and type.
#[derive(Debug)]
pub(in crate::report) struct Symptom {
    pub cases: CaseCount,
    pub(super) layouts: BTreeSet<Layout>,
    /// The smallest case, which is the easiest to study.
    pub example: Failure,
    /// Whether it is none of the fault's own examples, its work, and the length of its name.
    pub(super) size: (bool, u128, usize),
}

impl FailureGroup {
    /// An empty one, for failures such as this.
    pub fn new(culprit: Culprit, finding: &Finding) -> Self {
        Self { culprit, fault: finding.fault.map(|label| label.fault.clone()), ..Self::default() }
    }

    pub fn add(&mut self, case: &JudgedCase, result: &DeviceResult, finding: &Finding) {
        let (conv, device) = (&case.selected.case, &result.device.record.info);
        let fault = finding.fault.map(|label| label.fault);
        self.cases.add(case);
        self.checks.failed += 1;
        self.devices.insert(result.device.index);
        self.algos.insert(finding.algo.family());

        let check = result.check(finding).filter(|check| check.status.is_failure());
        let catalogued = check.and_then(|check| {
            let fault = Faults::catalogue().explain(conv, check, device);
            fault.filter(|fault| !fault.is_outreached_by(check))
        });
        let alike = check
            .filter(|_| catalogued.is_none())
            .and_then(|check| Faults::catalogue().resemble(conv, check));
        let alike = finding
            .fault
            .filter(|it| !it.is_seen)
            .map(|it| it.fault)
            .or(alike.filter(|it| !it.seen.holds(device.into())));
        self.alike.extend(alike.map(|it| format!("{}, {}", gist(&it.name), it.seen.in_words())));
        if let Some(Check { kernels, .. }) =
            check.filter(|it| !it.kernels.iter().all(|name| self.launched.contains(name)))
        {
            self.launched.extend(kernels.iter().cloned());
            self.kernels.extend(families(kernels));
        }
        self.catalogued.extend(catalogued.map(|fault| fault.name.clone()));
        let outreaches_fault = finding
            .fault
            .is_some_and(|it| it.is_seen && it.reaches_further && it.source != FaultSource::Found);
        self.outreaches_fault |= outreaches_fault;
        self.outreaches_baseline |= finding.outreaches_baseline;
        check.iter().for_each(|check| self.picks.add(case, check, result.platform()));

        let standing = match (&finding.excuse, catalogued) {
            (Some(_), _) => Standing::Known,
            (None, Some(_)) if !outreaches_fault && !finding.outreaches_baseline => {
                Standing::Catalogued
            }
            _ => Standing::New,
        };
        let reach = finding.concerns();
        let place = Place {
            standing,
            needs_extremes: finding.needs_extremes,
            unranked: reach.is_none(),
            reach,
            unsent: case.selected.settings.recorded.is_none()
                && !unsent(conv, &finding.algo, result.platform()).is_empty(),
            status: finding.status,
        };
        let elements = |role| u128::from(conv.shape(role).elements());
        let work = elements(Role::Input) * elements(Role::Filter);
        let size = (!fault.is_some_and(|fault| fault.has_example(conv)), work, case.name.len());
        let example = || Failure::new(case, result, finding);
        let symptom = self.symptoms.entry((place, Operation::of(conv), conv.input.data_type));
        let symptom = symptom.or_insert_with(|| Symptom {
            cases: CaseCount::default(),
            layouts: BTreeSet::new(),
            example: example(),
            size,
        });
        symptom.cases.add(case);
        symptom.layouts.insert(conv.input.layout);
        if size < symptom.size {
            (symptom.example, symptom.size) = (example(), size);
        }
    }

    /// That of its foremost failure.
    pub fn place(&self) -> Place {
        let standings = self.symptoms.keys().map(|(place, ..)| place.standing);
        let mut place =
            Place { standing: standings.min().expect("it has a failure"), ..self.foremost().0 };
        if let Some(fault) = self.as_found() {
            // Its smallest example has only the settings that the failure needs.
            let smallest = fault.smallest();
            place.unsent &=
                !unsent(&smallest.case, &smallest.check.algo, Platform::default()).is_empty();
            place.reach = place.reach.map(|_| fault.reach);
        } else if let Some(fault) =
            self.fault.as_ref().filter(|_| self.is_sample && self.culprit.is_fault())
        {
            // A hunt keeps only the first failure of a fault that it knew.
            place.reach = place.reach.map(|reach| reach.min(fault.reach));
        }
        place
    }

    /// The smallest case in its foremost place.
    pub fn example(&self) -> &Failure {
        &self.foremost().1.example
    }

    fn foremost(&self) -> (Place, &Symptom) {
        let symptoms = self.symptoms.iter().map(|(&(place, ..), symptom)| (place, symptom));
        // A fault that was found is one thing, whichever of its failures the catalogue has.
        let floor = if self.as_found().is_some() { Standing::Catalogued } else { Standing::New };
        let order = |place: Place| Place { standing: place.standing.max(floor), ..place };
        let foremost = symptoms.min_by_key(|&(place, symptom)| (order(place), symptom.size));
        foremost.expect("it has a failure")
    }

    pub fn is_known(&self) -> bool {
        self.place().standing == Standing::Known
    }

    /// The fault, if the run found it and so knows more of it than these failures show.
    fn as_found(&self) -> Option<&Fault> {
        let is_own = matches!(self.culprit, Culprit::Fault(FaultSource::Found, _));
        self.fault.as_ref().filter(|_| is_own && self.is_sample)
    }

    /// The ways in which it failed, the worst first.
    pub fn raw_statuses(&self) -> BTreeSet<Status> {
        let written =
            self.as_found().into_iter().flat_map(|fault| &fault.symptoms).map(|it| it.status);
        self.symptoms.keys().map(|(place, ..)| place.status).chain(written).collect()
    }

    /// The algorithms and engines that failed, without their knobs.
    pub fn algos(&self) -> BTreeSet<Algo> {
        let written = self.as_found().into_iter().flat_map(|fault| &fault.engines);
        written.map(|(_, algo)| algo.family()).chain(self.algos.iter().cloned()).collect()
    }
}

//! A hunt's faults, known and found, and what becomes of each failure.

mod jobs;

use std::{
    collections::BTreeMap,
    mem,
    ops::ControlFlow::{self, Continue},
    sync::Arc,
};

use itertools::Itertools;

use super::{
    News,
    drawing::Drawing,
    folder::{Findings, Folder, keep_in},
    jobs::{Job, Jobs},
    totals::Totals,
};
use crate::{
    compiler::{CaseId, Test},
    conv::{Algo, Case, Direction},
    fault::{Age, Example, Fault, Faults, Stack},
    journal::{DeviceRecord, Ending, FAULTS_FILE, Fate, RECHECKS, Recheck, Selected},
    oracle::Status,
    outcome::{Check, Outcome, Reach},
    runner::RunSaver,
};

/// Failures that are kept for each fault whose recheck will say what they are.
const HELD: usize = 16;
/// Further studies of one fault in one start of a hunt.
const STUDIES: u32 = 5;
/// A fault is studied again when its precision falls to this share of what its last study left.
const CONTRADICTED: f64 = 0.97;

#[derive(Default)]
struct Studies {
    count: u32,
    is_running: bool,
    /// Whether the fault has taken in another since the running one began.
    is_stale: bool,
    precision: Option<f64>,
}

pub(super) struct Ledger<'a> {
    pub saver: RunSaver<'a>,
    folder: Folder,
    pub tell: &'a dyn Fn(News<'_>),
    /// The devices are of one model, so any speaks for all.
    pub device: DeviceRecord,
    pub known: Faults,
    pub found: Faults,
    pub totals: Totals,
    pub jobs: Jobs,
    pub has_found: bool,
    /// By the name of each fault that is still to be rechecked, the failures that are like it.
    held: BTreeMap<String, Vec<Example>>,
    studies: BTreeMap<String, Studies>,
    /// Those of this start, which a condition that narrows may leave unexplained.
    journaled: Vec<Example>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        (saver, folder): (RunSaver<'a>, Folder),
        findings: Findings,
        device: DeviceRecord,
        tell: &'a dyn Fn(News<'_>),
    ) -> Self {
        let (Findings { mut totals, found, known }, stack) = (findings, Stack::from(&device.info));
        let (mut jobs, mut held, record) = (Jobs::new(), BTreeMap::new(), &mut totals.record);
        for fault in known.0.iter().sorted_by_key(|it| (it.is_fatal(), it.reach)) {
            let is_settled = fault.seen.is_elsewhere(stack)
                || (fault.seen.holds(stack) && fault.score.is_tested);
            if record
                .rechecks
                .get(&fault.name)
                .map_or(record.only_rechecks || !is_settled, |it| it.is_due)
            {
                let due = Recheck {
                    fate: Fate::NotRechecked,
                    detail: "the time ran out".to_owned(),
                    is_due: true,
                };
                record.rechecks.insert(fault.name.clone(), due);
                held.insert(fault.name.clone(), Vec::new());
                jobs.backlog.push_back(Job::Recheck(fault.clone().into()));
            }
        }
        Self {
            saver,
            folder,
            tell,
            device,
            known,
            found,
            totals,
            jobs,
            has_found: false,
            held,
            studies: BTreeMap::new(),
            journaled: Vec::new(),
        }
    }

    /// Those that are still to be rechecked.
    fn due(&self) -> impl Iterator<Item = &Fault> {
        self.known.0.iter().filter(|fault| self.held.contains_key(&fault.name))
    }

    /// The engines that some fault or open failure is expected to fail on a case, and how.
    pub fn expected(&self, case: &Case) -> Vec<(Algo, Status)> {
        let unsure = self.found.0.iter().chain(self.due()).flat_map(|fault| fault.expected(case));
        unsure.chain(self.known.expected(case, &self.device.info)).collect()
    }

    /// The engines that have a fault in this direction, which no first choice has shown yet.
    pub fn suspects(&self, direction: Direction) -> Vec<Algo> {
        let faults = self.found.0.iter().chain(self.known.on(&self.device.info));
        let hidden = faults.filter(|fault| fault.reach != Reach::Default);
        hidden.flat_map(|fault| fault.engines_of(direction)).map(Algo::family).collect()
    }

    pub fn save(&mut self) -> ControlFlow<Ending> {
        for position in 0..self.found.0.len() {
            let mut fault = self.found.0.remove(position);
            fault
                .rescore(self.found.0.iter().chain(self.known.on(&self.device.info).collect_vec()));
            self.found.0.insert(position, fault);
        }
        self.totals.record.carried.extend(self.known.0.iter().map(|fault| fault.name.clone()));
        self.saver.write(|writer| {
            writer
                .check_folder()
                .and_then(|()| keep_in(writer.folder(), &self.totals, [&self.found, &self.known]))
        })
    }

    fn journal(&mut self, failure: &Example) -> ControlFlow<Ending> {
        let Example { case, settings, check, test } = failure;
        let mut record = self.saver.record(
            case,
            &self.device,
            Outcome { checks: vec![check.clone()], ..Outcome::default() },
        );
        // What comes of a fault's examples is of no test of the space.
        let test = test.clone().unwrap_or_else(|| {
            Arc::new(Test { class: RECHECKS.to_owned(), path: FAULTS_FILE.to_owned(), line: 1 })
        });
        (record.entry, record.class) = (self.totals.entries, test.class.clone());
        self.totals.entries += 1;
        self.journaled.push(failure.clone());
        let selected = Selected {
            entry: record.entry,
            id: CaseId(record.entry),
            class: record.class.clone(),
            case: case.clone(),
            source: format!("{}:{}", test.path, test.line),
            settings: settings.clone(),
            expect: Vec::new(),
        };
        self.saver.write(|writer| writer.add(&selected, &record))
    }

    /// Holds the checks of a drawn case against the conditions that were found.
    pub fn observe(&mut self, case: &Case, checks: &[Check]) {
        let mut contradicted = Vec::new();
        for fault in &mut self.found.0 {
            let is_inside =
                fault.engines_of(case.direction).next().is_some() && fault.condition.holds(case);
            let has_passed =
                is_inside && checks.iter().any(|check| fault.is_passed_by(case, check));
            let shows = |check: &Check| {
                fault.shows_as(check.status, check.cause) && fault.is_run_by(case, check)
            };
            if is_inside || checks.iter().any(shows) {
                fault.note(case, checks, Age::Fresh);
            }
            let studies = self.studies.get(&fault.name);
            if has_passed && studies.is_none_or(|it| it.count < STUDIES && !it.is_running) {
                let now = fault
                    .evidence
                    .score(&fault.condition, |_| true)
                    .and_then(|score| score.precision);
                let before = studies.and_then(|it| it.precision).unwrap_or(1.0);
                contradicted.extend(
                    now.is_some_and(|now| now < CONTRADICTED * before).then(|| fault.name.clone()),
                );
            }
        }
        contradicted.iter().for_each(|name| self.study(name));
    }

    fn study(&mut self, name: &str) {
        let studies = self.studies.entry(name.to_owned()).or_default();
        studies.is_stale = studies.is_running;
        if let Some(fault) =
            self.found.named(name).filter(|_| !studies.is_running && studies.count < STUDIES)
        {
            (studies.count, studies.is_running) = (studies.count + 1, true);
            self.jobs.backlog.push_back(Job::Study(fault.clone().into()));
        }
    }

    /// Counts a failure under the fault that explains it, or else has it wait for triage.
    pub fn take_failure(&mut self, failure: Example) -> ControlFlow<Ending> {
        let Example { case, check, .. } = &failure;
        let like =
            self.due().find(|fault| fault.strikes(case, check)).map(|fault| fault.name.clone());
        if let Some(held) = like.and_then(|name| self.held.get_mut(&name)) {
            held.extend((held.len() < HELD).then_some(failure));
            return Continue(());
        }
        let given = self.known.explain(case, check, &self.device.info);
        if let Some(fault) =
            given.filter(|fault| !fault.is_outreached_by(check) && fault.vouches_for(case))
        {
            return if self.totals.count_failure(&fault.name) {
                self.journal(&failure)
            } else {
                Continue(())
            };
        }
        let name =
            self.found.explain(case, check, &self.device.info).map(|fault| fault.name.clone());
        let Some(fault) = self.found.0.iter_mut().find(|fault| Some(&fault.name) == name.as_ref())
        else {
            let outreached =
                given.filter(|fault| fault.vouches_for(case) && fault.has_graph_of(case));
            return match outreached
                .and_then(|fault| fault.reaching(&failure, (&self.device.info).into()))
            {
                Some(fault) => self.take_outreached(fault, &failure),
                None => {
                    self.jobs.offer(failure);
                    Continue(())
                }
            };
        };
        self.totals.count_failure(&fault.name);
        // Another engine may run the same kernel.
        if fault.has_graph_of(case) && fault.engines.iter().all(|(_, own)| !own.has_knobs()) {
            fault.add_engine(case.direction, &check.algo.family());
        }
        if fault.consider(&failure) {
            self.journal(&failure)?;
            self.publish(&name.unwrap_or_default(), &[])?;
        }
        Continue(())
    }

    /// It is news, but keeps the condition that it has.
    fn take_outreached(&mut self, mut fault: Fault, failure: &Example) -> ControlFlow<Ending> {
        fault.name = self.found.free_name(&fault.name, &self.known);
        let name = fault.name.clone();
        self.studies.entry(name.clone()).or_default().count = STUDIES;
        (self.tell)(News::Fault {
            name: &name,
            summary: fault.summary(),
            seconds: self.saver.seconds(),
        });
        self.found.0.push(fault);
        self.has_found = true;
        self.totals.count_failure(&name);
        self.journal(failure)?;
        self.publish(&name, &[])
    }

    fn publish(&mut self, name: &str, gone: &[String]) -> ControlFlow<Ending> {
        self.save()?;
        let Some(found) = self.found.named(name) else { return Continue(()) };
        self.saver.write(|_| self.folder.save_fault(found, gone))
    }

    /// Takes what the jobs have so far, and writes all down. An error is kept by the saver.
    pub fn close(&mut self, drawing: &mut Drawing) {
        self.jobs.close();
        let _ = self.take_ended(drawing);
        for failure in mem::take(&mut self.held).into_values().flatten() {
            let _ = self.take_failure(failure);
        }
        // What no job has begun on is a failure all the same.
        for failure in self.jobs.waiting().cloned().collect_vec() {
            let _ = self.journal(&failure);
        }
        self.totals.note(self.saver.seconds(), self.found.0.len(), true);
        let _ = self.save();
        let _ = self
            .found
            .0
            .iter()
            .try_for_each(|fault| self.saver.write(|_| self.folder.save_fault(fault, &[])));
    }
}

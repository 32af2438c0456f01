//! The stream of a run's cases, in the order of the specs, each with what its results mean.

use std::{cmp::Reverse, collections::BinaryHeap, thread};

use super::{
    Runs,
    runs::Device,
    text::{listed, one_line},
};
use crate::{
    framework::Platform,
    journal::{self, CaseRecord, Journal, JournalError, Repetition, RunRecord, Selected},
    known::{Finding, Judge, Judgement, Knowledge, Subject, Verdict},
    oracle::Status,
    outcome::Check,
};

/// Cases that are read ahead of the one being reported.
const BATCH: usize = 256;

/// A case of a test with all its results.
pub(super) struct JudgedCase<'a> {
    pub run: &'a RunRecord,
    pub selected: Selected,
    pub name: String,
    /// One for each device that ran it, the worst first.
    pub results: Vec<DeviceResult<'a>>,
    /// The groups of devices that still owe a result.
    pub owed: Vec<&'a str>,
}

pub(super) struct DeviceResult<'a> {
    pub device: &'a Device,
    pub record: CaseRecord,
    pub judgement: Judgement<'a>,
}

impl DeviceResult<'_> {
    /// The worst first.
    fn order(&self) -> impl Ord + use<> {
        let reach = self.judgement.findings.first().map(Finding::reach_order);
        (self.judgement.verdict, reach, self.record.status, self.device.index)
    }

    pub fn platform(&self) -> Platform {
        (&self.device.record.info).into()
    }

    pub fn check(&self, finding: &Finding) -> Option<&Check> {
        finding.check.map(|position| &self.record.checks[position])
    }
}

impl<'a> JudgedCase<'a> {
    /// The worst verdict; none while a result is owed, unless the case has failed already.
    pub fn verdict(&self) -> Option<Verdict> {
        let worst = self.results.first()?.judgement.verdict;
        (worst == Verdict::Failed || self.owed.is_empty()).then_some(worst)
    }

    /// The worst raw status, where there is a verdict.
    pub fn status(&self) -> Option<Status> {
        self.verdict().and(self.results.iter().map(|result| result.record.status).min())
    }

    pub fn is_complete(&self) -> bool {
        !self.results.is_empty() && self.owed.is_empty()
    }

    pub fn not_run(&self) -> String {
        if self.run.on == Repetition::Any || self.owed.is_empty() {
            return "not run".to_owned();
        }
        format!("not run on {}", listed(self.owed.iter().map(|group| one_line(group)), 8))
    }

    /// Those of all its devices.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.results.iter().flat_map(|result| &result.record.checks)
    }

    /// The same, each after what it ran on.
    pub fn checks_on(&self) -> impl Iterator<Item = (Platform, &Check)> {
        self.results
            .iter()
            .flat_map(|result| result.record.checks.iter().map(|check| (result.platform(), check)))
    }

    pub fn findings(&self) -> impl Iterator<Item = (&DeviceResult<'a>, &Finding<'a>)> {
        let results = self.results.iter();
        results.flat_map(|result| result.judgement.findings.iter().map(move |f| (result, f)))
    }

    /// The known failures that now pass on every device.
    pub fn fixed(&self) -> impl Iterator<Item = &String> {
        let known = self.results.first().filter(|_| self.is_complete());
        let candidates = known.into_iter().flat_map(|result| &result.judgement.fixed);
        candidates.filter(|fixed| self.results.iter().all(|r| r.judgement.fixed.contains(fixed)))
    }

    /// A check that did not fit in memory, and that the case cannot do without.
    pub fn unfit(&self) -> Option<&Check> {
        self.results.iter().find_map(|result| result.record.checks.get(result.judgement.unfit?))
    }

    pub fn seconds(&self) -> f64 {
        self.results.iter().map(|result| result.record.seconds).sum()
    }
}

impl Runs {
    /// Calls `visit` with each case, while another thread reads and judges those after it.
    pub(super) fn each_case<'a>(
        &'a self,
        knowledge: Knowledge<'a>,
        mut visit: impl FnMut(&JudgedCase<'a>) -> Result<(), JournalError>,
    ) -> Result<(), JournalError> {
        let (batches, received) = crossbeam::channel::bounded(2);
        thread::scope(|scope| {
            let reader = scope.spawn(move || {
                let mut batch = Vec::with_capacity(BATCH);
                self.read(knowledge, |case| {
                    batch.push(case);
                    batch.len() < BATCH || batches.send(batch.split_off(0)).is_ok()
                })?;
                // Nobody listens once `visit` has failed, and its error is the one to give.
                batches.send(batch).ok();
                Ok(())
            });
            received.into_iter().try_for_each(|batch| batch.iter().try_for_each(&mut visit))?;
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Merges the folders by entry, for as long as `take` wants more.
    fn read<'a>(
        &'a self,
        knowledge: Knowledge<'a>,
        mut take: impl FnMut(JudgedCase<'a>) -> bool,
    ) -> Result<(), JournalError> {
        let mut shards = Vec::new();
        let mut order = BinaryHeap::new();
        for (position, journal) in self.journals.iter().enumerate() {
            let mut entries = journal.entries()?;
            let next = entries.next().transpose()?;
            order.extend(next.as_ref().map(|(selected, _)| Reverse((selected.entry, position))));
            let devices: Vec<_> = self.devices.iter().filter(|d| d.journal == position).collect();
            shards.push((Shard { journal, devices, groups: journal.run.groups() }, entries, next));
        }
        // Whole runs on different models have each entry once, and it is reported once.
        let (is_whole, mut held) = (self.hunts.is_none(), None::<JudgedCase<'a>>);
        while let Some(Reverse((entry, position))) = order.pop() {
            let (shard, entries, next) = &mut shards[position];
            let Some((selected, records)) = next.take() else { continue };
            let mut case = shard.judge(knowledge, selected, records)?;
            *next = entries.next().transpose()?;
            order.extend(next.as_ref().map(|(selected, _)| Reverse((selected.entry, position))));
            if let Some(JudgedCase { results, owed, .. }) = held.take() {
                case.results.extend(results);
                case.owed.extend(owed);
                case.results.sort_by_key(DeviceResult::order);
            }
            if is_whole && order.peek().is_some_and(|Reverse((next, _))| *next == entry) {
                held = Some(case);
            } else if !take(case) {
                break;
            }
        }
        Ok(())
    }
}

struct Shard<'a> {
    journal: &'a Journal,
    devices: Vec<&'a Device>,
    groups: Vec<&'a str>,
}

impl<'a> Shard<'a> {
    fn judge(
        &self,
        knowledge: Knowledge<'a>,
        selected: Selected,
        records: Vec<CaseRecord>,
    ) -> Result<JudgedCase<'a>, JournalError> {
        let run = &self.journal.run;
        let name = records.first().map_or_else(|| selected.case.to_string(), |r| r.name.clone());
        let Selected { class, case, settings, expect, .. } = &selected;
        let subject = Subject { class, name: &name, case, selectors: &settings.algo, expect };
        let mut results = Vec::with_capacity(records.len());
        let ran_on = |group: &str| {
            let mut devices = records.iter().filter_map(|record| run.device(&record.device));
            devices.any(|device| run.on.group(&device.label, &device.info) == group)
        };
        let owed = self.groups.iter().copied().filter(|group| !ran_on(group)).collect();
        let (finished, unfinished) = (records.len(), run.unfinished_of(selected.entry, &records));
        for record in records.into_iter().chain(unfinished) {
            let device = self.devices.iter().find(|device| device.record.label == record.device);
            let device = *device.ok_or_else(|| JournalError::Damaged {
                path: self.journal.folder.join(journal::RUN),
                line: 1,
                cause: format!("it lacks the device {} of a result", one_line(&record.device)),
            })?;
            let (work, passes) = (run.work, run.passes);
            let judge = Judge { knowledge, device: &device.record.info, work, passes };
            let judgement = judge.judge(subject, &record.checks);
            let judgement = if results.len() < finished { judgement } else { judgement.so_far() };
            results.push(DeviceResult { device, record, judgement });
        }
        results.sort_by_key(DeviceResult::order);
        Ok(JudgedCase { run, selected, name, results, owed })
    }
}

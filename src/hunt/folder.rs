//! The files that a hunt's folder has besides a run's.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use askama::Template;
use serde::{Deserialize, Serialize};

use super::totals::Totals;
use crate::{
    conv::{Algo, Case, Direction},
    fault::{Clause, Example, Fault, Faults, Symptom},
    journal::{FAULTS_FILE, HUNT_FILE, HuntRecord, Journal, JournalError, KERNELS_FILE, RunRecord},
    outcome::DeviceInfo,
    plumbing::{remove_if_present, replace_json, replace_text},
    report::reach_in_words,
    repro::{Sighting, Subject},
};

/// `hunt.json`: the totals that reports read, and the faults with all that triage knows of them.
#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(flatten)]
    record: HuntRecord,
    found: Vec<Found>,
}

#[derive(Serialize, Deserialize)]
struct Found {
    name: String,
    engines: BTreeSet<(Direction, Algo)>,
    symptoms: BTreeSet<Symptom>,
    clause: Clause,
    smallest: Example,
    widest: Example,
    near_misses: Vec<Case>,
}

impl Found {
    fn of(fault: &Fault) -> Option<Self> {
        let Fault { name, engines, symptoms, near_misses, .. } = fault.clone();
        let [smallest, widest] = [fault.smallest(), fault.widest()].map(Example::clone);
        let clause = fault.clause()?.clone();
        Some(Self { name, engines, symptoms, clause, smallest, widest, near_misses })
    }

    fn fault(self) -> Fault {
        let algo = self.widest.check.algo.clone();
        let mut fault = Fault::learnt(self.widest, algo, self.clause);
        (fault.name, fault.engines, fault.symptoms) = (self.name, self.engines, self.symptoms);
        fault.examples.insert(0, self.smallest);
        fault.near_misses = self.near_misses;
        fault
    }
}

/// Where a stopped hunt goes on from.
pub(crate) fn kept_in(journal: &Journal) -> Result<(Totals, Faults), JournalError> {
    let Kept { record, found } = journal.hunt()?;
    let kernels = journal.text(KERNELS_FILE)?.lines().map(str::to_owned).collect();
    let entries = journal.selected()?.try_fold(0, |_, it| it.map(|it| it.entry + 1))?;
    let fault = |found: Found| found.fault().seen_on(&journal.run.devices[0].info);
    Ok((
        Totals { record, kernels, entries, ..Totals::default() },
        Faults(found.into_iter().map(fault).collect()),
    ))
}

#[derive(Template)]
#[template(path = "hunt/report.md", escape = "none")]
struct Report<'a> {
    summary: String,
    model: &'a str,
    cudnn: String,
    engines: String,
    reach: String,
    reason: String,
    smallest: String,
    widest: String,
    programs: Vec<String>,
}

pub(crate) struct Folder {
    path: PathBuf,
    device: DeviceInfo,
    /// The variables that change results.
    switches: Vec<(String, String)>,
}

impl Folder {
    pub fn new(path: &Path, run: &RunRecord, device: &DeviceInfo) -> Self {
        let switches = run.switches().map(|(name, value)| (name.clone(), value.clone())).collect();
        Self { path: path.to_owned(), device: device.clone(), switches }
    }

    /// Writes `faults/NAME/`, and removes the folders of the faults that have become a part of it.
    pub(super) fn save_fault(&self, found: &Fault, gone: &[String]) -> Result<(), JournalError> {
        let subject = self.subject(found.widest());
        let mut programs = Vec::new();
        writing(&self.path, &format!("faults/{}", found.name), |folder| {
            fs::create_dir_all(folder)?;
            let sources = [
                ("repro.cu", "cuDNN alone", subject.source()),
                ("repro.py", "stock PyTorch", subject.pytorch()),
            ];
            for (name, with, source) in sources {
                programs.push(match &source {
                    Ok(_) => format!("`{name}` runs the second case with {with}."),
                    Err(why) => format!("There is no `{name}`: {why}."),
                });
                source.map_or_else(
                    |_| remove_if_present(&folder.join(name)),
                    |it| replace_text(&folder.join(name), &it),
                )?;
            }
            replace_text(
                &folder.join("report.md"),
                &self.report(found, programs).render().map_err(io::Error::other)?,
            )
        })?;
        gone.iter().try_for_each(|name| {
            writing(&self.path, &format!("faults/{name}"), |path| match path.exists() {
                true => fs::remove_dir_all(path),
                false => Ok(()),
            })
        })
    }

    fn subject(&self, Example { case, settings, check, .. }: &Example) -> Subject {
        let seen = Sighting {
            check: check.clone(),
            device: Some(self.device.clone()),
            environment: self.switches.clone(),
        };
        Subject {
            case: case.clone(),
            settings: settings.clone(),
            algo: check.algo.clone(),
            seen: Some(seen),
        }
    }

    fn report(&self, found: &Fault, programs: Vec<String>) -> Report<'_> {
        let Example { case, check, .. } = found.widest();
        let engines = found.engines.iter().map(|(direction, algo)| format!("{direction} `{algo}`"));
        let reason = check.reason.as_deref().unwrap_or_default().lines().next().unwrap_or_default();
        Report {
            summary: found.summary(),
            model: &self.device.model,
            cudnn: self.device.cudnn().map_or("none".to_owned(), |version| version.to_string()),
            engines: Vec::from_iter(engines).join(", "),
            reach: reach_in_words(case, check, (&self.device).into())
                .unwrap_or_else(|| "unknown".to_owned()),
            reason: format!("`{}` is `{}` there:\n\n    {reason}", check.algo, check.status),
            smallest: found.smallest().line(),
            widest: found.widest().line(),
            programs,
        }
    }
}

fn writing(
    folder: &Path,
    name: &str,
    write: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), JournalError> {
    let path = folder.join(name);
    write(&path).map_err(|error| JournalError::Write(path, error))
}

pub(crate) fn keep_in(folder: &Path, totals: &Totals, faults: &Faults) -> Result<(), JournalError> {
    let kernels: String = totals.kernels.iter().map(|name| format!("{name}\n")).collect();
    let kept = Kept {
        record: totals.record.clone(),
        found: faults.0.iter().filter_map(Found::of).collect(),
    };
    writing(folder, FAULTS_FILE, |path| replace_text(path, &faults.text()))?;
    writing(folder, KERNELS_FILE, |path| replace_text(path, &kernels))?;
    writing(folder, HUNT_FILE, |path| replace_json(path, &kept))
}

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
    journal::{
        FAULTS_FILE, FORMAT_VERSION, HUNT_FILE, HuntRecord, Journal, JournalError, KERNELS_FILE,
        RunRecord,
    },
    outcome::DeviceInfo,
    plumbing::{remove_if_present, replace_json, replace_text},
    report::reach_in_words,
    repro::{Sighting, Subject},
};

/// `hunt.json`: the totals that reports read, and what else going on needs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    #[serde(flatten)]
    pub record: HuntRecord,
    found: Vec<Found>,
    /// The lines of the journal.
    #[serde(skip)]
    pub(super) entries: u32,
    #[serde(skip)]
    pub(super) kernel_names: BTreeSet<String>,
}

/// A fault, as the file has it.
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
        Some(Self {
            name,
            engines,
            symptoms,
            clause: fault.clause()?.clone(),
            smallest,
            widest,
            near_misses,
        })
    }
}

impl Kept {
    pub(super) fn take_faults(&mut self, device: &DeviceInfo) -> Faults {
        let fault = |Found { name, engines, symptoms, clause, smallest, widest, near_misses }| {
            let algo = widest.check.algo.clone();
            let mut fault = Fault::learnt(widest, algo, clause).seen_on(device);
            (fault.name, fault.engines, fault.symptoms) = (name, engines, symptoms);
            fault.examples.insert(0, smallest);
            fault.near_misses = near_misses;
            fault
        };
        Faults(self.found.drain(..).map(fault).collect())
    }

    pub fn new(seed: u64) -> Self {
        let record = HuntRecord { format_version: FORMAT_VERSION, seed, ..HuntRecord::default() };
        Self { record, ..Self::default() }
    }

    /// Writes a new hunt's files, so that its folder is whole from the moment it is a run's.
    pub fn start(&self, folder: &Path) -> Result<(), JournalError> {
        writing(folder, FAULTS_FILE, |path| replace_text(path, &Faults::default().text()))?;
        writing(folder, KERNELS_FILE, |path| replace_text(path, ""))?;
        writing(folder, HUNT_FILE, |path| replace_json(path, self))
    }

    pub fn read(journal: &Journal) -> Result<Self, JournalError> {
        let names = journal.text(KERNELS_FILE)?;
        let entries =
            journal.selected()?.try_fold(0, |_, selected| selected.map(|it| it.entry + 1))?;
        Ok(Self {
            entries,
            kernel_names: names.lines().map(str::to_owned).collect(),
            ..journal.hunt()?
        })
    }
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

    pub(super) fn save(&self, totals: &Totals, faults: &Faults) -> Result<(), JournalError> {
        let kernels: String = totals.kernels.iter().map(|name| format!("{name}\n")).collect();
        let kept = Kept {
            record: totals.record.clone(),
            found: faults.0.iter().filter_map(Found::of).collect(),
            ..Kept::default()
        };
        writing(&self.path, FAULTS_FILE, |path| replace_text(path, &faults.text()))?;
        writing(&self.path, KERNELS_FILE, |path| replace_text(path, &kernels))?;
        writing(&self.path, HUNT_FILE, |path| replace_json(path, &kept))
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
            reach: reach_in_words(case, check).unwrap_or_else(|| "unknown".to_owned()),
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

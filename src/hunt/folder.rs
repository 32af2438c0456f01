//! The files that a hunt's folder has besides a run's.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    slice,
};

use askama::Template;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::totals::Totals;
use crate::{
    fault::{Age, Evidence, Example, Fault, Faults, Symptom},
    journal::{
        FAULTS_FILE, HUNT_FILE, HuntRecord, Journal, JournalError, KERNELS_FILE, RECHECKS,
        RunRecord,
    },
    outcome::DeviceInfo,
    plumbing::{remove_if_present, replace_json, replace_text},
    report::reach_in_words,
    repro::{Sighting, Subject},
};

/// A fault's table of cases and results, in its folder.
const CASES_FILE: &str = "cases.tsv";

/// What a hunt has come to so far.
#[derive(Default)]
pub(crate) struct Findings {
    pub totals: Totals,
    pub found: Faults,
    pub known: Faults,
}

/// `hunt.json`: the totals that reports read, and what the file of faults does not say of their examples.
#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(flatten)]
    record: HuntRecord,
    found: Vec<Found>,
}

#[derive(Serialize, Deserialize)]
struct Found {
    name: String,
    symptoms: BTreeSet<Symptom>,
    smallest: Example,
    widest: Example,
}

/// Where a stopped hunt goes on from.
pub(crate) fn kept_in(journal: &Journal) -> Result<Findings, JournalError> {
    let Kept { record, found: kept } = journal.hunt()?;
    let kernels = journal.text(KERNELS_FILE)?.lines().map(str::to_owned).collect();
    let entries = journal.selected()?.try_fold(0, |_, it| it.map(|it| it.entry + 1))?;
    let [mut found, known] = Faults::of_hunt(journal, &record)?;
    for fault in &mut found.0 {
        // The hunts of 06d4404 kept no table.
        fault.evidence = Evidence::read(
            &journal.text(&format!("faults/{}/{CASES_FILE}", fault.name)).unwrap_or_default(),
        );
        if let Some(Found { symptoms, smallest, widest, .. }) =
            kept.iter().find(|it| it.name == fault.name)
        {
            (fault.summary, fault.symptoms, fault.examples) =
                (None, symptoms.clone(), vec![smallest.clone(), widest.clone()]);
            fault.note(&smallest.case, slice::from_ref(&smallest.check), Age::Example);
        }
    }
    Ok(Findings { totals: Totals { record, kernels, entries, ..Totals::default() }, found, known })
}

#[derive(Template)]
#[template(path = "hunt/report.md", escape = "none")]
struct Report<'a> {
    summary: String,
    model: &'a str,
    cudnn: String,
    engines: String,
    kernels: String,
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
            replace_text(&folder.join(CASES_FILE), &found.evidence.to_string())?;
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

    /// Writes the table of a recheck, under the letters and digits of its fault's name.
    pub(super) fn save_recheck(&self, fault: &Fault) -> Result<(), JournalError> {
        let name = String::from_iter(
            fault.name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }),
        );
        writing(&self.path, RECHECKS, |folder| {
            fs::create_dir_all(folder)?;
            replace_text(&folder.join(format!("{name}.tsv")), &fault.evidence.to_string())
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
            kernels: found.kernels.iter().map(|it| format!("`{it}`")).join(", "),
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

pub(crate) fn keep_in(
    folder: &Path,
    totals: &Totals,
    [found, known]: [&Faults; 2],
) -> Result<(), JournalError> {
    let kernels: String = totals.kernels.iter().map(|name| format!("{name}\n")).collect();
    let kept = |it: &Fault| Found {
        name: it.name.clone(),
        symptoms: it.symptoms.clone(),
        smallest: it.smallest().clone(),
        widest: it.widest().clone(),
    };
    let kept = Kept { record: totals.record.clone(), found: found.0.iter().map(kept).collect() };
    // First, so that after a kill it names every fault of the file that is not the hunt's own.
    writing(folder, HUNT_FILE, |path| replace_json(path, &kept))?;
    writing(folder, FAULTS_FILE, |path| replace_text(path, &found.text(known)))?;
    writing(folder, KERNELS_FILE, |path| replace_text(path, &kernels))
}

//! The files that a hunt's folder has besides a run's.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    found::{Example, Found},
    ledger::{HEADING, Ledger},
    totals::Totals,
};
use crate::{
    conv::Keyword,
    journal::{
        FAULTS_FILE, FORMAT_VERSION, HUNT_FILE, HuntRecord, Journal, JournalError, KERNELS_FILE,
        RunRecord,
    },
    known::{Framework, outside_contract, unsent},
    outcome::{DeviceInfo, Reach},
    plumbing::{remove_if_present, replace_file, replace_json},
    tools::repro::{Sighting, Subject},
};

/// `hunt.json`: the totals that reports read, and what else going on needs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    #[serde(flatten)]
    pub record: HuntRecord,
    pub(super) found: Vec<Found>,
    /// The lines of the journal.
    #[serde(skip)]
    pub(super) entries: u32,
    #[serde(skip)]
    pub(super) kernel_names: BTreeSet<String>,
}

impl Kept {
    pub fn new(seed: u64) -> Self {
        let record = HuntRecord { format_version: FORMAT_VERSION, seed, ..HuntRecord::default() };
        Self { record, ..Self::default() }
    }

    /// Writes a new hunt's files, so that its folder is whole from the moment it is a run's.
    pub fn start(&self, folder: &Path) -> Result<(), JournalError> {
        writing(folder, FAULTS_FILE, |path| text(path, HEADING))?;
        writing(folder, KERNELS_FILE, |path| text(path, ""))?;
        writing(folder, HUNT_FILE, |path| replace_json(path, self))
    }

    pub fn read(journal: &Journal) -> Result<Self, JournalError> {
        let path = journal.folder.join(KERNELS_FILE);
        let names = fs::read_to_string(&path).map_err(|error| JournalError::Read(path, error))?;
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

    pub(super) fn save(&self, totals: &Totals, ledger: &Ledger) -> Result<(), JournalError> {
        let kept =
            Kept { record: totals.record.clone(), found: ledger.found.clone(), ..Kept::default() };
        writing(&self.path, FAULTS_FILE, |path| text(path, &ledger.text()))?;
        writing(&self.path, KERNELS_FILE, |path| {
            replace_file(path, |out| {
                totals.kernels.iter().try_for_each(|name| writeln!(out, "{name}"))
            })
        })?;
        writing(&self.path, HUNT_FILE, |path| replace_json(path, &kept))
    }

    /// Writes `faults/NAME/`, and removes the folders of the faults that have become a part of it.
    pub(super) fn save_fault(&self, found: &Found, gone: &[String]) -> Result<(), JournalError> {
        let subject = self.subject(&found.widest);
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
                    |it| text(&folder.join(name), &it),
                )?;
            }
            text(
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

    fn subject(&self, Example { case, settings, check }: &Example) -> Subject {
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

    fn report(&self, found: &Found, programs: Vec<String>) -> Report<'_> {
        let Example { case, check, .. } = &found.widest;
        let by = |framework: &Framework| match framework.reach(case, check)? {
            Reach::Default => Some(format!("{framework} picks it by default")),
            _ => Some(format!("{framework}'s autotuning can pick it")),
        };
        let mut reach = vec![check.reach.map_or("unknown", Keyword::word).to_owned()];
        reach.extend(Framework::ALL.iter().filter_map(by));
        reach.extend(unsent(case).iter().map(|setting| format!("no framework sends {setting}")));
        reach.extend(outside_contract(case).map(str::to_owned));
        let engines = found.engines.iter().map(|(direction, algo)| format!("{direction} `{algo}`"));
        let reason = check.reason.as_deref().unwrap_or_default().lines().next().unwrap_or_default();
        Report {
            summary: found.summary(),
            model: &self.device.model,
            cudnn: self.device.cudnn().map_or("none".to_owned(), |version| version.to_string()),
            engines: Vec::from_iter(engines).join(", "),
            reach: reach.join("; "),
            reason: format!("`{}` is `{}` there:\n\n    {reason}", check.algo, check.status),
            smallest: found.smallest.candidate().to_string(),
            widest: found.widest.candidate().to_string(),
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

fn text(path: &Path, text: &str) -> io::Result<()> {
    replace_file(path, |out| out.write_all(text.as_bytes()))
}

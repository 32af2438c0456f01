//! What one hunt, or several together, came to beyond the few cases of their journals.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{
    fault::Faults,
    journal::{FAULTS_FILE, HuntRecord, Journal, JournalError, KERNELS_FILE, Moment},
    outcome::Reach,
    plumbing::{remove_if_present, replace_file, replace_text, resolved},
};

/// The folder that has one for each fault, and what those may hold.
pub(super) const FAULTS_FOLDER: &str = "faults";
const FAULT_FILES: [&str; 4] = ["report.md", "cases.tsv", "repro.cu", "repro.py"];

#[derive(Clone, Debug, Default)]
pub(super) struct Hunts {
    pub totals: HuntRecord,
    /// Each fault that they found, once.
    pub faults: Faults,
    /// The known faults, as their rechecks left them.
    pub carried: Faults,
    /// By a fault's name, the folder of its reproducers in the hunt where it reached furthest.
    folders: BTreeMap<String, (Reach, PathBuf)>,
    pub kernels: BTreeSet<String>,
    /// One for each hunt.
    pub timelines: Vec<Vec<Moment>>,
}

impl Hunts {
    pub fn read(journals: &[Journal]) -> Result<Self, JournalError> {
        let mut hunts = Self::default();
        for journal in journals {
            let mut record: HuntRecord = journal.hunt()?;
            hunts.kernels.extend(journal.text(KERNELS_FILE)?.lines().map(str::to_owned));
            let [found, carried] = Faults::of_hunt(journal, &record)?;
            hunts.carried.carry(&carried, &hunts.faults);
            for fault in found.0 {
                let counts = record.faults.remove(&fault.name).unwrap_or_default();
                let folder = (fault.reach, journal.folder.join(FAULTS_FOLDER).join(&fault.name));
                // What one hunt told apart stays apart in its own reports.
                let (name, gone) = match journals.len() {
                    1 => {
                        hunts.faults.0.push(fault.clone());
                        (fault.name, Vec::new())
                    }
                    _ => hunts.faults.enter(fault, &hunts.carried),
                };
                gone.iter().for_each(|gone| hunts.totals.join(gone, &name));
                add(&mut hunts.totals.faults, [(name.clone(), counts)]);
                let earlier =
                    gone.iter().chain([&name]).filter_map(|name| hunts.folders.remove(name));
                let widest = earlier.chain([folder]).min_by_key(|(reach, _)| *reach);
                hunts.folders.extend(widest.map(|folder| (name, folder)));
            }
            add(&mut hunts.totals.faults, record.faults);
            add(&mut hunts.totals.cases, record.cases);
            add(&mut hunts.totals.checks, record.checks);
            add(&mut hunts.totals.passed_in, record.passed_in);
            add(&mut hunts.totals.parts, record.parts);
            hunts.totals.only_rechecks |= record.only_rechecks;
            for (name, recheck) in record.rechecks {
                let earlier =
                    hunts.totals.rechecks.remove(&name).filter(|it| it.fate <= recheck.fate);
                hunts.totals.rechecks.insert(name, earlier.unwrap_or(recheck));
            }
            hunts.totals.in_planning += record.in_planning;
            for (name, engines) in record.left_out {
                add(hunts.totals.left_out.entry(name).or_default(), engines);
            }
            hunts.timelines.push(record.timeline);
        }
        Ok(hunts)
    }

    /// The files of the fault with this name, as paths from the folder of the reports.
    pub fn files_of(&self, name: &str) -> Vec<(&'static str, String)> {
        let exists =
            |file: &&str| self.folders.get(name).is_some_and(|it| it.1.join(file).exists());
        let files = FAULT_FILES.into_iter().filter(exists);
        files.map(|file| (file, format!("{FAULTS_FOLDER}/{name}/{file}"))).collect()
    }

    /// Gives a folder of merged reports the files that a hunt's own has.
    pub fn write_into(&self, out: &Path) -> io::Result<()> {
        replace_text(&out.join(FAULTS_FILE), &self.faults.text(&self.carried))?;
        replace_file(&out.join(KERNELS_FILE), |file| {
            self.kernels.iter().try_for_each(|name| writeln!(file, "{name}"))
        })?;
        let mut folders = self.folders.iter();
        folders
            .try_for_each(|(name, (_, from))| copy_fault(from, &out.join(FAULTS_FOLDER).join(name)))
    }
}

/// Copies the folder of one fault, if it has one.
pub(super) fn copy_fault(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() || resolved(from) == resolved(to) {
        return Ok(());
    }
    fs::create_dir_all(to)?;
    FAULT_FILES.iter().try_for_each(|name| match from.join(name) {
        file if file.exists() => fs::copy(file, to.join(name)).map(drop),
        _ => remove_if_present(&to.join(name)),
    })
}

fn add<K: Ord, V: Default + std::ops::AddAssign>(
    sums: &mut BTreeMap<K, V>,
    more: impl IntoIterator<Item = (K, V)>,
) {
    more.into_iter().for_each(|(key, value)| *sums.entry(key).or_default() += value);
}

//! A folder of merged reports keeps its shards' journals, and so can stand for the whole run.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{
    ReportError, Runs,
    hunt::{FAULTS_FOLDER, copy_fault},
    runs::seed,
};
use crate::{
    journal::{self, FAULTS_FILE, HUNT_FILE, Journal, JournalWriter, KERNELS_FILE},
    plumbing::{replace_file, resolved},
};

const SHARDS: &str = "shards";
/// Marks a copy that was made here, and that a later merge may therefore replace.
const MARK: &str = ".merged";
/// Results are first, as a hunt may be adding cases and each result needs its own. `run.json` is
/// last, as it is what makes a folder a run.
const FILES: [&str; 3] = [journal::RESULTS, journal::SELECTED, journal::RUN];
const HUNT_FILES: [&str; 3] = [HUNT_FILE, FAULTS_FILE, KERNELS_FILE];

/// Whether the folder stands for runs that were merged into it.
pub(crate) fn is_merged(folder: &Path) -> bool {
    !JournalWriter::holds_a_run(folder) && !copies_in(folder).is_empty()
}

/// Whether a merge made the folder.
pub(super) fn is_copy(folder: &Path) -> bool {
    folder.join(MARK).exists()
}

/// The runs that `folder` stands for: itself, or the shards that were merged into it.
pub(super) fn runs_in(folder: &Path) -> Vec<PathBuf> {
    if is_merged(folder) { copies_in(folder) } else { vec![folder.to_owned()] }
}

fn copies_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join(SHARDS)).into_iter().flatten().flatten();
    // A merge that was cut short may have left a copy without its `run.json`.
    let is_whole = |copy: &PathBuf| is_copy(copy) && copy.join(FILES[2]).exists();
    let mut copies: Vec<_> = entries.map(|entry| entry.path()).filter(is_whole).collect();
    copies.sort();
    copies
}

impl Runs {
    /// Opens `folders` for a merge into `out`, together with what was merged there before.
    pub fn open_into(folders: &[PathBuf], out: &Path) -> Result<Self, ReportError> {
        let taken = |folder: &Path, why: String| {
            let folder = folder.display();
            ReportError::Refused(format!("{folder} holds another run: choose another folder{why}"))
        };
        let mut runs = Self::open(folders)?;
        if JournalWriter::holds_a_run(out) {
            return Err(taken(out, String::new()));
        }
        if is_merged(out) {
            let all = [folders, &[out.to_owned()]].concat();
            runs = Self::open(&all).map_err(|error| taken(out, format!("\n{error}")))?;
        }
        for journal in &runs.journals {
            let copy = place_in(out, journal)?;
            let is_source = resolved(&copy) == resolved(&journal.folder);
            if !is_source && !is_copy(&copy) && JournalWriter::holds_a_run(&copy) {
                return Err(taken(&copy, String::new()));
            }
        }
        Ok(runs)
    }

    /// Copies the journals into the `out` of [`Self::open_into`]. A copy replaces only an earlier
    /// one of the same run.
    pub fn keep_in(&self, out: &Path) -> Result<(), ReportError> {
        self.hunts
            .iter()
            .try_for_each(|it| it.write_into(out))
            .map_err(ReportError::writing(out))?;
        for journal in &self.journals {
            let copy = place_in(out, journal)?;
            if resolved(&copy) != resolved(&journal.folder) {
                copy_journal(&journal.folder, &copy).map_err(ReportError::writing(&copy))?;
            }
        }
        Ok(())
    }
}

fn place_in(out: &Path, journal: &Journal) -> Result<PathBuf, ReportError> {
    let seed = seed(journal)?.map(|seed| format!("seed-{seed}-")).unwrap_or_default();
    let shard = journal.run.shard.map(|shard| format!("{}-of-{}", shard.index, shard.total));
    Ok(out.join(SHARDS).join(seed + shard.as_deref().unwrap_or("all")))
}

fn copy_journal(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    File::create(to.join(MARK))?;
    for fault in fs::read_dir(from.join(FAULTS_FOLDER)).into_iter().flatten().flatten() {
        copy_fault(&fault.path(), &to.join(FAULTS_FOLDER).join(fault.file_name()))?;
    }
    let of_a_hunt = HUNT_FILES.iter().filter(|name| from.join(name).exists());
    of_a_hunt.chain(&FILES).try_for_each(|name| {
        replace_file(&to.join(name), |out| {
            io::copy(&mut File::open(from.join(name))?, out).map(drop)
        })
    })
}

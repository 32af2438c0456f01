//! A folder of merged reports keeps its shards' journals, and so can stand for the whole run.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::hunts::{FAULTS_FOLDER, copy_fault};
use crate::{
    journal::{self, FAULTS_FILE, HUNT_FILE, Journal, JournalError, JournalWriter, KERNELS_FILE},
    outcome::Work,
    plumbing::replace_file,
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

pub(super) fn place_in(out: &Path, journal: &Journal) -> Result<PathBuf, JournalError> {
    let seed = journal.seed()?.map(|seed| format!("seed-{seed}-")).unwrap_or_default();
    let shard = journal.run.shard.map(|shard| format!("{}-of-{}", shard.index, shard.total));
    let place = out.join(SHARDS).join(seed + shard.as_deref().unwrap_or("all"));
    if shard.is_some() || journal.run.work == Work::Hunt {
        return Ok(place);
    }
    // Whole runs differ in their models. The first has the name that it would have alone.
    let is_taken =
        Journal::open(&place).is_ok_and(|it| it.run.models().is_disjoint(&journal.run.models()));
    let models = journal
        .run
        .models()
        .into_iter()
        .join("-")
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let own = place.with_file_name(format!("all-{models}"));
    Ok(if is_taken || own.exists() { own } else { place })
}

pub(super) fn copy_journal(from: &Path, to: &Path) -> io::Result<()> {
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

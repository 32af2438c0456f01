//! A run as reports see it: one folder, or the folders of its shards.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    hunts::Hunts,
    mergeable::{Part, obstacle},
    merged::{copy_journal, is_copy, is_merged, place_in, runs_in},
    text::{grouped, one_line},
};
use crate::{
    conv::Version,
    journal::{DeviceRecord, Journal, JournalError, JournalWriter, RunRecord},
    outcome::Work,
    plumbing::resolved,
};

/// How many missing shards are named.
const SHARDS_NAMED: usize = 32;

/// The folders of one run, which agree on the cases, the cuDNN and the way of running.
#[derive(Clone, Debug)]
pub struct Runs {
    /// At least one, in the order of their shards.
    pub(super) journals: Vec<Journal>,
    pub(super) devices: Vec<Device>,
    /// Where the folders are those of hunts.
    pub(super) hunts: Option<Hunts>,
}

#[derive(Clone, Debug)]
pub(super) struct Device {
    /// Its position in [`Runs::devices`].
    pub index: usize,
    /// The position of its folder in [`Runs::journals`].
    pub journal: usize,
    /// Its label, after its shard where there are several.
    pub name: String,
    pub record: DeviceRecord,
}

impl Device {
    /// Its model and NVIDIA's software.
    pub fn description(&self) -> String {
        let info = &self.record.info;
        let model = one_line(&info.model);
        let Some(libraries) = &info.libraries else { return model.into_owned() };
        let sm = info.sm.map(|sm| format!(" (sm {sm})")).unwrap_or_default();
        let driver = one_line(&libraries.driver);
        let cublaslt = info.cublaslt().map(|it| format!(", cuBLASLt {it}")).unwrap_or_default();
        format!("{model}{sm}, cuDNN {}{cublaslt}, driver {driver}", libraries.cudnn.version)
    }
}

impl Runs {
    /// Opens a run's folder, those of its shards, or one that they were merged into. A folder that
    /// is named twice counts once, and so does one that is there beside its copy.
    pub fn open(folders: &[PathBuf]) -> Result<Self, JournalError> {
        let mut seen = BTreeSet::new();
        let mut journals = Vec::new();
        for folder in folders.iter().flat_map(|folder| runs_in(folder)) {
            if seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                journals.push(Journal::open(&folder)?);
            }
        }
        if journals.is_empty() {
            return Err(JournalError::Refused("no run's folder was named".to_owned()));
        }
        journals.sort_by_key(|journal| is_copy(&journal.folder));
        let mut parts: Vec<Part> = Vec::new();
        for journal in journals {
            let seed = journal.seed()?;
            let is_same = |part: &Part| part.0 == seed && part.1.run.is_same_run(&journal.run);
            if !is_copy(&journal.folder) || !parts.iter().any(is_same) {
                parts.push((seed, journal));
            }
        }
        parts.sort_by_key(|(seed, j)| (*seed, j.run.shard.map(|shard| (shard.index, shard.total))));
        let with_devices: Vec<_> =
            parts.iter().filter(|(_, j)| !j.run.devices.is_empty()).collect();
        // Whole runs have no order, so each is held against each.
        let whole = parts
            .iter()
            .filter(|(seed, j)| seed.is_none() && j.run.shard.is_none())
            .collect::<Vec<_>>();
        let whole = whole
            .iter()
            .enumerate()
            .flat_map(|(at, &one)| whole[..at].iter().map(move |&other| (other, one)));
        let neighbours = parts.windows(2).map(|pair| (&pair[0], &pair[1]));
        for (one, other) in
            neighbours.chain(whole).chain(with_devices.windows(2).map(|p| (p[0], p[1])))
        {
            if let Some(why) = obstacle(one, other) {
                let (one, other) = (one.1.folder.display(), other.1.folder.display());
                return Err(JournalError::Refused(format!(
                    "cannot merge {one} and {other}: {why}"
                )));
            }
        }
        let (seeds, journals): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut devices = Vec::new();
        for (journal, Journal { run, .. }) in journals.iter().enumerate() {
            for record in &run.devices {
                let seed = seeds[journal].map(|seed| format!("seed {seed} "));
                let shard = run.shard.map(|shard| format!("shard {} ", shard.index));
                let model = (seed.is_none() && shard.is_none())
                    .then(|| format!("{} ", one_line(&record.info.model)));
                let part =
                    seed.into_iter().chain(shard).chain(model).filter(|_| journals.len() > 1);
                let name = part.collect::<String>() + &one_line(&record.label);
                let (index, record) = (devices.len(), record.clone());
                devices.push(Device { index, journal, name, record });
            }
        }
        let hunts = seeds[0].map(|_| Hunts::read(&journals)).transpose()?;
        Ok(Self { journals, devices, hunts })
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.journals.iter().map(|journal| &journal.folder)
    }

    pub fn work(&self) -> Work {
        self.first().work
    }

    /// The first folder's record, which speaks for all where they must agree.
    pub(super) fn first(&self) -> &RunRecord {
        &self.journals[0].run
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &RunRecord> {
        self.journals.iter().map(|journal| &journal.run)
    }

    pub(super) fn cudnn(&self) -> Option<Version> {
        self.records().find_map(RunRecord::cudnn)
    }

    pub(super) fn cublaslt(&self) -> Option<Version> {
        self.devices.iter().find_map(|device| device.record.info.cublaslt())
    }

    /// The text of the variable that planted faults, if any were.
    pub(super) fn planted(&self) -> Option<&str> {
        self.records().find_map(RunRecord::planted)
    }

    /// Such shards are merged, since a plant in one is how a bad machine is rehearsed.
    pub(super) fn differ_in_plants(&self) -> bool {
        let plants =
            |run: &RunRecord| run.planted().map(|text| text.replace(char::is_whitespace, ""));
        self.records().any(|run| plants(run) != plants(self.first()))
    }

    /// A sentence on the shards that no folder holds. Hunts that were divided in different ways
    /// lack none.
    pub(super) fn missing_shards(&self) -> Option<String> {
        let total = self.first().shard?.total;
        let indices = self.records().map(|run| Some(run.shard.filter(|s| s.total == total)?.index));
        let present = indices.collect::<Option<BTreeSet<_>>>()?;
        let missing = (0..total).filter(|index| !present.contains(index));
        let shown: Vec<_> = missing.take(SHARDS_NAMED).map(|i| format!("{i}/{total}")).collect();
        let more = match (total as usize).saturating_sub(present.len() + shown.len()) {
            0 => String::new(),
            more => format!(" and {} more", grouped(more as u64)),
        };
        let noun = if shown.len() == 1 { "shard" } else { "shards" };
        (!shown.is_empty()).then(|| format!("Missing {noun}: {}{more}.", shown.join(", ")))
    }
}

impl Runs {
    /// Opens `folders` for a merge into `out`, together with what was merged there before.
    pub fn open_into(folders: &[PathBuf], out: &Path) -> Result<Self, JournalError> {
        let taken = |folder: &Path, why: String| {
            let folder = folder.display();
            JournalError::Refused(format!("{folder} holds another run: choose another folder{why}"))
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
    pub fn keep_in(&self, out: &Path) -> Result<(), JournalError> {
        self.hunts
            .iter()
            .try_for_each(|it| it.write_into(out))
            .map_err(JournalError::writing(out))?;
        for journal in &self.journals {
            let copy = place_in(out, journal)?;
            if resolved(&copy) != resolved(&journal.folder) {
                copy_journal(&journal.folder, &copy).map_err(JournalError::writing(&copy))?;
            }
        }
        Ok(())
    }
}

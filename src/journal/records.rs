//! What a run's folder holds.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_with::{As, DisplayFromStr};

use crate::{
    compiler::CaseId,
    conv::{Bytes, Case, Expectation, RunSettings, Version, keywords},
    oracle::{Passes, Status},
    outcome::{Check, DeviceInfo, MemoryUse, PLANT_VARIABLE, Timings, Work},
};

/// The version of the files of a run's folder.
pub const FORMAT_VERSION: u32 = 1;

/// `run.json`: the run as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    /// [`FORMAT_VERSION`] when it was written.
    pub format_version: u32,
    pub convspec: String,
    pub command: Vec<String>,
    /// Whether `--cudnn` named the library. Earlier releases left it out; [`super::Journal`] never does.
    pub cudnn_named: Option<bool>,
    pub timeout: Option<Duration>,
    pub host: String,
    /// When it first started, in seconds since 1970.
    pub started: u64,
    /// Wall time, over all its starts.
    pub seconds: f64,
    /// A hash of all the selected cases and their settings, the same in every shard.
    pub fingerprint: String,
    /// The part of those cases that is this run's.
    pub shard: Option<Shard>,
    /// How many lines `selected.jsonl` has. A hunt's grows, and earlier releases left this out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected: Option<u64>,
    /// Sentences on what was asked for and is not among those lines. Any makes the run incomplete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    pub work: Work,
    pub passes: Passes,
    pub on: Repetition,
    /// Whether a case that is `no_memory` leaves the run complete.
    pub allow_no_memory: bool,
    /// Whether the engines that compile at run time are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_compiled: bool,
    /// The variables that change results: `NVIDIA_TF32_OVERRIDE`, `CUDNN_*` and `CONVSPEC_*`.
    pub environment: BTreeMap<String, String>,
    /// One for each worker.
    pub devices: Vec<DeviceRecord>,
    /// Where the time went, over all devices.
    pub timings: Timings,
    /// Why it ended; none while it runs, or if it was killed.
    pub ending: Option<Ending>,
    /// The checks so far of the cases that were in flight. A result takes the place of its record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<CaseRecord>,
    /// Where an errata file would block engines that failed, how that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cure: Option<Cure>,
}

/// What came of running PyTorch's picks under a run's errata.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cure {
    /// The errata file in the run's folder. There is none unless all passed.
    pub file: Option<String>,
    /// The cases whose pick it changes, and those of them that passed with the new one.
    pub changed: u64,
    pub passed: u64,
    /// The name of a case that did not.
    pub failed: Option<String>,
}

impl RunRecord {
    pub fn device(&self, label: &str) -> Option<&DeviceRecord> {
        self.devices.iter().find(|device| device.label == label)
    }

    /// What was checked of an entry by the groups of devices that none of its `results` is from.
    pub fn unfinished_of(&self, entry: u32, results: &[CaseRecord]) -> Vec<CaseRecord> {
        let group = |record: &CaseRecord| {
            self.device(&record.device).map(|device| self.on.group(&device.label, &device.info))
        };
        let is_open = |record: &&CaseRecord| {
            record.entry == entry && results.iter().all(|result| group(result) != group(record))
        };
        self.unfinished.iter().filter(is_open).cloned().collect()
    }

    /// Whether both are records of one run, if perhaps at different times of its life.
    pub fn is_same_run(&self, other: &Self) -> bool {
        (self.shard.is_some()
            || !self.models().is_disjoint(&other.models())
            || self.devices.is_empty())
            && (self.started, &self.host, &self.command, &self.fingerprint, self.shard)
                == (other.started, &other.host, &other.command, &other.fingerprint, other.shard)
    }

    /// The groups of devices, of which each owes one record for each entry.
    pub fn groups(&self) -> Vec<&str> {
        let groups = self.devices.iter().map(|device| self.on.group(&device.label, &device.info));
        groups.collect::<IndexSet<_>>().into_iter().collect()
    }

    pub fn models(&self) -> BTreeSet<&str> {
        self.devices.iter().map(|device| &*device.info.model).collect()
    }

    /// The cuDNN under test; none on the CPU.
    pub fn cudnn(&self) -> Option<Version> {
        self.devices.iter().find_map(|device| device.info.cudnn())
    }

    /// The text of the variable that planted faults, if any were.
    pub fn planted(&self) -> Option<&str> {
        let text = self.environment.get(PLANT_VARIABLE)?;
        (text.split_whitespace().collect::<String>() != "[]").then_some(text)
    }

    /// NVIDIA's variables that were set, but not those for logging or the paths of build systems.
    pub fn switches(&self) -> impl Iterator<Item = (&String, &String)> {
        let inert = ["LOG", "PATH", "DIR", "HOME", "ROOT", "VERSION", "LIB"];
        self.environment.iter().filter(move |(name, _)| {
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && (*name == "NVIDIA_TF32_OVERRIDE"
                    || name.starts_with("CUDNN_") && !inert.iter().any(|part| name.contains(part)))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part, from 0.
    pub index: u32,
    pub total: u32,
}

keywords! {
    /// Where each case runs.
    pub enum Repetition {
        /// Once, on whichever device is free.
        Any = "any",
        /// Once on each model of GPU.
        EachModel = "each-model",
        /// Once on each device.
        EachDevice = "each-device",
    }
}

impl Repetition {
    /// The group of devices with which this one shares the cases: its model, its label, or all.
    pub fn group<'a>(self, label: &'a str, info: &'a DeviceInfo) -> &'a str {
        match self {
            Self::Any => "any device",
            Self::EachModel => &info.model,
            Self::EachDevice => label,
        }
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Every case has its result.
    Finished,
    /// It was interrupted by this signal.
    Signal(i32),
    /// `--max-time` ran out.
    MaxTime,
    /// `--fail-fast` saw a failure.
    FailFast,
    /// No device was left for the remaining cases.
    NoDevices,
    /// The journal could not be written.
    Disk,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceRecord {
    /// Unique in the run, such as `gpu:0` or `cpu:1`. Case records name their device by it.
    pub label: String,
    pub info: DeviceInfo,
    /// The size of its arena.
    pub memory_limit: Bytes,
    pub memory: MemoryUse,
    /// How often its worker had to be started again.
    pub restarts: u32,
    /// Why it was given no more work, if so.
    pub retired: Option<String>,
    /// The first few losses of its worker for which no check was blamed.
    #[serde(default)]
    pub incidents: Vec<String>,
    /// Sentences on what it was asked to check and did not. Any makes the run incomplete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
}

/// A line of `selected.jsonl`: a case of a test that this run is to check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selected {
    /// Its position among the entries of the whole job graph, the same in every shard.
    pub entry: u32,
    /// The case's number, which other entries may share.
    #[serde(rename = "case")]
    pub id: CaseId,
    /// `file_stem.suite.test`.
    pub class: String,
    /// The case, which the file holds as its name.
    #[serde(rename = "name", with = "As::<DisplayFromStr>")]
    pub case: Case,
    /// The test's `path:line`.
    pub source: String,
    /// The run settings, without `skip`. The file has them as spec text, to append to the name.
    #[serde(default, skip_serializing_if = "is_default", with = "As::<DisplayFromStr>")]
    pub settings: RunSettings,
    /// Its `expect`s, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
}

fn is_default(settings: &RunSettings) -> bool {
    *settings == RunSettings::default()
}

/// A line of `results.jsonl`: a case of a test, finished on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRecord {
    /// [`FORMAT_VERSION`] when it was written.
    pub format_version: u32,
    pub entry: u32,
    /// `file_stem.suite.test`.
    pub class: String,
    pub name: String,
    /// The worst status of its checks.
    pub status: Status,
    /// [`DeviceRecord::label`].
    pub device: String,
    /// When it finished, in seconds of the run's wall time.
    pub finished: f64,
    pub seconds: f64,
    #[serde(deserialize_with = "super::upgrade::checks")]
    pub checks: Vec<Check>,
}

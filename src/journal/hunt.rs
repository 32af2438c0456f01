//! What a hunt's folder holds besides a run's files.
//!
//! A hunt checks far more cases than it could store. Its journal has only the cases that show a
//! failure, and these totals stand for the rest.

use std::collections::{BTreeMap, BTreeSet};

use derive_more::AddAssign;
use serde::{Deserialize, Serialize};

use crate::{
    conv::{Algo, keywords},
    oracle::Status,
};

/// The file of a [`HuntRecord`].
pub const HUNT_FILE: &str = "hunt.json";
/// The faults that a hunt has found, as spec text.
pub const FAULTS_FILE: &str = "faults.conv";
/// The name of each kernel that was executed and judged, one a line.
pub const KERNELS_FILE: &str = "kernels.txt";

/// The totals of a hunt, over all its starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HuntRecord {
    /// [`super::FORMAT_VERSION`] when it was written.
    pub format_version: u32,
    pub seed: u64,
    /// The cases that were drawn and finished, by their worst status.
    pub cases: BTreeMap<Status, u64>,
    /// Their checks.
    pub checks: BTreeMap<Status, u64>,
    /// Those of the checks that failed before they were executed.
    #[serde(default)]
    pub in_planning: u64,
    /// For each known fault that costs a worker, the checks of each engine that were left out.
    #[serde(default)]
    pub left_out: BTreeMap<String, BTreeMap<Algo, u64>>,
    /// The cases that passed, for each test of the space.
    pub passed_in: BTreeMap<String, u64>,
    /// By the name of a fault that was found or given with `--known`, the checks that it concerns.
    pub faults: BTreeMap<String, FaultCounts>,
    /// How many distinct kernels were named. With none, the hunt steered by engines and knobs.
    pub kernels: u64,
    /// How far it had come, at a few hundred moments at most.
    pub timeline: Vec<Moment>,
    /// By the class of a test of the space, or [`TRIAGE`] or [`RECHECKS`].
    #[serde(default)]
    pub parts: BTreeMap<String, PartCounts>,
    /// The faults of [`FAULTS_FILE`] that were known before, and are not its own.
    #[serde(default)]
    pub carried: BTreeSet<String>,
    /// What became of those that were to be rechecked.
    #[serde(default)]
    pub rechecks: BTreeMap<String, Recheck>,
    /// Whether its spec is a file of faults, so that it rechecks them all and draws no case.
    #[serde(default)]
    pub only_rechecks: bool,
}

/// The parts of a hunt that are no test of its space.
pub const TRIAGE: &str = "triage";
pub const RECHECKS: &str = "rechecks";

/// What a part of a hunt cost and gave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, AddAssign)]
pub struct PartCounts {
    /// Of the threads.
    pub seconds: f64,
    /// Its seconds when it last gave a new kernel or fault.
    pub last_yield: f64,
    pub cases: u64,
    /// Those that it was the first to meet.
    pub kernels: u64,
    pub faults: u64,
    /// The cases that no worker had the memory for.
    pub too_large: u64,
    /// Those among its cases that were given up as too slow.
    #[serde(default)]
    pub too_slow: u64,
}

keywords! {
    /// What a recheck made of a fault, the most telling first.
    pub enum Fate {
        StillThere = "still there",
        Narrowed = "narrowed",
        Gone = "gone",
        NotRechecked = "not rechecked",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    pub fate: Fate,
    /// The evidence, or why there is none.
    pub detail: String,
    /// Whether it has not come to its end yet.
    pub is_due: bool,
}

impl HuntRecord {
    /// Counts the checks of a fault that has become a part of another under that one.
    pub fn join(&mut self, gone: &str, name: &str) {
        let gone = self.faults.remove(gone).unwrap_or_default();
        *self.faults.entry(name.to_owned()).or_default() += gone;
    }
}

/// What became of the checks that a fault concerns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, AddAssign)]
pub struct FaultCounts {
    /// Those that failed in its way.
    pub failed: u64,
    /// Those that passed. Many of them mean that its condition is wide.
    pub passed: u64,
}

/// A hunt's totals at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// In the hunt's wall time.
    pub seconds: f64,
    pub cases: u64,
    pub kernels: u64,
    pub faults: u64,
}

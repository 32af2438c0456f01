//! What the caller chooses: the workers of a pool, and how they run a graph.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use super::{DeviceChoice, MemoryLimit};
use crate::{
    device::Plant, framework::errata::ErrataFile, journal::Repetition, oracle::Passes,
    outcome::Work,
};

/// Which workers to start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PoolOptions {
    /// The devices.
    pub devices: DeviceChoice,
    /// Each device's cap. Without one, a GPU gives what the cases need.
    pub memory_limit: Option<MemoryLimit>,
    /// The cuDNN to load, as a file or a folder.
    pub cudnn: Option<PathBuf>,
    /// The files of cuBLASLt and NVRTC to load with it, in place of those beside it.
    pub companions: Vec<PathBuf>,
    /// How many cases each worker has in flight, in place of a number that suits its device.
    pub threads: Option<usize>,
    /// Faults to plant, besides those of [`Plant::from_environment`].
    #[serde(skip)]
    pub plants: Vec<Plant>,
    /// A program that calls [`super::serve`] when its argument is `worker`, as `convspec` does.
    /// The default is the running program.
    #[serde(skip)]
    pub executable: Option<PathBuf>,
}

/// How to run a graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    /// What the run is for.
    pub work: Work,
    /// The passes to make.
    pub passes: Passes,
    /// Where each case runs.
    pub on: Repetition,
    /// The longest that one check may take, in place of each case's own `timeout`.
    pub timeout: Option<Duration>,
    /// The registry's file, in place of the default one.
    pub registry: Option<PathBuf>,
    /// Whether the engines that compile at run time are left out.
    pub skips_compiled: bool,
    /// The errata that the frameworks' picks follow.
    #[serde(skip)]
    pub errata: Option<ErrataFile>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            work: Work::Check,
            passes: Passes::All,
            on: Repetition::Any,
            timeout: None,
            registry: None,
            skips_compiled: false,
            errata: None,
        }
    }
}

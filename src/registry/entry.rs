//! One line of a registry: what was asked, and what won.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::RegistryError;
use crate::{
    conv::{Algo, Bytes, Case, CaseDraft, Math, Version},
    outcome::DeviceInfo,
    plumbing::json_cause,
};

const FORMAT_VERSION: u64 = 1;

/// Everything that decides which engine is the fastest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegistryKey {
    /// The case's name, without the settings that only choose its data.
    case: String,
    workspace_limit: Bytes,
    model: String,
    cudnn: Option<Version>,
}

impl RegistryKey {
    /// The key of a case on any device of this model with this version of cuDNN.
    pub fn new(case: &Case, workspace_limit: Bytes, device: &DeviceInfo) -> Self {
        let plain = Case::new(CaseDraft { seed: 0, values: CaseDraft::VALUES, ..case.draft() });
        Self {
            case: plain.as_ref().unwrap_or(case).to_string(),
            workspace_limit,
            model: device.model.clone(),
            cudnn: device.cudnn(),
        }
    }
}

/// The fastest of the engines that passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Winner {
    /// The algorithm or engine.
    pub algo: Algo,
    /// The math type that it ran under.
    pub math: Math,
    /// Its median time, in microseconds.
    pub median_us: f64,
    /// The workspace that it needs.
    pub workspace: Bytes,
}

/// Each line has the version, so that files can be joined end to end.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    format_version: u64,
    pub key: RegistryKey,
    pub winner: Winner,
}

impl Entry {
    pub fn new(key: RegistryKey, winner: Winner) -> Self {
        Self { format_version: FORMAT_VERSION, key, winner }
    }

    /// Reads the text of line `line` of `path`.
    pub fn parse(text: &str, path: &Path, line: usize) -> Result<Self, RegistryError> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }

        let entry = serde_json::from_str::<Self>(text);
        let version = match &entry {
            Ok(entry) => entry.format_version,
            Err(_) => serde_json::from_str(text).map_or(0, |v: Versioned| v.format_version),
        };
        if version > FORMAT_VERSION {
            return Err(RegistryError::Newer { path: path.to_owned(), line, version });
        }
        entry.map_err(|error| {
            let cause = json_cause(&error).chars().filter(|c| !c.is_control()).take(200).collect();
            RegistryError::Damaged { path: path.to_owned(), line, cause }
        })
    }
}

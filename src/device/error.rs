//! Why a device cannot go on.

use serde::{Deserialize, Serialize};

use crate::registry::RegistryError;

/// Why a device cannot go on. The text is a whole message for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[error("{0}")]
pub enum DeviceError {
    /// There is no NVIDIA driver, or it shows no GPU.
    NoGpu(String),
    /// cuDNN or NVRTC is missing, too old or unusable, or the registry is. No restart cures it.
    Library(String),
    /// The machine's fault and no case's: memory lost to another program, a lost GPU.
    Machine(String),
    /// Something in flight broke the context, as an illegal access does. The process must end.
    Poisoned(String),
}

impl From<RegistryError> for DeviceError {
    fn from(error: RegistryError) -> Self {
        Self::Library(error.to_string())
    }
}

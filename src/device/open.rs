//! An open device.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    DeviceError, Plant,
    arena::Arena,
    backend::{Backend, Lane},
    cpu, cuda,
    planted::Planted,
};
use crate::{
    conv::Bytes,
    outcome::{DeviceInfo, DeviceKind, MemoryUse},
};

/// How to open a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceRequest {
    pub kind: DeviceKind,
    /// The size of the arena.
    pub memory_limit: Bytes,
    /// The cuDNN to load, as a file or a folder, in place of the first that is found.
    pub cudnn: Option<PathBuf>,
    /// Faults to plant in the algorithms under test.
    pub plants: Vec<Plant>,
}

/// A device with its arena. Each thread that uses it takes a lane.
pub struct Device {
    info: DeviceInfo,
    backend: Box<dyn Backend>,
    plants: Vec<Plant>,
    pub(crate) arena: Arena,
}

impl Device {
    /// Opens a device and takes its arena. For a GPU this loads CUDA into the process.
    pub fn open(request: &DeviceRequest) -> Result<Self, DeviceError> {
        let (info, backend): (_, Box<dyn Backend>) = match request.kind {
            DeviceKind::Cpu => (cpu::cpu_info(), Box::new(cpu::Cpu::new(request.memory_limit))),
            DeviceKind::Gpu(ordinal) => {
                let (info, gpu) =
                    cuda::Cuda::open(ordinal, request.cudnn.as_deref(), request.memory_limit)?;
                (info, Box::new(gpu))
            }
        };
        Ok(Self {
            info,
            arena: Arena::new(backend.arena()),
            backend,
            plants: request.plants.clone(),
        })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    pub fn memory_use(&self) -> MemoryUse {
        MemoryUse { peak: self.arena.peak(), outside_arena: self.backend.outside_arena() }
    }

    /// A stream and a library handle for the calling thread.
    pub(crate) fn lane(&self) -> Result<Lane, DeviceError> {
        let mut lane = self.backend.lane()?;
        if !self.plants.is_empty() {
            let (kernels, plants) = (lane.kernels.clone(), self.plants.clone());
            lane.library = Box::new(Planted { library: lane.library, kernels, plants });
        }
        Ok(lane)
    }
}

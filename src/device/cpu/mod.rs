//! The CPU device: our own two algorithms under the same oracle. It is not cuDNN.

mod direct;
mod im2col;
mod kernels;
mod library;
mod memory;
mod operands;
mod reference;
mod steps;

use std::{rc::Rc, sync::Arc};

use super::{
    DeviceError,
    backend::{Backend, Lane},
    memory::Region,
};
use crate::{
    conv::Bytes,
    outcome::{DeviceInfo, DeviceKind},
};

/// What the CPU device is, without opening it.
pub fn cpu_info() -> DeviceInfo {
    let system = rustix::system::sysinfo();
    // Pages are taken only as they are touched, so any cap within the machine's memory can be had.
    let memory = Bytes((system.totalram as u64).saturating_mul(system.mem_unit.into()));
    DeviceInfo {
        kind: DeviceKind::Cpu,
        model: "CPU (not cuDNN)".into(),
        uuid: None,
        sm: None,
        total_memory: memory,
        free_memory: memory,
        is_exclusive: false,
        unusable: None,
        libraries: None,
    }
}

pub(super) struct Cpu {
    memory: Arc<memory::Memory>,
    len: u64,
}

impl Cpu {
    pub fn new(limit: Bytes) -> Self {
        Self { memory: Arc::default(), len: limit.0 }
    }
}

impl Backend for Cpu {
    fn arena(&self) -> Region {
        Region { address: 0, len: self.len }
    }

    fn outside_arena(&self) -> Bytes {
        Bytes(0)
    }

    fn lane(&self) -> Result<Lane, DeviceError> {
        Ok(Lane {
            kernels: Rc::new(kernels::CpuKernels::new(self.memory.clone())),
            library: Box::new(library::CpuLibrary(self.memory.clone())),
        })
    }
}

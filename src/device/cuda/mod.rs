//! The GPU device.

mod cudnn;
mod driver;
mod kernels;
mod libraries;
mod nvrtc;

use std::{path::Path, rc::Rc, sync::Arc};

use self::{
    cudnn::{Cudnn, CudnnLibrary, Spares},
    driver::{Allocation, Gpu},
    kernels::{CompiledKernels, CudaKernels},
    nvrtc::Nvrtc,
};
use super::{
    DeviceError,
    backend::{Backend, Lane},
    memory::Region,
};
use crate::{
    conv::Bytes,
    outcome::{DeviceInfo, DeviceKind, Libraries},
};

pub(crate) use cudnn::{Chain, Description, LegacySteps, TensorDescription};

/// The visible GPUs, with the cuDNN at this path or else the first that is found.
/// This loads CUDA into the process.
pub fn list_gpus(cudnn: Option<&Path>) -> Result<Vec<DeviceInfo>, DeviceError> {
    let count = Gpu::count()?;
    let (cudnn, nvrtc) = load_libraries(cudnn)?;
    // Each context takes a quarter of a second to make, so they are made side by side.
    let look = |ordinal| describe(ordinal, &*Gpu::open(ordinal)?, &cudnn, &nvrtc);
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..count).map(|ordinal| scope.spawn(move || look(ordinal))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|info| info.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn load_libraries(cudnn: Option<&Path>) -> Result<(Cudnn, Nvrtc), DeviceError> {
    let cudnn = Cudnn::load(cudnn)?;
    cudnn.check_installation()?;
    Ok((cudnn, Nvrtc::load()?))
}

fn describe(
    ordinal: u32,
    gpu: &Gpu,
    cudnn: &Cudnn,
    nvrtc: &Nvrtc,
) -> Result<DeviceInfo, DeviceError> {
    let (free_memory, total_memory) = gpu.memory()?;
    let (cudnn, nvrtc) = (cudnn.file.clone(), nvrtc.file.clone());
    Ok(DeviceInfo {
        kind: DeviceKind::Gpu(ordinal),
        model: gpu.name.clone(),
        uuid: Some(gpu.uuid.clone()),
        sm: Some(gpu.sm),
        total_memory,
        free_memory,
        libraries: Some(Libraries { driver: driver::description(), cudnn, nvrtc }),
    })
}

pub(super) struct Cuda {
    gpu: Arc<Gpu>,
    spares: Arc<Spares>,
    program: Arc<CompiledKernels>,
    arena: Allocation,
}

impl Cuda {
    pub fn open(
        ordinal: u32,
        cudnn: Option<&Path>,
        arena: Bytes,
    ) -> Result<(DeviceInfo, Self), DeviceError> {
        let gpu = Gpu::open(ordinal)?;
        let (cudnn, nvrtc) = load_libraries(cudnn)?;
        let info = describe(ordinal, &gpu, &cudnn, &nvrtc)?;
        let program = Arc::new(CompiledKernels::load(&gpu, &nvrtc)?);
        let arena = gpu.allocate(arena)?;
        let spares = Arc::new(Spares::new(cudnn, gpu.clone()));
        Ok((info, Self { gpu, spares, program, arena }))
    }
}

impl Backend for Cuda {
    fn arena(&self) -> Region {
        self.arena.region()
    }

    fn outside_arena(&self) -> Bytes {
        let used = self.gpu.memory().map_or(0, |(free, total)| total.0 - free.0);
        Bytes(used.saturating_sub(self.arena().len))
    }

    fn lane(&self) -> Result<Lane, DeviceError> {
        let handle = Rc::new(self.spares.handle()?);
        Ok(Lane {
            kernels: Rc::new(CudaKernels::new(self.program.clone(), handle.stream.clone())?),
            library: Box::new(CudnnLibrary { handle, spares: self.spares.clone() }),
        })
    }
}

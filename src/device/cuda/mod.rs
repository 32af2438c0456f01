//! The GPU device.

mod cudnn;
mod driver;
mod kernels;
mod libraries;
mod nvrtc;

use std::{path::Path, rc::Rc, sync::Arc, thread};

pub(crate) use cudnn::{Chain, Description, LegacySteps, TensorDescription};
pub use libraries::prefer;
use rayon::prelude::*;

use self::{
    cudnn::{Cudnn, CudnnLibrary, Spares},
    driver::{Allocation, Gpu},
    kernels::{CompiledKernels, CudaKernels, Images},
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

/// The visible GPUs, with the cuDNN at this path or else the first that is found. Only the `chosen`
/// ones are opened. This loads CUDA into the process.
pub fn list_gpus(
    cudnn: Option<&Path>,
    chosen: Option<&[u32]>,
) -> Result<Vec<DeviceInfo>, DeviceError> {
    let count = Gpu::count()?;
    let (cudnn, nvrtc) = load_libraries(cudnn)?;
    let look = |ordinal| {
        let gpu = Gpu::look(ordinal)?;
        let mut info = describe(ordinal, &gpu, &cudnn, &nvrtc);
        if chosen.is_none_or(|chosen| chosen.contains(&ordinal)) {
            match gpu.with_context(ordinal).and_then(|gpu| gpu.memory()) {
                Ok(memory) => (info.free_memory, info.total_memory) = memory,
                Err(error) => info.unusable = Some(error.to_string()),
            }
        }
        Ok(info)
    };
    // Each context takes a quarter of a second to make, so they are made side by side.
    (0..count).into_par_iter().with_max_len(1).map(look).collect()
}

fn load_libraries(cudnn: Option<&Path>) -> Result<(Cudnn, Nvrtc), DeviceError> {
    let cudnn = Cudnn::load(cudnn)?;
    cudnn.check_installation()?;
    Ok((cudnn, Nvrtc::load()?))
}

/// All but its memory.
fn describe(ordinal: u32, gpu: &Gpu, cudnn: &Cudnn, nvrtc: &Nvrtc) -> DeviceInfo {
    let (cudnn, cublaslt, nvrtc) = (cudnn.file.clone(), cudnn.cublaslt.clone(), nvrtc.file.clone());
    DeviceInfo {
        kind: DeviceKind::Gpu(ordinal),
        model: gpu.name.clone(),
        uuid: Some(gpu.uuid.clone()),
        sm: Some(gpu.sm),
        total_memory: Bytes(0),
        free_memory: Bytes(0),
        is_exclusive: gpu.is_exclusive,
        unusable: None,
        libraries: Some(Libraries { driver: driver::description(), cudnn, cublaslt, nvrtc }),
    }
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
        let gpu = Gpu::look(ordinal)?;
        let (cudnn, nvrtc) = load_libraries(cudnn)?;
        let (sm, compiler) = (gpu.sm, &nvrtc);
        let (gpu, images) = thread::scope(|scope| {
            let images = scope.spawn(move || Images::compile(compiler, sm));
            (gpu.with_context(ordinal), images.join().expect("a panic ends the worker"))
        });
        let gpu = gpu?;
        let mut info = describe(ordinal, &gpu, &cudnn, &nvrtc);
        (info.free_memory, info.total_memory) = gpu.memory()?;
        let program = Arc::new(CompiledKernels::load(&gpu, images?)?);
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

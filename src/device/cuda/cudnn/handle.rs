//! A loaded cuDNN, and its handles, each with the stream that it works on.

use std::{path::Path, ptr, sync::Arc};

use cudarc::cudnn::sys::cudnnHandle_t;
use parking_lot::Mutex;

use super::api::{Address, Api};
use crate::{
    device::{
        DeviceError,
        cuda::{
            driver::{self, Gpu, Stream},
            libraries::{self, LoadedCudnn},
        },
        library::Refusal,
        memory::Region,
    },
    outcome::LibraryFile,
};

/// The one copy of cuDNN that this process has loaded.
pub(crate) struct Cudnn {
    pub api: &'static Api,
    pub file: LibraryFile,
    pub cublaslt: Option<LibraryFile>,
    cuda_major: usize,
    lacking: Option<String>,
}

/// cuDNN, bound to a stream. It is not `Sync`: no two threads may use a handle at one time.
pub(crate) struct Handle {
    pub api: &'static Api,
    pub raw: cudnnHandle_t,
    pub(in crate::device) stream: Arc<Stream>,
    /// For the descriptors that refer to it.
    pub(super) life: Arc<Life>,
}

// SAFETY: a handle may pass to another thread, once that is bound to its GPU.
unsafe impl Send for Handle {}

/// Keeps a handle alive, and gives no way to use it.
pub(super) struct Life {
    api: &'static Api,
    raw: cudnnHandle_t,
    _stream: Arc<Stream>,
}

// SAFETY: the handle is only destroyed, by its last owner.
unsafe impl Send for Life {}
// SAFETY: a shared one can do nothing.
unsafe impl Sync for Life {}

/// Handles for the threads that help to compile, each lent to one thread at a time.
pub(crate) struct Spares {
    cudnn: Cudnn,
    gpu: Arc<Gpu>,
    free: Mutex<Vec<Handle>>,
}

impl Spares {
    pub(in crate::device) fn new(cudnn: Cudnn, gpu: Arc<Gpu>) -> Self {
        Self { cudnn, gpu, free: Mutex::default() }
    }

    /// A handle for good.
    pub(in crate::device) fn handle(&self) -> Result<Handle, DeviceError> {
        Handle::new(&self.cudnn, Arc::new(Stream::new(&self.gpu)?))
    }

    pub fn lend<T>(&self, work: impl FnOnce(&Handle) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.gpu.bind()?;
        let free = self.free.lock().pop();
        let handle = free.map_or_else(|| self.handle(), Ok)?;
        let done = handle.planned(work(&handle));
        self.free.lock().push(handle);
        done
    }
}

impl Cudnn {
    /// Loads the copy in a file, a library folder or an install prefix, or the first to be found.
    pub fn load(named: Option<&Path>) -> Result<Self, DeviceError> {
        let LoadedCudnn { library, version, cuda_major, cublaslt, lacking } =
            libraries::open_cudnn(named)?;
        let path = library.path().display().to_string();
        let api = Api::resolve(&library).map_err(|missing| {
            DeviceError::Library(format!("{path} (cuDNN {version}) has no function {missing}"))
        })?;
        // The table lives as long as the library, which is never unloaded.
        let api = Box::leak(Box::new(api));
        Ok(Self { api, file: LibraryFile { path, version }, cublaslt, cuda_major, lacking })
    }

    /// Fails, with the cure, unless all its engines can run. Descriptors and heuristics need less.
    pub fn check_installation(&self) -> Result<(), DeviceError> {
        let (path, built_for) = (&self.file.path, self.cuda_major);
        let old_driver = driver::cuda_major().filter(|&newest| (newest as usize) < built_for);
        let old_driver = old_driver.map(|newest| {
            format!(
                "{path} is built for CUDA {built_for}, and the driver supports only CUDA {newest}. \
                 Update the driver, or install `nvidia-cudnn-cu{newest}` and name it with \
                 `--cudnn PATH`."
            )
        });
        // On a `Library` error `--device auto` would turn to the CPU, and might end green.
        old_driver.or_else(|| self.lacking.clone()).map(DeviceError::Machine).map_or(Ok(()), Err)
    }
}

impl Handle {
    fn new(cudnn: &Cudnn, stream: Arc<Stream>) -> Result<Self, DeviceError> {
        let (api, LibraryFile { path, version }) = (cudnn.api, &cudnn.file);
        let started = |status| {
            Refusal::unless_fatal(api.check(status))?.map_err(|why| {
                DeviceError::Library(format!("cuDNN {version} ({path}) does not start here: {why}"))
            })
        };
        stream.gpu().bind()?;
        let mut raw = ptr::null_mut();
        // SAFETY: it writes one handle, which belongs to the context that was just bound.
        let created = started(unsafe { (api.cudnnCreate)(&mut raw) });
        created.map_err(|error| stream.poll().err().unwrap_or(error))?;
        let life = Arc::new(Life { api, raw, _stream: stream.clone() });
        let handle = Self { api, raw, stream, life };
        // SAFETY: the handle keeps the stream alive.
        started(unsafe { (api.cudnnSetStream)(raw, handle.stream.raw()) })?;
        // The first handle makes cuDNN load the rest of its parts.
        libraries::check_parts(Path::new(path))?;
        Ok(handle)
    }

    /// An answer given while planning. Another thread's kernel may have broken the context, and a
    /// refusal then says nothing about this case.
    pub fn planned<T>(&self, answer: Result<T, Refusal>) -> Result<T, Refusal> {
        answer.map_err(|refusal| self.stream.poll().map_or_else(Refusal::Fatal, |()| refusal))
    }

    /// An answer to a call that queues kernels, which may have failed by breaking the context.
    pub fn executed<T>(&self, answer: Result<T, Refusal>) -> Result<T, Refusal> {
        answer
            .map_err(|refusal| self.stream.synchronize().map_or_else(Refusal::Fatal, |()| refusal))
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        // SAFETY: the handle is destroyed once, after all plans and before its stream.
        unsafe { (self.api.cudnnDestroy)(self.raw) };
    }
}

/// An empty workspace is a null pointer, as frameworks pass it.
pub(super) fn workspace_address(workspace: Region) -> Address {
    if workspace.len == 0 { 0 } else { workspace.address }
}

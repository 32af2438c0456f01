//! A thread's queue of work on a GPU, and marks in it.

use std::{
    ffi::c_void,
    ptr,
    sync::Arc,
    time::{Duration, Instant},
};

use cudarc::driver::sys::{CUevent, CUevent_flags, CUresult, CUstream, CUstream_flags};

use super::{Function, Gpu};
use crate::device::{DeviceError, memory::Region};

/// A thread that has waited this long for a copy sleeps. The driver would spin, on a core that the
/// library's heuristics and compiler need.
const SPINNING: Duration = Duration::from_micros(200);

/// A stream that waits for no other.
pub(in crate::device) struct Stream {
    gpu: Arc<Gpu>,
    raw: CUstream,
}

// SAFETY: the driver locks a stream itself, and any thread may name it.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

/// A moment in a stream, with its time.
pub(in crate::device) struct Event {
    gpu: Arc<Gpu>,
    raw: CUevent,
}

impl Stream {
    /// Makes a stream, and binds this thread to its GPU.
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self, DeviceError> {
        gpu.bind()?;
        let mut raw = ptr::null_mut();
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as _;
        // SAFETY: it writes one handle.
        gpu.api.check("creating a stream", unsafe { (gpu.api.cuStreamCreate)(&mut raw, flags) })?;
        Ok(Self { gpu: gpu.clone(), raw })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// The handle, which is a `cudaStream_t` too.
    pub fn raw(&self) -> CUstream {
        self.raw
    }

    /// Queues a kernel.
    pub fn launch<A>(
        &self,
        function: &Function<A>,
        grid: [u32; 3],
        argument: &A,
    ) -> Result<(), DeviceError> {
        let (api, block) = (self.gpu.api, function.block);
        let mut arguments = [ptr::from_ref(argument).cast_mut().cast::<c_void>()];
        let ([x, y, z], arguments, extra) = (grid, arguments.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the driver copies the argument before it returns, and whoever found the
        // function has vouched for its type.
        let status = unsafe {
            (api.cuLaunchKernel)(function.raw, x, y, z, block, 1, 1, 0, self.raw, arguments, extra)
        };
        api.check("launching a kernel", status)
    }

    /// Queues the setting of every byte of a region.
    pub fn fill(&self, region: Region, byte: u8) -> Result<(), DeviceError> {
        if region.len == 0 {
            return Ok(());
        }
        let (api, len) = (self.gpu.api, region.len as usize);
        // SAFETY: only the GPU's memory is written, and the driver checks the range.
        let status = unsafe { (api.cuMemsetD8Async)(region.address, byte, len, self.raw) };
        api.check("filling the GPU's memory", status)
    }

    /// Waits for the work so far, and copies a region to the start of `bytes`, as far as it fits.
    pub fn read(&self, region: Region, bytes: &mut [u8]) -> Result<(), DeviceError> {
        let (api, len) = (self.gpu.api, bytes.len().min(region.len as usize));
        if len > 0 {
            let to = bytes.as_mut_ptr();
            // SAFETY: `len` bytes fit, and they stay borrowed until the stream has finished.
            let status = unsafe { (api.cuMemcpyDtoHAsync_v2)(to, region.address, len, self.raw) };
            api.check("copying from the GPU", status)?;
        }
        let start = Instant::now();
        while self.is_busy()? {
            if start.elapsed() >= SPINNING {
                let end = Event::interrupting(&self.gpu)?;
                return self.record(&end).and_then(|()| end.wait());
            }
        }
        Ok(())
    }

    /// Copies to the GPU after the work so far, and waits for that.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError> {
        let (api, len) = (self.gpu.api, bytes.len());
        if len > 0 {
            // SAFETY: the bytes stay borrowed until the stream has finished.
            let status =
                unsafe { (api.cuMemcpyHtoDAsync_v2)(address, bytes.as_ptr(), len, self.raw) };
            api.check("copying to the GPU", status)?;
        }
        self.synchronize()
    }

    /// Waits for the work so far.
    pub fn synchronize(&self) -> Result<(), DeviceError> {
        let api = self.gpu.api;
        // SAFETY: the stream is alive.
        api.check("waiting for the GPU", unsafe { (api.cuStreamSynchronize)(self.raw) })
    }

    /// Fails if the context is broken already, and waits for nothing.
    pub fn poll(&self) -> Result<(), DeviceError> {
        self.is_busy().map(drop)
    }

    fn is_busy(&self) -> Result<bool, DeviceError> {
        let api = self.gpu.api;
        // SAFETY: the stream is alive.
        let status = unsafe { (api.cuStreamQuery)(self.raw) };
        let busy = status == CUresult::CUDA_ERROR_NOT_READY as u32;
        if busy { Ok(true) } else { api.check("waiting for the GPU", status).map(|()| false) }
    }

    /// Queues the marking of a moment.
    pub fn record(&self, event: &Event) -> Result<(), DeviceError> {
        let api = self.gpu.api;
        // SAFETY: the event and the stream are alive.
        api.check("recording an event", unsafe { (api.cuEventRecord)(event.raw, self.raw) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is destroyed once, and the driver lets queued work finish.
        unsafe { (self.gpu.api.cuStreamDestroy_v2)(self.raw) };
    }
}

impl Event {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self, DeviceError> {
        Self::with_flags(gpu, CUevent_flags::CU_EVENT_DEFAULT as _)
    }

    /// An event that raises an interrupt, so that a thread can sleep until it has happened.
    pub fn interrupting(gpu: &Arc<Gpu>) -> Result<Self, DeviceError> {
        Self::with_flags(gpu, CUevent_flags::CU_EVENT_BLOCKING_SYNC as _)
    }

    fn with_flags(gpu: &Arc<Gpu>, flags: u32) -> Result<Self, DeviceError> {
        gpu.bind()?;
        let mut raw = ptr::null_mut();
        // SAFETY: it writes one handle.
        gpu.api.check("creating an event", unsafe { (gpu.api.cuEventCreate)(&mut raw, flags) })?;
        Ok(Self { gpu: gpu.clone(), raw })
    }

    fn wait(&self) -> Result<(), DeviceError> {
        let api = self.gpu.api;
        // SAFETY: the event is alive.
        api.check("waiting for the GPU", unsafe { (api.cuEventSynchronize)(self.raw) })
    }

    /// Waits for this event, and gives the time since an earlier one. Both have been recorded.
    pub fn seconds_since(&self, earlier: &Self) -> Result<f64, DeviceError> {
        let api = self.gpu.api;
        let mut milliseconds = 0.0;
        self.wait()?;
        // SAFETY: both events are alive, and one float is written.
        let status = unsafe { (api.cuEventElapsedTime)(&mut milliseconds, earlier.raw, self.raw) };
        api.check("reading an event's time", status)?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is destroyed once, and the driver lets a pending record finish.
        unsafe { (self.gpu.api.cuEventDestroy_v2)(self.raw) };
    }
}

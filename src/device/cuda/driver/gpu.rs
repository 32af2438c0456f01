//! A GPU and its primary context.

use std::{ffi::c_int, ptr, sync::Arc};

use cudarc::driver::sys::{CUcontext, CUdevice, CUdevice_attribute as Attribute};

use super::api::Api;
use crate::{
    conv::Bytes,
    device::{DeviceError, cuda::libraries::Shared},
};

/// A GPU with its primary context, which cuDNN uses too. The context lasts as long as the
/// process, because cuDNN keeps kernels in it past the last handle.
pub(in crate::device) struct Gpu {
    pub(super) api: &'static Api,
    device: CUdevice,
    context: CUcontext,
    /// The model, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// As `nvidia-smi` prints it.
    pub uuid: String,
    /// The compute capability, 90 for an H100.
    pub sm: u32,
    pub multiprocessors: u64,
    /// Whether it admits one process at a time.
    pub is_exclusive: bool,
}

// SAFETY: a context may be current on any number of threads, and the driver locks it itself.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    /// How many GPUs are visible, which is at least one.
    pub fn count() -> Result<u32, DeviceError> {
        let api = Api::get()?;
        let mut count = 0;
        // SAFETY: it writes one integer.
        api.check("counting the GPUs", unsafe { (api.cuDeviceGetCount)(&mut count) })?;
        match count {
            ..=0 => Err(DeviceError::NoGpu("the NVIDIA driver shows no GPU".into())),
            _ => Ok(count as u32),
        }
    }

    /// Opens a visible GPU and binds this thread to it.
    #[cfg(test)]
    pub fn open(ordinal: u32) -> Result<Arc<Self>, DeviceError> {
        Self::look(ordinal)?.with_context(ordinal)
    }

    /// Takes the context, which fails on a GPU that is full or another's.
    pub fn with_context(mut self, ordinal: u32) -> Result<Arc<Self>, DeviceError> {
        // SAFETY: it writes one context.
        let status = unsafe { (self.api.cuDevicePrimaryCtxRetain)(&mut self.context, self.device) };
        self.api.check(&format!("opening GPU {ordinal}"), status)?;
        self.bind()?;
        Ok(Arc::new(self))
    }

    /// What is known of a visible GPU without a context.
    pub fn look(ordinal: u32) -> Result<Self, DeviceError> {
        let (api, count) = (Api::get()?, Self::count()?);
        if ordinal >= count {
            let message = format!("there is no GPU {ordinal}: the driver shows {count}, from 0");
            return Err(DeviceError::NoGpu(message));
        }
        let check = |status| api.check(&format!("opening GPU {ordinal}"), status);
        let mut device: CUdevice = 0;
        let (mut name, mut uuid) = ([0; 256], [0; 16]);
        // SAFETY: each call writes one value of the type that it is given, or a bounded string.
        unsafe {
            check((api.cuDeviceGet)(&mut device, ordinal as c_int))?;
            check((api.cuDeviceGetName)(name.as_mut_ptr(), name.len() as c_int, device))?;
            check((api.cuDeviceGetUuid_v2)(&mut uuid, device))?;
        }
        let attribute = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            check(unsafe { (api.cuDeviceGetAttribute)(&mut value, attribute as _, device) })
                .map(|()| value as u32)
        };
        Ok(Self {
            api,
            device,
            context: ptr::null_mut(),
            is_exclusive: attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)? != 0,
            name: Shared::text(&name),
            uuid: uuid_text(uuid),
            sm: attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
                + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?.into(),
        })
    }

    /// Makes this GPU the one that the calling thread works on.
    pub fn bind(&self) -> Result<(), DeviceError> {
        // SAFETY: the context is retained and never released.
        self.api.check("choosing the GPU", unsafe { (self.api.cuCtxSetCurrent)(self.context) })
    }

    /// The memory that is free, and all of it.
    pub fn memory(&self) -> Result<(Bytes, Bytes), DeviceError> {
        self.bind()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        let status = unsafe { (self.api.cuMemGetInfo_v2)(&mut free, &mut total) };
        self.api.check("asking for the GPU's free memory", status)?;
        Ok((Bytes(free as u64), Bytes(total as u64)))
    }
}

fn uuid_text(uuid: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    format!("GPU-{}", [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]).join("-"))
}

//! The graph API's descriptors, with typed attributes.

use std::{any::Any, ptr, sync::Arc};

use cudarc::cudnn::sys::{self, cudnnBackendAttributeType_t as Tag};
pub(crate) use sys::{cudnnBackendAttributeName_t as Name, cudnnBackendDescriptorType_t as Kind};

use super::super::{
    api::{Address, Api, Code, Raw},
    handle::Handle,
};
use crate::device::library::Refusal;

/// Room for the notes of an engine, of which cuDNN 9.14 has ten kinds.
const MOST_VALUES: usize = 32;

/// A type of attribute. An enumeration travels as a [`Code`], since newer versions add to it.
///
/// # Safety
/// `Value` has the layout of the C type that `TAG` stands for, and takes any bits.
pub(crate) unsafe trait Tagged {
    const TAG: Tag;
    type Value: Copy + Default;
}

macro_rules! tagged {
    ($($type:ty: $value:ty = $tag:ident,)+) => {$(
        // SAFETY: each line below is as in cuDNN's header.
        unsafe impl Tagged for $type {
            const TAG: Tag = Tag::$tag;
            type Value = $value;
        }
    )+};
}

/// These two are private, so that no stray pointer can be given to cuDNN to follow.
struct PartPointer;
struct HandlePointer;

tagged! {
    bool: u8 = CUDNN_TYPE_BOOLEAN,
    u8: u8 = CUDNN_TYPE_CHAR,
    i64: i64 = CUDNN_TYPE_INT64,
    f32: f32 = CUDNN_TYPE_FLOAT,
    f64: f64 = CUDNN_TYPE_DOUBLE,
    Address: Address = CUDNN_TYPE_VOID_PTR,
    PartPointer: Raw = CUDNN_TYPE_BACKEND_DESCRIPTOR,
    HandlePointer: sys::cudnnHandle_t = CUDNN_TYPE_HANDLE,
    sys::cudnnDataType_t: Code = CUDNN_TYPE_DATA_TYPE,
    sys::cudnnConvolutionMode_t: Code = CUDNN_TYPE_CONVOLUTION_MODE,
    sys::cudnnPointwiseMode_t: Code = CUDNN_TYPE_POINTWISE_MODE,
    sys::cudnnBackendHeurMode_t: Code = CUDNN_TYPE_HEUR_MODE,
    sys::cudnnBackendKnobType_t: Code = CUDNN_TYPE_KNOB_TYPE,
    sys::cudnnBackendNumericalNote_t: Code = CUDNN_TYPE_NUMERICAL_NOTE,
    sys::cudnnBackendBehaviorNote_t: Code = CUDNN_TYPE_BEHAVIOR_NOTE,
}

/// A descriptor, which keeps alive the handle and the descriptors that it refers to: cuDNN does
/// not copy them all.
pub(crate) struct Backend {
    pub api: &'static Api,
    pub raw: Raw,
    parts: Vec<Arc<dyn Any + Send + Sync>>,
}

// SAFETY: a descriptor belongs to no thread.
unsafe impl Send for Backend {}
// SAFETY: attributes are set only through an owned descriptor, and a shared one is only read.
unsafe impl Sync for Backend {}

impl Backend {
    pub fn new(api: &'static Api, kind: Kind) -> Result<Self, Refusal> {
        let mut raw = ptr::null_mut();
        // SAFETY: it writes one descriptor.
        api.check(unsafe { (api.cudnnBackendCreateDescriptor)(kind as Code, &mut raw) })?;
        Ok(Self { api, raw, parts: Vec::new() })
    }

    /// Without values, the attribute stays unset.
    pub fn with<T: Tagged>(self, name: Name, values: &[T::Value]) -> Result<Self, Refusal> {
        let (set, count) = (self.api.cudnnBackendSetAttribute, values.len() as i64);
        if count > 0 {
            let values = values.as_ptr().cast();
            // SAFETY: cuDNN copies `count` values of the tag's type, and refuses a wrong tag.
            let status = unsafe { set(self.raw, name as Code, T::TAG as Code, count, values) };
            self.api.check(status)?;
        }
        Ok(self)
    }

    pub fn with_handle(mut self, name: Name, handle: &Handle) -> Result<Self, Refusal> {
        self.parts.push(handle.life.clone());
        self.with::<HandlePointer>(name, &[handle.raw])
    }

    pub fn with_parts(mut self, name: Name, parts: &[Arc<Self>]) -> Result<Self, Refusal> {
        self.parts.extend(parts.iter().map(|part| part.clone() as _));
        self.with::<PartPointer>(name, &Vec::from_iter(parts.iter().map(|part| part.raw)))
    }

    pub fn with_part(self, name: Name, part: &Arc<Self>) -> Result<Self, Refusal> {
        self.with_parts(name, std::slice::from_ref(part))
    }

    pub fn finalize(self) -> Result<Arc<Self>, Refusal> {
        // SAFETY: the descriptor and all that it refers to are alive.
        self.api.check(unsafe { (self.api.cudnnBackendFinalize)(self.raw) })?;
        Ok(Arc::new(self))
    }

    /// Fills the start of `values`, and gives the count that cuDNN reports.
    fn read<T: Tagged>(&self, name: Name, values: &mut [T::Value]) -> Result<usize, Refusal> {
        let (room, mut count) = (values.len() as i64, 0);
        let values = if room == 0 { ptr::null_mut() } else { values.as_mut_ptr().cast() };
        let (get, tag) = (self.api.cudnnBackendGetAttribute, T::TAG as Code);
        // SAFETY: cuDNN writes the count and at most `room` values of the tag's type.
        self.api.check(unsafe { get(self.raw, name as Code, tag, room, &mut count, values) })?;
        Ok(count.max(0) as usize)
    }

    pub fn one<T: Tagged>(&self, name: Name) -> Result<T::Value, Refusal> {
        let mut value = [T::Value::default()];
        self.read::<T>(name, &mut value).map(|_| value[0])
    }

    pub fn all<T: Tagged>(&self, name: Name) -> Result<Vec<T::Value>, Refusal> {
        let mut values = [T::Value::default(); MOST_VALUES];
        self.read::<T>(name, &mut values).map(|count| values.into_iter().take(count).collect())
    }

    /// How many descriptors an attribute holds.
    pub fn count(&self, name: Name) -> Result<usize, Refusal> {
        self.read::<PartPointer>(name, &mut [])
    }

    /// At most `room` descriptors, which cuDNN copies into blank ones of their kind.
    pub fn children(
        self: &Arc<Self>,
        name: Name,
        kind: Kind,
        room: usize,
    ) -> Result<Vec<Arc<Self>>, Refusal> {
        let blanks = (0..room).map(|_| Self::new(self.api, kind));
        let blanks = blanks.collect::<Result<Vec<_>, _>>()?;
        let mut raw: Vec<Raw> = blanks.iter().map(|blank| blank.raw).collect();
        let count = self.read::<PartPointer>(name, &mut raw)?;
        let adopt = |mut child: Self| {
            child.parts.push(self.clone());
            Arc::new(child)
        };
        Ok(blanks.into_iter().take(count).map(adopt).collect())
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        // SAFETY: the descriptor is destroyed once, before its parts and after what refers to it.
        unsafe { (self.api.cudnnBackendDestroyDescriptor)(self.raw) };
    }
}

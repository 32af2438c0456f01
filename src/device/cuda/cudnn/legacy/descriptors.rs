//! The legacy API's descriptors, which need no GPU.

use std::{ffi::c_int, ptr};

use cudarc::cudnn::sys::{cudnnActivationMode_t, cudnnNanPropagation_t};

use crate::{
    conv::{Case, Role, Shape},
    device::{
        cuda::cudnn::{
            api::{Api, Code, Raw, Status},
            description::{Description, TensorDescription},
        },
        library::Refusal,
    },
};

/// A tensor, filter, convolution or activation descriptor.
pub(crate) struct Descriptor {
    pub raw: Raw,
    destroy: unsafe extern "C" fn(Raw) -> Status,
}

pub(crate) struct Descriptors {
    pub description: Description,
    /// x, w and y.
    pub tensors: [Descriptor; 3],
    pub convolution: Descriptor,
}

/// Numbers that [`Description::legacy`] has found to fit.
pub(crate) fn ints(numbers: &[u64]) -> Vec<c_int> {
    numbers.iter().map(|&number| number as c_int).collect()
}

impl Descriptor {
    pub fn blank_tensor(api: &Api) -> Result<Self, Refusal> {
        Self::blank(api, api.cudnnCreateTensorDescriptor, api.cudnnDestroyTensorDescriptor)
    }

    pub fn blank_filter(api: &Api) -> Result<Self, Refusal> {
        Self::blank(api, api.cudnnCreateFilterDescriptor, api.cudnnDestroyFilterDescriptor)
    }

    pub fn blank_convolution(api: &Api) -> Result<Self, Refusal> {
        let destroy = api.cudnnDestroyConvolutionDescriptor;
        Self::blank(api, api.cudnnCreateConvolutionDescriptor, destroy)
    }

    fn blank(
        api: &Api,
        create: unsafe extern "C" fn(*mut Raw) -> Status,
        destroy: unsafe extern "C" fn(Raw) -> Status,
    ) -> Result<Self, Refusal> {
        let mut raw = ptr::null_mut();
        // SAFETY: it writes one descriptor.
        api.check(unsafe { create(&mut raw) })?;
        Ok(Self { raw, destroy })
    }

    pub fn tensor(api: &Api, tensor: &TensorDescription) -> Result<Self, Refusal> {
        let this = Self::blank_tensor(api)?;
        let (sizes, strides) = (ints(&tensor.placement.shape), ints(&tensor.placement.strides));
        let (rank, sizes, strides) = (sizes.len() as c_int, sizes.as_ptr(), strides.as_ptr());
        let (data_type, format) = (tensor.legacy_type() as Code, tensor.format() as Code);
        // SAFETY: both arrays hold `rank` numbers, which are copied.
        api.check(unsafe {
            match tensor.placement.vector_width {
                1 => (api.cudnnSetTensorNdDescriptor)(this.raw, data_type, rank, sizes, strides),
                _ => (api.cudnnSetTensorNdDescriptorEx)(this.raw, format, data_type, rank, sizes),
            }
        })?;
        Ok(this)
    }

    pub(super) fn activation(api: &Api, mode: cudnnActivationMode_t) -> Result<Self, Refusal> {
        let destroy = api.cudnnDestroyActivationDescriptor;
        let this = Self::blank(api, api.cudnnCreateActivationDescriptor, destroy)?;
        let nan = cudnnNanPropagation_t::CUDNN_NOT_PROPAGATE_NAN as Code;
        // SAFETY: the descriptor is of this kind.
        api.check(unsafe { (api.cudnnSetActivationDescriptor)(this.raw, mode as Code, nan, 0.0) })?;
        Ok(this)
    }

    fn filter(api: &Api, filter: &TensorDescription) -> Result<Self, Refusal> {
        let this = Self::blank_filter(api)?;
        let sizes = ints(&filter.placement.shape);
        let rank = sizes.len() as c_int;
        let (data_type, format) = (filter.legacy_type() as Code, filter.format() as Code);
        // SAFETY: the array holds `rank` numbers, which are copied.
        api.check(unsafe {
            (api.cudnnSetFilterNdDescriptor)(this.raw, data_type, format, rank, sizes.as_ptr())
        })?;
        Ok(this)
    }

    fn convolution(api: &Api, description: &Description, groups: u64) -> Result<Self, Refusal> {
        let this = Self::blank_convolution(api)?;
        let (window, set) = (description.window(), api.cudnnSetConvolutionNdDescriptor);
        let [pads, strides, dilations] = window.each_ref().map(|numbers| numbers.as_ptr());
        let (rank, mode) = (description.axes.len() as c_int, description.mode as Code);
        let compute = description.compute as Code;
        // SAFETY: each array holds `rank` numbers, which are copied.
        unsafe {
            api.check(set(this.raw, rank, pads, strides, dilations, mode, compute))?;
            api.check((api.cudnnSetConvolutionGroupCount)(this.raw, groups as c_int))?;
            api.check((api.cudnnSetConvolutionMathType)(this.raw, description.math as Code))?;
        }
        Ok(this)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is destroyed once, by the function for its kind.
        unsafe { (self.destroy)(self.raw) };
    }
}

impl Descriptors {
    /// Describes a case, and checks that cuDNN infers our output shape.
    pub fn new(api: &Api, case: &Case) -> Result<Self, Refusal> {
        let description = Description::legacy(case).map_err(Refusal::Declined)?;
        let [x, w, y] = &description.tensors;
        let tensors =
            [Descriptor::tensor(api, x)?, Descriptor::filter(api, w)?, Descriptor::tensor(api, y)?];
        let convolution = Descriptor::convolution(api, &description, case.geometry.groups)?;

        let ours = ints(&y.placement.shape);
        let (mut theirs, rank) = ([0; Shape::MAX_LEN], ours.len() as c_int);
        let (infer, [x, w, _]) = (api.cudnnGetConvolutionNdForwardOutputDim, &tensors);
        // SAFETY: the descriptors are set, and there is room for the sizes that are asked for.
        api.check(unsafe { infer(convolution.raw, x.raw, w.raw, rank, theirs.as_mut_ptr()) })?;
        let theirs = &theirs[..ours.len()];
        if theirs != ours {
            return Err(Refusal::Wrong(format!(
                "cuDNN infers the output {theirs:?}, not {ours:?}"
            )));
        }
        Ok(Self { description, tensors, convolution })
    }

    pub fn tensor(&self, role: Role) -> Raw {
        self.tensors[role as usize].raw
    }
}

//! A case in cuDNN's terms, as both APIs and the reproducers take it.

use std::ffi::{c_int, c_void};

use cudarc::cudnn::sys::{
    cudnnActivationMode_t, cudnnConvolutionMode_t, cudnnDataType_t, cudnnMathType_t,
    cudnnTensorFormat_t,
};

use super::algorithms::Algorithm;
use crate::conv::{
    Axis, Case, DataType, Direction, Layout, Math, Mode, NamedAlgo, Placement, Role, Shape,
    Storage, TensorName,
    fusion::{Function, ResidualBuffer},
};

/// The widest alignment that is declared, in bytes. PyTorch declares no more.
const WIDEST_ALIGNMENT: u64 = 32;

/// A case with two or three spatial axes: a 1-D convolution gets a height of 1, as in frameworks.
pub(crate) struct Description {
    /// x, w and y.
    pub tensors: [TensorDescription; 3],
    pub axes: Vec<Axis>,
    pub mode: cudnnConvolutionMode_t,
    pub compute: cudnnDataType_t,
    pub math: cudnnMathType_t,
}

/// A tensor with four or five axes.
#[derive(Clone, Copy)]
pub(crate) struct TensorDescription {
    pub placement: Placement,
    pub data_type: DataType,
    pub layout: Layout,
    /// Of the first element, in bytes.
    pub alignment: u64,
}

/// A case's fused steps as `cudnnConvolutionBiasActivationForward` takes them.
pub(crate) struct LegacySteps {
    pub bias: TensorDescription,
    pub activation: cudnnActivationMode_t,
    /// The buffer that is passed as z: without a residual the result's, as frameworks do.
    pub z_in: TensorName,
}

/// Alpha, beta or an element, as the bytes that cuDNN reads from the host.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Scalar([u8; 8]);

impl Description {
    /// The case for either API, or why neither can take it.
    pub fn new(case: &Case) -> Result<Self, String> {
        let mut axes = case.geometry.axes().to_vec();
        if axes.len() == 1 {
            axes.insert(0, Axis::UNIT);
        }
        if axes.iter().any(|axis| axis.pad < 0 || axis.pad_end < 0) {
            return Err("cuDNN has no negative padding".into());
        }
        let [x, w, y] = [Role::Input, Role::Filter, Role::Output]
            .map(|role| TensorDescription::new(case.shape(role), case.storage(role)));
        let mode = match case.mode {
            Mode::Xcorr => cudnnConvolutionMode_t::CUDNN_CROSS_CORRELATION,
            Mode::Conv => cudnnConvolutionMode_t::CUDNN_CONVOLUTION,
        };
        let math = match case.math {
            Math::Default => cudnnMathType_t::CUDNN_DEFAULT_MATH,
            Math::Tensor => cudnnMathType_t::CUDNN_TENSOR_OP_MATH,
            Math::Convert => cudnnMathType_t::CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION,
            Math::Fma => cudnnMathType_t::CUDNN_FMA_MATH,
        };
        Ok(Self { tensors: [x?, w?, y?], axes, mode, compute: type_code(case.compute), math })
    }

    /// The case for the legacy API, or why its descriptors cannot hold it. Every size, stride,
    /// padding and dilation of the result fits an `int`.
    pub fn legacy(case: &Case) -> Result<Self, String> {
        let description = Self::new(case)?;
        description.tensors.iter().try_for_each(TensorDescription::check_legacy)?;
        for axis in &description.axes {
            if axis.pad != axis.pad_end {
                return Err("the legacy API has no uneven padding".into());
            }
            let numbers = [axis.padded_input(), axis.stride.into(), axis.dilation.into()];
            if numbers.into_iter().any(|number| c_int::try_from(number).is_err()) {
                return Err("the legacy API takes no axis, stride or dilation past 2^31".into());
            }
        }
        Ok(description)
    }

    /// The legacy algorithm of this name, if the direction has one.
    pub fn algorithm(direction: Direction, name: NamedAlgo) -> Option<Algorithm> {
        Algorithm::all(direction).find(|algorithm| algorithm.name == name)
    }

    pub fn tensor(&self, role: Role) -> &TensorDescription {
        &self.tensors[role as usize]
    }

    /// One number of each spatial axis.
    pub fn each_axis<T>(&self, number: impl Fn(&Axis) -> T) -> Vec<T> {
        self.axes.iter().map(number).collect()
    }

    /// The paddings, strides and dilations, for the legacy API.
    pub(super) fn window(&self) -> [Vec<c_int>; 3] {
        let strides = self.each_axis(|axis| axis.stride as c_int);
        [self.each_axis(|axis| axis.pad), strides, self.each_axis(|axis| axis.dilation as c_int)]
    }
}

impl LegacySteps {
    /// None for a plain case. The errors are the call's documented limits.
    pub fn new(case: &Case) -> Result<Option<Self>, String> {
        let fusion = case.fusion;
        if !case.is_fused() {
            return Ok(None);
        } else if case.direction != Direction::Fwd {
            return Err("the legacy API fuses only the forward convolution".into());
        } else if fusion.scale || !fusion.bias {
            return Err("the legacy API's fused call has a bias and no scale".into());
        }
        let activation = match fusion.activation.function {
            Function::None => cudnnActivationMode_t::CUDNN_ACTIVATION_IDENTITY,
            Function::Relu => cudnnActivationMode_t::CUDNN_ACTIVATION_RELU,
            _ => return Err("the legacy API's fused call has no activation but ReLU".into()),
        };
        let bias = case.channel_tensor(TensorName::Bias);
        let bias = TensorDescription::new(bias.shape, &bias.storage)?;
        Ok(Some(Self { bias, activation, z_in: case.residual_tensor().unwrap_or(TensorName::Y) }))
    }

    /// Why the documentation rules an algorithm out. cuDNN need not refuse it itself.
    pub fn allows(&self, algorithm: NamedAlgo) -> Result<(), String> {
        let is_identity = self.activation == cudnnActivationMode_t::CUDNN_ACTIVATION_IDENTITY;
        if is_identity && algorithm != NamedAlgo::ImplicitPrecompGemm {
            return Err("without an activation, only `implicit_precomp_gemm` is fused".into());
        }
        Ok(())
    }
}

impl TensorDescription {
    /// The result's, with the alignment of the buffer that z is in.
    pub(super) fn of_z(case: &Case) -> Result<Self, String> {
        let role = case.direction.result();
        let in_input = case.fusion.buffer == ResidualBuffer::Input;
        let offset =
            case.storage(if in_input { case.direction.operands()[0] } else { role }).offset;
        Self::new(case.shape(role), &Storage { offset, ..case.storage(role).clone() })
    }

    pub(super) fn new(shape: Shape, storage: &Storage) -> Result<Self, String> {
        let Storage { data_type, layout, offset, .. } = *storage;
        if layout.vector_width() > 1 && data_type != DataType::I8 {
            return Err(format!("cuDNN has the layout {layout} only for i8"));
        }
        let mut placement = Placement::new(lifted(shape), &Storage::new(data_type, layout));
        if let Some(&strides) = storage.strides.as_deref() {
            placement.strides = settled_strides(&placement.shape, &lifted(strides), layout);
        }
        let alignment = 1 << ((offset * data_type.size()) | WIDEST_ALIGNMENT).trailing_zeros();
        Ok(Self { placement, data_type, layout, alignment })
    }

    pub(super) fn check_legacy(&self) -> Result<(), String> {
        let Placement { shape, strides, .. } = &self.placement;
        let too_large = |&number: &u64| c_int::try_from(number).is_err();
        if self.placement.span() > 1 << 31 || shape.iter().chain(strides.iter()).any(too_large) {
            return Err("the legacy API takes no tensor past 2^31 elements".into());
        }
        Ok(())
    }

    pub fn element_type(&self) -> cudnnDataType_t {
        type_code(self.data_type)
    }

    /// The type as the legacy API has it, where a vector is a type of its own.
    pub fn legacy_type(&self) -> cudnnDataType_t {
        match self.layout {
            Layout::Vect4 => cudnnDataType_t::CUDNN_DATA_INT8x4,
            Layout::Vect32 => cudnnDataType_t::CUDNN_DATA_INT8x32,
            Layout::Nchw | Layout::Nhwc => self.element_type(),
        }
    }

    pub fn format(&self) -> cudnnTensorFormat_t {
        match self.layout {
            Layout::Nchw => cudnnTensorFormat_t::CUDNN_TENSOR_NCHW,
            Layout::Nhwc => cudnnTensorFormat_t::CUDNN_TENSOR_NHWC,
            Layout::Vect4 | Layout::Vect32 => cudnnTensorFormat_t::CUDNN_TENSOR_NCHW_VECT_C,
        }
    }

    /// The sizes and the strides as the graph API counts them: in vectors, where there are any.
    pub fn in_vectors(&self) -> (Vec<i64>, Vec<i64>) {
        let Placement { shape, strides, vector_width } = self.placement;
        let mut sizes: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        sizes[1] /= vector_width as i64;
        (sizes, strides.iter().map(|stride| (stride / vector_width) as i64).collect())
    }
}

impl Scalar {
    pub fn new(data_type: DataType, value: f64) -> Self {
        Self(data_type.encode(value).to_le_bytes())
    }

    pub fn as_ptr(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}

pub(super) fn type_code(data_type: DataType) -> cudnnDataType_t {
    match data_type {
        DataType::F64 => cudnnDataType_t::CUDNN_DATA_DOUBLE,
        DataType::F32 => cudnnDataType_t::CUDNN_DATA_FLOAT,
        DataType::F16 => cudnnDataType_t::CUDNN_DATA_HALF,
        DataType::Bf16 => cudnnDataType_t::CUDNN_DATA_BFLOAT16,
        DataType::I8 => cudnnDataType_t::CUDNN_DATA_INT8,
        DataType::I32 => cudnnDataType_t::CUDNN_DATA_INT32,
    }
}

fn lifted(shape: Shape) -> Shape {
    match *shape {
        [batch, channels, width] => Shape::from_iter([batch, channels, 1, width]),
        _ => shape,
    }
}

/// The stride of an axis of size 1 moves no element, but cuDNN reads the layout off all strides.
/// So, as frameworks do, such an axis gets the stride that it would have in a packed tensor.
fn settled_strides(shape: &Shape, strides: &Shape, layout: Layout) -> Shape {
    let spatial = (2..shape.len()).rev();
    let narrowest = spatial.clone().filter(|&axis| shape[axis] > 1).map(|axis| strides[axis]).min();
    let channels_last = match narrowest {
        Some(narrowest) if shape[1] > 1 => strides[1] < narrowest,
        _ => layout == Layout::Nhwc,
    };
    let mut inside_out: Vec<usize> = spatial.chain([0]).collect();
    inside_out.insert(if channels_last { 0 } else { shape.len() - 2 }, 1);
    let (mut settled, mut extent) = (strides.to_vec(), 1);
    for axis in inside_out {
        match shape[axis] {
            1 => settled[axis] = extent,
            size => extent = extent.max(size.saturating_mul(strides[axis])),
        }
    }
    settled.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::{Description, TensorDescription};
    use crate::conv::{
        Axis, Case, CaseDraft, DataType, Direction, Geometry, Layout, Shape, Storage,
    };

    fn tensor(shape: &[u64], storage: &Storage) -> TensorDescription {
        TensorDescription::new(Shape::new(shape).unwrap(), storage).unwrap()
    }

    fn strided(shape: &[u64], strides: &[u64]) -> Vec<u64> {
        let strides = Shape::new(strides).map(Box::new);
        let storage = Storage { strides, ..Storage::new(DataType::F32, Layout::Nchw) };
        tensor(shape, &storage).placement.strides.to_vec()
    }

    #[test]
    fn axes_of_size_one_get_packed_strides() {
        let nhwc = tensor(&[2, 3, 5], &Storage::new(DataType::F16, Layout::Nhwc));
        assert_eq!(nhwc.in_vectors(), (vec![2, 3, 1, 5], vec![15, 1, 15, 3]));
        assert_eq!(strided(&[2, 3, 5], &[40, 12, 2]), [40, 12, 10, 2]);
        assert_eq!(strided(&[2, 3, 5], &[40, 1, 4]), [40, 1, 20, 4]);
        assert_eq!(strided(&[1, 3, 4, 1], &[1, 8, 1, 999]), [24, 8, 1, 1]);
    }

    #[test]
    fn the_graph_api_counts_vectors() {
        let vect4 = tensor(&[2, 8, 3, 5], &Storage::new(DataType::I8, Layout::Vect4));
        assert_eq!(vect4.in_vectors(), (vec![2, 2, 3, 5], vec![30, 15, 5, 1]));
    }

    #[test]
    fn the_alignment_is_that_of_the_first_element() {
        let alignments = [0, 1, 4, 6, 1024].map(|offset| {
            let storage = Storage { offset, ..Storage::new(DataType::F16, Layout::Nchw) };
            tensor(&[1, 1, 1], &storage).alignment
        });
        assert_eq!(alignments, [32, 2, 8, 4, 32]);
    }

    #[test]
    fn what_an_int_cannot_hold_is_declined() {
        let declined = |input: [u64; 3], change: fn(&mut Axis)| {
            let mut geometry = Geometry::new(&input, &[1, input[1], 1], 1).unwrap();
            change(&mut geometry.axes_mut()[0]);
            let draft = CaseDraft::new(Direction::Fwd, geometry, DataType::F32, Layout::Nchw);
            Description::legacy(&Case::new(draft).unwrap()).err().unwrap_or_default()
        };
        assert_eq!(declined([2, 1 << 10, 1 << 20], |_| ()), "");
        assert!(declined([3, 1 << 10, 1 << 20], |_| ()).contains("2^31 elements"));
        assert!(declined([1, 1, 9], |axis| axis.stride = 1 << 31).contains("stride"));
        assert!(declined([1, 1, 9], |axis| axis.pad_end = 1).contains("uneven"));
        assert!(declined([1, 1, 9], |axis| axis.pad = -1).contains("negative"));
    }
}

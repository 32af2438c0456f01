//! A case as the graph API's operations, which need no GPU.

use std::sync::Arc;

use cudarc::cudnn::sys::{
    cudnnConvolutionMode_t as Mode, cudnnDataType_t as Type, cudnnPointwiseMode_t as PointwiseMode,
};

use super::backend::{Backend, Kind, Name};
use crate::{
    conv::{Case, DataType, Direction, Keyword, TensorName},
    device::{
        cuda::cudnn::{
            api::{Api, Code},
            description::{Description, TensorDescription, type_code},
            pointwise::{Chain, Pointwise},
        },
        library::Refusal,
    },
};

/// The attributes of each direction's operation: x, w, y, the convolution, alpha and beta.
const FORWARD: [Name; 6] = [
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
];
const DATA: [Name; 6] = [
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
];
const FILTER: [Name; 6] = [
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
    Name::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
];

/// The identifier of the first virtual tensor, past those of the tensors in memory.
const FIRST_VIRTUAL: i64 = TensorName::ALL.len() as i64;

/// The convolution, and then its fused steps.
pub(super) fn operations(api: &'static Api, case: &Case) -> Result<Vec<Arc<Backend>>, Refusal> {
    let description = Description::new(case).map_err(Refusal::Declined)?;
    let chain = Chain::new(case).map_err(Refusal::Declined)?;
    let (role, last) = (case.direction.result(), chain.operations.len());
    let result_of = |position: usize| match description.tensor(role) {
        result if position == last => in_memory(api, result, role.into()),
        result => {
            let data_type = if position == 0 { case.compute } else { case.scalar_type() };
            let between = TensorDescription { data_type, ..*result };
            tensor(api, &between, FIRST_VIRTUAL + position as i64)?
                .with::<bool>(Name::CUDNN_ATTR_TENSOR_IS_VIRTUAL, &[1])?
                .finalize()
        }
    };
    let results = (0..=last).map(result_of).collect::<Result<Vec<_>, _>>()?;
    let mut operations = vec![convolving(api, case, &description, chain.alpha, &results[0])?];
    for (step, ends) in chain.operations.iter().zip(results.windows(2)) {
        operations.push(pointwise(api, case, step, &ends[0], &ends[1])?);
    }
    Ok(operations)
}

/// There is no group count: cuDNN divides the input's channels by the filter's.
fn convolving(
    api: &'static Api,
    case: &Case,
    description: &Description,
    alpha: f64,
    result: &Arc<Backend>,
) -> Result<Arc<Backend>, Refusal> {
    let (kind, [tensors @ .., convolution_name, alpha_name, beta_name]) = match case.direction {
        Direction::Fwd => (Kind::CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, FORWARD),
        Direction::Dgrad => {
            (Kind::CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, DATA)
        }
        Direction::Wgrad => {
            (Kind::CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, FILTER)
        }
    };
    let mut operation =
        Backend::new(api, kind)?.with_part(tensors[case.direction.result() as usize], result)?;
    for role in case.direction.operands() {
        let operand = in_memory(api, description.tensor(role), role.into())?;
        operation = operation.with_part(tensors[role as usize], &operand)?;
    }
    operation = operation.with_part(convolution_name, &convolution(api, description)?)?;
    with_factors(operation, case, [(alpha_name, alpha), (beta_name, case.beta.0)])?.finalize()
}

fn pointwise(
    api: &'static Api,
    case: &Case,
    step: &Pointwise,
    from: &Arc<Backend>,
    to: &Arc<Backend>,
) -> Result<Arc<Backend>, Refusal> {
    let precision = type_code(case.scalar_type()) as Code;
    let mut function = Backend::new(api, Kind::CUDNN_BACKEND_POINTWISE_DESCRIPTOR)?
        .with::<PointwiseMode>(Name::CUDNN_ATTR_POINTWISE_MODE, &[step.mode as Code])?
        .with::<Type>(Name::CUDNN_ATTR_POINTWISE_MATH_PREC, &[precision])?;
    for &(name, value) in &step.parameters {
        function = function.with::<f64>(name, &[value])?;
    }
    let operand = step.operand.map(|(name, tensor)| in_memory(api, &tensor, name)).transpose()?;
    let operation = Backend::new(api, Kind::CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)?
        .with_part(Name::CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, &function.finalize()?)?
        .with_part(Name::CUDNN_ATTR_OPERATION_POINTWISE_XDESC, from)?
        .with_parts(Name::CUDNN_ATTR_OPERATION_POINTWISE_BDESC, operand.as_slice())?
        .with_part(Name::CUDNN_ATTR_OPERATION_POINTWISE_YDESC, to)?;
    let factors = [
        (Name::CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, step.alphas[0]),
        (Name::CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, step.alphas[1]),
    ];
    with_factors(operation, case, factors)?.finalize()
}

fn with_factors(
    operation: Backend,
    case: &Case,
    factors: [(Name, f64); 2],
) -> Result<Backend, Refusal> {
    factors.into_iter().try_fold(operation, |operation, (name, value)| match case.scalar_type() {
        DataType::F64 => operation.with::<f64>(name, &[value]),
        _ => operation.with::<f32>(name, &[value as f32]),
    })
}

fn in_memory(
    api: &'static Api,
    described: &TensorDescription,
    name: TensorName,
) -> Result<Arc<Backend>, Refusal> {
    tensor(api, described, name as i64)?.finalize()
}

fn tensor(api: &'static Api, tensor: &TensorDescription, id: i64) -> Result<Backend, Refusal> {
    let (sizes, strides) = tensor.in_vectors();
    let data_type = tensor.element_type() as Code;
    let plain = Backend::new(api, Kind::CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
        .with::<Type>(Name::CUDNN_ATTR_TENSOR_DATA_TYPE, &[data_type])?
        .with::<i64>(Name::CUDNN_ATTR_TENSOR_DIMENSIONS, &sizes)?
        .with::<i64>(Name::CUDNN_ATTR_TENSOR_STRIDES, &strides)?
        .with::<i64>(Name::CUDNN_ATTR_TENSOR_UNIQUE_ID, &[id])?
        .with::<i64>(Name::CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, &[tensor.alignment as i64])?;
    match tensor.placement.vector_width {
        1 => Ok(plain),
        width => plain
            .with::<i64>(Name::CUDNN_ATTR_TENSOR_VECTOR_COUNT, &[width as i64])?
            .with::<i64>(Name::CUDNN_ATTR_TENSOR_VECTORIZED_DIMENSION, &[1]),
    }
}

fn convolution(api: &'static Api, description: &Description) -> Result<Arc<Backend>, Refusal> {
    let (compute, mode) = (description.compute as Code, description.mode as Code);
    let pads = description.each_axis(|axis| axis.pad.into());
    let end_pads = description.each_axis(|axis| axis.pad_end.into());
    let dilations = description.each_axis(|axis| axis.dilation.into());
    let strides = description.each_axis(|axis| axis.stride.into());
    Backend::new(api, Kind::CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)?
        .with::<Type>(Name::CUDNN_ATTR_CONVOLUTION_COMP_TYPE, &[compute])?
        .with::<Mode>(Name::CUDNN_ATTR_CONVOLUTION_CONV_MODE, &[mode])?
        .with::<i64>(Name::CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, &[pads.len() as i64])?
        .with::<i64>(Name::CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &pads)?
        .with::<i64>(Name::CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &end_pads)?
        .with::<i64>(Name::CUDNN_ATTR_CONVOLUTION_DILATIONS, &dilations)?
        .with::<i64>(Name::CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &strides)?
        .finalize()
}

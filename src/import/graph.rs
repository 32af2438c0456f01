//! A graph of cuDNN's operations as one convolution with fused steps.

use super::{
    call::{Call, Steps, Tensor},
    findings::{Refusal, cited},
};
use crate::conv::fusion::{Activation, Function};

/// An upper clip from here on is the largest float, as logs round it, and so is none.
const NO_CLIP: f64 = 3e38;

/// A tensor of a graph.
#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub id: String,
    /// Whether it only passes from one operation to the next.
    pub is_virtual: bool,
    pub tensor: Tensor,
}

/// The parameters of an activation. Those that are not given are at cuDNN's defaults.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parameters {
    pub lower_clip: Option<f64>,
    pub upper_clip: Option<f64>,
    pub slope: Option<f64>,
    /// ELU's alpha or swish's beta.
    pub coefficient: Option<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Pointwise {
    /// Such as `ADD` or `RELU_FWD`.
    pub mode: String,
    /// Each with its factor.
    pub inputs: Vec<(Edge, f64)>,
    pub output: Edge,
    pub parameters: Parameters,
}

/// Refuses a graph whose operations, by their names, are not one convolution and pointwise steps.
pub(super) fn check_kinds(kinds: &[&str]) -> Result<(), Refusal> {
    let count = |word: &str| kinds.iter().filter(|kind| kind.contains(word)).count();
    let cause = match count("CONV") {
        1 => match kinds.iter().find(|it| !it.contains("CONV") && !it.contains("POINTWISE")) {
            Some(other) => format!("a spec cannot fuse {} with a convolution", cited(other)),
            None => return Ok(()),
        },
        2.. => "a spec cannot fuse two convolutions".into(),
        _ if count("SDPA") > 0 || count("MATMUL") > 1 => return Err(other_work("attention")),
        _ if count("NORM") + count("BN_") > 0 => return Err(other_work("normalisation")),
        _ if count("MATMUL") > 0 => return Err(other_work("a matrix product")),
        _ => return Err(Refusal::OtherWork("this graph has no convolution".into())),
    };
    Err(Refusal::Foreign(cause))
}

pub(super) fn other_work(kind: &str) -> Refusal {
    Refusal::OtherWork(format!("{kind} is not a convolution"))
}

/// `call` with the steps that lead on from its `result`, which must be all of `operations`.
pub(super) fn fuse(
    mut call: Call,
    mut result: Edge,
    mut operations: Vec<Pointwise>,
) -> Result<Call, Refusal> {
    while result.is_virtual {
        let takes = |step: &Pointwise| step.inputs.iter().any(|(edge, _)| edge.id == result.id);
        let Some(next) = operations.iter().position(takes) else {
            let cause = "the convolution's result goes on to fused steps that are not shown";
            return Err(Refusal::Damaged(cause.into()));
        };
        let step = operations.remove(next);
        let is_last_sum = operations.iter().all(|later| later.mode != "ADD");
        apply(&mut call, &result, &step, is_last_sum).ok_or_else(|| unfit(&step.mode))?;
        result = step.output;
    }
    if let Some(step) = operations.first() {
        return Err(unfit(&step.mode));
    }
    call.tensors[call.direction.result() as usize] = result.tensor;
    Ok(call)
}

fn unfit(mode: &str) -> Refusal {
    Refusal::Foreign(format!("a spec cannot fuse this {} with a convolution", cited(mode)))
}

/// Adds one step, if the fixed order of a case's steps has a place for it.
fn apply(call: &mut Call, value: &Edge, step: &Pointwise, is_last_sum: bool) -> Option<()> {
    let steps = call.steps.get_or_insert(Steps::NONE);
    let own = step.inputs.iter().position(|(edge, _)| edge.id == value.id)?;
    let has_sum = steps.residual.is_some() || steps.bias.is_some();
    let factor = step.inputs[own].1;
    if steps.activation != Activation::NONE || (has_sum && factor != 1.0) {
        return (step.mode == "IDENTITY" && factor == 1.0).then_some(());
    }
    call.alpha *= factor;
    let (other, factor) = match &step.inputs[..] {
        [_] => {
            steps.activation = activation(&step.mode, step.parameters)?;
            return Some(());
        }
        [_, _] => step.inputs.get(1 - own).filter(|(edge, _)| !edge.is_virtual)?,
        _ => return None,
    };
    let (sizes, whole) = (&other.tensor.sizes, &value.tensor.sizes);
    let channels = whole.iter().enumerate().map(|(axis, &size)| if axis == 1 { size } else { 1 });
    let is_per_channel = *factor == 1.0 && sizes.iter().copied().eq(channels);
    let tensor = other.tensor.clone();
    match &*step.mode {
        "MUL" if is_per_channel && !has_sum && steps.scale.is_none() => steps.scale = Some(tensor),
        // Where the result is one pixel, z looks like a bias, and comes first.
        "ADD" if is_per_channel && steps.bias.is_none() && (sizes != whole || is_last_sum) => {
            steps.bias = Some(tensor);
        }
        "ADD" if sizes == whole && steps.residual.is_none() => {
            steps.residual = Some((tensor, *factor));
        }
        _ => return None,
    }
    Some(())
}

fn activation(mode: &str, parameters: Parameters) -> Option<Activation> {
    let is_usual = parameters.coefficient.is_none_or(|coefficient| coefficient == 1.0);
    let function = match mode {
        "IDENTITY" => Function::None,
        "RELU_FWD" if parameters.lower_clip.is_none_or(|clip| clip == 0.0) => {
            let upper = parameters.upper_clip.filter(|&clip| clip < NO_CLIP);
            match (upper, parameters.slope.filter(|&slope| slope != 0.0)) {
                (None, None) => Function::Relu,
                (Some(6.0), None) => Function::Relu6,
                (None, Some(slope)) => return Some(Activation::leaky(slope)),
                _ => return None,
            }
        }
        "ELU_FWD" if is_usual => Function::Elu,
        "SWISH_FWD" if is_usual => Function::Silu,
        "SIGMOID_FWD" => Function::Sigmoid,
        "TANH_FWD" => Function::Tanh,
        "GELU_FWD" => Function::Gelu,
        _ => return None,
    };
    Some(Activation::new(function))
}

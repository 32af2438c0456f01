//! A case's fused steps, as C++ text.

use super::{
    calls::{CudnnCalls, Graph},
    convolution::{c_type, literal},
};
use crate::{
    conv::{Case, Keyword, TensorName},
    device::{Chain, TensorDescription},
};

/// Buffers go by their names in the reproducer's `Bench`.
pub(super) struct StepsText {
    pub formula: String,
    pub scale: bool,
    pub bias: bool,
    /// The buffer that holds the residual.
    pub residual_in: Option<&'static str>,
    pub residual: String,
    /// The buffer that cuDNN is given as z, which may be one with a factor of 0.
    pub z_in: Option<&'static str>,
    /// The scale and the bias, as the API is told of them.
    pub channels: Option<TensorDescription>,
    pub channel_type: &'static str,
}

impl StepsText {
    /// None for a plain case.
    pub fn new(case: &Case, calls: &CudnnCalls) -> Option<Self> {
        let fusion = case.fusion;
        let (z_in, channels) = match calls {
            CudnnCalls::Legacy(legacy) => {
                legacy.steps.as_ref().map(|it| (it.z_in, it.bias)).unzip()
            }
            CudnnCalls::Graph(Graph { chain, .. }) => {
                let mut operands = chain.operations.iter().filter_map(|step| step.operand);
                let by_channel = operands.find(|(name, _)| *name != TensorName::Z);
                (Chain::z_in(case), by_channel.map(|(_, tensor)| tensor))
            }
        };
        let buffer = |name: TensorName| {
            if name == case.direction.result().into() { "result" } else { name.word() }
        };
        let terms = [
            fusion.scale.then(|| " * scale[channel]".to_owned()),
            case.residual_tensor().map(|name| format!(" + RESIDUAL * {name}")),
            fusion.bias.then(|| " + bias[channel]".to_owned()),
        ];
        let terms = String::from_iter(terms.into_iter().flatten());
        case.is_fused().then(|| Self {
            formula: format!(
                "ALPHA * convolution{terms}, then the activation {}",
                fusion.activation
            ),
            scale: fusion.scale,
            bias: fusion.bias,
            residual_in: case.residual_tensor().map(buffer),
            residual: literal(fusion.residual.0),
            z_in: z_in.map(buffer),
            channels,
            channel_type: c_type(case.channel_type()),
        })
    }

    /// The buffers that only the steps read, each with the place of its pattern in a series.
    pub fn buffers(&self) -> Vec<(&'static str, usize)> {
        let all = [
            (self.residual_in == Some("z"), "z", 2),
            (self.scale, "scale", 3),
            (self.bias, "bias", 4),
        ];
        all.into_iter().filter_map(|(has, name, place)| has.then_some((name, place))).collect()
    }
}

//! A case's fused steps as the graph API's pointwise operations, in the form that PyTorch and XLA
//! give them. cuDNN knows its ready kernels by that form, and compiles others for any other.

use cudarc::cudnn::sys::{cudnnBackendAttributeName_t as Name, cudnnPointwiseMode_t as Mode};

use super::description::TensorDescription;
use crate::conv::{
    Case, Storage, TensorName,
    fusion::{Activation, Function},
};

/// What follows the convolution in a case's graph. Each operation reads the result of the one
/// before it, which is virtual: of the accumulator's type after the convolution, and then of
/// [`Case::scalar_type`], in which they all compute.
pub(crate) struct Chain {
    /// The convolution's own alpha: 1 where the addition of z applies it.
    pub alpha: f64,
    pub operations: Vec<Pointwise>,
}

pub(crate) struct Pointwise {
    pub mode: Mode,
    /// Attributes of the pointwise descriptor.
    pub parameters: Vec<(Name, f64)>,
    /// The second operand.
    pub operand: Option<(TensorName, TensorDescription)>,
    /// The factors of the two operands.
    pub alphas: [f64; 2],
}

impl Chain {
    /// It is empty for a plain case.
    pub fn new(case: &Case) -> Result<Self, String> {
        let (fusion, result) = (case.fusion, case.direction.result());
        let binary = |mode, name, tensor, alphas| Pointwise {
            mode,
            parameters: Vec::new(),
            operand: Some((name, tensor)),
            alphas,
        };
        // cuDNN wants a bias in vectors where the result is, though it has no vectors of floats.
        let by_channel = |mode, name| {
            let storage = Storage::new(case.result_type(), case.storage(result).layout);
            let like_result = TensorDescription::new(case.channel_tensor(name).shape, &storage)?;
            let tensor = TensorDescription { data_type: case.channel_type(), ..like_result };
            Ok::<_, String>(binary(mode, name, tensor, [1.0; 2]))
        };
        let mut chain = Self { alpha: case.alpha.0, operations: Vec::new() };
        if fusion.scale {
            chain.operations.push(by_channel(Mode::CUDNN_POINTWISE_MUL, TensorName::Scale)?);
        }
        if Self::z_in(case).is_some() {
            let alphas = [std::mem::replace(&mut chain.alpha, 1.0), fusion.residual.0];
            let z = TensorDescription::of_z(case)?;
            chain.operations.push(binary(Mode::CUDNN_POINTWISE_ADD, TensorName::Z, z, alphas));
        }
        if fusion.bias {
            chain.operations.push(by_channel(Mode::CUDNN_POINTWISE_ADD, TensorName::Bias)?);
        }
        chain.operations.extend(Pointwise::activation(fusion.activation));
        Ok(chain)
    }

    /// The buffer that the graph gets as z, if it adds one. Without a residual, the frameworks add
    /// the result's own buffer with a factor of 0, and XLA does so also to apply an alpha.
    pub fn z_in(case: &Case) -> Option<TensorName> {
        let fusion = case.fusion;
        let adds = fusion.activation.function <= Function::Relu || case.alpha.0 != 1.0;
        let stand_in = (fusion.bias && !fusion.scale && adds).then(|| case.direction.result());
        case.residual_tensor().or(stand_in.map(TensorName::from))
    }
}

impl Pointwise {
    fn activation(Activation { function, slope }: Activation) -> Option<Self> {
        let mode = match function {
            Function::None => return None,
            Function::Relu | Function::Relu6 | Function::LeakyRelu => {
                Mode::CUDNN_POINTWISE_RELU_FWD
            }
            Function::Elu => Mode::CUDNN_POINTWISE_ELU_FWD,
            Function::Sigmoid => Mode::CUDNN_POINTWISE_SIGMOID_FWD,
            Function::Tanh => Mode::CUDNN_POINTWISE_TANH_FWD,
            Function::Gelu => Mode::CUDNN_POINTWISE_GELU_FWD,
            Function::Silu => Mode::CUDNN_POINTWISE_SWISH_FWD,
        };
        let parameters = match function {
            Function::Relu6 => vec![(Name::CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, 6.0)],
            Function::LeakyRelu => {
                vec![(Name::CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, slope.0)]
            }
            Function::Elu => vec![(Name::CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1.0)],
            Function::Silu => vec![(Name::CUDNN_ATTR_POINTWISE_SWISH_BETA, 1.0)],
            _ => Vec::new(),
        };
        Some(Self { mode, parameters, operand: None, alphas: [1.0; 2] })
    }
}

#[cfg(test)]
mod tests {
    use super::Chain;
    use crate::compiler::parse_case;

    #[test]
    fn the_chains_are_those_of_the_frameworks() {
        for (steps, expected) in [
            ("alpha=2", "2"),
            ("bias=true", "1 ADD z[1.0, 0.0] ADD bias"),
            ("bias=true residual=3 alpha=2 activation=relu", "1 ADD z[2.0, 3.0] ADD bias RELU_FWD"),
            ("bias=true activation=elu", "1 ADD bias ELU_FWD"),
            ("bias=true activation=relu6 alpha=2", "1 ADD z[2.0, 0.0] ADD bias RELU_FWD"),
            ("scale=true bias=true alpha=2", "2 MUL scale ADD bias"),
        ] {
            let case = parse_case(&format!("input=1x4x4 filter=4x4x1 {steps}")).unwrap().case;
            let chain = Chain::new(&case).unwrap();
            let words = chain.operations.iter().map(|operation| {
                let name =
                    operation.operand.map(|(name, _)| format!(" {name}")).unwrap_or_default();
                format!(" {:?}{name}{:?}", operation.mode, operation.alphas)
            });
            let words = String::from_iter(words).replace("CUDNN_POINTWISE_", "");
            assert_eq!(format!("{}{}", chain.alpha, words.replace("[1.0, 1.0]", "")), expected);
        }
    }
}

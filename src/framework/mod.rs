//! What the frameworks send to cuDNN, and what cuDNN's manual allows. This is the one table of it.

use Framework::{OnnxRuntime, PyTorch, Xla};

use crate::{
    conv::{
        Case, DataType, Direction, Keyword, Layout, Math, Mode, Role, fusion::Function, keywords,
    },
    outcome::{Check, Heuristic, Reach},
};

keywords! {
    /// A program that many people reach cuDNN through.
    pub enum Framework {
        PyTorch = "PyTorch",
        /// JAX and TensorFlow.
        Xla = "XLA",
        OnnxRuntime = "ONNX Runtime",
    }
}

/// A setting in words, whether a case has it, and the frameworks that send it.
type Setting = (&'static str, fn(&Case) -> bool, &'static [Framework]);

const UNUSUAL: [Setting; 18] = [
    ("uneven padding in wgrad", |case| is_uneven(case) && case.direction == Direction::Wgrad, &[]),
    (
        "uneven padding",
        |case| is_uneven(case) && case.direction != Direction::Wgrad,
        &[OnnxRuntime],
    ),
    ("negative padding", |case| case.geometry.axes().iter().any(|axis| axis.pad < 0), &[]),
    ("strided tensors", Case::is_strided, &[]),
    ("an alpha other than 1", |case| case.alpha.0 != 1.0 && !case.is_fused(), &[]),
    ("a fused alpha other than 1", |case| case.alpha.0 != 1.0 && case.is_fused(), &[Xla]),
    ("a bias without an activation", |case| fuses(case, &[Function::None]), &[Xla, OnnxRuntime]),
    ("ReLU6, leaky ReLU or ELU", |case| fuses(case, &FUSED_ACTIVATIONS[2..]), &[Xla]),
    ("these fused steps", |case| case.is_fused() && !fuses(case, &FUSED_ACTIVATIONS), &[]),
    ("beta", |case| case.beta.0 != 0.0, &[]),
    ("a flipped filter", |case| case.mode == Mode::Conv, &[Xla]),
    // A slice of a tensor starts anywhere.
    ("unaligned tensors", |case| roles().any(|role| case.storage(role).offset > 0), &[PyTorch]),
    (
        "mixed layouts",
        |case| roles().any(|role| case.storage(role).layout != case.input.layout),
        &[],
    ),
    ("mixed float types", |case| !is_int8(case) && has_mixed_types(case), &[]),
    ("integer types", |case| case.input.data_type.is_integer(), &[Xla]),
    ("another accumulator", |case| case.compute != case.input.data_type.default_compute(), &[]),
    ("`math = convert`", |case| case.math == Math::Convert, &[]),
    ("a probe of the API", |case| case.probe.is_some(), &[]),
];

const FUSED_ACTIVATIONS: [Function; 5] =
    [Function::None, Function::Relu, Function::Relu6, Function::LeakyRelu, Function::Elu];

/// Whether it is a forward convolution with a bias, perhaps a residual, and one of these.
fn fuses(case: &Case, activations: &[Function]) -> bool {
    let fusion = case.fusion;
    case.direction == Direction::Fwd
        && fusion.bias
        && !fusion.scale
        && activations.contains(&fusion.activation.function)
}

fn roles() -> impl Iterator<Item = Role> {
    Role::ALL.iter().copied()
}

fn is_uneven(case: &Case) -> bool {
    case.geometry.axes().iter().any(|axis| axis.pad != axis.pad_end)
}

fn is_int8(case: &Case) -> bool {
    case.input.data_type == DataType::I8
}

fn has_mixed_types(case: &Case) -> bool {
    roles().any(|role| case.storage(role).data_type != case.input.data_type)
}

impl Framework {
    /// The settings of the case that it never sends, in words.
    pub fn never_sends(self, case: &Case) -> Vec<&'static str> {
        let unsent =
            UNUSUAL.iter().filter(|(_, has, senders)| !senders.contains(&self) && has(case));
        unsent.map(|&(setting, ..)| setting).collect()
    }

    /// How it comes to run this check's engine on this case: by default, by autotuning, or never.
    pub fn reach(self, case: &Case, check: &Check) -> Option<Reach> {
        let is_engine = matches!(check.algo, crate::conv::Algo::Engine { .. });
        let follows = if self == PyTorch { Heuristic::ModeA } else { Heuristic::ModeB };
        match check.rank {
            _ if !is_engine || !self.never_sends(case).is_empty() => None,
            _ if check.first_choice_of.contains(&follows) => Some(Reach::Default),
            // Its autotuning goes by mode A's list.
            _ if self == PyTorch && check.only_in_mode_b => None,
            Some(_) if self != OnnxRuntime => Some(Reach::Autotune),
            _ => None,
        }
    }
}

/// The settings for which no framework sends the case; none if one does.
pub fn unsent(case: &Case) -> Vec<&'static str> {
    let each = Framework::ALL.iter().map(|framework| framework.never_sends(case));
    each.min_by_key(Vec::len).unwrap_or_default()
}

/// Why cuDNN's manual does not allow the case. A failure there is a missing refusal.
pub fn outside_contract(case: &Case) -> Option<&'static str> {
    let is_vectors = |layout: Layout| layout.vector_width() > 1;
    if is_int8(case) && case.result_type() == DataType::I32 {
        Some("cuDNN does not support int8 with an i32 output")
    } else if is_vectors(case.input.layout) != is_vectors(case.output.layout) {
        Some("cuDNN lists no configuration that mixes a vectorised layout with a plain one")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Framework::{PyTorch, Xla};
    use crate::compiler::parse_case;

    #[test]
    fn each_framework_fuses_only_its_own_steps() {
        for (steps, senders) in [
            ("bias=true residual=2 activation=relu", [true, true]),
            ("bias=true alpha=2 activation=relu", [false, true]),
            ("bias=true", [false, true]),
            ("bias=true activation=elu", [false, true]),
            ("bias=true activation=gelu", [false, false]),
            ("activation=relu", [false, false]),
            ("dir=dgrad bias=true activation=relu", [false, false]),
        ] {
            let case = parse_case(&format!("input=1x4x4 filter=4x4x1 {steps}")).unwrap().case;
            assert_eq!(
                [PyTorch, Xla].map(|it| it.never_sends(&case).is_empty()),
                senders,
                "{steps}"
            );
        }
    }
}

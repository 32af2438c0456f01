//! What the frameworks send to cuDNN, and what cuDNN's manual allows. This is the one table of it.

pub(crate) mod errata;
pub(crate) mod picks;

use Framework::{OnnxRuntime, PyTorch, Xla};

use crate::{
    conv::{
        Algo, Case, DataType, Direction, Keyword, Layout, Math, Mode, Pick, Role, Version,
        fusion::{Function, ResidualBuffer},
        keywords,
    },
    outcome::{Check, DeviceInfo, Heuristic, Reach},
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

/// What the table asks about a device. The default is one of which nothing is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Platform {
    pub cudnn: Option<Version>,
    pub sm: Option<u32>,
}

impl From<&DeviceInfo> for Platform {
    fn from(device: &DeviceInfo) -> Self {
        Self { cudnn: device.cudnn(), sm: device.sm }
    }
}

/// A setting in words, whether a case has it, and the frameworks that send it.
type Setting = (&'static str, fn(&Case) -> bool, &'static [Framework]);

const UNUSUAL: [Setting; 22] = [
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
    ("a bias without an activation", |case| fuses(case, &[Function::None]), &[Xla]),
    ("a fused bias and ReLU", |case| fuses(case, &[Function::Relu]), &[PyTorch, Xla]),
    (
        "a residual in the output's buffer",
        |case| case.fusion.z() == Some(ResidualBuffer::Output),
        &[Xla],
    ),
    (
        "these fused steps",
        |case| case.is_fused() && !fuses(case, &[Function::None, Function::Relu]),
        &[],
    ),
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
    ("an unaligned result", |case| case.storage(case.direction.result()).offset > 0, &[]),
    ("a vectorised layout", |case| case.input.layout.vector_width() > 1, &[Xla]),
    (
        "f64 in `nhwc`",
        |case| is_nhwc(case) && case.input.data_type == DataType::F64,
        &[OnnxRuntime],
    ),
    (
        "depthwise `nchw` in this type, for which PyTorch has kernels of its own",
        has_own_kernel,
        &[Xla, OnnxRuntime],
    ),
    ("a probe of the API", |case| case.probe.is_some(), &[]),
];

fn is_nhwc(case: &Case) -> bool {
    case.input.layout == Layout::Nhwc
}

/// PyTorch's `use_cudnn_depthwise`, but for its table of the f16 sizes that gain. A transposed layer
/// always goes to cuDNN, so its `dgrad` counts as sent.
fn has_own_kernel(case: &Case) -> bool {
    let (geometry, axes) = (&case.geometry, case.geometry.axes());
    let may_gain = case.input.data_type == DataType::F16
        && axes.len() < 3
        && geometry.groups >= 32
        && axes.iter().all(|axis| axis.dilation == 1);
    geometry.groups > 1
        && geometry.in_per_group() == 1
        && case.direction != Direction::Dgrad
        && !(is_nhwc(case) || case.is_fused() || may_gain)
        && roles().all(|role| case.shape(role).elements() <= i32::MAX as u64)
}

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

impl From<Pick> for Framework {
    fn from(pick: Pick) -> Self {
        match pick {
            Pick::PyTorch | Pick::PyTorchBenchmark => PyTorch,
            Pick::Xla => Xla,
            Pick::OnnxRuntime => OnnxRuntime,
        }
    }
}

impl Framework {
    /// The settings of the case that it never sends, in words.
    pub fn never_sends(self, case: &Case, on: Platform) -> Vec<&'static str> {
        let unsent =
            UNUSUAL.iter().filter(|(_, has, senders)| !senders.contains(&self) && has(case));
        let kind = case.input.data_type;
        let is_transposed_first = self == Xla
            && on.sm >= Some(90)
            && case.input.layout == Layout::Nchw
            && case.geometry.axes().len() < 3
            && !(kind.is_integer() || kind == DataType::F64);
        let layout = is_transposed_first.then_some("`nchw` on this GPU");
        unsent.map(|&(setting, ..)| setting).chain(layout).collect()
    }

    /// How it comes to run this check's engine on this case: by default, by autotuning, or never.
    pub fn reach(self, case: &Case, check: &Check, on: Platform) -> Option<Reach> {
        if check.picked_by.iter().any(|&pick| self == pick.into() && !pick.autotunes()) {
            return Some(Reach::Default);
        }
        let is_picked = check.picked_by.iter().any(|&pick| self == pick.into());
        self.reach_by_the_table(case, check, on).or(is_picked.then_some(Reach::Autotune))
    }

    fn reach_by_the_table(self, case: &Case, check: &Check, on: Platform) -> Option<Reach> {
        let Algo::Engine { index, .. } = check.algo else { return None };
        let follows = if self == PyTorch { Heuristic::ModeA } else { Heuristic::ModeB };
        // Frameworks forbid tensor cores in f32 alone, so elsewhere they have other first choices.
        let is_their_list = case.math != Math::Fma || case.input.data_type.size() >= 4;
        match check.rank {
            _ if !self.never_sends(case, on).is_empty() => None,
            _ if self == PyTorch && errata::pytorch_blocks(case, index, on, false) => None,
            _ if is_their_list && check.first_choice_of.contains(&follows) => Some(Reach::Default),
            // Its autotuning goes by mode A's list.
            _ if self == PyTorch && check.only_in_mode_b => None,
            Some(_) if self != OnnxRuntime => Some(Reach::Autotune),
            _ => None,
        }
    }
}

/// The settings for which no framework sends the case to this algorithm; none if one does.
pub fn unsent(case: &Case, algo: &Algo, on: Platform) -> Vec<&'static str> {
    let each = Framework::ALL.iter().map(|framework| framework.never_sends(case, on));
    let mut unsent = each.min_by_key(Vec::len).unwrap_or_default();
    // The graph API has no math type.
    let is_legacy = matches!(algo, Algo::Named(_));
    unsent.extend((is_legacy && case.math == Math::Convert).then_some("`math = convert`"));
    unsent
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
    use super::*;
    use crate::{compiler::parse_case, oracle::Status};

    #[test]
    fn a_framework_is_named_only_for_what_it_sends_and_does_not_block() {
        let on = |minor, sm| Platform {
            cudnn: Some(Version { major: 9, minor, patch: 0 }),
            sm: Some(sm),
        };
        let (flat, deep) = ("input=2x64x9x9 filter=64x64x3x3", "input=2x8x9x9x9 filter=8x8x3x3x3");
        let depthwise = "input=2x64x9x9 filter=64x1x3x3 groups=64";
        for (shapes, settings, on, named) in [
            (flat, "", on(19, 90), [true, false]),
            (flat, "", on(19, 80), [true, true]),
            (flat, "layout=nhwc math=convert", on(19, 90), [true, true]),
            (flat, "layout=nhwc type=f64", on(19, 90), [false, false]),
            (flat, "layout=nhwc type=f16 math=fma", on(19, 90), [false, false]),
            (flat, "dir=dgrad", on(19, 90), [true, false]),
            (deep, "dir=dgrad", on(19, 90), [false, true]),
            (deep, "", on(14, 90), [false, true]),
            (deep, "", on(19, 90), [true, true]),
            (depthwise, "type=bf16", on(19, 90), [false, false]),
            (depthwise, "type=f16", on(19, 90), [true, false]),
            (depthwise, "type=bf16 layout=nhwc", on(19, 90), [true, true]),
        ] {
            let case = parse_case(&format!("{shapes} {settings}")).unwrap().case;
            let first = Check {
                first_choice_of: vec![Heuristic::ModeA, Heuristic::ModeB],
                ..Check::new("engine(23)".parse().unwrap(), Status::Wrong)
            };
            assert_eq!(
                [PyTorch, Xla].map(|it| it.reach(&case, &first, on).is_some()),
                named,
                "{case}"
            );
        }
    }

    #[test]
    fn each_framework_fuses_only_its_own_steps() {
        for (steps, senders) in [
            ("bias=true residual=2 activation=relu", [true, true]),
            ("bias=true alpha=2 activation=relu", [false, true]),
            ("bias=true", [false, true]),
            ("bias=true activation=elu", [false, false]),
            ("bias=true activation=gelu", [false, false]),
            ("activation=relu", [false, false]),
            ("dir=dgrad bias=true activation=relu", [false, false]),
        ] {
            let case = parse_case(&format!("input=1x4x4 filter=4x4x1 {steps}")).unwrap().case;
            assert_eq!(
                [PyTorch, Xla].map(|it| it.never_sends(&case, Platform::default()).is_empty()),
                senders,
                "{steps}"
            );
        }
    }
}

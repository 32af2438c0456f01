//! Short scripts that put a case to stock PyTorch, and hold the result against its CPU.

use std::ops::Range;

use askama::Template;

use super::{
    heading,
    subject::{ReproError, Sighting, repeats},
};
use crate::{
    conv::{
        Axis, Case, DataType, Direction, Layout, Math, Real, Role,
        fusion::ResidualBuffer,
        status::{Cause, Reach, Status},
    },
    framework::{Framework, Platform},
    oracle::Extremes,
    outcome::{Check, Heuristic},
};

/// How many engines `cudnn.benchmark` tries unless it is told otherwise.
const BENCHMARK_LIMIT: u32 = 10;
/// A sum stays within its type's integers up to this many standard deviations.
const DEVIATIONS: f64 = 8.0;
/// The error that is allowed to an engine that transforms, as a share of the largest result.
const TRANSFORM_SLACK: f64 = 0.125;
/// The largest factor of z that leaves the sums within those deviations.
const MOST_RESIDUAL: f64 = 4.0;
/// Bytes to poison beyond what the case needs: the allocator rounds its blocks up to 20 MiB.
const SPARE_POISON: u64 = 64 << 20;

/// What makes PyTorch run the engine that failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pick {
    Default,
    ModeB,
    Benchmark { beyond_limit: bool },
    Never,
}

struct Operand {
    name: &'static str,
    shape: Vec<u64>,
    offset: u64,
}

/// The extreme data on which a failure was seen, as Python text.
struct ExtremeText {
    operand: usize,
    /// Each index with its value.
    points: Vec<(u64, String)>,
    /// The indices of those that must leave the result not finite.
    due: Vec<u64>,
    clean: Range<u64>,
    is_nan_negative: bool,
}

impl ExtremeText {
    fn new(case: &Case, Extremes { operand, points, clean }: Extremes) -> Self {
        let is_due = |sum: f64| {
            sum.is_nan()
                || (if case.is_fused() { sum } else { sum.abs() }) > case.result_type().largest()
        };
        let due =
            points.iter().filter(|point| is_due(point.sum())).map(|point| point.index).collect();
        let is_nan_negative =
            points.iter().any(|it| it.value.is_nan() && it.value.is_sign_negative());
        let points = points
            .iter()
            .map(|point| (point.index, format!("float(\"{:?}\")", point.value)))
            .collect();
        Self { operand, points, due, clean, is_nan_negative }
    }
}

#[derive(Template)]
#[template(path = "repro/pytorch.py", escape = "none")]
struct Script {
    version: &'static str,
    heading: Vec<String>,
    pick: Pick,
    without_tf32: bool,
    dtype: &'static str,
    memory_format: Option<&'static str>,
    operands: Vec<Operand>,
    amplitude: u32,
    /// One in so many elements of the second operand is not 0.
    one_in: u64,
    extremes: Option<ExtremeText>,
    direction: Direction,
    is_fused: bool,
    /// The factor of z, and its name.
    residual: Option<(Real, &'static str)>,
    filter: Vec<u64>,
    axes: usize,
    stride: String,
    pad: String,
    output_pad: String,
    dilation: String,
    groups: u64,
    /// The bytes of the allocator's cache to fill with NaN.
    poison: Option<u64>,
    /// The result's bytes, where a stray write is looked for in the tensors beside it.
    neighbours: Option<u64>,
    repeat: u32,
}

impl Pick {
    pub fn of(case: &Case, check: &Check, on: Platform) -> Self {
        let beyond_limit = check.rank >= Some(BENCHMARK_LIMIT);
        match Framework::PyTorch.reach(case, check, on) {
            Some(Reach::Default) => Self::Default,
            _ if !Framework::PyTorch.never_sends(case, on).is_empty() => Self::Never,
            _ if check.first_choice_of.contains(&Heuristic::ModeB) => Self::ModeB,
            Some(_) => Self::Benchmark { beyond_limit },
            None => Self::Never,
        }
    }
}

/// Why no script can show this case, or this failure of it.
pub(super) fn obstacle(case: &Case, check: Option<&Check>) -> Option<ReproError> {
    let (unsent, fusion) = (Framework::PyTorch.never_sends(case, Platform::default()), case.fusion);
    if !unsent.is_empty() {
        return Some(ReproError::NotSent(unsent.join(" or ")));
    } else if fusion.residual.0.abs() > MOST_RESIDUAL {
        return Some(ReproError::LargeResidual(fusion.residual));
    }
    let is_subtle =
        |status: &Status| matches!(status, Status::Imprecise | Status::Nondeterministic);
    check.map(|check| check.status).filter(is_subtle).map(ReproError::NotOnExactData)
}

/// The text of the script. PyTorch chooses the engine, so none need be named.
pub(crate) fn script(
    case: &Case,
    repeat: u32,
    seen: Option<&Sighting>,
) -> Result<String, ReproError> {
    let check = seen.map(|seen| &seen.check);
    if let Some(obstacle) = obstacle(case, check) {
        return Err(obstacle);
    }
    let is_nhwc = case.input.layout == Layout::Nhwc;
    // PyTorch has channels-last and fused calls only for two and three axes.
    let count = case.geometry.axes().len().max(1 + usize::from(is_nhwc || case.is_fused()));
    let axes = &case.geometry.three_axes()[3 - count..];
    let shape = |role| {
        let spatial = axes.iter().map(|axis| axis.size(role));
        case.shape(role)[..2].iter().copied().chain(spatial).collect::<Vec<_>>()
    };
    let each = |number: fn(&Axis) -> i128| format!("{:?}", Vec::from_iter(axes.iter().map(number)));
    let operand = |role: Role| Operand {
        name: ["x", "w", "dy"][role as usize],
        shape: shape(role),
        offset: case.storage(role).offset,
    };
    let mut operands = Vec::from(case.direction.operands().map(operand));
    let z = case.fusion.z();
    if z == Some(ResidualBuffer::Own) {
        operands.push(Operand { name: "z", ..operand(Role::Output) });
    }
    if case.is_fused() {
        let shape = [vec![1, case.geometry.out_channels], vec![1; count]].concat();
        operands.push(Operand { name: "bias", shape, offset: 0 });
    }
    let pick = seen.map_or(Pick::Default, |seen| {
        Pick::of(case, &seen.check, seen.device.as_ref().map(Into::into).unwrap_or_default())
    });
    let (amplitude, one_in) = exact_data(case);
    let extremes = check.and_then(|check| Extremes::of(case, check.mismatch.as_ref()?.data?));
    let script = Script {
        version: env!("CARGO_PKG_VERSION"),
        heading: heading::of(case, check.map(|check| &check.algo), seen),
        pick,
        without_tf32: case.math == Math::Fma,
        dtype: match case.input.data_type {
            DataType::F64 => "float64",
            DataType::F32 => "float32",
            DataType::F16 => "float16",
            DataType::Bf16 => "bfloat16",
            DataType::I8 => "int8",
            DataType::I32 => "int32",
        },
        memory_format: is_nhwc.then_some(if count == 3 {
            "channels_last_3d"
        } else {
            "channels_last"
        }),
        operands,
        amplitude,
        one_in,
        extremes: extremes.map(|it| ExtremeText::new(case, it)),
        direction: case.direction,
        is_fused: case.is_fused(),
        residual: z
            .map(|z| (case.fusion.residual, if z == ResidualBuffer::Own { "z" } else { "x" })),
        filter: shape(Role::Filter),
        axes: count,
        stride: each(|axis| axis.stride.into()),
        pad: each(|axis| axis.pad.into()),
        output_pad: each(|axis| {
            (axis.padded_input() - axis.dilated_filter()) % i128::from(axis.stride)
        }),
        dilation: each(|axis| axis.dilation.into()),
        groups: case.geometry.groups,
        poison: poison(case, check),
        neighbours: neighbours(case, check),
        // The call that tries the engines leaves their results in the memory.
        repeat: repeats(repeat, check) + u32::from(matches!(pick, Pick::Benchmark { .. })),
    };
    script.render().map_err(|error| ReproError::Template(error.to_string()))
}

/// The largest magnitude, and one in how many products to keep, for sums that the type holds.
fn exact_data(case: &Case) -> (u32, u64) {
    let products = case.geometry.reduction_length(case.direction) as f64;
    let most_variance = (case.input.data_type.exact_limit() / DEVIATIONS).powi(2);
    let mean_square = |amplitude: u32| f64::from((amplitude + 1) * (2 * amplitude + 1)) / 6.0;
    let fits = |&amplitude: &u32| products * mean_square(amplitude).powi(2) <= most_variance;
    ((2..=4).rev().find(fits).unwrap_or(1), (products / most_variance).ceil() as u64)
}

fn neighbours(case: &Case, check: Option<&Check>) -> Option<u64> {
    let elements = case.placement(case.direction.result()).span();
    let bytes = elements.saturating_mul(case.result_type().size());
    (check?.cause == Some(Cause::StrayWrite) && bytes <= SPARE_POISON / 8).then_some(bytes)
}

/// None for a failure that is known not to depend on what the memory held.
fn poison(case: &Case, check: Option<&Check>) -> Option<u64> {
    let depends =
        |it: &Check| it.status == Status::OutOfBounds || it.cause == Some(Cause::Unwritten);
    let workspace = check.and_then(|check| check.workspace).map_or(0, |bytes| bytes.0);
    let needed = [case.tensor_bytes().0, workspace].into_iter();
    check.is_none_or(depends).then(|| needed.fold(SPARE_POISON, u64::saturating_add))
}

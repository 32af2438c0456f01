//! The data of a fused case: its further tensors, and operands that its activation does not hide.

use super::{Data, Dataset, Pass, Pattern, Values, mix};
use crate::conv::{
    Case, DataType, Math,
    fusion::{Function, ResidualBuffer},
};

/// The root mean square to which what enters an activation is scaled down or up, or to half of it:
/// where the smooth ones are steep, where `exp` overflows f32 in them, on both of ReLU6's corners,
/// well past those, and past an i8's ends.
const STEEP: f64 = 1.5;
const TAILS: f64 = 128.0;
const CORNERS: f64 = 4.0;
const PAST_CORNERS: f64 = 16.0;
const PAST_I8: f64 = 128.0;

/// One of the forms in which a set of data is run, so that what one hides another shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// As it is drawn. A case without an activation has no other.
    Drawn,
    /// With the first operand, z and the bias negated, and so all that enters the activation.
    Negated,
    /// So large that ReLU6 clips much of it, or that it lies in a smooth function's tails. What it
    /// leaves blind, the other two show.
    Clipped,
}

/// What the fused steps read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FusedData {
    /// The form of the whole set.
    pub side: Side,
    /// By channel.
    pub scale: Option<Pattern>,
    /// In whichever buffer it is.
    pub z: Option<Pattern>,
    /// By channel.
    pub bias: Option<Pattern>,
    /// The power of two by which the first operand has been multiplied.
    pub(super) gain: f64,
}

impl Side {
    /// Those in which a set of data is run.
    pub(super) fn all(case: &Case, data: Data) -> &'static [Self] {
        match case.fusion.activation.function {
            _ if data.pass() == Pass::Extreme => &[Self::Drawn],
            Function::None => &[Self::Drawn],
            Function::Relu | Function::LeakyRelu => &[Self::Drawn, Self::Negated],
            // The data for an integer result is large already.
            _ if data.is_real() || case.result_type().is_integer() => &[Self::Drawn, Self::Negated],
            _ => &[Self::Drawn, Self::Negated, Self::Clipped],
        }
    }
}

/// Completes the data of the plain convolution. `terms` are those of a whole thin round, so that
/// its parts differ only in their non-zeros.
pub(super) fn complete(case: &Case, plain: Dataset, terms: f64, side: Side) -> Dataset {
    let whole = Dataset { terms, ..plain };
    let gain = wanted_gain(case, &with_gains(case, whole, side, [1.0, 1.0]), side);
    // Integer operands cannot be scaled, so there only a scale can bring the gain.
    let gains = match case.operand_types()[0].is_integer() || case.compute.is_integer() {
        true if case.fusion.scale => [1.0, gain],
        true => [1.0, 1.0],
        false => [bearable(case, &plain, gain), 1.0],
    };
    Dataset { terms: plain.terms, ..with_gains(case, whole, side, gains) }
}

/// The power of two that brings the data to where the activation and the result's type show most.
fn wanted_gain(case: &Case, dataset: &Dataset, side: Side) -> f64 {
    let factor = dataset.factor(case);
    let addends = dataset.prior_reach(case);
    let typical = (factor * dataset.typical_sum()).hypot(addends / 2.0);
    let room = match (case.fusion.activation.function, case.result_type()) {
        (_, DataType::I8) if dataset.data == Data::Wide => PAST_I8 / typical,
        (_, DataType::I8 | DataType::I32) => 1.0,
        (Function::None | Function::Relu | Function::LeakyRelu, _) => 1.0,
        (Function::Relu6, _) if dataset.data.is_real() => CORNERS / typical,
        (Function::Relu6, _) if side == Side::Clipped => PAST_CORNERS / typical,
        (Function::Relu6, _) => 6.0 / (factor * (dataset.reach() + 1.0) + addends),
        _ if side == Side::Clipped => TAILS / typical,
        _ => STEEP / typical,
    };
    room.log2().floor().clamp(-40.0, 40.0).exp2()
}

/// The nearest gain with which an operand that may be taken as f16 stays well within its range.
fn bearable(case: &Case, plain: &Dataset, gain: f64) -> f64 {
    if !case.operand_types().contains(&DataType::F16) && case.math != Math::Convert {
        return gain;
    }
    let size = plain.operands[0].values.largest().log2().floor();
    gain.clamp((-8.0 - size).exp2().min(1.0), (4.0 - size).exp2().max(1.0))
}

/// The data with these gains of the first operand and of the scale. On integer data z and the bias
/// are a few units each: visible, and hiding nothing. On real data they are half a typical sum.
fn with_gains(case: &Case, plain: Dataset, side: Side, [gain, scale_gain]: [f64; 2]) -> Dataset {
    let (fusion, result) = (case.fusion, case.result_type());
    let sign = if side == Side::Negated { -1.0 } else { 1.0 };
    let [first, second] = plain.operands;
    let first = Pattern { values: first.values.times(sign * gain), ..first };

    // Wide data has fractions, as inference in i8 has.
    let is_real = plain.data.is_real() || plain.data == Data::Wide;
    let alpha = if case.alpha.0 == 0.0 { 1.0 } else { case.alpha.0.abs() };
    let size = alpha * gain * scale_gain * if is_real { plain.typical_sum() / 2.0 } else { 1.0 };
    let addend = |size: f64, kind: DataType, integers: Values| {
        let size = size.clamp(kind.smallest_normal(), kind.largest() / 32.0).log2().ceil().exp2();
        if is_real { Values::Real { low: -1.0, width: 2.0 } } else { integers }.times(sign * size)
    };
    let residual = fusion.residual.0.abs();
    let z = || match result.is_integer() {
        true => Values::integers((16.0 / residual).clamp(1.0, 127.0) as u32).times(sign),
        false => addend(size / residual, result, Values::integers(2)),
    };
    let bias = || {
        let size = if result.is_integer() { size.max(1.0) } else { size };
        addend(size, case.channel_type(), Values::Distinct { amplitude: 4, scale: 1.0 })
    };
    let scale = match (is_real, result.is_integer()) {
        (true, _) => Values::Real { low: 0.5, width: 0.5 },
        (false, true) => Values::Distinct { amplitude: 2, scale: 1.0 },
        (false, false) => Values::Distinct { amplitude: 2, scale: 0.5 },
    };

    let pattern = |tensor, values| Pattern { key: mix(!first.key, tensor), values };
    let z = fusion.z().map(|buffer| match buffer {
        ResidualBuffer::Input => first,
        ResidualBuffer::Own | ResidualBuffer::Output => pattern(0, z()),
    });
    let scale = fusion.scale.then(|| pattern(1, scale.times(scale_gain)));
    let bias = fusion.bias.then(|| pattern(2, bias()));
    Dataset {
        operands: [first, second],
        prior: z.filter(|_| fusion.buffer == ResidualBuffer::Output),
        fused: Some(FusedData { side, scale, z, bias, gain }),
        ..plain
    }
}

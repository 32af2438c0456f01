//! How large an error rounding can explain.
//!
//! A bound is a sum of terms, one for each place where a correct engine may round, in the units of
//! [`super::Limits`]. The constants are a few times the largest errors that were measured on Hopper. An engine's notes can widen its bound but
//! never narrow it, because engines leave out notes that apply to them.

use super::{Dataset, Note, extent::reduced_lead};
use crate::conv::{Case, DataType, Direction, Math, Real};

/// A real pass whose bound is wider than this says nothing.
const CONCLUSIVE_BOUND: f64 = 0.25;

/// An engine with both keeps the running sum of f32 operands in TF32.
pub const SUMS_IN_TF32: [Note; 2] = [Note::DownConvertsInputs, Note::ReducedPrecisionReduction];

/// The error on real data past which an engine is `imprecise`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RealBound {
    pub value: f64,
    /// Whether it is narrow enough to judge by.
    pub conclusive: bool,
}

impl RealBound {
    /// The bound of an engine with these notes, or else the `tolerance` that the spec gives.
    pub fn new(case: &Case, dataset: &Dataset, notes: &[Note], tolerance: Option<Real>) -> Self {
        let value =
            tolerance.map_or_else(|| bound(case, dataset, case.math, notes), |given| given.0);
        Self { value, conclusive: tolerance.is_some() || value <= CONCLUSIVE_BOUND }
    }

    /// The largest error that does not fail.
    pub fn enforced(self) -> f64 {
        if self.conclusive { self.value } else { f64::INFINITY }
    }
}

/// An error that no way of rounding explains, even one that the case's math type forbids.
pub(super) fn gross_bound(case: &Case, dataset: &Dataset, notes: &[Note]) -> f64 {
    4.0 * bound(case, dataset, Math::Convert, &[notes, &[Note::Winograd]].concat())
}

/// The type whose precision an engine's partial sums have where it stores them. TF32's is f16's.
fn stored_sums(case: &Case, notes: &[Note]) -> DataType {
    let narrows = case.input.data_type == DataType::F32 && case.math != Math::Fma;
    if narrows && SUMS_IN_TF32.iter().all(|note| notes.contains(note)) {
        DataType::F16
    } else {
        case.result_type()
    }
}

fn bound(case: &Case, dataset: &Dataset, math: Math, notes: &[Note]) -> f64 {
    let terms = dataset.terms;
    let biased = dataset.operands[0].values.mean() != 0.0;
    // Each addition rounds a partial sum, and the errors add like a random walk. With data of one
    // sign the sum also outgrows its terms, until they are rounded away.
    let summation = |roundoff: f64, additions: f64| {
        let stagnation = if biased { (roundoff * additions).powi(2) } else { 0.0 };
        roundoff * (8.0 + 4.0 * additions.sqrt()) + stagnation
    };

    let accumulator = case.compute.roundoff().max(DataType::F64.roundoff());
    let mut total = summation(accumulator, terms);

    let [a, b] = case.operand_types();
    let mut working = accumulator.max(a.roundoff()).max(b.roundoff());
    if math != Math::Fma && case.compute != DataType::F64 {
        // Tensor cores truncate as they accumulate, a few products at a time, so that this error
        // grows with the length and not with its root.
        total += DataType::F32.roundoff() * terms / 4.0;
        if [a, b].contains(&DataType::F32) {
            // TF32 has f16's precision, and is reached by truncating both operands.
            working = working.max(DataType::F16.roundoff());
            total += 12.0 * working;
        }
    }
    let stored = stored_sums(case, notes).roundoff();
    if stored > accumulator {
        // A split reduction may keep its partial sums in the result's type. It is split in blocks,
        // or tap by tap, or for the filter gradient image by image.
        let lead = reduced_lead(&case.geometry, case.direction) as f64;
        let along_axis = if case.direction == Direction::Wgrad { lead } else { terms / lead };
        total += summation(stored, along_axis.clamp(terms / 128.0, terms));
    }

    // Transforms magnify the rounding of the operands that they produce. Winograd also sums between
    // its transforms, so the last one magnifies the accumulator's rounding too: about 4 times with
    // the 6 points that serve 3x3 filters, and 3,000 times with the 13 that serve 5x5. Those also
    // magnify what the first transforms round, however short the sum, most of all in a tile's corner.
    let all =
        |size| case.geometry.axes().iter().all(|axis| axis.filter == size && axis.stride == 1);
    let is_winograd = notes.contains(&Note::Winograd);
    if is_winograd {
        total += accumulator * if all(5) { 1e4 * terms.sqrt() + 2e5 } else { 16.0 * terms.sqrt() };
    }
    let full_precision = working <= DataType::F32.roundoff();
    let gain = match is_winograd || all(3) || all(5) {
        true if full_precision => 256.0,
        true if [a, b].contains(&DataType::Bf16) => 16.0,
        true => 48.0,
        false if full_precision || notes.contains(&Note::Fft) => 64.0,
        false => 0.0,
    };
    total + working * gain
}

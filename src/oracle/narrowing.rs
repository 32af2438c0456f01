//! A test for f32 operands that are taken at f16's precision, which needs no bound.
//!
//! An engine's own rounding can be larger than that loss, as in Winograd with a 5x5 filter. So it
//! runs on small integers, and on the same times a factor that f16 and TF32 round away. Only an
//! engine that rounds its operands gives the same bits twice.

use super::{Data, Dataset, Note, Pattern, RealBound, Tally};
use crate::conv::{Case, DataType, Math, Real};

/// A narrower bound shows the loss, which is about 3e-4 units, without this test.
const SHARP_BOUND: f64 = 1e-4;
/// In longer sums, an f32 accumulator could round the factor away by right.
const MOST_TERMS: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NarrowingTest {
    /// The exact pass's first set.
    pub plain: Dataset,
    /// The same, times [`Self::FACTOR`]. Only the bits of its result are of use.
    pub scaled: Dataset,
}

impl NarrowingTest {
    /// Just short of halfway from 1 to the next f16.
    pub const FACTOR: f64 = 1.0 + 7.0 / 16384.0;
    /// With this many results that are not 0, they cannot all stay the same by chance.
    pub const LEAST_SHARP: u64 = 16;

    /// The test for a case, if it forbids the loss and can show it. A `tolerance` replaces it.
    pub fn new(case: &Case, tolerance: Option<Real>) -> Option<Self> {
        let [a, b] = case.operand_types();
        let is_f32 = [a, b, case.compute, case.result_type()] == [DataType::F32; 4];
        if !is_f32 || case.math != Math::Fma || tolerance.is_some() {
            return None;
        }
        let plain = Dataset::new(case, Data::Dense { draw: 0 });
        let scale =
            |pattern: Pattern| Pattern { values: pattern.values.times(Self::FACTOR), ..pattern };
        let can_show = case.alpha.0 != 0.0 && plain.terms <= MOST_TERMS && plain.fits(case);
        can_show.then(|| Self {
            plain,
            scaled: Dataset { operands: plain.operands.map(scale), ..plain },
        })
    }

    /// Whether an engine with these notes needs the test.
    pub fn is_for(case: &Case, notes: &[Note]) -> bool {
        RealBound::new(case, &Dataset::new(case, Data::REAL), notes, None).value > SHARP_BOUND
    }

    /// Whether the runs on the two sets show that the factor was rounded away.
    pub fn was_lost(plain: &Tally, scaled: &Tally) -> bool {
        plain.sharp >= Self::LEAST_SHARP && plain.digest == scaled.digest
    }
}

//! What must become of a NaN, an infinity or an overflow. `oracle.h` does the same.

use super::{Extremes, Tally, Tolerance};
use crate::conv::Case;

/// An argument that gives an activation's limit, and a result past which that is infinite.
const FAR: f64 = 1e300;
const UNBOUNDED: f64 = 1e100;
/// How far an activation may be from its limit, or from its value at 0.
const ACTIVATION_SLACK: f64 = 1.0 / 64.0;

/// What the comparison knows of extreme data. `oracle.h` has the same fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Propagation {
    /// The result's largest finite value. It is 0 for any other data.
    pub largest: f64,
    /// The first element of the images that no special value is in, and the one after their last.
    pub clean: [u64; 2],
}

impl Propagation {
    pub(super) fn new(case: &Case, Extremes { clean, .. }: &Extremes) -> Self {
        Self { largest: case.result_type().largest(), clean: [clean.start, clean.end] }
    }

    pub fn applies(&self) -> bool {
        self.largest > 0.0
    }

    pub fn is_clean(&self, index: u64) -> bool {
        (self.clean[0]..self.clean[1]).contains(&index)
    }
}

impl Tolerance {
    /// As [`Self::measure`], on extreme data. An element is `sharp` if a special value must reach it,
    /// `non_finite` only if none does, and `blind` if a subnormal was flushed in it.
    pub fn measure_extreme(
        &self,
        index: u64,
        reference: f64,
        actual: f64,
        tally: &mut Tally,
    ) -> (f64, bool) {
        let argument = self.alpha * reference;
        let slack = if self.epilogue.function == 0 { 0.0 } else { ACTIVATION_SLACK };
        tally.compared += 1;
        if argument.abs() <= self.propagation.largest {
            let expected = self.epilogue.activate(argument);
            tally.non_finite += u64::from(!actual.is_finite());
            tally.blind += u64::from(reference != 0.0 && actual == 0.0);
            let is_near = (actual - expected).abs() <= slack;
            return (expected, self.propagation.is_clean(index) && !is_near);
        }
        tally.sharp += 1;
        let limit = self.epilogue.activate(FAR.copysign(argument));
        if argument.is_nan() || limit.abs() > UNBOUNDED {
            return (
                if argument.is_nan() { argument } else { limit * f64::INFINITY },
                actual.is_finite(),
            );
        }
        // A padded tile may have made the argument a NaN.
        (limit, (actual - limit).abs() > slack)
    }
}

//! From a tally to a verdict. A reproducer's `verdict.cu` does the same, with the same limits.

use super::{
    Data, Dataset, Note, Tally, Tolerance,
    bound::gross_bound,
    epilogue::is_whole,
    thin::{PRODUCTS, thin_products},
};
use crate::conv::{Case, DataType, fusion::Function};

/// With this many elements, an engine that rounds shows a fraction in one of them.
const ENOUGH_TO_SHOW_FRACTIONS: u64 = 256;

/// What one run on integer data shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExactVerdict {
    /// Every element is right, and an error of one unit would have shown in any.
    Right,
    /// Every element is right, as far as its type can show.
    Coarse,
    /// Some are off by what rounding might explain. Thinner data must decide.
    Unsure,
    /// Some are off by what rounding cannot explain.
    Wrong,
}

/// What the misses and errors on one set of data mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Limits {
    /// Errors are in units of `alpha * hypot(spread, largest reference) + prior_reach`.
    pub alpha: f64,
    /// The root of the expected sum of squared products.
    pub spread: f64,
    /// The largest magnitude that beta brings in, or z and the bias.
    pub prior_reach: f64,
    /// No rounding explains a larger error.
    pub gross: f64,
    /// Whether no rounding explains any miss...
    pub any_miss: bool,
    /// ...or a NaN or an infinity...
    pub non_finite: bool,
    /// ...or misses that are all whole numbers.
    pub whole_misses: bool,
}

impl Limits {
    pub fn new(case: &Case, dataset: &Dataset, notes: &[Note]) -> Self {
        let has_at_most = |products: u64| match dataset.data {
            Data::Thin { part, .. } => thin_products(case) <= products * u64::from(part.of),
            _ => false,
        };
        // An engine that converts its inputs to f16 may pass its result through f16 too.
        let converts =
            case.input.data_type == DataType::F32 && notes.contains(&Note::DownConvertsInputs);
        let stored = if converts { DataType::F16 } else { case.result_type() };
        let narrowest = case.compute.exact_limit().min(stored.exact_limit());
        let activation = case.fusion.activation;
        let whole_misses = if case.is_fused() {
            // A scale can halve the unit.
            let units = 2.0 * (dataset.factor(case) * dataset.reach() + dataset.prior_reach(case))
                / Tolerance::new(case, dataset).unit;
            let keeps_units = activation.function <= Function::Relu6 && !dataset.is_clipped();
            keeps_units && is_whole(case, dataset) && 2.0 * units <= narrowest
        } else {
            2.0 * dataset.reach() <= narrowest && [case.alpha.0, case.beta.0] == [1.0, 0.0]
        };
        Self {
            alpha: activation.steepest() * dataset.factor(case),
            spread: dataset.spread(),
            prior_reach: activation.steepest() * dataset.prior_reach(case),
            gross: gross_bound(case, dataset, notes),
            // No rounding moves a single product by half.
            any_miss: has_at_most(1) || case.compute.is_integer(),
            // A transform's intermediate values can overflow on many products, but not on few.
            non_finite: has_at_most(PRODUCTS[0]),
            whole_misses,
        }
    }

    /// How far from its reference an element of this run lies when its error is so many units.
    pub fn allowance(&self, tally: &Tally, units: f64) -> f64 {
        units * (self.alpha * self.spread.hypot(tally.largest_reference) + self.prior_reach)
    }

    /// The largest error of a run, in units.
    pub fn error(&self, tally: &Tally) -> f64 {
        if tally.largest_error == 0.0 {
            0.0
        } else {
            tally.largest_error / self.allowance(tally, 1.0)
        }
    }

    /// Judges one run on integer data.
    pub fn verdict(&self, tally: &Tally) -> ExactVerdict {
        if tally.misses == 0 {
            return if tally.blind == 0 { ExactVerdict::Right } else { ExactVerdict::Coarse };
        }
        let are_whole = tally.fractional == 0 && tally.compared >= ENOUGH_TO_SHOW_FRACTIONS;
        let is_wrong = match tally.non_finite {
            0 => (self.whole_misses && are_whole) || self.error(tally) > self.gross,
            _ => self.non_finite,
        };
        if is_wrong || self.any_miss { ExactVerdict::Wrong } else { ExactVerdict::Unsure }
    }
}

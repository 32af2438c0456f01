//! The comparison of one element with its reference. `oracle.h` does the same.

use super::{Dataset, Epilogue, Extremes, Propagation, Tally, Terms, epilogue::is_whole};
use crate::conv::{Case, DataType, fusion::Function};

/// How near to `alpha * reference + beta * prior` an element must be. `oracle.h` has the same
/// fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Tolerance {
    /// Alpha, as the library gets it.
    pub alpha: f64,
    /// Beta, as the library gets it.
    pub beta: f64,
    /// Where an integer result saturates below.
    pub lowest: f64,
    /// Where it saturates above.
    pub highest: f64,
    /// The result's own rounding, its *slack*, is this share of the two terms' magnitudes...
    pub relative: f64,
    /// ...and this much more.
    pub absolute: f64,
    /// What one more product of ones adds to a result.
    pub unit: f64,
    /// An element with at least this slack is blind.
    pub resolution: f64,
    /// An error is a miss when it is past the slack by more than this...
    pub allowance: f64,
    /// ...and is at least this.
    pub least_miss: f64,
    /// What only a fused case has.
    pub epilogue: Epilogue,
    /// What only extreme data has.
    pub propagation: Propagation,
}

impl Tolerance {
    /// The tolerance for one set of data. On real data it counts no finite element as a miss, until
    /// it is given an [`Self::allowance`].
    pub fn new(case: &Case, dataset: &Dataset) -> Self {
        let plain = Self::plain(case, dataset);
        if let Some(extremes) = Extremes::of(case, dataset.data) {
            return Self {
                epilogue: Epilogue::new(case),
                propagation: Propagation::new(case, &extremes),
                ..plain
            };
        }
        dataset.fused.map_or(plain, |fused| plain.fused(case, dataset, fused.gain))
    }

    fn plain(case: &Case, dataset: &Dataset) -> Self {
        let result = case.result_type();
        let [alpha, beta] = [case.alpha, case.beta].map(|x| case.scalar_type().round(x.0));
        let allowance = if dataset.data.is_real() { f64::INFINITY } else { 0.0 };
        if result.is_integer() {
            // The blend is computed in f32, and then rounded to the nearest integer.
            return Self {
                alpha,
                beta,
                lowest: -result.largest() - 1.0,
                highest: result.largest(),
                relative: 4.0 * DataType::F32.roundoff(),
                absolute: 0.5,
                unit: 1.0,
                resolution: 1.0,
                allowance,
                least_miss: 0.0,
                epilogue: Epilogue::default(),
                propagation: Propagation::default(),
            };
        }
        // A power of two only moves the exponent. Any other blend may round alpha or beta, each
        // of the two terms, and their sum.
        let rounds_once = beta == 0.0 && alpha.to_bits() << 12 == 0;
        let roundoff = match rounds_once {
            true => result.roundoff(),
            false => 3.0 * result.roundoff().max(case.compute.roundoff()),
        };
        let unit = match (alpha.abs(), dataset.prior_reach(case) / 2.0) {
            (0.0, 0.0) => 1.0,
            (0.0, prior) => prior,
            (alpha, _) => alpha,
        };
        Self {
            alpha,
            beta,
            lowest: f64::NEG_INFINITY,
            highest: f64::INFINITY,
            relative: roundoff,
            absolute: roundoff * result.smallest_normal(),
            unit,
            resolution: if rounds_once { unit } else { unit / 2.0 },
            allowance,
            least_miss: if dataset.data.is_real() { 0.0 } else { unit / 2.0 },
            epilogue: Epilogue::default(),
            propagation: Propagation::default(),
        }
    }

    /// Measures one element into `tally`, but for where it is. Returns what was expected, and
    /// whether the element is a miss.
    pub fn measure(
        &self,
        reference: f64,
        prior: f64,
        actual: f64,
        tally: &mut Tally,
    ) -> (f64, bool) {
        let (product, carried) = (self.alpha * reference, self.beta * prior);
        let expected = (product + carried).clamp(self.lowest, self.highest);
        tally.compared += 1;
        tally.largest_reference = tally.largest_reference.max(reference.abs());
        if !actual.is_finite() {
            tally.non_finite += 1;
            tally.customary_misses += 1;
            return (expected, true);
        }
        let slack = self.relative * (product.abs() + carried.abs()) + self.absolute;
        let error = (actual - expected).abs();
        tally.largest_error = tally.largest_error.max(error - slack);
        tally.customary_misses += u64::from(error > 0.01 + 0.01 * expected.abs());
        if slack >= self.resolution || expected != product + carried {
            tally.blind += 1;
        } else {
            tally.sharp += u64::from(product.abs() >= self.unit || self.alpha == 0.0);
            if error > slack && self.allowance.is_finite() {
                let whole = (error / self.unit).round_ties_even() * self.unit;
                tally.fractional += u64::from((error - whole).abs() > slack);
            }
        }
        (expected, error - slack > self.allowance && error >= self.least_miss)
    }

    /// The plain convolution's tolerance, made into that of the fused case. `beta` is then the
    /// factor of z, and `unit`, `resolution` and `least_miss` are those of a scale of 1.
    fn fused(self, case: &Case, dataset: &Dataset, gain: f64) -> Self {
        let (fusion, result) = (case.fusion, case.result_type());
        let steps = [fusion.scale, fusion.z().is_some(), fusion.bias].map(f64::from);
        // An engine may store the convolution in the result's type, and then each step's result.
        let narrowest = if result.is_integer() { DataType::F32 } else { result };
        let roundings = 3.0 + steps.iter().sum::<f64>();
        let rounded = roundings * narrowest.roundoff().max(case.compute.roundoff());
        let beta = case.scalar_type().round(fusion.residual.0);
        let common = Self { beta, relative: rounded, epilogue: Epilogue::new(case), ..self };
        if result.is_integer() {
            return common;
        }
        let unit = gain * if self.alpha == 0.0 { 1.0 } else { self.alpha.abs() };
        let is_whole = is_whole(case, dataset);
        Self {
            relative: if is_whole { result.roundoff() } else { rounded },
            absolute: rounded * result.smallest_normal(),
            unit,
            resolution: if is_whole { unit } else { unit / 2.0 },
            least_miss: if dataset.data.is_real() { 0.0 } else { unit / 2.0 },
            ..common
        }
    }

    /// As [`Self::measure`], for a fused case. An element is right if the activation gives it for
    /// some argument that would be right.
    pub fn measure_fused(&self, terms: &Terms, actual: f64, tally: &mut Tally) -> (f64, bool) {
        let epilogue = &self.epilogue;
        let stored = |value: f64| epilogue.activate(value).clamp(self.lowest, self.highest);
        let (product, carried) = (self.alpha * terms.reference * terms.scale, self.beta * terms.z);
        let argument = product + carried + terms.bias;
        let expected = stored(argument);
        tally.compared += 1;
        tally.largest_reference = tally.largest_reference.max(terms.reference.abs());
        if !actual.is_finite() {
            tally.non_finite += 1;
            tally.customary_misses += 1;
            return (expected, true);
        }
        let scale = terms.scale.abs();
        let rounding = self.relative * (product.abs() + carried.abs() + terms.bias.abs());
        let leeway = rounding.max(self.least_miss * scale);
        let [below, above] = [-leeway, leeway].map(|by| (stored(argument + by) - expected).abs());
        let own = epilogue.own_error(argument, expected) + self.absolute;
        let error = (actual - expected).abs();
        let excess = error - (below.max(above) + own);
        tally.largest_error = tally.largest_error.max(excess);
        tally.customary_misses += u64::from(error > 0.01 + 0.01 * expected.abs());

        // The data also runs negated, so an element is as sharp as it is on the positive side.
        let (unit, positive) = (self.unit * scale, argument.abs());
        let there = stored(positive);
        let step = stored(positive + unit) - there;
        let hidden = 4.0 * epilogue.own_error(positive, there) + self.absolute;
        if rounding >= self.resolution * scale || step <= hidden {
            tally.blind += 1;
        } else {
            let shows = argument > 0.0 || epilogue.function == Function::None as u64;
            tally.sharp += u64::from(shows && (product.abs() >= unit || self.alpha == 0.0));
            if error > rounding + own && self.allowance.is_finite() {
                let whole = (error / unit).round_ties_even() * unit;
                tally.fractional += u64::from((error - whole).abs() > rounding + own);
            }
        }
        (expected, excess > self.allowance)
    }
}

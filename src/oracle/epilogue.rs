//! The comparison of one element of a fused result. `oracle.h` does the same.

use super::{Dataset, Tally, Tolerance};
use crate::conv::{
    Case, DataType, Keyword, Real,
    fusion::{Activation, Function, ResidualBuffer},
};

/// The activation, and how far from it a correct engine may be. `oracle.h` has the same fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Epilogue {
    /// Its position among the functions, of which the first is none.
    pub function: u64,
    /// That of `leaky_relu`, as the library gets it.
    pub slope: f64,
    /// Outside its straight parts, the function may be off by this share of the result...
    pub relative: f64,
    /// ...and by this much, times the argument's magnitude where that is past 1.
    pub approximation: f64,
}

/// What one element of a fused result is made of, each as its tensor holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Terms {
    /// The plain convolution.
    pub reference: f64,
    /// 1 where there is none.
    pub scale: f64,
    /// 0 where there is none.
    pub z: f64,
    /// 0 where there is none.
    pub bias: f64,
}

impl Epilogue {
    fn new(case: &Case) -> Self {
        let (Activation { function, slope }, scalar) = (case.fusion.activation, case.scalar_type());
        let approximation = match (function <= Function::LeakyRelu, scalar) {
            (true, _) => 0.0,
            (false, DataType::F64) => 64.0 * scalar.roundoff(),
            // The hardware's tanh, from which engines make the others too, has f16's precision.
            (false, _) => DataType::F16.roundoff(),
        };
        Self {
            function: function as u64,
            slope: scalar.round(slope.0),
            relative: case.result_type().roundoff() + 2.0 * scalar.roundoff(),
            approximation,
        }
    }

    fn activate(&self, value: f64) -> f64 {
        Activation { function: Function::ALL[self.function as usize], slope: Real(self.slope) }
            .apply(value)
    }

    fn own_error(&self, value: f64, activated: f64) -> f64 {
        if activated == value && self.function <= Function::Elu as u64 {
            return 0.0;
        }
        self.relative * activated.abs() + self.approximation * value.abs().max(1.0)
    }
}

/// Whether all that enters the activation is a whole number of units, so that no order of the
/// steps rounds while the types hold that number.
pub(super) fn is_whole(case: &Case, dataset: &Dataset) -> bool {
    let fusion = case.fusion;
    let [alpha, residual] = [case.alpha, fusion.residual].map(|factor| factor.0.abs());
    !dataset.data.is_real()
        && !case.compute.is_integer()
        && [alpha, residual].iter().all(|factor| factor.to_bits() << 12 == 0)
        && (fusion.buffer != ResidualBuffer::Input || residual >= alpha)
}

impl Tolerance {
    /// The plain convolution's tolerance, made into that of the fused case. `beta` is then the
    /// factor of z, and `unit`, `resolution` and `least_miss` are those of a scale of 1.
    pub(super) fn fused(self, case: &Case, dataset: &Dataset, gain: f64) -> Self {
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

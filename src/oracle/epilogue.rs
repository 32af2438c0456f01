//! What the comparison of a fused result knows of its steps. `oracle.h` does the same.

use super::Dataset;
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
    pub(super) fn new(case: &Case) -> Self {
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

    pub(super) fn activate(&self, value: f64) -> f64 {
        Activation { function: Function::ALL[self.function as usize], slope: Real(self.slope) }
            .apply(value)
    }

    pub(super) fn own_error(&self, value: f64, activated: f64) -> f64 {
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

//! Counter-based data: an element's value is a function of its logical index alone.
//!
//! `oracle.h` has the same layouts, and computes the same values, bit for bit.

use super::Walk;
use crate::compiler::mix;

/// The contents of one tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Pattern {
    /// Chooses the stream of random bits.
    pub key: u64,
    /// What is made of the bits.
    pub values: Values,
}

/// A distribution of values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, u64)]
pub enum Values {
    /// Integers from `-amplitude` to `amplitude` but for 0, times a power of two.
    Integers {
        /// The largest magnitude.
        amplitude: u32,
        /// The power of two.
        scale: f64,
    },
    /// 1 or -1 on the walk, and 0 elsewhere.
    Thin(Walk),
    /// Uniform in an interval.
    Real { low: f64, width: f64 },
    /// The values of [`Self::Integers`], each once in every block of `2 * amplitude` elements, so
    /// that even two channels cannot be mixed up unseen.
    Distinct {
        /// The largest magnitude.
        amplitude: u32,
        /// The power of two.
        scale: f64,
    },
    /// One value, but for a few elements.
    Points {
        /// Their logical indices. Those that are not in use are past any tensor.
        at: [u64; 6],
        values: [f64; 6],
        elsewhere: f64,
    },
}

impl Pattern {
    /// The element at this row-major logical index, before it is rounded to the tensor's type.
    pub fn value(&self, index: u64) -> f64 {
        let bits = mix(self.key, index);
        let sign = if bits & 1 == 0 { 1.0 } else { -1.0 };
        match &self.values {
            Values::Integers { amplitude, scale } => {
                let magnitude = 1 + (((bits >> 32) * u64::from(*amplitude)) >> 32);
                sign * magnitude as f64 * scale
            }
            Values::Thin(walk) if walk.holds(index) => sign,
            Values::Thin(_) => 0.0,
            Values::Points { at, values, elsewhere } => {
                at.iter().position(|&own| own == index).map_or(*elsewhere, |point| values[point])
            }
            Values::Real { low, width } => low + (bits >> 11) as f64 / (1u64 << 53) as f64 * width,
            Values::Distinct { amplitude, scale } => {
                let (most, block) = (i64::from(*amplitude), 2 * u64::from(*amplitude));
                let turn = (((mix(self.key, index / block) >> 32) + index) % block) as i64;
                (turn - most + i64::from(turn >= most)) as f64 * scale
            }
        }
    }
}

impl Values {
    pub(super) fn integers(amplitude: u32) -> Self {
        Self::Integers { amplitude, scale: 1.0 }
    }

    pub(super) fn points(points: impl IntoIterator<Item = (u64, f64)>, elsewhere: f64) -> Self {
        let (mut at, mut values) = ([u64::MAX; 6], [0.0; 6]);
        for (place, point) in points.into_iter().enumerate() {
            (at[place], values[place]) = point;
        }
        Self::Points { at, values, elsewhere }
    }

    /// The same values times a factor. Thin and extreme data are never scaled.
    pub(super) fn times(mut self, factor: f64) -> Self {
        match &mut self {
            Self::Integers { scale, .. } | Self::Distinct { scale, .. } => *scale *= factor,
            Self::Real { low, width } => (*low, *width) = (*low * factor, *width * factor),
            Self::Thin(_) | Self::Points { .. } => {}
        }
        self
    }

    /// The largest magnitude.
    pub(super) fn largest(&self) -> f64 {
        match *self {
            Self::Integers { amplitude, scale } | Self::Distinct { amplitude, scale } => {
                f64::from(amplitude) * scale.abs()
            }
            Self::Thin(_) | Self::Points { .. } => 1.0,
            Self::Real { low, width } => low.abs().max((low + width).abs()),
        }
    }

    pub(super) fn mean(&self) -> f64 {
        match *self {
            Self::Integers { .. } | Self::Distinct { .. } | Self::Thin(_) | Self::Points { .. } => {
                0.0
            }
            Self::Real { low, width } => low + width / 2.0,
        }
    }

    /// The root mean square of the values that are not 0.
    pub(super) fn rms(&self) -> f64 {
        match *self {
            Self::Integers { amplitude, scale } | Self::Distinct { amplitude, scale } => {
                let most = f64::from(amplitude);
                ((most + 1.0) * (2.0 * most + 1.0) / 6.0).sqrt() * scale.abs()
            }
            Self::Thin(_) | Self::Points { .. } => 1.0,
            Self::Real { width, .. } => self.mean().hypot(width / 12f64.sqrt()),
        }
    }
}

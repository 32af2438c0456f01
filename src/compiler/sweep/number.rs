//! The language's arithmetic.

use std::cmp::Ordering;

use derive_more::Display;

use crate::{compiler::syntax::Operator, conv::Real};

const OVERFLOW: &str = "overflow: the result does not fit in 64 bits";
const BY_ZERO: &str = "division by zero";

/// A literal may be any `u64`, as seeds are, but the result of arithmetic must be an `i64`.
#[derive(Clone, Copy, Debug, Display)]
pub(in crate::compiler) enum Number {
    Whole(i128),
    #[display("{}", Real(*_0))]
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// `1e6` is a whole number too.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Real(real) => (real.fract() == 0.0 && real.abs() < 1e19).then_some(real as i128),
        }
    }

    pub fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => left.cmp(&right),
            _ => self.real().partial_cmp(&other.real()).unwrap_or(Ordering::Equal),
        }
    }

    pub fn apply(self, operator: Operator, other: Self) -> Result<Self, &'static str> {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => {
                on_whole(left, operator, right).map(Self::Whole)
            }
            _ => on_real(self.real(), operator, other.real()).map(Self::Real),
        }
    }
}

fn on_whole(left: i128, operator: Operator, right: i128) -> Result<i128, &'static str> {
    let floor = || if right < 0 { (-left).div_euclid(-right) } else { left.div_euclid(right) };
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide | Operator::Remainder if right == 0 => return Err(BY_ZERO),
        Operator::Divide => Some(floor()),
        Operator::Remainder => Some(left - floor() * right),
        Operator::Power if right < 0 => {
            return Err("a whole number has no negative power: write the base as `2.0`");
        }
        Operator::Power => u32::try_from(right).ok().and_then(|power| left.checked_pow(power)),
        Operator::Min => Some(left.min(right)),
        Operator::Max => Some(left.max(right)),
    };
    result.filter(|&result| i64::try_from(result).is_ok()).ok_or(OVERFLOW)
}

fn on_real(left: f64, operator: Operator, right: f64) -> Result<f64, &'static str> {
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide | Operator::Remainder if right == 0.0 => return Err(BY_ZERO),
        Operator::Divide => left / right,
        Operator::Remainder => left - (left / right).floor() * right,
        Operator::Power if right.fract() != 0.0 => return Err("a power must be a whole number"),
        Operator::Power => power(left, right),
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
    };
    if result.is_finite() { Ok(result) } else { Err(OVERFLOW) }
}

/// By squaring, because the last bits of `powf` and `powi` differ between machines.
fn power(mut base: f64, exponent: f64) -> f64 {
    let (mut result, mut bits) = (1.0, exponent.abs() as u64);
    while bits > 0 {
        if bits & 1 == 1 {
            result *= base;
        }
        base *= base;
        bits >>= 1;
    }
    if exponent < 0.0 { 1.0 / result } else { result }
}

//! The steps that follow a convolution in one call:
//! `activation(alpha * convolution * scale[channel] + residual * z + bias[channel])`.

#![allow(missing_docs, reason = "each item is named for its setting in the language")]

use std::{f64::consts::FRAC_1_SQRT_2, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Real, keywords};

keywords! {
    /// An activation, without its parameter. The piecewise linear ones come first.
    pub enum Function {
        None = "none" | "identity",
        Relu = "relu",
        Relu6 = "relu6",
        LeakyRelu = "leaky_relu",
        Elu = "elu",
        Sigmoid = "sigmoid",
        Tanh = "tanh",
        /// With the error function, not its approximation by tanh.
        Gelu = "gelu",
        Silu = "silu" | "swish",
    }
}

keywords! {
    /// Where the residual z is.
    pub enum ResidualBuffer {
        Own = "own",
        /// The result overwrites it.
        Output = "output",
        /// It is the operand that is not the filter.
        Input = "input",
    }
}

/// The last step.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub struct Activation {
    pub function: Function,
    /// The slope of `leaky_relu` below 0. Every other function has 0 here.
    pub slope: Real,
}

impl Activation {
    pub const NONE: Self = Self::new(Function::None);

    /// `leaky_relu` gets PyTorch's default slope.
    pub const fn new(function: Function) -> Self {
        let slope = if matches!(function, Function::LeakyRelu) { 0.01 } else { 0.0 };
        Self { function, slope: Real(slope) }
    }

    pub fn leaky(slope: f64) -> Self {
        Self { function: Function::LeakyRelu, slope: Real(slope) }
    }

    pub fn apply(self, x: f64) -> f64 {
        match self.function {
            Function::Relu | Function::Relu6 if x < 0.0 => 0.0,
            Function::Relu6 if x > 6.0 => 6.0,
            Function::LeakyRelu if x < 0.0 => self.slope.0 * x,
            Function::Elu if x < 0.0 => x.exp_m1(),
            Function::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Function::Tanh => x.tanh(),
            Function::Gelu => 0.5 * x * erfc(-x * FRAC_1_SQRT_2),
            Function::Silu => x / (1.0 + (-x).exp()),
            _ => x,
        }
    }

    /// The most by which it magnifies an error.
    pub fn steepest(self) -> f64 {
        match self.function {
            Function::LeakyRelu => self.slope.0.abs().max(1.0),
            Function::Sigmoid => 0.25,
            Function::Gelu => 1.13,
            Function::Silu => 1.1,
            _ => 1.0,
        }
    }
}

// SAFETY: this is its signature in the C library, which Rust's own `exp` and `tanh` come from.
unsafe extern "C" {
    safe fn erfc(x: f64) -> f64;
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.function {
            Function::LeakyRelu => write!(f, "{}({})", self.function, self.slope),
            function => function.fmt(f),
        }
    }
}

impl FromStr for Activation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let slope = text.strip_prefix("leaky_relu(").and_then(|rest| rest.strip_suffix(')'));
        match slope.and_then(|slope| slope.parse().ok()) {
            Some(slope) => Ok(Self::leaky(slope)),
            None => text.parse().map(Self::new),
        }
    }
}

/// What a case does after its convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fusion {
    pub scale: bool,
    /// The factor of z. With 0 there is no z.
    pub residual: Real,
    #[serde(rename = "residual.buffer")]
    pub buffer: ResidualBuffer,
    pub bias: bool,
    pub activation: Activation,
}

impl Fusion {
    /// That of a plain case.
    pub const NONE: Self = Self {
        scale: false,
        residual: Real(0.0),
        buffer: ResidualBuffer::Own,
        bias: false,
        activation: Activation::NONE,
    };

    pub fn is_none(&self) -> bool {
        *self == Self::NONE
    }

    /// Where z is, if there is one.
    pub fn z(&self) -> Option<ResidualBuffer> {
        (self.residual.0 != 0.0).then_some(self.buffer)
    }
}

impl Default for Fusion {
    fn default() -> Self {
        Self::NONE
    }
}

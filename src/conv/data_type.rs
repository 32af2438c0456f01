//! Element types and their arithmetic.

use half::{bf16, f16};

use super::keywords;

keywords! {
    /// The type of a tensor's elements, or of the accumulator.
    pub enum DataType {
        F64 = "f64" | "fp64" | "float64" | "double",
        F32 = "f32" | "fp32" | "float32" | "float" | "single",
        F16 = "f16" | "fp16" | "float16" | "half",
        Bf16 = "bf16" | "bfloat16" | "bfp16",
        I8 = "i8" | "int8" | "s8",
        I32 = "i32" | "int32" | "s32",
    }
}

impl DataType {
    /// Bytes in one element.
    pub fn size(self) -> u64 {
        match self {
            Self::F64 => 8,
            Self::F32 | Self::I32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::I8 => 1,
        }
    }

    /// Whether this is `i8` or `i32`.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I32)
    }

    /// The accumulator of a case whose input has this type and that names none.
    pub fn default_compute(self) -> Self {
        match self {
            Self::F64 => Self::F64,
            Self::I8 | Self::I32 => Self::I32,
            Self::F32 | Self::F16 | Self::Bf16 => Self::F32,
        }
    }

    /// The type holds every integer of at most this magnitude.
    pub fn exact_limit(self) -> f64 {
        match self {
            Self::F64 => (1u64 << 53) as f64,
            Self::F32 => (1u64 << 24) as f64,
            Self::F16 => 2048.0,
            Self::Bf16 => 256.0,
            Self::I8 | Self::I32 => self.largest(),
        }
    }

    /// The largest relative error of one rounding; 0 for integers.
    pub fn roundoff(self) -> f64 {
        if self.is_integer() { 0.0 } else { 1.0 / self.exact_limit() }
    }

    /// The largest finite value.
    pub fn largest(self) -> f64 {
        match self {
            Self::F64 => f64::MAX,
            Self::F32 => f32::MAX.into(),
            Self::F16 => f16::MAX.into(),
            Self::Bf16 => bf16::MAX.into(),
            Self::I8 => i8::MAX.into(),
            Self::I32 => i32::MAX.into(),
        }
    }

    /// The smallest positive value that has the type's full precision.
    pub fn smallest_normal(self) -> f64 {
        match self {
            Self::F64 => f64::MIN_POSITIVE,
            Self::F32 | Self::Bf16 => f32::MIN_POSITIVE.into(),
            Self::F16 => f16::MIN_POSITIVE.into(),
            Self::I8 | Self::I32 => 1.0,
        }
    }

    /// The bits of the value nearest to `value`; integers saturate.
    ///
    /// The 16-bit types round through f32, as every device does.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            // With every bit of its fraction set, as a GPU makes it.
            _ if value.is_nan() && !self.is_integer() => {
                u64::MAX >> (64 - 8 * self.size() + u64::from(value.is_sign_positive()))
            }
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::I8 => (value.round_ties_even() as i8 as u8).into(),
            Self::I32 => (value.round_ties_even() as i32 as u32).into(),
        }
    }

    /// The value that the low bits of `bits` stand for.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::I8 => (bits as i8).into(),
            Self::I32 => (bits as i32).into(),
        }
    }

    /// What `value` becomes when it is stored in this type.
    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }
}

//! Why a choice of settings is no convolution.

use super::{Layout, Real, Role, Shape, fusion::ResidualBuffer};

/// Why a choice of settings is no case. The message gives the numbers; [`Invalid::cause`] does not.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum Invalid {
    #[error("input has {sizes} sizes, but needs N, C and one to three spatial sizes")]
    Rank { sizes: usize },
    #[error("input has {input} sizes and filter has {filter}: they need the same number")]
    RankMismatch { input: usize, filter: usize },
    #[error("{what} is 0, but must be at least 1")]
    Zero { what: &'static str },
    #[error("{groups} groups do not divide {channels} {side} channels")]
    Groups { side: Role, channels: u64, groups: u64 },
    #[error(
        "filter has {filter} input channels and input has {input}: {}",
        channel_fix(*.filter, *.input, *.groups)
    )]
    FilterChannels { filter: u64, input: u64, groups: u64 },
    #[error(
        "the filter spans {filter} on spatial axis {axis}, more than the padded input's {input}"
    )]
    FilterTooLarge { axis: usize, filter: i128, input: i128 },
    #[error("{role} is past the limit of 2^62 bytes for a tensor")]
    TooLarge { role: Role },
    #[error(
        "layout {layout} needs channels in multiples of {}, and {role} has {channels}",
        layout.vector_width()
    )]
    VectorWidth { role: Role, layout: Layout, channels: u64 },
    #[error("{role}.strides = {strides} {problem}")]
    Strides { role: Role, strides: Shape, problem: &'static str },
    #[error("{what} must be a finite number that the case's types can hold")]
    NotFinite { what: Scalar },
    #[error("`values` needs its lower end first, and cannot be 0..0")]
    Values,
    #[error(
        "a filter gradient cannot be fused: a bias, a scale, a residual and an activation apply \
         to the result of `dir = fwd` or `dgrad`"
    )]
    FusedWgrad,
    #[error(
        "a fused case cannot have `beta`: to add what the result's buffer held, write \
         `residual = {0}  residual.buffer = output`"
    )]
    FusedBeta(Real),
    #[error("a probe runs in place of the convolution, so its case cannot be fused")]
    FusedProbe,
    #[error("`residual.buffer = {0}` needs a residual, such as `residual = 1`")]
    NoResidual(ResidualBuffer),
    #[error(
        "`residual.buffer = input` needs an input of the result's shape, but the input is {input} \
         and the result {result}"
    )]
    ResidualShape { input: Shape, result: Shape },
    #[error("`residual.buffer = input` needs an input of the result's type, layout and strides")]
    ResidualStorage,
}

/// A real number among a case's settings.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
#[allow(missing_docs, reason = "each is named for its key")]
pub enum Scalar {
    #[display("alpha")]
    Alpha,
    #[display("beta")]
    Beta,
    #[display("`values`")]
    Values,
    #[display("`residual`")]
    Residual,
    #[display("a slope")]
    Slope,
}

impl Invalid {
    /// The kind of mistake in a few words, for counting the combinations dropped from a sweep.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::Rank { .. } | Self::RankMismatch { .. } => "wrong number of sizes",
            Self::Zero { .. } => "a size of 0",
            Self::Groups { .. } => "groups do not divide the channels",
            Self::FilterChannels { .. } => "filter and input channels differ",
            Self::FilterTooLarge { .. } => "filter larger than the padded input",
            Self::TooLarge { .. } => "tensor past 2^62 bytes",
            Self::VectorWidth { .. } => "channels do not fill the layout's vectors",
            Self::Strides { .. } => "strides do not suit the tensor",
            Self::NotFinite { .. } => "a number that is not finite",
            Self::Values => "an empty range of values",
            Self::FusedWgrad => "a fused filter gradient",
            Self::FusedBeta(_) => "fusion with beta",
            Self::FusedProbe => "a fused probe",
            Self::NoResidual(_) => "a residual's buffer without a residual",
            Self::ResidualShape { .. } | Self::ResidualStorage => {
                "the input cannot be the residual"
            }
        }
    }
}

fn channel_fix(filter: u64, input: u64, groups: u64) -> String {
    if groups == 1 && filter != 0 && input.is_multiple_of(filter) {
        format!("add `groups = {}`", input / filter)
    } else {
        format!("with `groups = {groups}` the filter needs {}, or `_`", input / groups.max(1))
    }
}

//! The keys of settings.

use crate::conv::{Keyword, Role, keywords};

keywords! {
    /// What stands before `=`. The keys of a case come first.
    pub(in crate::compiler) enum Key {
        Dir = "dir" | "direction",
        Type = "type" | "dtype",
        Layout = "layout",
        Input = "input",
        Filter = "filter",
        Batch = "batch",
        Output = "output",
        Stride = "stride",
        Pad = "pad" | "padding",
        PadEnd = "pad_end" | "padding_end",
        Dilation = "dilation",
        Groups = "groups",
        Mode = "mode",
        Compute = "compute",
        Math = "math",
        InputType = "input.type" | "input.dtype",
        FilterType = "filter.type" | "filter.dtype",
        OutputType = "output.type" | "output.dtype",
        InputLayout = "input.layout",
        FilterLayout = "filter.layout",
        OutputLayout = "output.layout",
        InputStrides = "input.strides",
        OutputStrides = "output.strides",
        InputOffset = "input.offset",
        FilterOffset = "filter.offset",
        OutputOffset = "output.offset",
        Alpha = "alpha",
        Beta = "beta",
        Values = "values",
        Seed = "seed",
        Probe = "probe",
        Transposed = "transposed",
        OutputPad = "output_pad" | "output_padding",
        Scale = "scale",
        Residual = "residual",
        ResidualBuffer = "residual.buffer",
        Bias = "bias",
        Activation = "activation", Spatial = "spatial",
        Algo = "algo" | "algorithm",
        Workspace = "workspace",
        Tolerance = "tolerance",
        Repeat = "repeat",
        Timeout = "timeout",
        Tags = "tags" | "tag",
        Expect = "expect",
        Skip = "skip",
        Cover = "cover", Gap = "gap", Recorded = "recorded",
    }
}

keywords! {
    /// What stands before `=` in a `fault` alone.
    pub(in crate::compiler) enum Field {
        Summary = "summary",
        Fwd = "fwd",
        Dgrad = "dgrad",
        Wgrad = "wgrad",
        Status = "status",
        Cause = "cause",
        Cudnn = "cudnn",
        Sm = "sm",
        Reach = "reach",
        Condition = "condition",
        Kernel = "kernel",
        Cublaslt = "cublaslt",
        Tracker = "tracker",
        Tested = "tested",
        Precision = "precision",
        Recall = "recall",
        Gone = "gone",
        Moved = "moved",
    }
}

/// Every spelling of every key, with those that only a fault has.
pub fn key_spellings() -> impl Iterator<Item = &'static str> {
    let keys = Key::ALL.iter().map(|key| key.spellings());
    keys.chain(Field::ALL.iter().map(|field| field.spellings())).flatten().copied()
}

impl Key {
    /// How many keys describe a case.
    pub const OF_CASE: usize = Self::Algo as usize;

    pub const FUSION: [Self; 5] =
        [Self::Scale, Self::Residual, Self::ResidualBuffer, Self::Bias, Self::Activation];

    /// No `let` may have its name. The others are names that released specs may have taken.
    pub fn is_reserved(self) -> bool {
        !(Self::Transposed..Self::Algo).contains(&self) && self <= Self::Cover
    }

    pub fn is_of_case(self) -> bool {
        (self as usize) < Self::OF_CASE
    }

    /// It takes a `when`, and may be given more than once.
    pub fn is_conditional(self) -> bool {
        matches!(self, Self::Expect | Self::Skip)
    }

    pub fn words() -> impl Iterator<Item = &'static str> + Clone {
        Self::ALL.iter().map(|key| key.word())
    }

    pub fn type_of(role: Role) -> Self {
        [Self::InputType, Self::FilterType, Self::OutputType][role as usize]
    }

    pub fn layout_of(role: Role) -> Self {
        [Self::InputLayout, Self::FilterLayout, Self::OutputLayout][role as usize]
    }

    pub fn offset_of(role: Role) -> Self {
        [Self::InputOffset, Self::FilterOffset, Self::OutputOffset][role as usize]
    }

    pub fn strides_of(role: Role) -> Option<Self> {
        [Some(Self::InputStrides), None, Some(Self::OutputStrides)][role as usize]
    }
}

//! The properties of a case that a fault can hang on, each as a spec's condition names it.

use super::{Axis, Case, Keyword, Role, fusion::ResidualBuffer};

/// What a case has for a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reading {
    Count(u64),
    Word(&'static str),
    /// The feature is a whole condition, which ordinary cases do not meet.
    Flag(bool),
    /// The case lacks the axis.
    Absent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    /// A word for it in a fault's name.
    pub name: &'static str,
    /// Spec text.
    pub expression: &'static str,
    pub read: fn(&Case) -> Reading,
    /// The one spatial axis that it is of, as an index counts it.
    pub axis: Option<isize>,
}

const fn feature(
    name: &'static str,
    expression: &'static str,
    read: fn(&Case) -> Reading,
) -> Feature {
    Feature { name, expression, read, axis: None }
}

fn largest(case: &Case, of: fn(&Axis) -> u64) -> Reading {
    Reading::Count(case.geometry.axes().iter().map(of).max().unwrap_or(0))
}

fn any_tensor(case: &Case, differs: impl Fn(&super::Storage) -> bool) -> Reading {
    Reading::Flag(Role::ALL.iter().any(|&role| differs(case.storage(role))))
}

pub(crate) const FEATURES: [Feature; 31] = [
    feature("batch", "batch", |case| Reading::Count(case.geometry.batch)),
    feature("groups", "groups", |case| Reading::Count(case.geometry.groups)),
    feature("channels", "filter[1]", |case| Reading::Count(case.geometry.in_per_group())),
    feature("filters", "filter[0] / groups", |case| Reading::Count(case.geometry.out_per_group())),
    feature("size", "max(spatial)", |case| largest(case, |axis| axis.input)),
    feature("taps", "max(taps)", |case| largest(case, |axis| axis.filter)),
    feature("stride", "max(stride)", |case| largest(case, |axis| axis.stride.into())),
    feature("dilation", "max(dilation)", |case| largest(case, |axis| axis.dilation.into())),
    feature("pad", "max(pad)", |case| largest(case, |axis| axis.pad.max(0) as u64)),
    feature("rank", "rank", |case| Reading::Count(case.geometry.axes().len() as u64)),
    feature("type", "type", |case| Reading::Word(case.input.data_type.word())),
    feature("layout", "layout", |case| Reading::Word(case.input.layout.word())),
    feature("math", "math", |case| Reading::Word(case.math.word())),
    feature("mode", "mode", |case| Reading::Word(case.mode.word())),
    feature("narrow_sums", "compute == f16 | bf16", |case| Reading::Flag(case.compute.size() == 2)),
    feature("uneven_padding", "pad != pad_end", |case| {
        Reading::Flag(case.geometry.axes().iter().any(|axis| axis.pad != axis.pad_end))
    }),
    feature("cropping", "min(pad) < 0", |case| {
        Reading::Flag(case.geometry.axes().iter().any(|axis| axis.pad < 0))
    }),
    // Its strides then fit either layout.
    feature("one_position", "positions == 1", |case| Reading::Flag(case.geometry.positions() == 1)),
    feature("strided", "strided == true", |case| Reading::Flag(case.is_strided())),
    feature("offset", "input.offset + filter.offset + output.offset > 0", |case| {
        any_tensor(case, |storage| storage.offset > 0)
    }),
    feature("mixed_types", "(filter.type != type or output.type != type)", |case| {
        any_tensor(case, |storage| storage.data_type != case.input.data_type)
    }),
    feature("mixed_layouts", "(filter.layout != layout or output.layout != layout)", |case| {
        any_tensor(case, |storage| storage.layout != case.input.layout)
    }),
    feature("alpha", "alpha != 1", |case| Reading::Flag(case.alpha.0 != 1.0)),
    feature("beta", "beta != 0", |case| Reading::Flag(case.beta.0 != 0.0)),
    feature("fused", "fused == true", |case| Reading::Flag(case.is_fused())),
    feature("scale", "scale == true", |case| Reading::Flag(case.fusion.scale)),
    feature("residual", "residual != 0", |case| Reading::Flag(case.fusion.z().is_some())),
    feature("shared_residual", "residual.buffer != own", |case| {
        Reading::Flag(case.fusion.buffer != ResidualBuffer::Own)
    }),
    feature("bias", "bias == true", |case| Reading::Flag(case.fusion.bias)),
    feature("activation", "activation", |case| {
        Reading::Word(case.fusion.activation.function.word())
    }),
    feature("bytes", "bytes", |case| Reading::Count(case.tensor_bytes().0)),
];

fn along(case: &Case, at: isize, of: fn(&Axis) -> u64) -> Reading {
    let axes = case.geometry.axes();
    let axis = if at < 0 { axes.len().checked_add_signed(at) } else { Some(at as usize) };
    axis.map_or(Reading::Absent, |axis| Reading::Count(of(&axes[axis])))
}

/// A number of the last axis, of the one before that, and of the first, which has this index.
macro_rules! on_each_axis {
    ($name:literal, $shape:literal, $first:literal, $of:expr) => {
        [
            Feature {
                axis: Some(-1),
                ..feature($name, concat!($shape, "[-1]"), |it| along(it, -1, $of))
            },
            Feature {
                axis: Some(-2),
                ..feature($name, concat!($shape, "[-2]"), |it| along(it, -2, $of))
            },
            Feature {
                axis: Some(0),
                ..feature($name, concat!($shape, $first), |it| along(it, 0, $of))
            },
        ]
    };
}

fn in_an_image(case: &Case, role: Role) -> Reading {
    Reading::Count(case.shape(role).elements() / case.geometry.batch)
}

/// The further features that a learnt condition may have, where the plain ones do not tell.
pub(crate) const DERIVED: [&[Feature]; 8] = [
    &[
        feature("dir", "dir", |case| Reading::Word(case.direction.word())),
        feature("terms", "terms", |case| {
            Reading::Count(case.geometry.reduction_length(case.direction))
        }),
        feature("rows", "rows", |case| Reading::Count(case.geometry.matrix(case.direction)[0])),
        feature("positions", "positions", |case| Reading::Count(case.geometry.positions())),
        feature("extent", "max(extent)", |case| largest(case, |axis| axis.dilated_filter() as u64)),
        feature("taps", "product(taps)", |case| {
            Reading::Count(case.shape(Role::Filter)[2..].iter().product())
        }),
        feature("channels", "input[1]", |case| Reading::Count(case.geometry.in_channels)),
        feature("filters", "filter[0]", |case| Reading::Count(case.geometry.out_channels)),
        feature("input", "product(input)", |case| {
            Reading::Count(case.shape(Role::Input).elements())
        }),
        feature("output", "product(output)", |case| {
            Reading::Count(case.shape(Role::Output).elements())
        }),
        feature("image", "product(input) / batch", |case| in_an_image(case, Role::Input)),
        feature("output_image", "product(output) / batch", |case| in_an_image(case, Role::Output)),
    ],
    &on_each_axis!("size", "spatial", "[0]", |axis| axis.input),
    &on_each_axis!("taps", "taps", "[0]", |axis| axis.filter),
    &on_each_axis!("stride", "stride", "[0]", |axis| axis.stride.into()),
    &on_each_axis!("dilation", "dilation", "[0]", |axis| axis.dilation.into()),
    &on_each_axis!("pad", "pad", "[0]", |axis| axis.pad.max(0) as u64),
    &on_each_axis!("extent", "extent", "[0]", |axis| axis.dilated_filter() as u64),
    &on_each_axis!("output_size", "output", "[2]", Axis::output),
];

//! Other tools' descriptions of sizes and tensors, in the terms of a case.

use itertools::Itertools;

use super::findings::{Refusal, cited};
use crate::conv::{
    Axis, Case, CaseDraft, DataType, Geometry, Invalid, Keyword, Layout, Mode, Placement, Role,
    Shape,
};

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        match invalid {
            Invalid::Strides { .. } | Invalid::VectorWidth { .. } | Invalid::Values => {
                Self::Foreign(invalid.to_string())
            }
            _ => Self::Damaged(invalid.to_string()),
        }
    }
}

/// `value` in the type that a case keeps it in.
pub(super) fn within<T: TryFrom<i128>>(what: &str, value: i128) -> Result<T, Refusal> {
    T::try_from(value).map_err(|_| Refusal::Damaged(format!("{what} of {value} is out of range")))
}

/// A whole number that is small enough for the product of two not to overflow.
pub(super) fn integer(what: &str, text: &str) -> Result<i128, Refusal> {
    let number = text.parse::<i64>().ok().filter(|number| number.unsigned_abs() < 1 << 62);
    number.map(i128::from).ok_or_else(|| {
        Refusal::Damaged(format!("{what} needs a whole number below 2^62, not {}", cited(text)))
    })
}

/// One spatial axis as another tool gives it, with dilation counted from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub input: i128,
    pub filter: i128,
    pub stride: i128,
    pub dilation: i128,
    pub pad: i128,
}

impl Extent {
    pub fn dilated_filter(&self) -> i128 {
        (self.filter - 1) * self.dilation + 1
    }

    /// The axis with the same padding at both ends.
    pub fn even(&self) -> Result<Axis, Refusal> {
        let pad = within("a padding", self.pad)?;
        Ok(Axis {
            input: within("an input size", self.input)?,
            filter: within("a filter size", self.filter)?,
            stride: within("a stride", self.stride)?,
            dilation: within("a dilation", self.dilation)?,
            pad,
            pad_end: pad,
        })
    }

    /// The axis with a far padding that gives `output`: the near one if that does, and otherwise
    /// the least that does, but not below 0 without need.
    pub fn reaching(&self, output: i128) -> Result<Axis, Refusal> {
        let least = (output - 1) * self.stride + self.dilated_filter() - self.input - self.pad;
        let fitting = least..least + self.stride;
        let far = [self.pad, 0].into_iter().find(|far| *far >= 0 && fitting.contains(far));
        Ok(Axis { pad_end: within("a far padding", far.unwrap_or(least))?, ..self.even()? })
    }
}

/// The warning for a geometry that has negative padding.
pub(super) fn negative_padding(geometry: &Geometry) -> Option<String> {
    let is_negative = geometry.axes().iter().any(|axis| axis.pad < 0 || axis.pad_end < 0);
    is_negative
        .then(|| "this needs negative padding, which is kept and which cuDNN declines".into())
}

/// The geometry with N, C, K and groups in `counts`, where C and K cover all groups.
pub(super) fn from_counts(counts: [i128; 4], axes: &[Axis]) -> Result<Geometry, Refusal> {
    let [batch, channels, filters, groups] = counts.map(|count| within::<u64>("a size", count));
    let (batch, channels, filters, groups) = (batch?, channels?, filters?, groups?);
    let mut input = vec![batch, channels];
    let mut filter = vec![filters, channels / groups.max(1)];
    input.extend(axes.iter().map(|axis| axis.input));
    filter.extend(axes.iter().map(|axis| axis.filter));
    let mut geometry = Geometry::new(&input, &filter, groups)?;
    geometry.axes_mut().copy_from_slice(axes);
    Ok(geometry)
}

/// The arguments of cuDNN's descriptors. Short lists go on with their default.
pub(super) struct Descriptors<'a> {
    pub input: &'a [i128],
    pub filter: &'a [i128],
    pub pad: &'a [i128],
    pub stride: &'a [i128],
    pub dilation: &'a [i128],
    pub groups: i128,
}

impl Descriptors<'_> {
    pub fn geometry(&self) -> Result<Geometry, Refusal> {
        let groups = within("a group count", self.groups)?;
        let mut geometry = Geometry::new(&sizes(self.input)?, &sizes(self.filter)?, groups)?;
        for (position, axis) in geometry.axes_mut().iter_mut().enumerate() {
            let entry = |list: &[i128], default| list.get(position).copied().unwrap_or(default);
            let extent = Extent {
                input: axis.input.into(),
                filter: axis.filter.into(),
                stride: entry(self.stride, 1),
                dilation: entry(self.dilation, 1),
                pad: entry(self.pad, 0),
            };
            *axis = extent.even()?;
        }
        Ok(geometry)
    }
}

pub(super) fn sizes(numbers: &[i128]) -> Result<Vec<u64>, Refusal> {
    numbers.iter().map(|&number| within("a size", number)).collect()
}

/// Stores a tensor with these strides: as a layout if they are those of one, the filter's first.
pub(super) fn set_strides(
    draft: &mut CaseDraft,
    role: Role,
    strides: &[i128],
) -> Result<(), Refusal> {
    let shape = draft.geometry.shape(role);
    if strides.len() != shape.len() {
        let (strides, sizes) = (strides.len(), shape.len());
        return Err(Refusal::Damaged(format!("{role} has {sizes} sizes and {strides} strides")));
    }
    let strides: Shape = sizes(strides)?.into_iter().collect();
    let layouts = [draft.filter.layout, Layout::Nchw, Layout::Nhwc];
    let storage = draft.storage_mut(role);
    for layout in layouts.into_iter().filter(|layout| layout.vector_width() == 1) {
        storage.layout = layout;
        if Placement::new(shape, storage).strides == strides {
            return Ok(());
        }
    }
    storage.layout = if layouts[0] == Layout::Nhwc { Layout::Nhwc } else { Layout::Nchw };
    storage.strides = Some(Box::new(strides));
    Ok(())
}

/// Checks the output's sizes, where they are given.
pub(super) fn check_output(case: &Case, given: &[i128]) -> Result<(), Refusal> {
    let inferred = case.shape(Role::Output);
    if given.is_empty() || sizes(given)? == *inferred {
        return Ok(());
    }
    let given = given.iter().take(Shape::MAX_LEN + 1).join("x");
    Err(Refusal::Damaged(format!("output is {given}, but the other sizes give {inferred}")))
}

/// The type that cuDNN calls `CUDNN_DATA_HALF`, or `DATA_HALF` for short.
pub(super) fn cudnn_type(name: &str) -> Result<DataType, Refusal> {
    let word = name.trim_start_matches("CUDNN_").trim_start_matches("DATA_");
    DataType::from_word(word).ok_or_else(|| unknown_type(name))
}

/// The mode that cuDNN calls `CUDNN_CONVOLUTION`, or `CONVOLUTION` for short.
pub(super) fn cudnn_mode(name: &str) -> Result<Mode, Refusal> {
    Mode::from_word(name.trim_start_matches("CUDNN_"))
        .ok_or_else(|| Refusal::Damaged(format!("{} is not a convolution's mode", cited(name))))
}

pub(super) fn unknown_type(name: &str) -> Refusal {
    Refusal::Foreign(format!("a spec has no type for {}", cited(name)))
}

pub(super) fn unknown_layout(name: &str) -> Refusal {
    Refusal::Foreign(format!("a spec has no layout for {}", cited(name)))
}

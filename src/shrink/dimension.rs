//! The numbers of a case that can be lowered, and the values to try for them.

use crate::conv::{Axis, Case, CaseDraft, Keyword, Role, fusion::ResidualBuffer};

/// Each refinement cuts the gap between a pass and a failure into at most this many parts.
const PARTS: u64 = 8;

/// One number of a case, or several that go down together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dimension {
    Batch,
    /// The channels of each group stay.
    Groups,
    /// Of each group.
    InChannels,
    /// Of each group.
    OutChannels,
    Spatial(usize, Part),
    /// The largest on any axis, for faults that need a square.
    AllAxes(Part),
    Offset(Role),
    Stride(Role, usize),
}

/// One number of a spatial axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Input,
    Filter,
    /// The filter, with an input that keeps the output's size.
    FilterAndInput,
    Stride,
    Dilation,
    /// With the far padding where the two are equal, as the legacy API needs.
    Pad,
    /// Only where it differs from the near one.
    PadEnd,
}

impl Part {
    const ALL: [Self; 7] = [
        Self::Input,
        Self::FilterAndInput,
        Self::Filter,
        Self::Dilation,
        Self::Stride,
        Self::Pad,
        Self::PadEnd,
    ];

    /// A negative padding counts by its size.
    fn get(self, axis: &Axis) -> u64 {
        match self {
            Self::Input => axis.input,
            Self::Filter | Self::FilterAndInput => axis.filter,
            Self::Stride => axis.stride.into(),
            Self::Dilation => axis.dilation.into(),
            Self::Pad => axis.pad.unsigned_abs().into(),
            Self::PadEnd if axis.pad_end == axis.pad => 0,
            Self::PadEnd => axis.pad_end.unsigned_abs().into(),
        }
    }

    /// Never raises the number, so `value` fits its type wherever it is used.
    fn lower(self, axis: &mut Axis, value: u64) {
        if value >= self.get(axis) {
            return;
        }
        match self {
            Self::Input => axis.input = value,
            Self::Filter => axis.filter = value,
            Self::FilterAndInput => {
                let span = (axis.filter - value).saturating_mul(axis.dilation.into());
                (axis.input, axis.filter) = (axis.input.saturating_sub(span), value);
            }
            Self::Stride => axis.stride = value as u32,
            Self::Dilation => axis.dilation = value as u32,
            Self::Pad => {
                let pad = axis.pad.signum() * value as i32;
                let is_even = axis.pad == axis.pad_end;
                (axis.pad, axis.pad_end) = (pad, if is_even { pad } else { axis.pad_end });
            }
            Self::PadEnd => axis.pad_end = axis.pad_end.signum() * value as i32,
        }
    }
}

impl Dimension {
    /// Those of a case, with the ones that save the most work first.
    pub fn all(case: &Case) -> Vec<Self> {
        let rank = case.geometry.axes().len();
        let mut all = vec![Self::Batch, Self::Groups, Self::InChannels, Self::OutChannels];
        for part in Part::ALL {
            all.extend((rank > 1).then_some(Self::AllAxes(part)));
            all.extend((0..rank).map(|axis| Self::Spatial(axis, part)));
        }
        for &role in Role::ALL {
            all.push(Self::Offset(role));
            all.extend((0..rank + 2).rev().map(|axis| Self::Stride(role, axis)));
        }
        all
    }

    pub fn get(self, case: &Case) -> u64 {
        let (geometry, axes) = (&case.geometry, case.geometry.axes());
        match self {
            Self::Batch => geometry.batch,
            Self::Groups => geometry.groups,
            Self::InChannels => geometry.in_per_group(),
            Self::OutChannels => geometry.out_per_group(),
            Self::Spatial(axis, part) => part.get(&axes[axis]),
            Self::AllAxes(part) => axes.iter().map(|axis| part.get(axis)).max().unwrap_or(0),
            Self::Offset(role) => case.storage(role).offset,
            Self::Stride(role, axis) => case.storage(role).strides.as_ref().map_or(0, |s| s[axis]),
        }
    }

    /// The case with a lower `value` here, if that is a convolution.
    pub fn lowered(self, case: &Case, value: u64) -> Option<Case> {
        let mut draft: CaseDraft = case.draft();
        let geometry = &mut draft.geometry;
        match self {
            Self::Batch => geometry.batch = value,
            Self::Groups => {
                geometry.in_channels = geometry.in_per_group() * value;
                geometry.out_channels = geometry.out_per_group() * value;
                geometry.groups = value;
            }
            // An input that is the residual has as many channels as the result.
            Self::InChannels if case.fusion.buffer == ResidualBuffer::Input => {
                geometry.in_channels = geometry.groups * value;
                geometry.out_channels = geometry.in_channels;
            }
            Self::InChannels => geometry.in_channels = geometry.groups * value,
            Self::OutChannels => geometry.out_channels = geometry.groups * value,
            Self::Spatial(axis, part) => part.lower(&mut geometry.axes_mut()[axis], value),
            Self::AllAxes(part) => {
                geometry.axes_mut().iter_mut().for_each(|axis| part.lower(axis, value));
            }
            Self::Offset(role) => draft.storage_mut(role).offset = value,
            Self::Stride(role, axis) => {
                let strides = draft.storage_mut(role).strides.as_deref_mut()?;
                let lowered = |(at, &stride)| if at == axis { value } else { stride };
                *strides = strides.iter().enumerate().map(lowered).collect();
            }
        }
        Case::new(draft).ok()
    }

    /// Its name, and the factor from a value to the number that users see. Dimensions that only
    /// help the search along have no edge to name.
    pub fn label(self, case: &Case) -> Option<(String, u64)> {
        let (groups, axes) = (case.geometry.groups, case.geometry.axes());
        let name = match self {
            Self::Batch => "N".to_owned(),
            Self::Groups => "groups".to_owned(),
            Self::InChannels => return Some(("C".to_owned(), groups)),
            Self::OutChannels => return Some(("K".to_owned(), groups)),
            Self::Offset(role) => format!("{role}.offset"),
            Self::Spatial(axis, part) => {
                let prefix = match part {
                    Part::Input => "",
                    Part::Filter => "filter ",
                    Part::Stride => "stride ",
                    Part::Dilation => "dilation ",
                    Part::Pad if axes[axis].pad < 0 => "negative pad ",
                    Part::Pad => "pad ",
                    Part::PadEnd if axes[axis].pad_end < 0 => "negative pad_end ",
                    Part::PadEnd => "pad_end ",
                    Part::FilterAndInput => return None,
                };
                format!("{prefix}{}", ["D", "H", "W"][3 - axes.len() + axis])
            }
            Self::AllAxes(_) | Self::Stride(..) => return None,
        };
        Some((name, 1))
    }
}

/// The values below `limit` at which faults most often start: each power of two and its successor.
pub(super) fn ladder(limit: u64) -> Vec<u64> {
    let powers = (1..u64::BITS).flat_map(|power| [1 << power, (1 << power) + 1]);
    [0, 1].into_iter().chain(powers).take_while(|&value| value < limit).collect()
}

/// Values strictly between `low` and `high`. They are multiples of a power of two, so that an
/// engine that takes only aligned sizes is offered those before any other.
pub(super) fn between(low: u64, high: u64) -> Vec<u64> {
    let step = (high - low).div_ceil(PARTS).next_power_of_two();
    (low / step + 1..).map(|multiple| multiple * step).take_while(|&value| value < high).collect()
}

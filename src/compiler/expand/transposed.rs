//! A transposed layer, as the convolution whose data gradient it is.
//!
//! The layer's input is that convolution's output and the reverse. The filter is the same.

use std::ops::RangeInclusive;

use super::{
    evaluate::{Evaluator, Outcome},
    rejection::{Flaw, Rejection, Untransposable},
};
use crate::{
    compiler::{
        sweep::{Padding, Vocabulary},
        syntax::Key,
    },
    conv::{Direction, Geometry, Invalid, Role, Shape},
};

const OUTPUT_PAD: RangeInclusive<i128> = 0..=u32::MAX as i128;

impl Evaluator<'_> {
    pub fn is_transposed(&self) -> bool {
        self.is_true(Key::Transposed)
    }

    /// The case's tensor for one of the settings', or the reverse.
    pub fn counterpart(&self, role: Role) -> Role {
        match role {
            Role::Input if self.is_transposed() => Role::Output,
            Role::Output if self.is_transposed() => Role::Input,
            _ => role,
        }
    }

    /// The case's direction for that of the settings, or the reverse.
    pub fn counter_direction(&self, direction: Direction) -> Direction {
        match direction {
            Direction::Fwd if self.is_transposed() => Direction::Dgrad,
            Direction::Dgrad if self.is_transposed() => Direction::Fwd,
            _ => direction,
        }
    }

    pub fn output_pad(&self, axis: usize) -> Outcome<i128> {
        Ok(self.scalar(Key::OutputPad, axis, OUTPUT_PAD)?.unwrap_or(0))
    }

    /// The convolution's channels and filter. Its axes still have the sizes of the layer's input.
    pub fn transposed_channels(
        &self,
        input: &Shape,
        filter: &Shape,
        groups: u64,
    ) -> Outcome<Geometry> {
        let (Some(&channels), Some(&per_group)) = (input.get(1), filter.get(1)) else {
            return Geometry::new(input, filter, groups).map_err(|invalid| self.invalid(invalid));
        };
        let causes = self.entry_of(Key::Input, 1) | self.form_of(Key::Transposed);
        if per_group == 0 {
            return Err(self.untransposable(Key::Filter, Untransposable::Blank));
        } else if filter[0] != channels {
            let flaw = Untransposable::Channels { filter: filter[0], input: channels };
            let causes = causes | self.entry_of(Key::Filter, 0);
            return Err(self.flawed(Key::Filter, flaw.into(), causes));
        } else if !channels.is_multiple_of(groups) {
            return Err(self.invalid(Invalid::Groups { side: Role::Input, channels, groups }));
        }
        let too_large = || self.invalid(Invalid::TooLarge { role: Role::Input });
        let mut sizes = input.to_vec();
        sizes[1] = per_group.checked_mul(groups).ok_or_else(too_large)?;
        Geometry::new(&sizes, filter, groups).map_err(|invalid| self.invalid(invalid))
    }

    /// Gives the axes of a transposed layer the sizes of its output.
    pub fn transpose_axes(&self, geometry: &mut Geometry) -> Outcome<()> {
        for (position, axis) in geometry.axes_mut().iter_mut().enumerate() {
            let output_pad = self.output_pad(position)?;
            let own = self.entry_of(Key::OutputPad, position) | self.form_of(Key::Transposed);
            if !self.is_transposed() {
                if output_pad == 0 {
                    continue;
                }
                return Err(self.flawed(Key::OutputPad, Untransposable::NotTransposed.into(), own));
            } else if self.word(Key::Pad, Vocabulary::Padding) == Some(Padding::Same) {
                return Err(self.untransposable(Key::Pad, Untransposable::Same));
            } else if output_pad >= axis.stride.into() {
                let flaw =
                    Untransposable::OutputPad { axis: position, output_pad, stride: axis.stride };
                let causes = own | self.entry_of(Key::Stride, position);
                return Err(self.flawed(Key::OutputPad, flaw.into(), causes));
            }
            let size = i128::from(axis.input - 1) * i128::from(axis.stride)
                + axis.dilated_filter()
                + output_pad
                - (i128::from(axis.pad) + i128::from(axis.pad_end));
            if size < 1 {
                let flaw = Untransposable::NoOutput { axis: position }.into();
                return Err(self.flawed(Key::Pad, flaw, self.output_causes(position)));
            }
            axis.input = u64::try_from(size)
                .map_err(|_| self.invalid(Invalid::TooLarge { role: Role::Input }))?;
        }
        Ok(())
    }

    fn untransposable(&self, key: Key, why: Untransposable) -> Rejection {
        self.flawed(key, Flaw::from(why), self.causes_of(key) | self.form_of(Key::Transposed))
    }
}

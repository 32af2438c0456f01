//! The sizes of a convolution.

use serde::{Deserialize, Serialize};

use super::{Direction, Invalid, Role, Shape};

/// One spatial axis: output position `o` and filter tap `r` meet input position
/// `o * stride - pad + r * dilation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    /// The input's size.
    pub input: u64,
    /// The filter's size.
    pub filter: u64,
    /// The step between output positions.
    pub stride: u32,
    /// The step between filter taps.
    pub dilation: u32,
    /// Zeros before the input; a negative number crops it.
    pub pad: i32,
    /// Zeros after the input.
    pub pad_end: i32,
}

impl Axis {
    /// An axis of size 1, which changes no result.
    pub const UNIT: Self = Self::new(1, 1);

    /// An axis with stride and dilation 1 and no padding.
    pub const fn new(input: u64, filter: u64) -> Self {
        Self { input, filter, stride: 1, dilation: 1, pad: 0, pad_end: 0 }
    }

    /// How many input positions the dilated filter spans.
    pub fn dilated_filter(&self) -> i128 {
        (i128::from(self.filter) - 1) * i128::from(self.dilation) + 1
    }

    /// The input's size with both paddings.
    pub fn padded_input(&self) -> i128 {
        i128::from(self.input) + i128::from(self.pad) + i128::from(self.pad_end)
    }

    /// The output's size; 0 where the filter does not fit.
    pub fn output(&self) -> u64 {
        match u64::try_from(self.padded_input() - self.dilated_filter()) {
            Ok(room) => (room / u64::from(self.stride.max(1))).saturating_add(1),
            Err(_) => 0,
        }
    }

    /// Taps this far apart meet the same input positions.
    pub fn tap_period(&self) -> u64 {
        let (mut divisor, mut rest) = (self.stride, self.dilation);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (self.stride / divisor).into()
    }

    /// The size of this axis in one of the three tensors.
    pub fn size(&self, role: Role) -> u64 {
        match role {
            Role::Input => self.input,
            Role::Filter => self.filter,
            Role::Output => self.output(),
        }
    }
}

/// The sizes of a convolution, whatever its direction, types and layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Geometry {
    /// N.
    pub batch: u64,
    /// C, over all groups.
    pub in_channels: u64,
    /// K, over all groups.
    pub out_channels: u64,
    /// How many independent convolutions share the channels.
    pub groups: u64,
    rank: u8,
    axes: [Axis; 3],
}

impl Geometry {
    /// The geometry of these two shapes, with stride and dilation 1 and no padding.
    /// Change those through [`Self::axes_mut`].
    pub fn new(input: &[u64], filter: &[u64], groups: u64) -> Result<Self, Invalid> {
        if !(3..=Shape::MAX_LEN).contains(&input.len()) {
            return Err(Invalid::Rank { sizes: input.len() });
        }
        if filter.len() != input.len() {
            return Err(Invalid::RankMismatch { input: input.len(), filter: filter.len() });
        }
        let mut axes = [Axis::UNIT; 3];
        let rank = input.len() - 2;
        for (position, axis) in axes[3 - rank..].iter_mut().enumerate() {
            *axis = Axis::new(input[2 + position], filter[2 + position]);
        }
        let (batch, in_channels, out_channels) = (input[0], input[1], filter[0]);
        let geometry = Self { batch, in_channels, out_channels, groups, rank: rank as u8, axes };
        geometry.check_channels()?;
        if filter[1] != geometry.in_per_group() {
            return Err(Invalid::FilterChannels { filter: filter[1], input: in_channels, groups });
        }
        Ok(geometry)
    }

    /// The one to three spatial axes, outermost first.
    pub fn axes(&self) -> &[Axis] {
        &self.axes[3usize.saturating_sub(self.rank.into())..]
    }

    /// The spatial axes, to change them.
    pub fn axes_mut(&mut self) -> &mut [Axis] {
        &mut self.axes[3usize.saturating_sub(self.rank.into())..]
    }

    /// Depth, height and width, with [`Axis::UNIT`] for those that the convolution lacks.
    pub fn three_axes(&self) -> &[Axis; 3] {
        &self.axes
    }

    /// Input channels in each group.
    pub fn in_per_group(&self) -> u64 {
        self.in_channels / self.groups
    }

    /// Output channels in each group.
    pub fn out_per_group(&self) -> u64 {
        self.out_channels / self.groups
    }

    /// The logical shape of one of the three tensors.
    pub fn shape(&self, role: Role) -> Shape {
        let leading = match role {
            Role::Input => [self.batch, self.in_channels],
            Role::Filter => [self.out_channels, self.in_per_group()],
            Role::Output => [self.batch, self.out_channels],
        };
        leading.into_iter().chain(self.axes().iter().map(|axis| axis.size(role))).collect()
    }

    /// The nominal number of products in one result, padding included.
    pub fn reduction_length(&self, direction: Direction) -> u64 {
        let (leading, spatial) = match direction {
            Direction::Fwd => (self.in_per_group(), Role::Filter),
            Direction::Dgrad => (self.out_per_group(), Role::Filter),
            Direction::Wgrad => (self.batch, Role::Output),
        };
        self.axes.iter().fold(leading, |length, axis| length.saturating_mul(axis.size(spatial)))
    }

    /// The output's positions in one image and channel.
    pub(crate) fn positions(&self) -> u64 {
        self.axes.iter().fold(1, |all, axis| all.saturating_mul(axis.output()))
    }

    /// The rows and the columns of the matrix product that gives one group's result.
    pub(crate) fn matrix(&self, direction: Direction) -> [u64; 2] {
        let (leading, columns) = match direction {
            Direction::Fwd => (self.batch, self.out_per_group()),
            Direction::Dgrad => (self.batch, self.in_per_group()),
            Direction::Wgrad => (self.in_per_group(), self.out_per_group()),
        };
        [
            self.axes
                .iter()
                .fold(leading, |rows, axis| rows.saturating_mul(axis.size(direction.result()))),
            columns,
        ]
    }

    /// Multiplications and additions, the same in every direction.
    pub fn flops(&self) -> f64 {
        let results = self.shape(Role::Output).elements() as f64;
        2.0 * results * self.reduction_length(Direction::Fwd) as f64
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        if !(1..=3).contains(&self.rank) {
            return Err(Invalid::Rank { sizes: usize::from(self.rank) + 2 });
        }
        self.check_channels()?;
        for (position, axis) in self.axes().iter().enumerate() {
            let sizes = [
                ("an input size", axis.input),
                ("a filter size", axis.filter),
                ("a stride", axis.stride.into()),
                ("a dilation", axis.dilation.into()),
            ];
            none_zero(sizes)?;
            if axis.output() == 0 {
                let (filter, input) = (axis.dilated_filter(), axis.padded_input());
                return Err(Invalid::FilterTooLarge { axis: position, filter, input });
            }
        }
        Ok(())
    }

    fn check_channels(&self) -> Result<(), Invalid> {
        none_zero([
            ("the batch", self.batch),
            ("the number of input channels", self.in_channels),
            ("the number of filters", self.out_channels),
            ("`groups`", self.groups),
        ])?;
        for (side, channels) in [(Role::Input, self.in_channels), (Role::Output, self.out_channels)]
        {
            if !channels.is_multiple_of(self.groups) {
                return Err(Invalid::Groups { side, channels, groups: self.groups });
            }
        }
        Ok(())
    }
}

fn none_zero(sizes: [(&'static str, u64); 4]) -> Result<(), Invalid> {
    match sizes.into_iter().find(|&(_, size)| size == 0) {
        Some((what, _)) => Err(Invalid::Zero { what }),
        None => Ok(()),
    }
}

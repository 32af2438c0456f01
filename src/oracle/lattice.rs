//! The elements of a result that one element of an operand reaches.

use std::ops::Range;

use super::{extent::live_range, mix};
use crate::conv::{Axis, Case, Direction, Keyword, Mode, Role, Shape};

/// Evenly spaced positions on each axis of a tensor. `scatter.cu` has the same fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Lattice {
    first: [u64; 5],
    step: [u64; 5],
    count: [u64; 5],
    /// One position on each axis, in the row-major logical index.
    weight: [u64; 5],
}

impl Lattice {
    /// From the first position, the step and the count on each axis.
    fn new(shape: Shape, runs: impl Iterator<Item = [u64; 3]>) -> Self {
        let mut lattice = Self { first: [0; 5], step: [1; 5], count: [1; 5], weight: [0; 5] };
        for (axis, run) in runs.enumerate() {
            [lattice.first[axis], lattice.step[axis], lattice.count[axis]] = run;
            lattice.weight[axis] = shape[axis + 1..].iter().product();
        }
        lattice
    }

    pub fn elements(&self) -> u64 {
        self.count.iter().product()
    }

    /// The logical index of one of its elements.
    pub fn index(&self, mut number: u64) -> u64 {
        let along = |axis: usize| {
            let digit = number % self.count[axis];
            number /= self.count[axis];
            (self.first[axis] + digit * self.step[axis]) * self.weight[axis]
        };
        (0..5).rev().map(along).sum()
    }

    /// Whether it has the element with this logical index.
    pub(super) fn has(&self, mut index: u64) -> bool {
        (0..5).filter(|&axis| self.weight[axis] > 0).all(|axis| {
            let position = index / self.weight[axis];
            index %= self.weight[axis];
            let step = self.step[axis].max(1);
            position
                .checked_sub(self.first[axis])
                .is_some_and(|it| it % step == 0 && it / step < self.count[axis])
        })
    }

    /// Whether the boxes around the two overlap on so many of the first axes.
    pub(super) fn may_meet(&self, other: &Self, axes: usize) -> bool {
        let last = |of: &Self, axis: usize| of.first[axis] + (of.count[axis] - 1) * of.step[axis];
        (0..axes.min(5)).all(|axis| {
            self.first[axis] <= last(other, axis) && other.first[axis] <= last(self, axis)
        })
    }
}

/// One of a convolution's products that has no padding in it.
pub(super) struct Product {
    image: u64,
    group: u64,
    /// Within the group, of the input and of the output.
    channels: [u64; 2],
    /// On each axis its position in each tensor, with the taps in the order in which they are applied.
    places: Vec<[i128; 3]>,
}

impl Product {
    pub fn first(case: &Case, image: u64) -> Option<Self> {
        Self::new(case, image, |range| range.start)
    }

    pub fn last(case: &Case, image: u64) -> Option<Self> {
        Self::new(case, image, |range| range.end - 1)
    }

    pub fn drawn(case: &Case, image: u64, mut bits: u64) -> Option<Self> {
        Self::new(case, image, |range| {
            bits = mix(bits, 0);
            range.start + bits % (range.end - range.start)
        })
    }

    /// There is none where a chosen tap meets only padding.
    fn new(case: &Case, image: u64, mut choose: impl FnMut(Range<u64>) -> u64) -> Option<Self> {
        let geometry = &case.geometry;
        let group = choose(0..geometry.groups);
        let channels =
            [geometry.in_per_group(), geometry.out_per_group()].map(|all| choose(0..all));
        let place = |axis: &Axis| {
            let tap = i128::from(choose(live_range(axis, Direction::Fwd)));
            let start = [tap * i128::from(axis.dilation) - i128::from(axis.pad), tap, 0];
            let outputs = within(axis, start, slope(axis, Role::Filter));
            let output = i128::from(choose(
                Some(outputs.start as u64..outputs.end as u64).filter(|_| !outputs.is_empty())?,
            ));
            Some([start[0] + output * i128::from(axis.stride), tap, output])
        };
        let places = geometry.axes().iter().map(place).collect::<Option<_>>()?;
        Some(Self { image, group, channels, places })
    }

    /// The logical index of its element of a tensor.
    pub fn index_in(&self, case: &Case, role: Role) -> u64 {
        let spatial = case.geometry.axes().iter().zip(&self.places);
        let spatial = spatial.map(|(axis, place)| stored(case, axis, role, place[role as usize]));
        let at = self.leading(case, role).into_iter().chain(spatial);
        at.zip(case.shape(role).iter()).fold(0, |index, (at, size)| index * size + at)
    }

    /// The elements of the result whose sums have its element of this operand.
    pub fn reached_from(&self, case: &Case, operand: Role) -> Lattice {
        let (geometry, result) = (&case.geometry, case.direction.result());
        let (c, k) = (geometry.in_per_group(), geometry.out_per_group());
        let mut leading = self.leading(case, result).map(|at| [at, 1, 1]);
        // The result's leading axis that the operand lacks is reached all along.
        match (operand, result) {
            (Role::Filter, _) => leading[0] = [0, 1, geometry.batch],
            (Role::Input, Role::Filter) => leading[0] = [self.group * k, 1, k],
            (Role::Input, _) => leading[1] = [self.group * k, 1, k],
            (Role::Output, Role::Filter) => leading[1] = [0, 1, c],
            (Role::Output, _) => leading[1] = [self.group * c, 1, c],
        }
        let spatial = geometry.axes().iter().zip(&self.places).map(|(axis, &place)| {
            let (slope, own) = (slope(axis, operand), result as usize);
            let steps = within(axis, place, slope);
            let ends = [steps.start, steps.end - 1]
                .map(|step| stored(case, axis, result, place[own] + step * slope[own]));
            [
                ends[0].min(ends[1]),
                slope[own].unsigned_abs() as u64,
                (steps.end - steps.start) as u64,
            ]
        });
        Lattice::new(case.shape(result), leading.into_iter().chain(spatial))
    }

    fn leading(&self, case: &Case, role: Role) -> [u64; 2] {
        let [c, k] = self.channels;
        let filter = self.group * case.geometry.out_per_group() + k;
        match role {
            Role::Input => [self.image, self.group * case.geometry.in_per_group() + c],
            Role::Filter => [filter, c],
            Role::Output => [self.image, filter],
        }
    }
}

/// How the three positions move from one product to the next that has the same element of `fixed`.
fn slope(axis: &Axis, fixed: Role) -> [i128; 3] {
    let [stride, dilation, period] =
        [axis.stride.into(), axis.dilation.into(), i128::from(axis.tap_period())];
    match fixed {
        Role::Input => [0, period, -period * dilation / stride],
        Role::Filter => [stride, 0, 1],
        Role::Output => [dilation, 1, 0],
    }
}

/// The steps from `start` after which each position that moves is within its tensor.
fn within(axis: &Axis, start: [i128; 3], slope: [i128; 3]) -> Range<i128> {
    let moving = Role::ALL.iter().filter(|&&role| slope[role as usize] != 0);
    moving.fold(i128::MIN..i128::MAX, |steps, &role| {
        let (at, by, last) =
            (start[role as usize], slope[role as usize], i128::from(axis.size(role)) - 1);
        let [behind, ahead] = if by > 0 { [at, last - at] } else { [last - at, at] }
            .map(|room| room.div_euclid(by.abs()));
        steps.start.max(-behind)..steps.end.min(ahead + 1)
    })
}

fn stored(case: &Case, axis: &Axis, role: Role, position: i128) -> u64 {
    let is_flipped = role == Role::Filter && case.mode == Mode::Conv;
    if is_flipped { axis.filter - 1 - position as u64 } else { position as u64 }
}

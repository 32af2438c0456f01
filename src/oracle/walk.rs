//! Where thin data puts its non-zeros.
//!
//! The second operand (w, or dy for `wgrad`) has one axis that survives into the result; each
//! position on it is a *lane*. Its four other axes are reduced. Their elements are numbered so that
//! the first steps run along the diagonal, which passes every index of every axis. Each lane takes
//! its own window of steps, each round moves all windows on, and the first and the last corner are
//! always there. So a result has few products, while the lanes together cover long axes at once.

use serde::{Deserialize, Serialize};

use super::extent::{live_range, reduced_lead};
use crate::conv::{Case, Direction};

/// A share of a thin round's non-zeros.
///
/// Convolution is linear, so a true fault in a round is still there in one of its parts, while
/// rounding errors shrink.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub index: u32,
    pub of: u32,
}

impl Part {
    pub const WHOLE: Self = Self { index: 0, of: 1 };

    /// Its four quarters.
    pub fn split(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarter| Self { index: self.index + quarter * self.of, of: 4 * self.of })
    }
}

/// The non-zeros of one round, or of a part of one. `oracle.h` has the same fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Walk {
    /// The operand's logical shape, with three spatial axes.
    pub shape: [u64; 5],
    /// Which of the two leading axes holds the lanes.
    pub lane_axis: u64,
    /// Lanes in each group.
    pub lanes: u64,
    /// The first live index of each reduced axis: the other leading axis, then the spatial ones.
    pub first: [u64; 4],
    /// The number of live indices of each.
    pub count: [u64; 4],
    /// Which of them is the longest.
    pub longest: u64,
    /// Steps in a lane's window.
    pub window: u64,
    /// Where the first lane's window starts.
    pub start: u64,
    /// The non-zeros are dealt out to this many parts.
    pub parts: u64,
    /// The part that is kept.
    pub part: u64,
}

impl Walk {
    /// The walk that gives no result more than `products` products, which is at least 3.
    pub(super) fn new(case: &Case, products: u64, round: u32, part: Part) -> Self {
        let (geometry, direction) = (&case.geometry, case.direction);
        let role = direction.operands()[1];
        let logical = case.shape(role);
        let [depth, height, width] = geometry.three_axes().map(|axis| axis.size(role));
        let live = geometry.three_axes().map(|axis| live_range(&axis, direction));
        let [a, b, c] = live.clone().map(|range| range.end - range.start);
        let count = [reduced_lead(geometry, direction), a, b, c];
        let lanes = match direction {
            Direction::Fwd | Direction::Wgrad => geometry.out_per_group(),
            Direction::Dgrad => geometry.in_per_group(),
        };
        let window = products - 2;
        let start = u128::from(round) * u128::from(lanes) * u128::from(window);
        Self {
            shape: [logical[0], logical[1], depth, height, width],
            lane_axis: u64::from(direction != Direction::Fwd),
            lanes,
            first: [0, live[0].start, live[1].start, live[2].start],
            count,
            longest: (0..4).max_by_key(|&axis| count[axis]).unwrap_or(0) as u64,
            window,
            start: (start % count.iter().map(|&size| u128::from(size)).product::<u128>()) as u64,
            parts: part.of.into(),
            part: part.index.into(),
        }
    }

    /// The rounds after which every index of every reduced axis has counted.
    pub(super) fn rounds_to_cover(&self) -> u64 {
        self.count[self.longest as usize].div_ceil(self.lanes.saturating_mul(self.window))
    }

    /// The share of the longest reduced axis that this many rounds cover.
    pub(super) fn covered_by(&self, rounds: u32) -> f64 {
        let steps = f64::from(rounds) * self.lanes as f64 * self.window as f64;
        (steps / self.count[self.longest as usize] as f64).min(1.0)
    }

    /// Whether the element at this row-major logical index is a non-zero.
    pub fn holds(&self, mut index: u64) -> bool {
        let mut at = [0; 5];
        for axis in (0..5).rev() {
            at[axis] = index % self.shape[axis];
            index /= self.shape[axis];
        }
        let lane = at[self.lane_axis as usize] % self.lanes;
        let mut reduced = [at[1 - self.lane_axis as usize] % self.count[0], at[2], at[3], at[4]];
        for (axis, position) in reduced.iter_mut().enumerate() {
            *position = position.wrapping_sub(self.first[axis]);
            if *position >= self.count[axis] {
                return false;
            }
        }

        let along = reduced[self.longest as usize];
        let (mut step, mut steps) = (along, self.count[self.longest as usize]);
        for axis in (0..4).filter(|&axis| axis != self.longest as usize) {
            let size = self.count[axis];
            step += (reduced[axis] + size - along % size) % size * steps;
            steps *= size;
        }
        let window_start = (self.start + lane.wrapping_mul(self.window) % steps) % steps;
        let place = match (step + steps - window_start) % steps {
            place if place < self.window => place,
            _ if reduced == [0; 4] => self.window,
            _ if reduced == self.count.map(|size| size - 1) => self.window + 1,
            _ => return false,
        };
        place % self.parts == self.part
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Walk;
    use crate::{
        conv::{Case, CaseDraft, DataType, Direction, Geometry, Keyword, Layout},
        oracle::Part,
    };

    fn cases() -> impl Iterator<Item = Case> {
        let geometries = [
            Geometry::new(&[70, 150, 9, 5], &[2, 150, 3, 2], 1),
            Geometry::new(&[3, 4, 200], &[90, 2, 70], 2),
            Geometry::new(&[2, 1, 4, 5, 6], &[1, 1, 2, 3, 4], 1),
        ];
        geometries.into_iter().flat_map(|geometry| {
            let geometry = geometry.unwrap();
            let draft = move |&dir| CaseDraft::new(dir, geometry, DataType::F16, Layout::Nchw);
            Direction::ALL.iter().map(draft).map(|draft| Case::new(draft).unwrap())
        })
    }

    fn non_zeros(case: &Case, round: u32, part: Part) -> Vec<u64> {
        let walk = Walk::new(case, 16, round, part);
        (0..walk.shape.iter().product()).filter(|&index| walk.holds(index)).collect()
    }

    #[test]
    fn the_rounds_cover_every_index_and_no_result_has_too_many_products() {
        for case in cases() {
            let walk = Walk::new(&case, 16, 0, Part::WHOLE);
            let shape = case.shape(case.direction.operands()[1]);
            let mut seen = vec![BTreeSet::new(); shape.len()];
            for round in 0..walk.rounds_to_cover() as u32 {
                let mut products = std::collections::BTreeMap::new();
                for index in non_zeros(&case, round, Part::WHOLE) {
                    let at = shape.coordinates(index);
                    let lane_axis = walk.lane_axis as usize;
                    let result = (at[lane_axis], at[1 - lane_axis] / walk.count[0]);
                    *products.entry(result).or_insert(0) += 1;
                    seen.iter_mut().zip(at.iter()).for_each(|(seen, &at)| _ = seen.insert(at));
                }
                assert!(products.values().all(|&count| count <= 16), "{case}");
            }
            let counts: Vec<_> = seen.iter().map(|seen| seen.len() as u64).collect();
            assert_eq!(counts, *shape, "{case}");
        }
    }

    #[test]
    fn the_parts_of_a_round_add_up_to_it() {
        for case in cases() {
            let parts = Part::WHOLE.split().into_iter().flat_map(Part::split);
            let mut together: Vec<_> = parts.flat_map(|part| non_zeros(&case, 1, part)).collect();
            together.sort_unstable();
            assert_eq!(together, non_zeros(&case, 1, Part::WHOLE), "{case}");
        }
    }
}

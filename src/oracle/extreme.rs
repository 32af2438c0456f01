//! The extreme pass's data: a few special values among zeros, each met by a constant.
//!
//! No two of them reach the same element of the result, so each must come through by itself, and
//! the reference is known without any arithmetic.

use std::{cell::RefCell, ops::Range};

use super::{Data, Dataset, FusedData, Lattice, Pattern, Side, Values, lattice::Product, mix};
use crate::conv::{
    Case, DataType, Direction, Role,
    fusion::{Function, ResidualBuffer},
};

/// What the other operand holds everywhere.
const CONSTANT: f64 = 16.0;
/// Places that are tried for one value.
const PLACES: u64 = 32;
/// Past this much arithmetic or memory, a case gets only the first few sets.
const LIGHT_FLOPS: f64 = 1e8;
const LIGHT_BYTES: u64 = 4 << 20;
const SETS_OF_A_HEAVY_CASE: usize = 2;
/// As a GPU makes it. Rounding that adds to its bits carries into the sign, and leaves a zero.
const NAN: f64 = f64::from_bits(u64::MAX >> 1);

/// One special value of an operand.
#[derive(Clone, Debug)]
pub struct Point {
    /// In row-major logical order.
    pub index: u64,
    pub value: f64,
    /// The elements of the result whose sums have it.
    pub reached: Lattice,
}

/// One set of extreme data.
#[derive(Clone, Debug)]
pub struct Extremes {
    /// Which of the two operands has the points.
    pub operand: usize,
    pub points: Vec<Point>,
    /// The result's elements in the images that have none.
    pub clean: Range<u64>,
}

impl Point {
    /// What the convolution is where it reaches.
    pub fn sum(&self) -> f64 {
        self.value * CONSTANT
    }
}

impl Extremes {
    /// The sets of a case. The first have their points in x, or in a gradient in dy, as loss
    /// scaling gives them. There are none where the case has integers, or no ordinary data fits it.
    pub fn sets(case: &Case) -> Vec<Self> {
        let (fusion, alpha) = (case.fusion, case.alpha.0);
        // The two infinities would give a NaN, which a ReLU may drop.
        let cancels = fusion.buffer == ResidualBuffer::Input && fusion.residual.0 * alpha < 0.0;
        if !Data::has_real(case)
            || case.result_type().is_integer()
            || alpha == 0.0
            || (cancels && Self::may_drop_nan(case))
            || !Dataset::new(case, Data::Dense { draw: 0 }).fits(case)
        {
            return Vec::new();
        }
        let first = usize::from(case.direction == Direction::Wgrad);
        let mut sets = Vec::new();
        add_sets(case, first, &mut sets);
        if case.geometry.flops() <= LIGHT_FLOPS && case.tensor_bytes().0 <= LIGHT_BYTES {
            add_sets(case, 1 - first, &mut sets);
        } else {
            sets.truncate(SETS_OF_A_HEAVY_CASE);
        }
        sets
    }

    /// The set that this data is, if it is extreme.
    pub fn of(case: &Case, data: Data) -> Option<Self> {
        thread_local! {
            /// Each set is asked for several times, and placing them all takes longer than a tiny case runs.
            static LATEST: RefCell<Option<(Case, Vec<Extremes>)>> = const { RefCell::new(None) };
        }
        let Data::Extreme { set } = data else { return None };
        LATEST.with_borrow_mut(|latest| {
            latest.take_if(|(own, _)| own != case);
            let (_, sets) = latest.get_or_insert_with(|| (case.clone(), Self::sets(case)));
            sets.get(set as usize).cloned()
        })
    }

    /// Whether the case has a ReLU of some kind. An infinity that a transform has made a NaN is then
    /// lost by right.
    pub fn may_drop_nan(case: &Case) -> bool {
        (Function::Relu..=Function::LeakyRelu).contains(&case.fusion.activation.function)
    }

    /// All else that the case reads is neutral.
    pub(super) fn dataset(&self, case: &Case, data: Data) -> Dataset {
        let all = |value| Pattern { key: 0, values: Values::points([], value) };
        let mut operands = [all(CONSTANT); 2];
        operands[self.operand].values =
            Values::points(self.points.iter().map(|point| (point.index, point.value)), 0.0);
        let fusion = case.fusion;
        let z = fusion
            .z()
            .map(|buffer| if buffer == ResidualBuffer::Input { operands[0] } else { all(0.0) });
        let (scale, bias) = (fusion.scale.then(|| all(1.0)), fusion.bias.then(|| all(0.0)));
        let has_prior = case.beta.0 != 0.0 || fusion.buffer == ResidualBuffer::Output;
        let fused = FusedData { side: Side::Drawn, scale, z, bias, gain: 1.0 };
        let (prior, fused) = (has_prior.then(|| all(0.0)), case.is_fused().then_some(fused));
        Dataset { data, operands, prior, terms: 1.0, fused }
    }
}

/// The values that can show something in this operand, the most telling first.
fn specials(case: &Case, operand: usize) -> Vec<f64> {
    let (kind, result, alpha) = (case.operand_types()[operand], case.result_type(), case.alpha.0);
    let big = (kind.largest().log2().round() - 2.0).exp2().copysign(alpha);
    let gain = alpha.abs() * CONSTANT - case.fusion.residual.0.abs();
    let overflows = gain * (big.abs() / result.largest()) >= 2.0;
    // A slope could bring a negative sum back into range.
    let is_bare = case.fusion.activation.function == Function::None;
    let has_subnormals =
        !case.is_fused() && alpha.abs() >= 0.5 && (kind == result || kind == DataType::F16);
    let all = [
        (if operand == 0 { NAN } else { -NAN }, !Extremes::may_drop_nan(case)),
        (big, overflows),
        (f64::NEG_INFINITY, true),
        (-big, overflows && is_bare),
        (f64::INFINITY, true),
        (kind.smallest_normal() / (4.0 * CONSTANT), has_subnormals),
    ];
    all.into_iter().filter_map(|(value, shows)| shows.then_some(value)).collect()
}

/// Packs an operand's special values into as few sets as hold them.
fn add_sets(case: &Case, operand: usize, sets: &mut Vec<Extremes>) {
    let (role, batch) = (case.direction.operands()[operand], case.geometry.batch);
    let in_image = case.shape(case.direction.result()).elements() / batch;
    let has_images = role != Role::Filter && case.direction != Direction::Wgrad;
    let mut left = specials(case, operand);
    while !left.is_empty() {
        // The images that get points, and those that stay clean.
        let (images, clean) = match (batch, sets.len() % 2) {
            _ if !has_images => ([0, batch - 1], 0..0),
            (1, _) => ([0; 2], 0..0),
            (2, 0) => ([0; 2], 1..2),
            (2, _) => ([1; 2], 0..1),
            _ => ([0, batch - 1], 1..batch - 1),
        };
        let mut points: Vec<Point> = Vec::new();
        left.retain(|&value| {
            // What is not finite goes beside a clean image first.
            let places = if value.is_finite() { 2..PLACES } else { 0..PLACES };
            let key = mix(case.seed, value.to_bits());
            let places = places.filter_map(|place| {
                let image = images[place as usize % 2];
                let product = match place {
                    0 => Product::last(case, image),
                    1 => Product::first(case, image),
                    _ => Product::drawn(case, image, mix(key, place)),
                }?;
                Some(Point {
                    index: product.index_in(case, role),
                    value,
                    reached: product.reached_from(case, role),
                })
            });
            // A NaN that spreads within an image may be dropped, and the other point with it.
            let axes = if Extremes::may_drop_nan(case) { 1 } else { usize::MAX };
            // As the residual, a point also lands at its own index, where its sums must have it anyway.
            let is_residual = operand == 0 && case.fusion.buffer == ResidualBuffer::Input;
            let free = places
                .filter(|new| !is_residual || new.reached.has(new.index))
                .find(|new| points.iter().all(|old| !old.reached.may_meet(&new.reached, axes)));
            free.map(|point| points.push(point)).is_none()
        });
        if points.is_empty() {
            return;
        }
        sets.push(Extremes {
            operand,
            points,
            clean: clean.start * in_image..clean.end * in_image,
        });
    }
}

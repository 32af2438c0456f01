//! A convolution in any direction as a matrix product whose first factor is gathered.
//!
//! For each group, `result[row, column] = sum over terms of window[row, term] * plain[term,
//! column]`. Rows and terms each run over one leading axis and three spatial ones:
//!
//! | direction | rows | columns | terms | window | plain |
//! |---|---|---|---|---|---|
//! | `fwd` | n, output | k | c, tap | x | w |
//! | `dgrad` | n, input | c | k, tap | dy | w |
//! | `wgrad` | c, tap | k | n, output | x | dy |
//!
//! A strided `dgrad` is one such product for each remainder of the input position, so that no time
//! goes on taps that miss. `contraction.cu` has the same structures.

use itertools::Itertools;

use crate::conv::{Axis, Case, Direction, Mode, Placement};

/// A batch or channel axis of a tensor.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Lead {
    pub stride: i64,
    /// How far the index moves from one group to the next.
    pub per_group: i64,
    /// The base-2 logarithm of the vector width.
    pub shift: i64,
}

impl Lead {
    fn new(placement: &Placement, axis: usize, per_group: u64) -> Self {
        let shift = if axis == 1 { placement.vector_width.ilog2().into() } else { 0 };
        Self { stride: placement.strides[axis] as i64, per_group: per_group as i64, shift }
    }

    #[inline]
    pub fn offset(&self, index: u64, group: u64) -> i64 {
        let index = index as i64 + group as i64 * self.per_group;
        (index >> self.shift) * self.stride + (index & ((1 << self.shift) - 1))
    }
}

/// The rows or the terms: how they move through the window and through one other tensor, which is
/// the result for rows and the plain operand for terms.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Sweep {
    /// The leading axis, then the spatial ones.
    pub sizes: [u64; 4],
    pub window_lead: Lead,
    /// Positions in the window for each spatial step.
    pub window_steps: [i64; 3],
    pub other_lead: Lead,
    pub other_base: i64,
    /// Elements in the other tensor for each spatial step.
    pub other_strides: [i64; 3],
}

impl Sweep {
    pub fn len(&self) -> u64 {
        self.sizes.iter().product()
    }

    /// The coordinates of the `index`-th, in row-major order.
    #[inline]
    pub fn coordinates(&self, index: u64) -> [u64; 4] {
        let [_, depth, height, width] = self.sizes;
        let (row, plane) = (index / width, index / width / height);
        [plane / depth, plane % depth, row % height, index % width]
    }

    #[inline]
    pub fn other_offset(&self, at: [u64; 4], group: u64) -> i64 {
        let spatial: i64 = (0..3).map(|axis| at[axis + 1] as i64 * self.other_strides[axis]).sum();
        self.other_base + self.other_lead.offset(at[0], group) + spatial
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Contraction {
    pub rows: Sweep,
    pub terms: Sweep,
    pub columns: u64,
    pub groups: u64,
    pub plain_column: Lead,
    pub result_column: Lead,
    /// The window's position for the first row and term.
    pub origin: [i64; 3],
    /// The window's spatial sizes. Outside them it is 0.
    pub limits: [u64; 3],
    pub window_strides: [i64; 3],
}

/// Positions `first`, `first + step`, ... on one spatial axis of the other tensor, and how far
/// each step moves in the window.
#[derive(Clone, Copy)]
struct Run {
    count: u64,
    first: i64,
    step: i64,
    window_step: i64,
}

/// One spatial axis of one contraction.
#[derive(Clone, Copy)]
struct Cut {
    rows: Run,
    terms: Run,
    origin: i64,
}

impl Contraction {
    /// The products that make up a case's result, which is placed as `result` says.
    /// Those without terms give zeros, and are left out unless `with_empty`.
    pub fn all(case: &Case, result: Placement, with_empty: bool) -> impl Iterator<Item = Self> {
        let geometry = &case.geometry;
        let (direction, mode) = (case.direction, case.mode);
        let [window, plain] = direction.operands().map(|role| case.placement(role));
        let (n, c, k) = (geometry.batch, geometry.in_per_group(), geometry.out_per_group());
        // For the rows, the terms and the columns: their number, and their axis and step per
        // group in each of the two tensors that they index.
        let [rows, terms, columns] = match direction {
            Direction::Fwd => [(n, (0, 0), (0, 0)), (c, (1, c), (1, 0)), (k, (0, k), (1, k))],
            Direction::Dgrad => [(n, (0, 0), (0, 0)), (k, (1, k), (0, k)), (c, (1, 0), (1, c))],
            Direction::Wgrad => [(c, (1, c), (1, 0)), (n, (0, 0), (0, 0)), (k, (1, k), (0, k))],
        };
        let lead = |placement, (axis, per_group)| Lead::new(placement, axis, per_group);
        let sweep = |(count, in_window, in_other), other| Sweep {
            sizes: [count, 0, 0, 0],
            window_lead: lead(&window, in_window),
            other_lead: lead(other, in_other),
            ..Sweep::default()
        };
        let common = Self {
            rows: sweep(rows, &result),
            terms: sweep(terms, &plain),
            columns: columns.0,
            groups: geometry.groups,
            plain_column: lead(&plain, columns.1),
            result_column: lead(&result, columns.2),
            origin: [0; 3],
            limits: geometry.three_axes().map(|axis| axis.size(direction.operands()[0])),
            window_strides: spatial_strides(&window),
        };

        let strides = [spatial_strides(&result), spatial_strides(&plain)];
        let cuts = geometry.three_axes().map(|axis| cuts(&axis, direction, mode, with_empty));
        cuts.into_iter().multi_cartesian_product().map(move |chosen| {
            let mut contraction = common;
            for (axis, cut) in chosen.into_iter().enumerate() {
                contraction.origin[axis] = cut.origin;
                cut.rows.apply(&mut contraction.rows, axis, strides[0][axis]);
                cut.terms.apply(&mut contraction.terms, axis, strides[1][axis]);
            }
            contraction
        })
    }

    /// Where this row and term meet in the window, unless that is in the padding.
    #[inline]
    pub fn window_offset(&self, row: [u64; 4], term: [u64; 4], group: u64) -> Option<i64> {
        let mut offset = self.rows.window_lead.offset(row[0], group)
            + self.terms.window_lead.offset(term[0], group);
        for axis in 0..3 {
            let position = self.origin[axis]
                + row[axis + 1] as i64 * self.rows.window_steps[axis]
                + term[axis + 1] as i64 * self.terms.window_steps[axis];
            if position as u64 >= self.limits[axis] {
                return None;
            }
            offset += position * self.window_strides[axis];
        }
        Some(offset)
    }
}

impl Run {
    fn whole(count: u64, window_step: u32) -> Self {
        Self { count, first: 0, step: 1, window_step: window_step.into() }
    }

    /// The same taps, as they are stored in a filter that is applied in this mode.
    fn stored(self, axis: &Axis, mode: Mode) -> Self {
        match mode {
            Mode::Xcorr => self,
            Mode::Conv => {
                Self { first: axis.filter as i64 - 1 - self.first, step: -self.step, ..self }
            }
        }
    }

    fn apply(self, sweep: &mut Sweep, axis: usize, stride: i64) {
        sweep.sizes[axis + 1] = self.count;
        sweep.window_steps[axis] = self.window_step;
        sweep.other_base += self.first * stride;
        sweep.other_strides[axis] = if self.count > 1 { self.step * stride } else { 0 };
    }
}

fn cuts(axis: &Axis, direction: Direction, mode: Mode, with_empty: bool) -> Vec<Cut> {
    let outputs = Run::whole(axis.output(), axis.stride);
    let taps = Run::whole(axis.filter, axis.dilation).stored(axis, mode);
    let origin = -i64::from(axis.pad);
    match direction {
        Direction::Fwd => vec![Cut { rows: outputs, terms: taps, origin }],
        Direction::Wgrad => vec![Cut { rows: taps, terms: outputs, origin }],
        Direction::Dgrad => remainder_cuts(axis, mode, with_empty),
    }
}

fn remainder_cuts(axis: &Axis, mode: Mode, with_empty: bool) -> Vec<Cut> {
    let [stride, dilation, pad] = [axis.stride.into(), axis.dilation.into(), i64::from(axis.pad)];
    let period = axis.tap_period();
    let inputs = |remainder: i64| Run {
        count: axis.input.saturating_sub(remainder as u64).div_ceil(stride as u64),
        first: remainder,
        step: stride,
        window_step: 1,
    };
    // Each of the first `period` taps meets another remainder, and every `period`-th tap after it
    // meets the same one.
    let met = (0..period.min(axis.filter) as i64).map(|tap| {
        let remainder = (tap * dilation - pad).rem_euclid(stride);
        let taps = Run {
            count: (axis.filter - tap as u64).div_ceil(period),
            first: tap,
            step: period as i64,
            window_step: -(period as i64 * dilation / stride),
        };
        let origin = (remainder + pad - tap * dilation) / stride;
        Cut { rows: inputs(remainder), terms: taps.stored(axis, mode), origin }
    });
    let mut cuts: Vec<_> = met.filter(|cut| cut.rows.count > 0).collect();
    if with_empty {
        let met: std::collections::HashSet<_> = cuts.iter().map(|cut| cut.rows.first).collect();
        let unmet = (0..stride.min(axis.input as i64)).filter(|remainder| !met.contains(remainder));
        cuts.extend(unmet.map(|r| Cut { rows: inputs(r), terms: Run::whole(0, 0), origin: 0 }));
    }
    cuts
}

fn spatial_strides(placement: &Placement) -> [i64; 3] {
    let mut strides = [0; 3];
    for (slot, &stride) in strides.iter_mut().rev().zip(placement.strides[2..].iter().rev()) {
        *slot = stride as i64;
    }
    strides
}

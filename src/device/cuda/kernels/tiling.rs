//! Choosing the reference kernel for a contraction, and how to spread it over the GPU.

use super::program::BLOCK;
use crate::device::contraction::{Contraction, Lead, Sweep};

/// Rows in a tile, and terms in a step, as in `tiled.cu`.
const ROWS: u64 = 128;
const DEPTH: u64 = 16;
/// The most blocks in the first dimension of a grid; kernels loop over the rest.
const MOST_BLOCKS: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kernel {
    Direct,
    /// Tiles of 16 columns.
    Narrow,
    /// Tiles of 64 columns.
    Wide,
}

pub(super) struct Tiling {
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub splits: u64,
    pub rows_lead_first: bool,
    pub terms_lead_first: bool,
    pub window_by_term: bool,
    pub plain_by_term: bool,
    pub by_group: bool,
}

impl Tiling {
    pub fn new(of: &Contraction, multiprocessors: u64) -> Self {
        let (rows, terms) = (of.rows.len(), of.terms.len());
        let results = rows * of.columns * of.groups;
        let tiles = |columns: u64| rows.div_ceil(ROWS) * of.columns.div_ceil(columns) * of.groups;
        // In instructions, roughly: a tile pays for its products, its gathering and its tables.
        let tiled = |columns: u64| {
            let steps = terms.div_ceil(DEPTH) + 1;
            tiles(columns) as f64 * steps as f64 * (DEPTH * ROWS * (columns + 30)) as f64
        };
        let direct = results as f64 * (terms + 3) as f64 * 70.0;
        let (tile, columns) =
            if tiled(16) < tiled(64) { (Kernel::Narrow, 16) } else { (Kernel::Wide, 64) };

        let (kernel, blocks, splits, grid_splits) =
            if direct < tiled(columns) || !positions_fit_32_bits(of) {
                let wanted = (multiprocessors * 8 * BLOCK / results).min(terms / 16);
                let splits = if wanted < 8 || terms < 64 { 1 } else { wanted.next_multiple_of(32) };
                (Kernel::Direct, (results * splits).div_ceil(BLOCK), splits, 1)
            } else {
                let splits =
                    (multiprocessors * 6 / tiles(columns)).min(terms / (8 * DEPTH)).clamp(1, 4096);
                (tile, tiles(columns), splits, splits)
            };

        let in_window = |sweep: &Sweep| {
            let strides = [0, 1, 2].map(|axis| sweep.window_steps[axis] * of.window_strides[axis]);
            Nearest::new(sweep, &sweep.window_lead, strides)
        };
        let (near_rows, near_terms) = (in_window(&of.rows), in_window(&of.terms));
        let terms_lead_first = near_terms.lead_is_nearer();
        let in_plain = Nearest::new(&of.terms, &of.terms.other_lead, of.terms.other_strides);
        let plain_step = if terms_lead_first { in_plain.lead } else { in_plain.step() };
        // Of two equally near steps, the one with the longer run loads whole cache lines.
        let (row_step, term_step) = (near_rows.step(), near_terms.step());
        let Lead { stride, per_group, shift } = of.rows.window_lead;
        Self {
            kernel,
            grid: [blocks.min(MOST_BLOCKS) as u32, grid_splits as u32, 1],
            splits,
            rows_lead_first: near_rows.lead_is_nearer(),
            terms_lead_first,
            window_by_term: (term_step, near_rows.run) < (row_step, near_terms.run),
            plain_by_term: of.columns == 1 || plain_step <= of.plain_column.stride.unsigned_abs(),
            by_group: splits > 1 && of.groups > 1 && (stride * per_group, shift) == (1, 0),
        }
    }
}

/// How far apart in a tensor a sweep's neighbours are, along its leading axis and along its
/// innermost spatial one. An axis of size 1 has no neighbours.
struct Nearest {
    lead: u64,
    spatial: u64,
    /// The size of the nearer axis.
    run: u64,
}

impl Nearest {
    fn new(sweep: &Sweep, lead: &Lead, strides: [i64; 3]) -> Self {
        let innermost = (0..3).rev().find(|&axis| sweep.sizes[axis + 1] > 1);
        let spatial = innermost.map_or(u64::MAX, |axis| strides[axis].unsigned_abs());
        let lead = match (sweep.sizes[0], lead.shift) {
            (1, _) => u64::MAX,
            (_, 0) => lead.stride.unsigned_abs(),
            _ => 1,
        };
        let run = sweep.sizes[innermost.filter(|_| spatial <= lead).map_or(0, |axis| axis + 1)];
        Self { lead, spatial, run }
    }

    fn lead_is_nearer(&self) -> bool {
        self.lead < self.spatial
    }

    fn step(&self) -> u64 {
        self.lead.min(self.spatial)
    }
}

fn positions_fit_32_bits(of: &Contraction) -> bool {
    let reach = |sweep: &Sweep, axis: usize| {
        sweep.sizes[axis + 1].saturating_mul(sweep.window_steps[axis].unsigned_abs())
    };
    (0..3).all(|axis| {
        let parts = [
            reach(&of.rows, axis),
            reach(&of.terms, axis),
            of.origin[axis].unsigned_abs(),
            of.limits[axis],
        ];
        parts.iter().all(|&part| part < 1 << 28)
    })
}

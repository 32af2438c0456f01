//! Layers against batch size, and against the size of their input.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Cell, Model, State, has_size};

/// The width of the cells together, the height of a row, and the most rows.
const WIDTH: f64 = 800.0;
const ROW: usize = 13;
const ROWS: usize = 300;
/// A cell that failed or was recorded is drawn at least this wide, however many there are.
const VISIBLE: f64 = 3.0;

pub(in crate::report) struct Picture {
    pub title: &'static str,
    pub height: usize,
    /// Each label after its place.
    pub rows: Vec<(usize, String)>,
    pub ticks: Vec<(String, String)>,
    /// The style and the outline of each kind of cell, the most important last.
    pub paths: Vec<(&'static str, String)>,
    pub hidden_rows: usize,
}

/// A label, and cells, each with its share of the way from left to right and its width.
type Row = (String, Vec<(f64, f64, Cell)>);

impl Model {
    pub fn pictures(&self) -> Vec<Picture> {
        [self.by_batch(), self.by_size()].into_iter().filter(|it| !it.rows.is_empty()).collect()
    }

    fn by_batch(&self) -> Picture {
        let batches = BTreeSet::from_iter(self.cells().filter(|it| it.1).map(|it| it.0))
            .into_iter()
            .collect_vec();
        let step = 1.0 / batches.len() as f64;
        let place = |batch: &u64| batches.partition_point(|other| other < batch) as f64 * step;
        let mut rows = Vec::new();
        for (name, layer) in &self.layers {
            let sizes = layer.iter().filter(|(size, _)| has_size(layer, size)).collect_vec();
            // A layer of many sizes has the other picture, and here only those with other batches.
            let has_many = sizes.iter().filter(|it| it.1.len() == 1).count() > 1;
            for (size, cells) in sizes.into_iter().filter(|it| it.1.len() > 1 || !has_many) {
                let cells = cells.iter().map(|(batch, &cell)| (place(batch), step, cell));
                rows.push((format!("{name}, on {}", size.iter().join("x")), cells.collect()));
            }
        }
        let every = batches.len().div_ceil(16).next_power_of_two();
        let ticks = batches.iter().skip(every - 1).step_by(every);
        Picture::new(
            "Batch size",
            rows,
            ticks.map(|batch| (place(batch) + step / 2.0, batch.to_string())),
        )
    }

    fn by_size(&self) -> Picture {
        let row = |(name, layer): (&String, &super::Layer)| {
            let sizes = layer
                .iter()
                .sorted_by_key(|(size, _)| size.iter().map(|&it| u128::from(it)).product::<u128>())
                .collect_vec();
            let ends = [sizes[0], sizes[sizes.len() - 1]].map(|(size, _)| size.iter().join("x"));
            let step = 1.0 / sizes.len() as f64;
            let cells = sizes.iter().enumerate().filter_map(|(at, (_, cells))| {
                Some((at as f64 * step, step, *cells.values().next_back()?))
            });
            (format!("{name}, {} to {}", ends[0], ends[1]), cells.collect())
        };
        let rows = self.layers.iter().filter(|(_, layer)| layer.len() > 1).map(row).collect();
        Picture::new("Size of the input, smallest first", rows, [].into_iter())
    }
}

impl Picture {
    fn new(
        title: &'static str,
        mut rows: Vec<Row>,
        ticks: impl Iterator<Item = (f64, String)>,
    ) -> Self {
        let hidden_rows = rows.len().saturating_sub(ROWS);
        if hidden_rows > 0 {
            rows.sort_by_key(|(_, cells)| cells.iter().map(|it| it.2.state).min());
            rows.truncate(ROWS);
        }
        let styles = ["unchecked", "passed", "recorded", "known", "failed"];
        let mut paths = styles.map(|style| (style, String::new()));
        for (position, (_, cells)) in rows.iter().enumerate() {
            let style = |cell: Cell| match cell.state {
                State::Unchecked => 0,
                State::Passed => 1 + usize::from(cell.is_recorded),
                State::Known => 3,
                State::Failed => 4,
            };
            let touches = |a: &(f64, f64, Cell), b: &(f64, f64, Cell)| {
                style(a.2) == style(b.2) && b.0 - a.0 < 1.5 * a.1
            };
            for run in cells.chunk_by(touches) {
                let ((left, step, cell), top) = (run[0], position * ROW);
                let least = if style(cell) > 1 { VISIBLE } else { 0.5 };
                let width = (WIDTH * step * run.len() as f64).max(least);
                paths[style(cell)].1 +=
                    &format!("M{:.1} {top}h{width:.1}v{}h-{width:.1}z", WIDTH * left, ROW - 2);
            }
        }
        Self {
            title,
            height: rows.len() * ROW,
            rows: rows
                .into_iter()
                .enumerate()
                .map(|(at, (label, _))| (at * ROW + ROW - 4, label))
                .collect(),
            ticks: ticks.map(|(share, label)| (format!("{:.1}", WIDTH * share), label)).collect(),
            paths: paths.into(),
            hidden_rows,
        }
    }
}

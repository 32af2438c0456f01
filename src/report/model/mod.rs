//! A recorded program's results in its own terms: layers, batch sizes and image sizes.

mod picture;
mod words;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::judged::JudgedCase;
use crate::{
    conv::{Case, Direction, Selector},
    known::Verdict,
    oracle::Status,
    outcome::Harm,
};

/// The input's spatial sizes.
type Size = Vec<u64>;

#[derive(Debug, Default)]
pub(super) struct Model {
    /// By their descriptions, in the order of the spec.
    layers: IndexMap<String, Layer>,
    pub cases: u64,
    failures: Vec<Failure>,
    /// Cases in which the program ran another engine than its framework's first pick.
    deviations: u64,
}

/// For each size and batch, what became of the layer's cases.
type Layer = BTreeMap<Size, BTreeMap<u64, Cell>>;

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// The worst of its directions.
    state: State,
    is_recorded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Failed,
    Known,
    Unchecked,
    Passed,
}

#[derive(Debug)]
struct Failure {
    /// Its position in [`Model::layers`].
    layer: usize,
    size: Size,
    batch: u64,
    direction: Direction,
    status: Status,
    harm: Option<Harm>,
    needs_extremes: bool,
    is_recorded: bool,
    is_known: bool,
}

impl Model {
    pub fn add(&mut self, judged: &JudgedCase) {
        let (case, settings) = (&judged.selected.case, &judged.selected.settings);
        let Some(is_recorded) = settings.recorded.map(|it| !it.is_nearby) else { return };
        let (size, batch) =
            (Size::from_iter(case.geometry.axes().iter().map(|it| it.input)), case.geometry.batch);
        let state = match judged.verdict() {
            Some(Verdict::Failed) => State::Failed,
            Some(Verdict::Known) => State::Known,
            Some(Verdict::Passed) if judged.unfit().is_none() => State::Passed,
            _ => State::Unchecked,
        };
        self.cases += 1;
        let entry = self.layers.entry(description(case));
        let layer = entry.index();
        let cell = entry
            .or_default()
            .entry(size.clone())
            .or_default()
            .entry(batch)
            .or_insert(Cell { state, is_recorded });
        *cell = Cell { state: cell.state.min(state), is_recorded: cell.is_recorded || is_recorded };
        if let Some((result, finding)) = judged.findings().find(|(_, it)| it.status.is_failure()) {
            let (status, is_known) = (finding.status, state == State::Known);
            let harm = result.check(finding).and_then(|check| check.harm);
            self.failures.push(Failure {
                layer,
                size,
                batch,
                direction: case.direction,
                status,
                harm,
                needs_extremes: finding.needs_extremes,
                is_recorded,
                is_known,
            });
        }
        let has_one_pick = matches!(settings.algo[0], Selector::Pick(pick) if !pick.autotunes());
        let ran = |result: &super::judged::DeviceResult| {
            result.record.checks.iter().filter(|it| it.status.ran()).count()
        };
        self.deviations +=
            u64::from(has_one_pick && judged.results.iter().any(|result| ran(result) > 1));
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// Each cell after its batch, and whether the program had its layer at that size.
    fn cells(&self) -> impl Iterator<Item = (u64, bool, Cell)> {
        self.layers.values().flat_map(|layer| {
            layer.iter().flat_map(move |(size, batches)| {
                let is_own = has_size(layer, size);
                batches.iter().map(move |(&batch, &cell)| (batch, is_own, cell))
            })
        })
    }
}

/// Whether the program had the layer at this size, or nothing says at which it had it.
fn has_size(layer: &Layer, size: &Size) -> bool {
    layer.len() == 1 || layer[size].len() > 1 || layer[size].values().any(|cell| cell.is_recorded)
}

/// Such as `64→256 3x3, stride 2, bf16`.
fn description(case: &Case) -> String {
    let (geometry, axes) = (&case.geometry, case.geometry.axes());
    let taps = axes.iter().map(|axis| axis.filter).join("x");
    let mut parts = vec![format!("{}→{} {taps}", geometry.in_channels, geometry.out_channels)];
    let numbers = [
        ("stride", axes.iter().map(|axis| i64::from(axis.stride)).collect_vec(), 1),
        ("pad", axes.iter().map(|axis| i64::from(axis.pad)).collect(), 0),
        ("dilation", axes.iter().map(|axis| i64::from(axis.dilation)).collect(), 1),
        ("groups", vec![geometry.groups as i64], 1),
    ];
    for (name, values, _) in
        numbers.into_iter().filter(|(_, all, plain)| all.iter().any(|it| it != plain))
    {
        let is_even = values.iter().all_equal();
        parts.push(format!("{name} {}", values.iter().take(if is_even { 1 } else { 3 }).join("x")));
    }
    parts.extend(case.is_fused().then(|| "fused".to_owned()));
    parts.push(case.input.data_type.to_string());
    parts.join(", ")
}

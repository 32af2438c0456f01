//! Which engines ran on which directions, types and layouts, and which never did.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use crate::{
    conv::{Algo, DataType, Layout, Operation},
    oracle::Status,
    report::{
        judged::JudgedCase,
        text::{counted, grouped, listed},
    },
};

#[derive(Debug, Default)]
pub(in crate::report) struct Coverage(BTreeMap<Kind, Column>);

/// An operation, and the input's type and layout.
type Kind = (Operation, DataType, Layout);

#[derive(Debug, Default)]
struct Column {
    cases: u64,
    engines: FxHashMap<Algo, Cell>,
}

/// The checks of one engine, whatever its knobs, on one kind of case.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::report) struct Cell {
    failed: u64,
    known: u64,
    passed: u64,
    declined: u64,
}

pub(in crate::report) struct Grid {
    pub operation: Operation,
    /// Each type with the number of its columns.
    pub types: Vec<(DataType, usize)>,
    /// Each column's layout and its cases in words.
    pub columns: Vec<(Layout, String)>,
    pub rows: Vec<(String, Vec<Cell>)>,
}

impl Coverage {
    pub fn add(&mut self, case: &JudgedCase) {
        let (operation, input) = (Operation::of(&case.selected.case), &case.selected.case.input);
        let column = self.0.entry((operation, input.data_type, input.layout)).or_default();
        column.cases += 1;
        for result in &case.results {
            for (position, check) in result.record.checks.iter().enumerate() {
                let cell = column.engines.entry(check.algo.family()).or_default();
                let mut findings = result.judgement.findings.iter();
                *match check.status {
                    Status::Pass => &mut cell.passed,
                    Status::NoMemory | Status::Unsupported => &mut cell.declined,
                    _ if findings.any(|f| f.check == Some(position) && f.excuse.is_some()) => {
                        &mut cell.known
                    }
                    _ => &mut cell.failed,
                } += 1;
            }
        }
    }

    /// For each operation, what ran: `fwd: gemm, fft, engine 0, 1, 7`.
    pub fn engines(&self) -> impl Iterator<Item = String> {
        let mut ran = BTreeMap::<_, BTreeSet<_>>::new();
        for ((operation, ..), column) in &self.0 {
            let cells =
                column.engines.iter().filter(|(_, it)| it.failed + it.known + it.passed > 0);
            for (algo, _) in cells.filter(|(algo, _)| !matches!(algo, Algo::Step(_))) {
                ran.entry(operation).or_default().insert(algo);
            }
        }
        ran.into_iter().map(|(operation, algos)| {
            let (mut named, numbers): (Vec<_>, Vec<&u32>) =
                algos.into_iter().partition_map(|algo| match algo {
                    Algo::Engine { index, .. } => Either::Right(index),
                    _ => Either::Left(algo.to_string()),
                });
            named.extend((!numbers.is_empty()).then(|| format!("engine {}", listed(numbers, 200))));
            format!("{operation}: {}", named.join(", "))
        })
    }

    pub fn grids(&self) -> Vec<Grid> {
        let columns: Vec<_> = self.0.iter().collect();
        columns.chunk_by(|one, other| one.0.0 == other.0.0).map(grid).collect()
    }
}

fn grid(columns: &[(&Kind, &Column)]) -> Grid {
    let engines: BTreeSet<_> = columns.iter().flat_map(|(_, c)| c.engines.keys()).collect();
    let row = |algo: &Algo| {
        let title =
            if let Algo::Step(step) = algo { format!("({step} set-up)") } else { algo.to_string() };
        let cells = columns.iter().map(|(_, column)| column.engines.get(algo).copied());
        (title, cells.map(Option::unwrap_or_default).collect())
    };
    let types = columns.chunk_by(|one, other| one.0.1 == other.0.1);
    Grid {
        operation: columns[0].0.0,
        types: types.map(|same| (same[0].0.1, same.len())).collect(),
        columns: columns.iter().map(|(kind, c)| (kind.2, counted(c.cases, "case"))).collect(),
        rows: engines.into_iter().map(row).collect(),
    }
}

impl Cell {
    /// The name of its style, and what it shows: the count of its worst outcome.
    pub fn look(&self) -> (&'static str, String) {
        let brief = |count: u64| match count {
            ..1000 => count.to_string(),
            1000..1_000_000 => format!("{}k", count / 1000),
            _ => format!("{}M", count / 1_000_000),
        };
        match *self {
            Self { failed: count @ 1.., .. } => ("bad", format!("✕{}", brief(count))),
            Self { known: count @ 1.., .. } => ("warn", format!("!{}", brief(count))),
            Self { passed: count @ 1.., .. } => ("good", brief(count)),
            Self { declined: 1.., .. } => ("declined", "–".to_owned()),
            _ => ("absent", String::new()),
        }
    }

    pub fn in_words(&self) -> String {
        let Self { failed, known, passed, declined } = *self;
        let parts = [
            (failed, "failed"),
            (known, "known to fail"),
            (passed, "passed"),
            (declined, "did not run"),
        ];
        let parts = parts.into_iter().filter(|&(count, _)| count > 0);
        match listed(parts.map(|(count, word)| format!("{} {word}", grouped(count))), 4) {
            none if none.is_empty() => "never offered".to_owned(),
            parts => parts,
        }
    }
}

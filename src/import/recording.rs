//! The tests of a recorded program: what it ran, and the sizes near those that it will meet.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    cudnn_log::{Habits, TensorCores},
    sheet::Found,
    tally::Seen,
};
use crate::conv::{Algo, Case, CaseDraft, DataType, Math, Pick, Recorded, Selector, Version};

/// Smaller batches past this many are sampled.
const BATCHES: u64 = 256;
/// The sizes that are drawn for a layer that was seen at several.
const DRAWN_SIZES: u64 = 32;
/// A layer with more sizes gets the smaller batches at its largest alone.
const FIXED_SIZES: usize = 6;

/// How a program's tests choose their engines.
pub(super) struct Program {
    cudnn: Version,
    algo: Vec<Selector>,
    /// What its f32 cases show, each once.
    tf32: BTreeSet<TensorCores>,
    /// What was found out, and what was not, in sentences.
    pub findings: Vec<String>,
}

impl Program {
    pub fn new(
        cudnn: Version,
        frameworks: &BTreeSet<Pick>,
        habits: &Habits,
        cases: &IndexMap<Case, Seen>,
    ) -> Self {
        let autotunes = cases.values().any(|seen| seen.algos.len() > 1);
        let choose = |&pick: &Pick| match pick {
            Pick::PyTorch if autotunes && habits.asks_mode_b => {
                (Selector::Graph, "PyTorch, autotuning by heuristic mode B")
            }
            Pick::PyTorch if autotunes => {
                (Selector::Pick(Pick::PyTorchBenchmark), "PyTorch, with cudnn.benchmark")
            }
            Pick::PyTorch if habits.asks_mode_b => (
                Selector::Heuristic,
                "PyTorch, following heuristic mode B, so every first choice is checked",
            ),
            Pick::PyTorch if habits.wants_determinism => (
                Selector::Pick(Pick::PyTorchBenchmark),
                "PyTorch, perhaps with determinism, so all that it can pick is checked",
            ),
            Pick::PyTorch | Pick::PyTorchBenchmark => {
                (Selector::Pick(pick), "PyTorch, with its default picks")
            }
            Pick::Xla => (Selector::Pick(pick), "XLA, which autotunes"),
            Pick::OnnxRuntime => (Selector::Pick(pick), "ONNX Runtime"),
        };
        let (mut algo, names): (Vec<_>, Vec<_>) = frameworks.iter().map(choose).unzip();
        let mut findings = vec![match names[..] {
            [] => "The program is of no framework that convspec knows, so every algorithm and engine is checked.".to_owned(),
            [name] => format!("The program is {name}."),
            _ => format!("The program has loaded several frameworks, so the picks of each are checked: {}.", names.join("; ")),
        }];
        if algo.is_empty() {
            algo.push(Selector::All);
        }
        // An unknown program's other engines run anyway, and the legacy API states its math type.
        let of_f32 = cases.iter().filter(|(case, _)| may_use_tf32(case) && !frameworks.is_empty());
        let tf32: BTreeSet<_> = of_f32.map(|(_, seen)| seen.tensor_cores).collect();
        let shown = [TensorCores::Used, TensorCores::PassedOver].map(|it| tf32.contains(&it));
        findings.extend(match shown {
            _ if tf32.is_empty() => None,
            [true, false] => Some("It allows TF32."),
            [false, true] => Some("It forbids TF32."),
            _ => Some("Whether it allows TF32 could not be told of every f32 layer, so those are checked both ways."),
        }.map(str::to_owned));
        Self { cudnn, algo, tf32, findings }
    }

    /// The tests of these cases, each after its line and its name.
    pub fn tests(&self, cases: Vec<(String, Case, Seen)>) -> Vec<(usize, String, Found)> {
        let mut tests = Vec::new();
        for (name, case, seen) in &cases {
            let mut found = self.test(case, seen, "recorded");
            found.settings.algo.extend(seen.algos.iter().cloned().map(Selector::One));
            found.comment = seen.comment();
            tests.push((seen.line, name.clone(), found));
        }
        let mut layers = IndexMap::<_, IndexMap<Vec<u64>, &(String, Case, Seen)>>::new();
        for test @ (_, case, _) in &cases {
            let largest = layers.entry(layer(case)).or_default().entry(size(case)).or_insert(test);
            *largest = std::cmp::max_by_key(*largest, test, |it| it.1.geometry.batch);
        }
        for sizes in layers.values() {
            let largest = sizes.values().max_by_key(|it| it.1.tensor_bytes()).expect("it was seen");
            let swept = sizes.values().filter(|it| sizes.len() <= FIXED_SIZES || it.0 == largest.0);
            for (name, case, seen) in swept.filter(|it| it.1.geometry.batch > 1) {
                let (mut found, smaller) =
                    (self.test(case, seen, "nearby"), case.geometry.batch - 1);
                found.further.push(("batch", format!("1..{smaller}")));
                found
                    .further
                    .extend((smaller > BATCHES).then(|| ("cover", format!("sample({BATCHES})"))));
                tests.push((seen.line, format!("{name}_batches"), found));
            }
            let (name, case, seen) = largest;
            if sizes.len() > 1 && !case.is_strided() {
                let axis =
                    |at: usize| match sizes.keys().map(|size| size[at]).minmax().into_option() {
                        Some((least, most)) if least < most => format!("random({least}..{most})"),
                        _ => size(case)[at].to_string(),
                    };
                let mut found = self.test(case, seen, "nearby");
                found
                    .further
                    .push(("spatial", format!("[{}]", (0..size(case).len()).map(axis).join(", "))));
                found.further.push(("cover", format!("sample({DRAWN_SIZES})")));
                tests.push((seen.line, format!("{name}_sizes"), found));
            }
        }
        tests
    }

    fn test(&self, case: &Case, seen: &Seen, tag: &'static str) -> Found {
        let mut found = Found::new(case.clone(), vec![case.direction]);
        found.settings.algo.clone_from(&self.algo);
        // Only an engine that claims to repeat is held to it.
        found.settings.repeat = 2;
        found.settings.recorded = Some(Recorded { cudnn: self.cudnn, is_nearby: false });
        found.tags.push(tag);
        let is_graphs = seen.algos.iter().all(|algo| matches!(algo, Algo::Engine { .. }));
        if may_use_tf32(case)
            && is_graphs
            && !self.tf32.is_empty()
            && seen.tensor_cores != TensorCores::Used
        {
            match [TensorCores::Used, TensorCores::PassedOver].map(|it| self.tf32.contains(&it)) {
                [true, false] => {}
                [false, true] => found.further.push(("math", "fma".to_owned())),
                _ => found.further.push(("math", "default | fma".to_owned())),
            }
        }
        found
    }
}

fn may_use_tf32(case: &Case) -> bool {
    case.input.data_type == DataType::F32 && case.math == Math::Default
}

fn size(case: &Case) -> Vec<u64> {
    case.geometry.axes().iter().map(|axis| axis.input).collect()
}

/// What a case has in common with the same layer's at any batch and size.
fn layer(case: &Case) -> CaseDraft {
    let mut draft = case.draft();
    draft.geometry.batch = 0;
    draft.geometry.axes_mut().iter_mut().for_each(|axis| axis.input = 0);
    draft
}

//! The faulty engines as an errata file of cuDNN's frontend, which PyTorch and XLA then avoid.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use itertools::Itertools;
use serde::Serialize;

use super::{
    Runs,
    judged::JudgedCase,
    text::{counted, grouped, listed, one_line},
};
use crate::{
    conv::{Algo, Case, Direction, Keyword, Version, fusion::Function, keywords},
    framework::{Framework, outside_contract},
    journal::JournalError,
    known::Knowledge,
    oracle::Status,
    outcome::Check,
    plumbing::replace_json,
};

/// The variable that names the file to a program.
pub(super) const ERRATA_VARIABLE: &str = "CUDNN_ERRATA_JSON_FILE";
const READERS: [Framework; 2] = [Framework::PyTorch, Framework::Xla];

keywords! {
    pub(super) enum LeftOut {
        NoEngine = "not of a graph engine, which is all that a rule can name",
        NeverSent = "on cases that neither framework sends",
        NeverProposed = "of engine settings that no heuristic proposes",
        OtherFusion = "of fused steps other than a residual, a bias and ReLU",
    }
}

keywords! {
    /// A graph as the frontend tags it. Each numbers its engines for itself.
    pub(super) enum Tag {
        Fwd = "ConvFwd",
        Dgrad = "ConvBwdData",
        Wgrad = "ConvBwdFilter",
        /// Both readers add z, if only with a factor of 0, and then the bias.
        Bias = "ConvFwd_ADD_ADD",
        BiasRelu = "ConvFwd_ADD_ADD_RELU_FWD",
    }
}

impl Tag {
    fn of(case: &Case) -> Option<Self> {
        let fusion = case.fusion;
        let has_only_adds = fusion.bias && !fusion.scale;
        match (case.direction, fusion.activation.function) {
            (Direction::Fwd, _) if fusion.is_none() => Some(Self::Fwd),
            (Direction::Dgrad, _) if fusion.is_none() => Some(Self::Dgrad),
            (Direction::Wgrad, _) => Some(Self::Wgrad),
            (Direction::Fwd, Function::None) if has_only_adds => Some(Self::Bias),
            (Direction::Fwd, Function::Relu) if has_only_adds => Some(Self::BiasRelu),
            _ => None,
        }
    }
}

/// The engines to block, gathered as a run's cases stream by.
#[derive(Debug, Default)]
pub(super) struct Errata {
    /// Each with whether a reader is known to reach a failure of it.
    engines: BTreeMap<(Tag, u32), bool>,
    left_out: BTreeMap<LeftOut, u64>,
    /// How many cases that a reader sends have passed on exactly these engines.
    passing: BTreeMap<(Tag, BTreeSet<u32>), u64>,
}

#[derive(Serialize)]
pub(super) struct ErrataFile {
    version: u32,
    rules: Vec<Rule>,
}

/// It names no knobs, as a kernel comes with other knobs under another heuristic or shape. Nor does
/// it name shapes, which neither reader passes to the filter.
#[derive(Serialize)]
struct Rule {
    rule_id: String,
    operation: &'static str,
    engine: u32,
    cudnn_version_start: u64,
    /// The first version that the rule does not hold for.
    cudnn_version_end: u64,
}

/// Writes a rule for each graph engine with a failure that PyTorch or XLA can reach, be it known or
/// not. Returns what the user must be told of the file.
pub fn write_errata(runs: &Runs, path: &Path) -> Result<String, JournalError> {
    let mut errata = Errata::default();
    runs.each_case(Knowledge::default(), |case| {
        errata.add(case);
        Ok(())
    })?;
    let file = errata.file(runs);
    replace_json(path, &file).map_err(JournalError::writing(path))?;

    let rules = counted(file.rules.len() as u64, "rule");
    let mut lines = vec![format!("wrote {rules} to {}.", one_line(&path.to_string_lossy()))];
    lines.extend(errata.notes(runs));
    Ok(lines.join("\n  "))
}

/// The engine that a rule for this failed check would block.
pub(super) fn engine_to_block(case: &Case, check: &Check) -> Result<(Tag, u32), LeftOut> {
    let Algo::Engine { index, .. } = check.algo else { return Err(LeftOut::NoEngine) };
    // A needless rule costs speed and a missing one results, so an unrecorded reach gets its rule.
    let is_reached = |reader: &Framework| reader.reach(case, check).is_some();
    if !is_sent(case) {
        Err(LeftOut::NeverSent)
    } else if check.reach.is_none() || READERS.iter().any(is_reached) {
        Ok((Tag::of(case).ok_or(LeftOut::OtherFusion)?, index))
    } else {
        Err(LeftOut::NeverProposed)
    }
}

fn is_sent(case: &Case) -> bool {
    outside_contract(case).is_none()
        && READERS.iter().any(|reader| reader.never_sends(case).is_empty())
}

impl Errata {
    pub fn add(&mut self, judged: &JudgedCase) {
        let case = &judged.selected.case;
        let mut passing = BTreeSet::new();
        for check in judged.checks() {
            match (check.status, engine_to_block(case, check)) {
                (Status::Pass, Ok((_, engine))) => drop(passing.insert(engine)),
                (status, _) if !status.is_failure() => {}
                (_, Ok(engine)) => {
                    *self.engines.entry(engine).or_default() |= check.reach.is_some()
                }
                (_, Err(why)) => *self.left_out.entry(why).or_default() += 1,
            }
        }
        if let Some(operation) = Tag::of(case).filter(|_| !passing.is_empty()) {
            *self.passing.entry((operation, passing)).or_default() += 1;
        }
    }

    pub fn file(&self, runs: &Runs) -> ErrataFile {
        let rules = runs.cudnn().into_iter().flat_map(|cudnn| {
            self.engines.keys().map(move |&(operation, engine)| rule(operation, engine, cudnn))
        });
        ErrataFile { version: 1, rules: rules.collect() }
    }

    /// Who reads the file, what it costs and what it leaves out, in sentences.
    pub fn notes(&self, runs: &Runs) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(cudnn) = runs.cudnn().filter(|_| !self.engines.is_empty()) {
            notes.push(format!(
                "PyTorch and XLA (JAX, TensorFlow) read the file that {ERRATA_VARIABLE} names. \
                 ONNX Runtime does not."
            ));
            notes.push(format!(
                "It blocks {}. The format has no field for the GPU or the type, so each is blocked \
                 on every GPU, for every type and under all its knobs.",
                self.named(|_| true)
            ));
            notes.push(format!(
                "The engine numbers are those of cuDNN {cudnn}: make a new file for another cuDNN."
            ));
        }
        if self.engines.values().any(|reached| !reached) {
            notes.push(format!(
                "This run did not record whether a heuristic proposes {}. They are blocked to be \
                 safe.",
                self.named(|reached| !reached)
            ));
        }
        if let stranded @ 1.. = self.stranded() {
            notes.push(format!(
                "In {}, every engine that passed is blocked too, so a framework may find none.",
                counted(stranded, "case")
            ));
        }
        if !self.left_out.is_empty() {
            let mut each = self.left_out.iter().map(|(why, &n)| format!("{} {why}", grouped(n)));
            let all = counted(self.left_out.values().sum(), "failed check");
            notes.push(format!("It leaves out {all}: {}.", each.join("; ")));
        }
        if runs.planted().is_some() {
            notes.push("Faults were planted in this run: do not use these rules.".to_owned());
        }
        notes
    }

    fn named(&self, wanted: impl Fn(bool) -> bool) -> String {
        let engines = self.engines.iter().filter(|(_, reached)| wanted(**reached));
        listed(engines.map(|((operation, engine), _)| format!("{operation} engine({engine})")), 12)
    }

    /// The cases that the rules leave without an engine that was seen to pass.
    fn stranded(&self) -> u64 {
        let stranded = self.passing.iter().filter(|((operation, engines), _)| {
            engines.iter().all(|&engine| self.engines.contains_key(&(*operation, engine)))
        });
        stranded.map(|(_, cases)| cases).sum()
    }
}

fn rule(operation: Tag, engine: u32, cudnn: Version) -> Rule {
    // The filter compares the `CUDNN_VERSION` that a program was built with. A program loads any
    // cuDNN of the same major version and no earlier minor one, so all those builds must match.
    let first = u64::from(cudnn.major) * 10_000;
    Rule {
        rule_id: format!("{operation}_eng{engine}"),
        operation: operation.word(),
        engine,
        cudnn_version_start: first,
        cudnn_version_end: first + (u64::from(cudnn.minor) + 1) * 100,
    }
}

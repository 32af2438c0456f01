//! The faulty engines as an errata file of cuDNN's frontend, which PyTorch and XLA then avoid.

mod trial;

pub(crate) use trial::Trial;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use itertools::Itertools;

use super::{
    Runs,
    judged::JudgedCase,
    text::{counted, grouped, listed, one_line},
};
use crate::{
    conv::{Algo, Case, Selector, Step, keywords},
    framework::{
        Framework, Platform,
        errata::{self, ERRATA_VARIABLE, ErrataFile, Tag},
        outside_contract,
    },
    journal::JournalError,
    known::Knowledge,
    oracle::Status,
    outcome::Check,
    plumbing::replace_json,
};

const READERS: [Framework; 2] = [Framework::PyTorch, Framework::Xla];

keywords! {
    pub(super) enum LeftOut {
        NoEngine = "not of a graph engine, which is all that a rule can name",
        NeverSent = "on cases that neither framework sends",
        NeverProposed = "of engine settings that no heuristic proposes",
        OtherFusion = "of fused steps other than a residual, a bias and ReLU",
    }
}

/// The engines to block, gathered as a run's cases stream by.
#[derive(Debug, Default)]
pub(super) struct Errata {
    /// Each with whether a reader is known to reach a failure of it.
    engines: BTreeMap<(Tag, u32), bool>,
    left_out: BTreeMap<LeftOut, u64>,
    /// How many cases that ran a whole list of engines have passed on exactly these.
    passing: BTreeMap<(Tag, BTreeSet<u32>), u64>,
}

/// Writes a rule for each graph engine with a failure that PyTorch or XLA can reach, be it known or
/// not. Returns what the user must be told of the file.
pub fn write_errata(runs: &Runs, path: &Path) -> Result<String, JournalError> {
    let errata = Errata::of(runs)?;
    replace_json(path, &errata.file(runs)).map_err(JournalError::writing(path))?;

    let rules = counted(errata.engines.len() as u64, "rule");
    let mut lines = vec![format!("wrote {rules} to {}.", one_line(&path.to_string_lossy()))];
    lines.extend(errata.notes(runs));
    Ok(lines.join("\n  "))
}

/// The engine that a rule for this failed check would block.
pub(super) fn engine_to_block(
    case: &Case,
    check: &Check,
    on: Platform,
) -> Result<(Tag, u32), LeftOut> {
    let Algo::Engine { index, .. } = check.algo else { return Err(LeftOut::NoEngine) };
    // A needless rule costs speed and a missing one results, so an unrecorded reach gets its rule.
    let is_reached = |reader: &Framework| reader.reach(case, check, on).is_some();
    if check.picked_by.is_empty() && !is_sent(case, on) {
        Err(LeftOut::NeverSent)
    } else if check.reach.is_none() || READERS.iter().any(is_reached) {
        Ok((Tag::of(case).ok_or(LeftOut::OtherFusion)?, index))
    } else {
        Err(LeftOut::NeverProposed)
    }
}

fn is_sent(case: &Case, on: Platform) -> bool {
    outside_contract(case).is_none()
        && READERS.iter().any(|reader| reader.never_sends(case, on).is_empty())
}

impl Errata {
    fn of(runs: &Runs) -> Result<Self, JournalError> {
        let mut errata = Self::default();
        runs.each_case(Knowledge::default(), |case| {
            errata.add(case);
            Ok(())
        })?;
        Ok(errata)
    }

    pub fn add(&mut self, judged: &JudgedCase) {
        let case = &judged.selected.case;
        let (mut passing, mut has_failed) = (BTreeSet::new(), false);
        for (on, check) in judged.checks_on() {
            match (check.status, engine_to_block(case, check, on)) {
                (Status::Pass, Ok((_, engine))) => drop(passing.insert(engine)),
                (status, _) if !status.is_failure() => {}
                (_, Ok(engine)) => {
                    has_failed = true;
                    *self.engines.entry(engine).or_default() |= check.reach.is_some()
                }
                (_, Err(why)) => *self.left_out.entry(why).or_default() += 1,
            }
        }
        let is_list = |selector: &Selector| match selector {
            Selector::Pick(pick) => pick.autotunes(),
            _ => selector.names(&Algo::Step(Step::Graph)),
        };
        let has_list = judged.selected.settings.algo.iter().any(is_list);
        if let Some(operation) =
            Tag::of(case).filter(|_| has_list && (has_failed || !passing.is_empty()))
        {
            *self.passing.entry((operation, passing)).or_default() += 1;
        }
    }

    pub fn file(&self, runs: &Runs) -> ErrataFile {
        ErrataFile::new(self.engines.keys().copied(), runs.cudnn())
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
        notes.push("It also has PyTorch's own two rules for 3-D layers, which PyTorch drops when it is given a file.".to_owned());
        if self.engines.values().any(|reached| !reached) {
            notes.push(format!(
                "This run did not record whether a heuristic proposes {}. They are blocked to be \
                 safe.",
                self.named(|reached| !reached)
            ));
        }
        if let stranded @ 1.. = self.stranded(runs) {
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
    fn stranded(&self, runs: &Runs) -> u64 {
        let is_blocked = |engine| {
            self.engines.contains_key(&engine)
                || errata::carried(runs.cudnn()).any(|it| it == engine)
        };
        let stranded = self.passing.iter().filter(|((operation, engines), _)| {
            engines.iter().all(|&engine| is_blocked((*operation, engine)))
        });
        stranded.map(|(_, cases)| cases).sum()
    }
}

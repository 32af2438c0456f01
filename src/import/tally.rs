//! The calls of a log, which repeats itself: each distinct one once, with how often it came.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{
    call::Call,
    cudnn_log::TensorCores,
    findings::{Loss, Refusal},
    recording::Program,
    sheet::{Found, Sheet},
};
use crate::conv::{Algo, Case, Selector};

/// Distinct convolutions that are kept, and distinct remarks. They bound the memory for any log.
const CASES: usize = 50_000;
const REMARKS: usize = 1_000;
const TOO_MANY: &str = "there are more distinct convolutions than one spec may hold";

#[derive(Debug)]
pub(super) struct Seen {
    /// Where it first came.
    pub line: usize,
    executions: usize,
    pub algos: BTreeSet<Algo>,
    pub tensor_cores: TensorCores,
}

impl Seen {
    pub fn comment(&self) -> Option<String> {
        match self.executions {
            0 => None,
            1 => Some("Executed once.".into()),
            times => Some(format!("Executed {times} times.")),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub cases: IndexMap<Case, Seen>,
    /// The first line and the count of each.
    remarks: IndexMap<(Loss, String), (usize, usize)>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// Counts a call, of which the file may show no `executions`.
    pub fn add(
        &mut self,
        line: usize,
        call: &Call,
        mut algos: Vec<Algo>,
        (executions, tensor_cores): (usize, TensorCores),
    ) -> Result<(), Refusal> {
        let (case, changes) = call.case()?;
        if call.steps.is_some() && !case.is_fused() {
            // Its steps change nothing, but its engines' numbers are those of the fused graph.
            algos.retain(|algo| matches!(algo, Algo::Named(_)));
        }
        changes.into_iter().for_each(|change| self.remark(line, Loss::Changed, change));
        self.insert(
            case,
            Seen { line, executions, algos: algos.into_iter().collect(), tensor_cores },
        );
        Ok(())
    }

    /// One bad call never spoils the others, since a log is not written by hand.
    pub fn refuse(&mut self, line: usize, refusal: Refusal) {
        match refusal {
            Refusal::OtherWork(cause) => self.remark(line, Loss::OtherWork, cause),
            Refusal::Damaged(cause) | Refusal::Foreign(cause) => {
                self.remark(line, Loss::LeftOut, cause)
            }
        }
    }

    pub fn remark(&mut self, line: usize, loss: Loss, text: String) {
        self.remark_often((loss, text), (line, 1));
    }

    pub fn merge(&mut self, other: Self) {
        other.cases.into_iter().for_each(|(case, seen)| self.insert(case, seen));
        other.remarks.into_iter().for_each(|(remark, count)| self.remark_often(remark, count));
    }

    fn remark_often(&mut self, mut remark: (Loss, String), (line, count): (usize, usize)) {
        if self.remarks.len() >= REMARKS && !self.remarks.contains_key(&remark) {
            remark.1 = "others, for causes that are too many to list".into();
        }
        self.remarks.entry(remark).or_insert((line, 0)).1 += count;
    }

    fn insert(&mut self, case: Case, new: Seen) {
        if let Some(seen) = self.cases.get_mut(&case) {
            seen.executions += new.executions;
            seen.algos.extend(new.algos);
            seen.tensor_cores = seen.tensor_cores.max(new.tensor_cores);
        } else if self.cases.len() < CASES {
            self.cases.insert(case, new);
        } else {
            self.remark(new.line, Loss::LeftOut, TOO_MANY.into());
        }
    }

    /// Makes a test of each convolution, named after its direction and its place in that.
    pub fn write_to(mut self, sheet: &mut Sheet, program: Option<&Program>) {
        let mut counts = [0; 3];
        let named = std::mem::take(&mut self.cases).into_iter().map(|(case, seen)| {
            counts[case.direction as usize] += 1;
            (format!("{}_{}", case.direction, counts[case.direction as usize]), case, seen)
        });
        let imported = |(name, case, seen): (String, Case, Seen)| {
            let mut found =
                Found { comment: seen.comment(), ..Found::new(case.clone(), vec![case.direction]) };
            if !seen.algos.is_empty() {
                let named = seen.algos.into_iter().map(Selector::One);
                found.settings.algo = [Selector::Heuristic].into_iter().chain(named).collect();
            }
            (seen.line, name, found)
        };
        let tests = match program {
            Some(program) => program.tests(named.collect()),
            None => named.map(imported).collect(),
        };
        for (line, name, found) in tests {
            if sheet.is_nearly_full() {
                self.remark(line, Loss::LeftOut, TOO_MANY.into());
            } else {
                sheet.add(line, &name, &found);
            }
        }
        for ((loss, text), (line, count)) in self.remarks {
            sheet.warn(sheet.at(line), loss, &text, count);
        }
    }
}

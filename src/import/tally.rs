//! The calls of a log, which repeats itself: each distinct one once, with how often it came.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{
    call::Call,
    findings::{Loss, Refusal},
    sheet::{Found, Sheet},
};
use crate::conv::{Algo, Case, Selector};

/// Distinct convolutions that are kept, and distinct remarks. They bound the memory for any log.
const CASES: usize = 50_000;
const REMARKS: usize = 1_000;
const TOO_MANY: &str = "there are more distinct convolutions than one spec may hold";

#[derive(Debug)]
struct Seen {
    /// Where it first came.
    line: usize,
    executions: usize,
    algos: BTreeSet<Algo>,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    cases: IndexMap<Case, Seen>,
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
        executions: usize,
    ) -> Result<(), Refusal> {
        let (case, changes) = call.case()?;
        if call.steps.is_some() && !case.is_fused() {
            // Its steps change nothing, but its engines' numbers are those of the fused graph.
            algos.retain(|algo| matches!(algo, Algo::Named(_)));
        }
        changes.into_iter().for_each(|change| self.remark(line, Loss::Changed, change));
        self.insert(case, Seen { line, executions, algos: algos.into_iter().collect() });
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
        } else if self.cases.len() < CASES {
            self.cases.insert(case, new);
        } else {
            self.remark(new.line, Loss::LeftOut, TOO_MANY.into());
        }
    }

    /// Makes a test of each convolution, named after its direction and its place in that.
    pub fn write_to(mut self, sheet: &mut Sheet) {
        let mut counts = [0; 3];
        for (case, seen) in std::mem::take(&mut self.cases) {
            if sheet.is_nearly_full() {
                self.remark(seen.line, Loss::LeftOut, TOO_MANY.into());
                continue;
            }
            let direction = case.direction;
            let mut found = Found::new(case, vec![direction]);
            if !seen.algos.is_empty() {
                let named = seen.algos.into_iter().map(Selector::One);
                found.settings.algo = [Selector::Heuristic].into_iter().chain(named).collect();
            }
            found.comment = match seen.executions {
                0 => None,
                1 => Some("Executed once.".into()),
                times => Some(format!("Executed {times} times.")),
            };
            counts[direction as usize] += 1;
            sheet.add(seen.line, &format!("{direction}_{}", counts[direction as usize]), &found);
        }
        for ((loss, text), (line, count)) in self.remarks {
            sheet.warn(sheet.at(line), loss, &text, count);
        }
    }
}

//! Learning a short condition from a table of cases and results.
//!
//! A table may hold the failures of other faults too, so each alternative of a condition grows from
//! one shrunk example, and the failures that none of them takes in are left to be shrunk in turn.

mod atom;
mod scatter;
mod search;

use itertools::Itertools;

use self::{
    atom::{Atom, Profile},
    search::{Clause, Search},
};
use super::{Age, FaultCondition, Row};
use crate::conv::{Case, feature::Feature};

/// A fault that needs more has no short condition, and gets one wide one.
const MOST_ALTERNATIVES: usize = 3;

pub(crate) struct Learnt {
    /// Each alternative, with its rivals.
    alternatives: Vec<(Clause, Vec<Clause>)>,
    pub line: Option<Line>,
}

/// A number that is worth sweeping, and the example to sweep it from.
#[derive(Clone)]
pub(crate) struct Line {
    pub example: Case,
    pub number: &'static Feature,
    /// Whether the fault has been seen to strike here and there along it.
    pub is_scattered: bool,
}

impl Learnt {
    /// There is none without an example that failed.
    pub fn from(rows: &[&Row]) -> Option<Self> {
        let profiles = rows.iter().map(|row| Profile::of(&row.case)).collect_vec();
        let all =
            profiles.iter().zip(rows).map(|(profile, row)| (profile, row.failed > 0)).collect_vec();
        let examples =
            rows.iter().positions(|row| row.age == Age::Example && row.failed > 0).collect_vec();
        let is_fused = rows[*examples.first()?].case.is_fused();
        let mut examples =
            examples.into_iter().map(|row| (&rows[row].case, &profiles[row])).collect_vec();
        // An example in a corner of the fault would blur the condition of the rest, so it comes last.
        if (2..=MOST_ALTERNATIVES).contains(&examples.len()) {
            examples.sort_by_cached_key(|&(_, example)| {
                let (clause, _) = Search::new(&all, &[example]).best();
                all.iter()
                    .map(|&(case, failed)| match (holds(&clause, case), failed) {
                        (true, false) => 3,
                        (false, true) => 1,
                        _ => 0,
                    })
                    .sum::<usize>()
            });
        }
        let (mut alternatives, mut line) = (Vec::<(Clause, _)>::new(), None);
        for &(case, example) in &examples {
            let is_open =
                |case: &Profile| !alternatives.iter().any(|(clause, _)| holds(clause, case));
            if !is_open(example) {
                continue;
            } else if alternatives.len() == MOST_ALTERNATIVES {
                let examples = examples.iter().map(|it| it.1).collect_vec();
                (alternatives, line) = (vec![Search::new(&all, &examples).best()], None);
                break;
            }
            let open = all.iter().copied().filter(|row| is_open(row.0)).collect_vec();
            let mut best = Search::new(&open, &[example]).best();
            if let Some(at) = scatter::doubtful_number(&best.0).filter(|_| line.is_none()) {
                let wide = scatter::widened(&best.0, at, example, &open);
                line = Some(Line {
                    example: case.clone(),
                    number: atom::feature(at),
                    is_scattered: wide.is_some(),
                });
                best = wide.map_or(best, |wide| (wide, Vec::new()));
            }
            alternatives.push(best);
        }
        // Only a condition that asks about fusion covers the engines of a fused graph.
        for (clause, _) in
            alternatives.iter_mut().filter(|(it, _)| is_fused && !it.contains(&Atom::fused()))
        {
            clause.insert(0, Atom::fused());
        }
        Some(Self { alternatives, line })
    }

    pub fn condition(&self) -> FaultCondition {
        let written = |(clause, _): &(Clause, _)| {
            // Several atoms may ask for the rank that they need.
            clause
                .iter()
                .join(" and ")
                .split(" and ")
                .unique()
                .join(" and ")
                .parse()
                .expect("a test reads every atom")
        };
        FaultCondition(self.alternatives.iter().map(written).collect())
    }

    /// The positions of so many cases on which the condition and a rival disagree, for each rival in turn.
    pub fn disputed(&self, cases: &[&Case], count: usize) -> Vec<usize> {
        let profiles = cases.iter().map(|case| Profile::of(case)).collect_vec();
        let disputes = self.alternatives.iter().flat_map(|(clause, rivals)| {
            let profiles = &profiles;
            rivals.iter().enumerate().flat_map(move |(rank, rival)| {
                let differing =
                    profiles.iter().positions(|case| holds(clause, case) != holds(rival, case));
                // The first rivals lack one part each, which they put to the test three times as often.
                let step = if rank < clause.len() { 1 } else { 3 };
                differing.take(count).enumerate().map(move |(turn, at)| (turn * step, rank, at))
            })
        });
        disputes.sorted().map(|(_, _, at)| at).unique().take(count).collect()
    }

    /// A few letters for the part of it that the fewest of these cases meet.
    pub fn label(&self, cases: &[Case]) -> Option<String> {
        let profiles = cases.iter().map(Profile::of).collect_vec();
        let met = |atom: &&Atom| profiles.iter().filter(|case| atom.holds(case)).count();
        self.alternatives[0].0.iter().min_by_key(met).map(Atom::label)
    }
}

fn holds(clause: &Clause, case: &Profile) -> bool {
    clause.iter().all(|atom| atom.holds(case))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        compiler::{Program, compile},
        conv::Algo,
    };

    /// The condition of a table in which these sums fail, and are examples.
    fn learnt(failing: &[u64]) -> FaultCondition {
        let cases =
            compile(&Program::inline("dir = wgrad  input = [1, 1, 1..300]  filter = 1x1x1"))
                .unwrap()
                .cases;
        let row = |case: Case| {
            let failed = u32::from(failing.contains(&case.geometry.positions()));
            Row {
                case,
                algo: Algo::default(),
                failed,
                passed: 1 - failed,
                age: if failed > 0 { Age::Example } else { Age::Fitted },
            }
        };
        let rows = cases.into_iter().map(|node| row(node.case)).collect_vec();
        let condition = Learnt::from(&rows.iter().collect_vec()).unwrap().condition();
        assert!(rows.iter().all(|row| row.failed == 0 || condition.holds(&row.case)));
        condition
    }

    #[test]
    fn a_few_scattered_failures_are_named_and_many_get_one_wide_condition() {
        assert_eq!(learnt(&[171, 233]).0.len(), 2);
        let wide = learnt(&[171, 233, 190, 277, 204, 259]);
        assert!(wide.0.len() == 1 && !wide.is_empty(), "{wide}");
    }
}

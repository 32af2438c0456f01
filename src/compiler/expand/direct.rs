//! Questions to a sweep that need none of its cases listed.

use super::{choices::Causes, evaluate::Evaluator, harvest::Row, rejection::Rejection};
use crate::{
    compiler::{
        Selection,
        random::Random,
        sweep::{Predicate, Sweep},
    },
    conv::Case,
};

/// Combinations that are tried from one start, each differing in what the last one failed by.
const REPAIRS: usize = 32;

/// A choice on each axis, and what the draws follow from.
#[derive(Clone, Debug)]
pub(in crate::compiler) struct Choosing {
    pub choices: Vec<u64>,
    pub salt: u64,
}

/// A condition that cannot be worked out for the case, as with a third size of two, is false.
pub(in crate::compiler) fn holds_for(sweep: &Sweep, predicate: &Predicate, case: &Case) -> bool {
    let selection = Selection::default();
    let mut evaluator = Evaluator::new(sweep, &selection);
    evaluator.case = Some(case.clone());
    evaluator.holds(predicate, &mut Causes::default()).unwrap_or(false)
}

/// The case of these choices, or else one that is near, to whose choices they are then changed.
/// With it come the axes that count in it.
pub(in crate::compiler) fn case_at(
    sweep: &Sweep,
    selection: &Selection,
    at: &mut Choosing,
    random: &mut Random,
) -> Option<(Row, Vec<usize>)> {
    let mut evaluator = Evaluator::new(sweep, selection);
    for (axis, &choice) in at.choices.iter().enumerate() {
        evaluator.choices.set(axis, choice, false);
    }
    evaluator.choices.reorder(random);
    for _ in 0..REPAIRS {
        evaluator.salt = at.salt;
        match evaluator.attempt() {
            Ok(row) => {
                let (choices, axes) = (&evaluator.choices, 0..sweep.axes.len());
                at.choices = axes.clone().map(|axis| choices.choice(axis)).collect();
                return Some((row, axes.filter(|&axis| choices.taken(axis).is_some()).collect()));
            }
            Err(Rejection { causes, .. }) if causes.meets(Causes::DRAW) && random.below(2) == 0 => {
                at.salt = random.next();
            }
            Err(Rejection { causes, .. }) => evaluator.choices.advance(causes).then_some(())?,
        }
    }
    None
}

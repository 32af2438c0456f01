//! `cover = pairs` and `triples`: a covering array under constraints.
//!
//! Each case starts from a tuple that is still open. A complete search finds a valid case that holds
//! it, or proves that none does. The case then grows axis by axis as in IPOG's horizontal growth,
//! taking the choice that covers the most open tuples among those that keep it valid.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    harvest::{Halt, Row},
    tuples::{State, Tuples},
    walker::Walker,
};
use crate::compiler::limits;

/// The choices on a long axis that are weighed for one case.
const WEIGHED: u64 = 64;
/// The best choices on an axis that are tried before it is left as it is.
const TRIED: usize = 6;

pub(super) fn cover(walker: &mut Walker<'_>, strength: usize) -> Result<(), Halt> {
    let sizes: Vec<_> = walker.evaluator.sweep.axes.iter().map(|axis| axis.size).collect();
    let Some(mut tuples) = Tuples::new(sizes.clone(), strength) else {
        let noun = if strength == 2 { "pairs" } else { "triples" };
        let problem =
            walker.site.error(&format!("is past the limit of {} {noun} to cover", limits::TUPLES));
        return Err(Halt::Error(
            problem.help("shorten its longest axes, or use `random` or `sample(N)`").into(),
        ));
    };
    for (axis, &size) in sizes.iter().enumerate() {
        for choice in 0..size {
            witness(walker, &mut tuples, &[(axis, choice)])?;
        }
    }
    while let Some(seed) = tuples.first_open() {
        let Some(row) = witness(walker, &mut tuples, &seed)? else { continue };
        let taken = walker.evaluator.choices.all_taken();
        let mut case = Growing { row, fixed: vec![None; sizes.len()], taken };
        seed.iter().for_each(|&(axis, choice)| case.fixed[axis] = Some(choice));
        let mut order = case.fixed.iter().positions(Option::is_none).collect_vec();
        walker.random.shuffle(&mut order);
        for axis in order {
            case.grow(walker, &tuples, axis, sizes[axis])?;
        }
        tuples.cover(&case.taken);
        walker.keep(case.row);
    }
    if walker.harvest.cases == 0 {
        // Every axis is out of reach, as one that is overridden everywhere is.
        walker.evaluator.choices.restart();
        walker.search()?.into_iter().for_each(|row| walker.keep(row));
    }
    Ok(())
}

/// A valid case that holds an open tuple, which stays pinned. Without one, the tuple is ruled out.
fn witness(
    walker: &mut Walker<'_>,
    tuples: &mut Tuples,
    tuple: &[(usize, u64)],
) -> Result<Option<Row>, Halt> {
    let without = |left_out: usize| [&tuple[..left_out], &tuple[left_out + 1..]].concat();
    let parts: Vec<_> = (0..tuple.len()).map(without).filter(|part| !part.is_empty()).collect();
    if parts.iter().all(|part| tuples.state(part) != State::Impossible) {
        walker.evaluator.choices.restart();
        tuple.iter().for_each(|&(axis, choice)| walker.evaluator.choices.set(axis, choice, true));
        walker.draw_anew();
        if let Some(row) = walker.search()? {
            return Ok(Some(row));
        }
        // If a pair is to blame, knowing so spares the search for every triple that has it.
        for part in parts.iter().filter(|part| part.len() > 1) {
            if tuples.state(part) == State::Open {
                witness(walker, tuples, part)?;
            }
        }
    }
    tuples.rule_out(tuple);
    Ok(None)
}

/// A valid case, some of whose choices are final.
struct Growing {
    row: Row,
    fixed: Vec<Option<u64>>,
    taken: Vec<Option<u64>>,
}

impl Growing {
    fn grow(
        &mut self,
        walker: &mut Walker<'_>,
        tuples: &Tuples,
        axis: usize,
        size: u64,
    ) -> Result<(), Halt> {
        let start = walker.random.below(size);
        let mut candidates = (0..size.min(WEIGHED)).map(|step| (start + step) % size).collect_vec();
        walker.random.shuffle(&mut candidates);
        let weighed = tuples.merits(&self.fixed, axis, &candidates).into_iter().zip(candidates);
        let before = walker.evaluator.choices.choice(axis);
        for (_, choice) in weighed.sorted_by_key(|&(merit, _)| Reverse(merit)).take(TRIED) {
            walker.evaluator.choices.set(axis, choice, true);
            if self.taken[axis] != Some(choice) {
                let Some(row) = walker.glance()? else { continue };
                (self.row, self.taken) = (row, walker.evaluator.choices.all_taken());
            }
            self.fixed[axis] = Some(choice);
            return Ok(());
        }
        self.fixed[axis] = self.taken[axis];
        walker.evaluator.choices.set(axis, before, self.taken[axis].is_some());
        Ok(())
    }
}

//! `cover = sample(N)`: so many distinct cases, or all that there are.

use std::{collections::hash_map::Entry, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    exhaust,
    harvest::{Halt, Row},
    walker::Walker,
};
use crate::conv::{Case, Expectation, RunSettings};

/// Each case, with how it is run and what is expected of it.
type Seen = FxHashMap<Case, (Arc<RunSettings>, Arc<[Expectation]>)>;

/// Independent tries, which favour no case, before a search starts from the last of them.
const FAIR_TRIES: usize = 8;
/// After this many repeats in a row, few cases are left, and they are quicker to list.
const REPEATS: usize = 64;

pub(super) fn sample(walker: &mut Walker<'_>, count: u64) -> Result<(), Halt> {
    let sweep = walker.evaluator.sweep;
    let mut seen = Seen::default();
    let mut repeats = 0;
    while (seen.len() as u64) < count {
        let row = match pick(walker)? {
            Some(row) => row,
            None if walker.is_impatient() => continue,
            None => break,
        };
        repeats = if add(walker, &mut seen, row)? { 0 } else { repeats + 1 };
        // Draws cannot be listed, so they are given as long as the last of them is likely to need.
        if repeats > if sweep.draws == 0 { REPEATS } else { 16 * (REPEATS + seen.len()) } {
            break;
        }
    }
    if (1..count).contains(&(seen.len() as u64)) {
        exhaust::each(walker, &[], 0..1, &mut |walker, row| {
            add(walker, &mut seen, row)?;
            Ok((seen.len() as u64) < count)
        })?;
        // Only a part of the combinations may have been counted.
        walker.harvest.tally.dropped.clear();
    }
    Ok(())
}

fn pick(walker: &mut Walker<'_>) -> Result<Option<Row>, Halt> {
    for _ in 0..FAIR_TRIES {
        walker.evaluator.choices.scatter(&mut walker.random);
        walker.draw_anew();
        let outcome = walker.attempt(0)?;
        walker.evaluator.choices.settle();
        if let Ok(row) = outcome {
            return Ok(Some(row));
        }
    }
    walker.evaluator.choices.reorder(&mut walker.random);
    walker.search_anywhere()
}

/// Keeps the case, and says so, if it is new.
fn add(walker: &mut Walker<'_>, seen: &mut Seen, row: Row) -> Result<bool, Halt> {
    let way = (row.node.settings.clone(), row.expect.clone());
    match seen.entry(row.node.case.clone()) {
        Entry::Vacant(place) => {
            place.insert(way);
            walker.keep(row);
            Ok(true)
        }
        Entry::Occupied(first) if *first.get() == way => walker.waste_a_case().map(|()| false),
        Entry::Occupied(first) => {
            Err(Halt::Error(walker.site.runs_in_two_ways(first.key()).into()))
        }
    }
}

//! Telling a fault that strikes here and there along one number from one that ends at an edge.
//!
//! The cases around one such failure nearly all pass, so a table of them says `terms == 770`. Only
//! hundreds of other values show that it is one of many, and that no short condition names them.

use itertools::Itertools;

use super::{
    atom::{Atom, Profile},
    holds,
    search::{Clause, Search},
};
use crate::conv::Comparison::{AtLeast, AtMost, Equal};

/// An upper bound or an equality past this is more often the reach of the table than an edge.
const LOW: u64 = 32;
/// Other values of the number that must fail.
const WITNESSES: usize = 2;

/// The number that a clause holds to one high value, or else below the highest.
pub(super) fn doubtful_number(clause: &Clause) -> Option<usize> {
    let ceilings = clause.iter().filter_map(|atom| match *atom {
        Atom::Bound(at, how @ (Equal | AtMost), bound) if bound > LOW => {
            Some((how == Equal, bound, at))
        }
        _ => None,
    });
    ceilings.max().map(|(.., at)| at)
}

/// A wide clause in place of this one, if cases that are like its example but for the number
/// `at` fail beyond it, and no clause of their own tells which.
pub(super) fn widened(
    clause: &Clause,
    at: usize,
    example: &Profile,
    rows: &[(&Profile, bool)],
) -> Option<Clause> {
    let is_beyond = |case: &Profile| case.is_beside(example) && !holds(clause, case);
    let beyond = rows.iter().copied().filter(|row| is_beyond(row.0)).collect_vec();
    let witnesses = beyond.iter().filter(|row| row.1).map(|row| row.0).collect_vec();
    let values = witnesses.iter().filter_map(|case| case.count(at)).unique().collect_vec();
    if values.iter().filter(|&&value| Some(value) != example.count(at)).count() < WITNESSES {
        return None;
    }
    // Those that another fault of the same kernels strikes have such a clause.
    let (theirs, _) = Search::new(&beyond, &witnesses[..1]).best();
    let told = beyond.iter().filter(|row| holds(&theirs, row.0)).counts_by(|row| row.1);
    let [failed, passed] = [true, false].map(|it| told.get(&it).copied().unwrap_or(0));
    if doubtful_number(&theirs).is_none() && failed > passed && 3 * failed >= 2 * witnesses.len() {
        return None;
    }
    // What it says of other sizes was seen at one value of this one, and need not hold at another.
    let is_a_kind = |atom: &&Atom| {
        matches!(atom, Atom::Words(..) | Atom::Flag(..) | Atom::Bound(_, Equal, 0 | 1))
            && witnesses.iter().all(|case| atom.holds(case))
    };
    let least = values.into_iter().chain(example.count(at)).min()?.checked_ilog2()?;
    let kinds = clause.iter().filter(is_a_kind).cloned();
    Some(kinds.chain([Atom::Bound(at, AtLeast, 1 << least)]).collect())
}

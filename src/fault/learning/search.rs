//! The conjunction that tells a table's failures from its passes in the fewest bits: its own, and
//! those of the results that it leaves to be listed.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::atom::{Atom, Profile};
use crate::conv::Comparison;

/// Conjunctions that are kept at each length, and the longest.
const BEAM: usize = 8;
const MOST_ATOMS: usize = 5;
/// Kernels mostly fail by rule and not by chance, so a result that is not told counts for more.
const WEIGHT: f64 = 2.0;
/// Atoms that take the place of each of the best, and how many bits more they may cost.
const RIVALS: usize = 5;
const WITHIN: f64 = 20.0;

pub(super) type Clause = Vec<Atom>;

/// A table, and the atoms that hold for all of some examples.
pub(super) struct Search<'a> {
    rows: &'a [(&'a Profile, bool)],
    failed: FixedBitSet,
    /// The cheapest first, each with its bits and the rows that it holds for.
    atoms: Vec<(Atom, f64, FixedBitSet)>,
}

impl<'a> Search<'a> {
    pub fn new(rows: &'a [(&'a Profile, bool)], examples: &[&Profile]) -> Self {
        let set = |is: &dyn Fn(&(&Profile, bool)) -> bool| {
            let mut set = FixedBitSet::with_capacity(rows.len());
            rows.iter().positions(is).for_each(|row| set.insert(row));
            set
        };
        let [failing, passing] = [true, false]
            .map(|failed| rows.iter().filter(|row| row.1 == failed).map(|row| row.0).collect_vec());
        let atoms = Atom::all_of(examples[0], &failing, &passing).into_iter();
        let atoms = atoms.filter(|atom| examples.iter().all(|it| atom.holds(it))).map(|atom| {
            let (bits, rows) = (atom.bits(), set(&|row| atom.holds(row.0)));
            (atom, bits, rows)
        });
        let atoms =
            atoms.filter(|it| !it.2.is_full()).sorted_by(|a, b| a.1.total_cmp(&b.1)).collect();
        Self { rows, failed: set(&|row| row.1), atoms }
    }

    /// The best conjunction, and its rivals: itself without each atom, and then those that the table hardly tells from it.
    pub fn best(&self) -> (Clause, Vec<Clause>) {
        let distinct = (0..self.atoms.len()).unique_by(|&atom| &self.atoms[atom].2).collect_vec();
        let (failed, all) = (self.failed.count_ones(..), self.rows.len());
        // What is mostly right must get some condition.
        let mut best = (if 2 * failed < all { f64::MAX } else { self.cost(&[]) }, Vec::new());
        let mut beam = vec![Vec::new()];
        for _ in 0..MOST_ATOMS {
            let longer = beam
                .iter()
                .flat_map(|chosen| self.with_one_more(chosen, distinct.iter().copied()).take(BEAM));
            let longer = longer
                .sorted_by(|a, b| a.0.total_cmp(&b.0))
                .unique_by(|it| self.cover(&it.1))
                .take(BEAM)
                .collect_vec();
            best = longer
                .iter()
                .take(1)
                .cloned()
                .chain([best])
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .expect("there is a best");
            beam = longer.into_iter().map(|(_, chosen)| chosen).collect();
        }
        loop {
            let rivals = self.neighbours(&best.1, best.0 + WITHIN);
            match rivals.iter().find(|it| it.0 < best.0 - 1e-6 && !it.1.is_empty()) {
                Some(better) => best = better.clone(),
                None => {
                    let shorter =
                        (0..best.1.len()).map(|place| self.clause(&without(&best.1, place)));
                    let close = rivals
                        .iter()
                        .filter(|it| it.1.len() == best.1.len())
                        .map(|it| self.clause(&it.1));
                    let rivals = shorter.chain(self.looser(&best.1)).chain(close);
                    return (self.clause(&best.1), rivals.collect());
                }
            }
        }
    }

    /// It without one atom, or with another in that place, at less than this cost.
    fn neighbours(&self, chosen: &[usize], most: f64) -> Vec<(f64, Vec<usize>)> {
        let near = (0..chosen.len()).flat_map(|place| {
            let rest = without(chosen, place);
            let others = self
                .with_one_more(&rest, (0..self.atoms.len()).filter(|&atom| atom != chosen[place]));
            let others =
                others.unique_by(|it| self.atoms[it.1[rest.len()]].0.features().collect_vec());
            others.take(RIVALS).chain([(self.cost(&rest), rest.clone())]).collect_vec()
        });
        near.filter(|it| it.0 < most).sorted_by(|a, b| a.0.total_cmp(&b.0)).collect()
    }

    /// It with one bound moved halfway to the nearest pass beyond.
    fn looser(&self, chosen: &[usize]) -> Vec<Clause> {
        let moved = |place: usize| {
            let Atom::Bound(at, how, bound) = self.atoms[chosen[place]].0 else { return None };
            let rest = without(chosen, place);
            let cover = self.cover(&rest);
            let passes =
                cover.difference(&self.failed).filter_map(|row| self.rows[row].0.count(at));
            let halfway = match how {
                Comparison::AtLeast => passes.filter(|&it| it < bound).max()?.midpoint(bound + 1),
                Comparison::AtMost => passes.filter(|&it| it > bound).min()?.midpoint(bound),
                _ => return None,
            };
            Some([self.clause(&rest), vec![Atom::Bound(at, how, halfway)]].concat())
        };
        (0..chosen.len()).filter_map(moved).collect()
    }

    /// Each with its cost, the best first. An atom that rules out no further row is left out.
    fn with_one_more<'s>(
        &self,
        chosen: &'s [usize],
        atoms: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (f64, Vec<usize>)> + 's {
        let (cover, bits) = (self.cover(chosen), self.bits(chosen));
        let (failed, all) = (&cover & &self.failed, cover.count_ones(..));
        let total = self.failed.count_ones(..);
        let costs = atoms.filter_map(|atom| {
            let (_, own, rows) = &self.atoms[atom];
            let inside = cover.intersection_count(rows);
            (inside < all).then(|| {
                (bits + own + self.untold(failed.intersection_count(rows), inside, total), atom)
            })
        });
        costs
            .sorted_by(|a, b| a.0.total_cmp(&b.0))
            .map(move |(cost, atom)| (cost, [chosen, &[atom]].concat()))
    }

    fn cost(&self, chosen: &[usize]) -> f64 {
        let cover = self.cover(chosen);
        self.bits(chosen)
            + self.untold(
                cover.intersection_count(&self.failed),
                cover.count_ones(..),
                self.failed.count_ones(..),
            )
    }

    /// The bits of the results, where so many of the rows inside have failed, of so many that have.
    fn untold(&self, failed: usize, inside: usize, all_failed: usize) -> f64 {
        let (missed, outside) = (all_failed - failed, self.rows.len() - inside);
        // One that tells where the fault is not, says as much, and is no condition of it.
        if failed * outside < missed * inside {
            1e9
        } else {
            WEIGHT * (entropy(failed, inside) + entropy(missed, outside))
        }
    }

    fn bits(&self, chosen: &[usize]) -> f64 {
        chosen.iter().map(|&atom| self.atoms[atom].1).sum()
    }

    fn cover(&self, chosen: &[usize]) -> FixedBitSet {
        let mut cover = FixedBitSet::with_capacity(self.rows.len());
        cover.insert_range(..);
        chosen.iter().for_each(|&atom| cover.intersect_with(&self.atoms[atom].2));
        cover
    }

    /// In the order of the features.
    fn clause(&self, chosen: &[usize]) -> Clause {
        let atoms = chosen.iter().sorted().map(|&atom| self.atoms[atom].0.clone());
        atoms.sorted_by_key(|atom| atom.features().next()).collect()
    }
}

fn without(chosen: &[usize], place: usize) -> Vec<usize> {
    [&chosen[..place], &chosen[place + 1..]].concat()
}

/// The bits that it takes to say which so many of all are.
fn entropy(some: usize, all: usize) -> f64 {
    let part = |count: usize| {
        if count == 0 { 0.0 } else { count as f64 * (all as f64 / count as f64).log2() }
    };
    part(some) + part(all - some)
}

//! Which pairs or triples of choices a covering array still lacks.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;

use crate::compiler::limits;

/// A choice on each of up to three axes, in the order of the axes.
pub(super) type Tuple = Vec<(usize, u64)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Open,
    Covered,
    /// No valid case holds it.
    Impossible,
}

/// All the tuples of one set of axes.
struct Table {
    axes: Vec<usize>,
    states: Vec<State>,
}

/// The tuples of every size up to the strength: a case may reach fewer axes than that.
pub(super) struct Tuples {
    sizes: Vec<u64>,
    /// The widest and largest first, since they decide how many cases are needed.
    tables: Vec<Table>,
    by_axes: HashMap<Vec<usize>, usize>,
    /// For each axis, the tables that have it.
    tables_with: Vec<Vec<usize>>,
    /// For each choice on each axis, how many open tuples have it.
    open_with: Vec<Vec<u32>>,
    /// No tuple before this table and position is open.
    cursor: (usize, usize),
}

impl Tuples {
    /// There are none to be had if they are past [`limits::TUPLES`].
    pub fn new(sizes: Vec<u64>, strength: usize) -> Option<Self> {
        let mut by_width = [1.0, 0.0, 0.0, 0.0];
        for &size in &sizes {
            (1..=strength)
                .rev()
                .for_each(|width| by_width[width] += by_width[width - 1] * size as f64);
        }
        if by_width[1..].iter().any(|&count| count > limits::TUPLES as f64) {
            return None;
        }
        let sets = (1..=strength).flat_map(|width| (0..sizes.len()).combinations(width));
        let count =
            |axes: &[usize]| axes.iter().map(|&axis| sizes[axis] as usize).product::<usize>();
        let sets = sets.sorted_by_key(|axes| Reverse((axes.len(), count(axes)))).collect_vec();
        let mut tables_with = vec![Vec::new(); sizes.len()];
        let mut open_with = vec![0; sizes.len()];
        for (table, axes) in sets.iter().enumerate() {
            for &axis in axes {
                tables_with[axis].push(table);
                open_with[axis] += (count(axes) / sizes[axis] as usize) as u32;
            }
        }
        let table = |axes: &Vec<usize>| Table {
            states: vec![State::Open; count(axes)],
            axes: axes.clone(),
        };
        Some(Self {
            tables: sets.iter().map(table).collect(),
            by_axes: sets.into_iter().zip(0..).collect(),
            tables_with,
            open_with: (open_with.into_iter().zip(&sizes))
                .map(|(open, &size)| vec![open; size as usize])
                .collect(),
            sizes,
            cursor: (0, 0),
        })
    }

    pub fn first_open(&mut self) -> Option<Tuple> {
        loop {
            let (table, start) = self.cursor;
            let Table { axes, states } = self.tables.get(table)?;
            let Some(ahead) = states[start..].iter().position(|&state| state == State::Open) else {
                self.cursor = (table + 1, 0);
                continue;
            };
            self.cursor.1 += ahead;
            let mut rest = self.cursor.1 as u64;
            let choice = |&axis: &usize| {
                let choice = rest % self.sizes[axis];
                rest /= self.sizes[axis];
                (axis, choice)
            };
            return Some(axes.iter().map(choice).collect());
        }
    }

    pub fn state(&self, tuple: &[(usize, u64)]) -> State {
        let (table, position) = self.locate(tuple);
        self.tables[table].states[position]
    }

    pub fn rule_out(&mut self, tuple: &[(usize, u64)]) {
        let (table, position) = self.locate(tuple);
        self.tables[table].states[position] = State::Impossible;
        tuple.iter().for_each(|&(axis, choice)| self.open_with[axis][choice as usize] -= 1);
    }

    /// Marks all that a case holds. It has a choice for each axis that it reaches.
    pub fn cover(&mut self, case: &[Option<u64>]) {
        for Table { axes, states } in &mut self.tables {
            let Some(position) = position(&self.sizes, axes, |axis| case[axis]) else { continue };
            if states[position] == State::Open {
                states[position] = State::Covered;
                for (axis, choice) in axes.iter().filter_map(|&axis| Some((axis, case[axis]?))) {
                    self.open_with[axis][choice as usize] -= 1;
                }
            }
        }
    }

    /// For each candidate choice on `axis`: how many open tuples it would complete with the `fixed`
    /// choices, and how many have it at all.
    pub fn merits(
        &self,
        fixed: &[Option<u64>],
        axis: usize,
        candidates: &[u64],
    ) -> Vec<(u32, u32)> {
        let open = |&choice: &u64| (0, self.open_with[axis][choice as usize]);
        let mut merits: Vec<_> = candidates.iter().map(open).collect();
        for Table { axes, states } in self.tables_with[axis].iter().map(|&at| &self.tables[at]) {
            let with = |choice| {
                position(&self.sizes, axes, |at| if at == axis { Some(choice) } else { fixed[at] })
            };
            let (Some(first), Some(second)) = (with(0), with(1)) else { continue };
            for ((gain, _), &choice) in merits.iter_mut().zip(candidates) {
                *gain +=
                    u32::from(states[first + (second - first) * choice as usize] == State::Open);
            }
        }
        merits
    }

    fn locate(&self, tuple: &[(usize, u64)]) -> (usize, usize) {
        let axes: Vec<_> = tuple.iter().map(|&(axis, _)| axis).collect();
        let position =
            tuple.iter().rev().fold(0, |at, &(axis, choice)| at * self.sizes[axis] + choice);
        (self.by_axes[&axes], position as usize)
    }
}

/// Where a tuple is in its table, in which the first axis changes fastest.
fn position(sizes: &[u64], axes: &[usize], choice: impl Fn(usize) -> Option<u64>) -> Option<usize> {
    let position =
        axes.iter().rev().try_fold(0, |at, &axis| Some(at * sizes[axis] + choice(axis)?));
    position.map(|position| position as usize)
}

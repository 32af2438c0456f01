//! Gathers the tests' cases into a graph: each distinct case once, beside those that share its data.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    CaseId, CaseNode, Entry, Job, JobGraph, Test, errors::Mistake, expand::Row, outline::Site,
};
use crate::conv::{Direction, Mode};

#[derive(Default)]
pub(super) struct Linker {
    /// Its cases are in the order in which they came, and it has no jobs yet.
    pub graph: JobGraph,
    /// Cases by their hash, or by the next free number after it. A map keyed by the cases themselves
    /// would double the memory of a large sweep.
    by_hash: FxHashMap<u64, u32>,
    /// For each case, the last entry that had it.
    last_entry: Vec<u32>,
}

impl Linker {
    /// Adds a case to the test that [`Self::end_test`] names next. It is an error if the test has it
    /// already with other run settings or expectations.
    pub fn add(&mut self, row: Row, site: &Site<'_>) -> Result<(), Box<Mistake>> {
        let (test, cases) = (self.graph.tests.len() as u32, &mut self.graph.cases);
        let mut slot = FxBuildHasher.hash_one(&row.node.case);
        let mut found = None;
        while let Some(&id) = self.by_hash.get(&slot) {
            let known = &cases[id as usize];
            if known.case == row.node.case {
                let last = &self.graph.entries[self.last_entry[id as usize] as usize];
                match (last.test == test, known.settings == row.node.settings) {
                    (true, true) if last.expect == row.expect => return Ok(()),
                    (true, _) => return Err(site.runs_in_two_ways(&row.node.case).into()),
                    (false, true) => found = Some(id),
                    (false, false) => {}
                }
            }
            slot = slot.wrapping_add(1);
        }
        let id = found.unwrap_or_else(|| {
            self.by_hash.insert(slot, cases.len() as u32);
            self.last_entry.push(0);
            cases.push(row.node);
            cases.len() as u32 - 1
        });
        self.last_entry[id as usize] = self.graph.entries.len() as u32;
        self.graph.entries.push(Entry { test, case: CaseId(id), expect: row.expect });
        Ok(())
    }

    /// A test none of whose cases is selected is left out.
    pub fn end_test(&mut self, test: &Test) {
        let position = self.graph.tests.len() as u32;
        if self.graph.entries.last().is_some_and(|entry| entry.test == position) {
            self.graph.tests.push(test.clone());
        }
    }

    pub fn finish(self) -> JobGraph {
        let Self { mut graph, by_hash, last_entry } = self;
        drop((by_hash, last_entry));
        let order = job_order(&graph.cases);
        let mut new_id = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&(.., old), new)| new_id[old as usize] = new);
        graph.entries.iter_mut().for_each(|entry| entry.case.0 = new_id[entry.case.0 as usize]);
        for id in 0..new_id.len() {
            while new_id[id] as usize != id {
                let home = new_id[id] as usize;
                graph.cases.swap(id, home);
                new_id.swap(id, home);
            }
        }

        for members in order.chunk_by(|a, b| a.0 == b.0) {
            let start = graph.jobs.last().map_or(0, |job| job.cases.end);
            graph.jobs.push(Job { cases: start..start + members.len() as u32 });
        }
        graph
    }
}

/// For each case, the first case with its data, its reference and its own id; in that order.
fn job_order(cases: &[CaseNode]) -> Vec<(u32, Direction, Mode, u32)> {
    let case = |id: u32| &cases[id as usize].case;
    let hashed = |id| (FxBuildHasher.hash_one(case(id).data_key()), id);
    let mut hashes: Vec<_> = (0..cases.len() as u32).into_par_iter().map(hashed).collect();
    hashes.par_sort_unstable();
    let placed = hashes.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(|alike| {
        alike.iter().map(move |&(_, id)| {
            let shares =
                |&other: &u32| other == id || case(other).data_key() == case(id).data_key();
            let first = alike.iter().map(|&(_, other)| other).find(shares).unwrap_or(id);
            (first, case(id).direction, case(id).mode, id)
        })
    });
    let mut order: Vec<_> = placed.collect();
    order.par_sort_unstable();
    order
}

//! Dividing a run between machines that do not talk to each other.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use crate::{compiler::JobGraph, journal::Shard};

/// Jobs are cut to this part of a shard, which bounds the imbalance but for single large cases.
const PIECES_PER_SHARD: u128 = 64;

/// Those of `entries`, which are positions in the graph's, that belong to `shard`.
///
/// The shards are disjoint, complete and balanced by estimated cost. They depend on the cases
/// alone, and costs are summed as integers, so every machine finds the same ones.
pub fn shard(graph: &JobGraph, mut entries: Vec<u32>, shard: Shard) -> Vec<u32> {
    let case_of = |entry: u32| graph.entries[entry as usize].case.0 as usize;
    let mut microseconds = vec![0u64; graph.cases.len()];
    for &entry in &entries {
        // Zero stands for a case that is not selected.
        let seconds = graph.cost(graph.entries[entry as usize].case);
        microseconds[case_of(entry)] = ((seconds * 1e6) as u64).max(1);
    }
    let total: u128 = microseconds.iter().copied().map(u128::from).sum();
    let mut pieces =
        pieces(graph, &microseconds, total / (u128::from(shard.total) * PIECES_PER_SHARD));
    pieces.sort_by_key(|(cost, _)| Reverse(*cost));

    let shards = (0..shard.total).take(pieces.len());
    let mut loads: BinaryHeap<_> = shards.map(|index| Reverse((0, index))).collect();
    let mut ours = vec![false; graph.cases.len()];
    for (cost, cases) in pieces {
        let Some(mut lightest) = loads.peek_mut() else { break };
        let Reverse((load, index)) = &mut *lightest;
        *load += cost;
        ours[cases].fill(*index == shard.index);
    }
    entries.retain(|&entry| ours[case_of(entry)]);
    entries
}

/// The jobs with their costs, cut between cases where they cost more than `most`.
fn pieces(graph: &JobGraph, costs: &[u64], most: u128) -> Vec<(u128, Range<usize>)> {
    let mut pieces: Vec<(u128, Range<usize>)> = Vec::new();
    for job in &graph.jobs {
        let first = pieces.len();
        for case in job.cases.clone().map(|case| case as usize).filter(|&case| costs[case] > 0) {
            let cost = u128::from(costs[case]);
            match pieces[first..].last_mut() {
                Some((sum, cases)) if *sum + cost <= most => {
                    (*sum, cases.end) = (*sum + cost, case + 1)
                }
                _ => pieces.push((cost, case..case + 1)),
            }
        }
    }
    pieces
}

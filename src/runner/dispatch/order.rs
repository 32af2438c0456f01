//! The order in which cases start, in which any beginning is a fair sample of every test.

use std::{cmp::Reverse, ops::Range};

use indexmap::IndexMap;

use crate::{
    compiler::{CaseNode, Job, JobGraph},
    conv::estimate::Estimate,
};

/// Neighbours stay in the order of their spec for this many estimated seconds.
pub(super) const STRETCH: f64 = 1.0;

/// The batches of one layer that share their references. More would be no fair sample of a sweep.
const BATCHES: usize = 8;
/// Below this much arithmetic, a reference is not worth sharing.
const SHARED_FLOPS: f64 = 1e9;

/// A piece starts while the run has so many times its time on the host to go.
const HOST_LEAD: f64 = 6.0;

/// Cases of one job, or of jobs that share their references.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    /// Positions in the backlog's list.
    pub cases: Range<u32>,
    pub seconds: f32,
    /// Its costliest case, which is what cannot be divided.
    pub longest: f32,
}

/// For each case, the last test that has it.
pub(super) fn tests_of(graph: &JobGraph) -> Vec<u32> {
    let mut tests = vec![0; graph.cases.len()];
    graph.entries.iter().for_each(|entry| tests[entry.case.0 as usize] = entry.test);
    tests
}

/// The jobs, each by itself or with those of its test that differ in their batch alone, the largest first.
pub(super) fn sweeps<'g>(graph: &'g JobGraph, tests: &[u32]) -> impl Iterator<Item = Vec<&'g Job>> {
    let case = |job: &Job| &graph.cases[job.cases.start as usize].case;
    let is_light = move |job: &&Job| case(job).geometry.flops() < SHARED_FLOPS;
    let mut layers = IndexMap::<_, Vec<_>>::new();
    for job in graph.jobs.iter().filter(|job| !is_light(job)) {
        layers
            .entry((tests[job.cases.start as usize], case(job).reference_key()))
            .or_default()
            .push(job);
    }
    let shared = layers.into_values().flat_map(move |mut jobs| {
        jobs.sort_by_key(|job| Reverse(case(job).geometry.batch));
        Vec::from_iter(jobs.chunks(BATCHES).map(<[_]>::to_vec))
    });
    graph.jobs.iter().filter(is_light).map(|job| vec![job]).chain(shared)
}

/// Spreads each test's pieces evenly over the run; `of` gives a piece's test and first case. A case
/// must start while many times its cost is still to do, on the device and on the host, or it could hold
/// up the end.
pub(super) fn arrange<'g>(
    mut pieces: Vec<Piece>,
    of: impl Fn(&Piece) -> (u32, &'g CaseNode),
    [workers, lanes]: [usize; 2],
) -> Vec<Piece> {
    let test = |piece: &Piece| of(piece).0;
    let host = |piece: &Piece| {
        Estimate::of(&of(piece).1.case, &of(piece).1.settings, false).host
            * piece.cases.len() as f64
    };
    let host_total: f64 = pieces.iter().map(host).sum();
    let seconds = |piece: &Piece| f64::from(piece.seconds);
    let total: f64 = pieces.iter().map(seconds).sum();
    // This allows for half the speed and four times the estimate, twice over.
    let lead = (16 * workers + lanes) as f64;
    let length = total.max(host_total / lanes as f64);

    pieces.sort_by_key(test);
    let mut starts = Vec::with_capacity(pieces.len());
    for own in pieces.chunk_by_mut(|a, b| test(a) == test(b)) {
        // A recording's other sizes are mixed one by one, and what the program ran goes before them all.
        let recorded = of(&own[0]).1.settings.recorded;
        shuffle(own, if recorded.is_some() { 0.0 } else { STRETCH });
        let own_total: f64 = own.iter().map(seconds).sum();
        // Tests of only a few pieces must not all have them at the same moments.
        let phase = f64::from(scatter(test(&own[0]))) / f64::from(u32::MAX);
        let mut before = 0.0;
        for piece in own {
            let share = (before + phase * seconds(piece)) / own_total;
            let latest = 1.0 - lead * f64::from(piece.longest) / total;
            // Where all take long on the host, none can go first.
            let latest = latest.min((1.0 - HOST_LEAD * host(piece) / length).max(0.25));
            let start = if latest > 0.0 { share * latest } else { latest };
            starts.push((recorded.is_none_or(|it| it.is_nearby), start));
            before += seconds(piece);
        }
    }
    let mut timed: Vec<_> = starts.into_iter().zip(pieces).collect();
    timed.sort_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
    timed.into_iter().map(|(_, piece)| piece).collect()
}

/// Mixes the stretches of one test, so that its first are not all from one corner of its sweep.
fn shuffle(pieces: &mut [Piece], seconds: f64) {
    let (mut stretch, mut filled) = (0, 0.0);
    let key = |piece: &Piece| {
        if filled >= seconds {
            (stretch, filled) = (stretch + 1, 0.0);
        }
        filled += f64::from(piece.seconds);
        (scatter(stretch), piece.clone())
    };
    let mut keyed: Vec<_> = pieces.iter().map(key).collect();
    keyed.sort_by_key(|(key, _)| *key);
    pieces.iter_mut().zip(keyed).for_each(|(place, (_, piece))| *place = piece);
}

/// Multiples of the golden ratio, which fall evenly and keep no sweep's period.
fn scatter(number: u32) -> u32 {
    number.wrapping_mul(0x9E37_79B9)
}

//! Which of a case's offers a hunt spends time on.
//!
//! A worker counts what it has run, in a table of fixed size. An offer is worth running when its
//! engine has not met one of the case's features, or its configuration not this kind of case.

use std::{
    hash::{BuildHasher, Hash},
    sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed},
};

use rustc_hash::FxBuildHasher;

use crate::{
    checker::task::Exploring,
    compiler::{mix, random::Random},
    conv::{
        Algo, Case, Operation,
        feature::{FEATURES, Reading},
    },
    device::library::Offer,
    oracle::Note,
    outcome::Heuristic,
};

/// New offers in one case, besides its first choices. The rest will be offered again.
const MOST_NEW: usize = 6;
/// The same for those that compile, which take a hundred times as long.
const MOST_COMPILED: usize = 1;

/// Where knobs are varied, their other settings are scouts, which run until a kernel has had this many cases.
const RUNS_OF_A_KERNEL: u8 = 2;

/// An engine that launches for each group or image runs in one case of at most this many.
const RAREST_LOOP: u64 = 24;

static RUNS: [AtomicU8; 1 << 24] = [const { AtomicU8::new(0) }; 1 << 24];
/// Cases that are being planned with an engine that compiles.
static COMPILING: AtomicUsize = AtomicUsize::new(0);

/// The positions of the offers to run. Keep it while they are planned.
pub(super) struct Picks {
    pub positions: Vec<usize>,
    /// Those among them that run only if they launch a new kernel.
    pub scouts: Vec<usize>,
    compiled: usize,
}

impl Drop for Picks {
    fn drop(&mut self) {
        COMPILING.fetch_sub(self.compiled, Relaxed);
    }
}

pub(super) fn pick(case: &Case, offers: &[(usize, &Offer)], how: Exploring) -> Picks {
    let (edges, kind) = (edges(case), kind(case));
    let counts = |offer: &Offer| {
        let engine = (Operation::of(case), offer.algo.family());
        let met = edges.iter().map(|edge| count(&(&engine, edge)));
        // A compiled kernel is another for each case, so only its edges say what is new.
        let configured = (!compiles(offer)).then(|| count(&(engine.0, &offer.algo, kind)));
        met.chain(configured).collect::<Vec<_>>()
    };
    let least = |counts: &[&AtomicU8]| counts.iter().map(|count| count.load(Relaxed)).min();
    let mut random = Random::new(how.seed);
    let mut order = offers.to_vec();
    random.shuffle(&mut order);

    let of_pytorch = offers.iter().filter_map(|(_, offer)| offer.place_in(Heuristic::ModeA)).min();

    let varies_knobs = offers.iter().any(|(_, it)| it.ranks.is_empty() && it.algo.has_knobs());
    let (mut picks, mut new) =
        (Picks { positions: Vec::new(), scouts: Vec::new(), compiled: 0 }, 0);
    for (turn, (position, offer)) in order.into_iter().enumerate() {
        let is_first = offer.ranks.iter().any(|rank| rank.1 == 0)
            || (of_pytorch.is_some() && offer.place_in(Heuristic::ModeA) == of_pytorch);
        if how.glances && (!is_first || compiles(offer)) {
            continue;
        }
        let counts = counts(offer);
        let runs = u64::from(least(&counts).unwrap_or(0));
        let rarity = looping(case, &offer.algo).filter(|(_, seen)| seen.load(Relaxed) > 0);
        let rarity = rarity
            .map_or(1, |(turns, _)| (turns / if is_first { 16 } else { 2 }).clamp(1, RAREST_LOOP));
        let wanted = if random.below(rarity) > 0 {
            false
        } else if compiles(offer) {
            // Half of the compiling threads are kept for edges that have hardly been met.
            let threads = if runs < 2 { how.compilers } else { how.compilers.div_ceil(2) };
            picks.compiled < MOST_COMPILED
                && random.below(1 + (runs * runs).min(128) / if is_first { 16 } else { 4 }) == 0
                && COMPILING
                    .fetch_update(Relaxed, Relaxed, |now| (now < threads).then_some(now + 1))
                    .is_ok()
        } else {
            // Two at random, so that nothing is ever left alone for good.
            is_first || turn < 2 || (new < MOST_NEW && random.below(1 + runs * runs * 4) == 0)
        };
        if wanted {
            new += usize::from(!is_first);
            picks.compiled += usize::from(compiles(offer));
            picks.positions.push(position);
            counts
                .iter()
                .for_each(|count| count.store(count.load(Relaxed).saturating_add(1), Relaxed));
        } else if varies_knobs && !compiles(offer) && rarity == 1 && offer.algo.has_knobs() {
            picks.positions.push(position);
            picks.scouts.push(position);
        }
    }
    picks
}

/// Whether a scout that launches these kernels is to run. If so, that is counted.
pub(in crate::checker) fn is_new(kernels: &[String]) -> bool {
    let one_more = |runs| (runs < RUNS_OF_A_KERNEL).then_some(runs + 1);
    kernels
        .iter()
        .filter(|name| count(name).fetch_update(Relaxed, Relaxed, one_more).is_ok())
        .count()
        > 0
}

/// Learns whether an engine launches kernels for each group or image, and so is slow where those are many.
pub(in crate::checker) fn note_launches(case: &Case, algo: &Algo, launches: usize) {
    if let Some((turns, seen)) = looping(case, algo).filter(|_| launches > 0) {
        seen.store(u8::from(launches as u64 >= turns.min(32)), Relaxed);
    }
}

/// Whether it was seen to do so in a case like this one.
pub(in crate::checker) fn loops(case: &Case, algo: &Algo) -> bool {
    looping(case, algo).is_some_and(|(_, seen)| seen.load(Relaxed) > 0)
}

/// The groups or images of a case that has many, and whether the engine was seen to loop over them.
fn looping(case: &Case, algo: &Algo) -> Option<(u64, &'static AtomicU8)> {
    let geometry = &case.geometry;
    let (turns, width) = match (geometry.groups, geometry.batch) {
        (groups @ 8.., _) => (groups, geometry.in_per_group().min(33)),
        (_, batch @ 128..) => (batch, 0),
        _ => return None,
    };
    Some((turns, count(&("looping", Operation::of(case), algo.family(), width))))
}

fn compiles(offer: &Offer) -> bool {
    offer.notes.contains(&Note::RuntimeCompiled)
}

fn count(key: &impl Hash) -> &'static AtomicU8 {
    &RUNS[mix(FxBuildHasher.hash_one(key), 0) as usize % RUNS.len()]
}

/// Each feature, with a number given by its power of two.
fn edges(case: &Case) -> Vec<(&'static str, Reading)> {
    let coarse = |reading| match reading {
        Reading::Count(count) => {
            Reading::Count(count.checked_ilog2().map_or(0, |log| log + 1).into())
        }
        other => other,
    };
    FEATURES.iter().map(|feature| (feature.name, coarse((feature.read)(case)))).collect()
}

/// What decides which kernel one configuration of an engine launches.
fn kind(case: &Case) -> u64 {
    let (geometry, axes) = (&case.geometry, case.geometry.axes());
    let channels = [geometry.in_per_group(), geometry.out_per_group()];
    let is_narrow = geometry.groups > 1 || channels[0] < 8;
    let (taps, stride) = (axes.iter().map(|a| a.filter).max(), axes.iter().map(|a| a.stride).max());
    FxBuildHasher.hash_one((
        (case.operand_types(), case.result_type(), case.compute, case.input.layout),
        (axes.len() == 3, geometry.groups > 1, (channels[0] | channels[1]).trailing_zeros().min(3)),
        (
            taps.min(Some(if is_narrow { 8 } else { 4 })),
            stride.min(Some(if is_narrow { 3 } else { 2 })),
        ),
    ))
}

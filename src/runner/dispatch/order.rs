//! The order in which cases start, in which any beginning is a fair sample of every test.

use std::ops::Range;

use crate::compiler::JobGraph;

/// Neighbours stay in the order of their spec for this many estimated seconds.
pub(super) const STRETCH: f64 = 1.0;

/// Neighbouring cases of one job.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub cases: Range<u32>,
    pub seconds: f32,
    /// Its costliest case, which is what cannot be divided.
    pub longest: f32,
}

/// Spreads each test's pieces evenly over the run. A case must start while `lead` times its cost
/// is still to do, or it could hold up the end.
pub(super) fn arrange(graph: &JobGraph, mut pieces: Vec<Piece>, lead: f64) -> Vec<Piece> {
    let mut tests = vec![0; graph.cases.len()];
    graph.entries.iter().for_each(|entry| tests[entry.case.0 as usize] = entry.test);
    let test = |piece: &Piece| tests[piece.cases.start as usize];
    let seconds = |piece: &Piece| f64::from(piece.seconds);
    let total: f64 = pieces.iter().map(seconds).sum();

    pieces.sort_by_key(test);
    let mut starts = Vec::with_capacity(pieces.len());
    for own in pieces.chunk_by_mut(|a, b| test(a) == test(b)) {
        // A recording's other sizes are mixed one by one, and what the program ran goes before them all.
        let recorded = graph.cases[own[0].cases.start as usize].settings.recorded;
        shuffle(own, if recorded.is_some() { 0.0 } else { STRETCH });
        let own_total: f64 = own.iter().map(seconds).sum();
        // Tests of only a few pieces must not all have them at the same moments.
        let phase = f64::from(scatter(test(&own[0]))) / f64::from(u32::MAX);
        let mut before = 0.0;
        for piece in own {
            let share = (before + phase * seconds(piece)) / own_total;
            let latest = 1.0 - lead * f64::from(piece.longest) / total;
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

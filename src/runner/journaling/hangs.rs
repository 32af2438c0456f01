//! Setting aside an engine that hangs again and again, which would else use up the night.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    conv::{Algo, Case, Operation},
    oracle::Status,
    outcome::{Cause, Check},
};

/// An engine that hangs this often in a row is set aside.
const MOST_HANGS: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Hangs {
    /// For each engine without its knobs, its hangs since a case in which it ran and had none.
    in_a_row: FxHashMap<(Operation, Algo), usize>,
}

impl Hangs {
    /// The engines that a case is not to run. `so_far` are its own checks, whose hangs count too.
    pub fn set_aside(&self, case: &Case, so_far: &[Check]) -> Vec<Algo> {
        let own = self.in_a_row.keys().filter(|(of, _)| *of == Operation::of(case));
        let mut engines =
            own.map(|(_, algo)| algo.clone()).chain(hung(so_far)).unique().collect_vec();
        engines.retain(|engine| {
            let before = self.in_a_row.get(&(Operation::of(case), engine.clone())).unwrap_or(&0);
            before + hung(so_far).filter(|other| other == engine).count() >= MOST_HANGS
        });
        engines
    }

    /// Counts a finished case in, and gives a sentence on each engine that it had to leave out.
    pub fn count(&mut self, case: &Case, checks: &[Check]) -> Vec<String> {
        let has = |engine: &Algo, is: fn(&Check) -> bool| {
            checks.iter().any(|check| engine.includes(&check.algo) && is(check))
        };
        let mut left_out = self.set_aside(case, checks);
        left_out.retain(|engine| has(engine, |check| check.cause == Some(Cause::Skipped)));
        self.in_a_row.retain(|(of, engine), hangs| {
            *of != Operation::of(case)
                || *hangs >= MOST_HANGS
                || has(engine, |check| check.status == Status::Timeout)
                || !has(engine, |check| check.status.ran())
        });
        for engine in hung(checks) {
            *self.in_a_row.entry((Operation::of(case), engine)).or_default() += 1;
        }
        let operation = Operation::of(case);
        let sentence = |engine| {
            format!(
                "{engine} was set aside in {operation} after {MOST_HANGS} hangs in a row, \
                 so later cases did not check it."
            )
        };
        left_out.into_iter().map(sentence).collect()
    }
}

/// The engine of each check that hung. A step cannot be left out, as all else comes after it.
fn hung(checks: &[Check]) -> impl Iterator<Item = Algo> {
    let hung = checks.iter().filter(|check| check.status == Status::Timeout);
    hung.filter(|check| !matches!(check.algo, Algo::Step(_))).map(|check| check.algo.family())
}

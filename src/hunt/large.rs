//! Which engines get a hunt's large cases, of which it can run only one or two in a second.
//!
//! A case is drawn before its first choice is known. If that engine is passed over, the case has cost
//! only a question to the heuristics, and another is drawn.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    checker::Hints,
    compiler::random::Random,
    conv::{Algo, Direction},
    outcome::{Cause, Check},
};

/// The part of the time that goes to cases that ask more than mode A. One of them can take as long as
/// fifty others, so a share of the cases would not bound that.
const THOROUGH: f64 = 0.1;
/// A case may cost this many times what one on the median engine does. A slower engine gets only as many
/// of its cases as keep it to that on average.
const SLOWEST: f64 = 2.0;
/// An engine that is under no suspicion gets this share of its cases, once it has had so many.
const UNSUSPECTED: (f64, u32) = (0.2, 3);
/// About the seconds that a worker takes to start again, after a case was given up.
const RESTART: f64 = 3.0;

#[derive(Default)]
pub(super) struct LargeCases {
    /// The seconds by which thorough cases have had less than their part.
    owed: f64,
    /// For each engine, the GPU's seconds and the number of the other cases that it ran.
    engines: BTreeMap<(Direction, Algo), (f64, u32)>,
}

impl LargeCases {
    /// For a case in this direction. The `suspects` are engines with a fault that no first choice has shown.
    pub fn hints(&self, direction: Direction, suspects: &[Algo], random: &mut Random) -> Hints {
        let mean = |&(seconds, cases): &(f64, u32)| seconds / f64::from(cases);
        let mut means = self.engines.values().map(mean).sorted_by(f64::total_cmp);
        let most = SLOWEST * means.nth(self.engines.len().saturating_sub(1) / 2).unwrap_or(0.0);
        let own = self.engines.iter().filter(|((its, _), _)| *its == direction);
        let passed_over = own.filter(|((_, algo), spent)| {
            let is_due = spent.1 < UNSUSPECTED.1 || suspects.contains(algo);
            let share = (most / mean(spent)).min(1.0) * if is_due { 1.0 } else { UNSUSPECTED.0 };
            random.fraction() > share
        });
        let passed_over = passed_over.map(|((_, algo), _)| algo.clone()).collect();
        let (skips_mode_b, skips_legacy) = (self.owed <= 0.0, self.owed <= 0.0);
        Hints { skips_mode_b, skips_legacy, is_brief: true, passed_over, ..Hints::default() }
    }

    /// Takes note of a case's seconds, in all and on the GPU, with the hints that it got.
    pub fn spent(
        &mut self,
        direction: Direction,
        [seconds, on_gpu]: [f64; 2],
        hints: &Hints,
        checks: &[Check],
    ) {
        self.owed += seconds * (THOROUGH - f64::from(!hints.skips_legacy));
        let was_given_up = |check: &Check| check.cause == Some(Cause::TooSlow);
        let ran = checks.iter().filter(|it| it.status.ran() || was_given_up(it));
        let ran = ran.filter(|_| hints.skips_legacy).collect_vec();
        for check in &ran {
            let own = self.engines.entry((direction, check.algo.family())).or_default();
            let restart = if was_given_up(check) { RESTART } else { 0.0 };
            *own = (own.0 + on_gpu / ran.len() as f64 + restart, own.1 + 1);
        }
    }
}

/// Such a draw counts as none.
pub(super) fn was_passed_over(hints: &Hints, checks: &[Check]) -> bool {
    checks.iter().any(|check| hints.passed_over.contains(&check.algo.family()))
        && checks.iter().all(|check| !check.status.ran() && check.cause != Some(Cause::TooSlow))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Status;

    fn engine(index: usize) -> Algo {
        Algo::Engine { index: index as u32, knobs: Vec::new() }
    }

    /// The share of its cases that each engine runs, where they take these seconds.
    fn percents(seconds: &[f64], suspects: &[Algo]) -> Vec<u32> {
        let (mut large, mut random) = (LargeCases::default(), Random::new(1));
        let mut runs = vec![0; seconds.len()];
        for index in (0..100_000).flat_map(|_| 0..seconds.len()) {
            let hints = large.hints(Direction::Fwd, suspects, &mut random);
            if !hints.passed_over.contains(&engine(index)) {
                runs[index] += 1;
                let checks = [Check::new(engine(index), Status::Pass)];
                large.spent(Direction::Fwd, [seconds[index]; 2], &hints, &checks);
            }
        }
        runs.into_iter().map(|runs| (runs + 500) / 1000).collect()
    }

    #[test]
    fn a_suspect_gets_all_its_cases_and_a_slow_engine_few_but_some() {
        assert_eq!(percents(&[0.5, 1.0, 1.0, 20.0], &[engine(1)]), [20, 100, 20, 2]);
        assert_eq!(percents(&[30.0], &[]), [20]);
    }

    #[test]
    fn the_slow_lists_get_a_tenth_of_the_time_however_slow_they_are() {
        for slow in [2.0, 40.0] {
            let (mut large, mut seconds) = (LargeCases::default(), [0.0; 2]);
            for seed in 0..2000 {
                let hints = large.hints(Direction::Fwd, &[], &mut Random::new(seed));
                assert_eq!(hints.skips_legacy, hints.skips_mode_b);
                let own = if hints.skips_legacy { 1.0 } else { slow };
                large.spent(Direction::Fwd, [own; 2], &hints, &[]);
                seconds[usize::from(hints.skips_legacy)] += own;
            }
            let share = seconds[0] / (seconds[0] + seconds[1]);
            assert!((0.08..0.12).contains(&share), "{share}");
        }
    }
}

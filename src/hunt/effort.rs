//! Which of the costly questions a drawn case is asked.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;

use crate::{
    checker::Hints,
    compiler::random::Random,
    conv::{Algo, Case, Direction},
    oracle::Passes,
    outcome::{Cause, Check},
};

/// One case in this many gets the real pass too. Nearly every fault shows in the exact one.
const REAL_PASS: u64 = 4;
/// The same for the extreme pass.
const EXTREME_PASS: u64 = 8;
/// One case in this many asks heuristic mode B, which takes ten times as long as mode A.
const MODE_B: u64 = 8;
/// One glance in this many asks the legacy API, which takes as long as all the rest of it.
const LEGACY_IN_A_GLANCE: u64 = 4;
/// The same for any filter gradient in 16 bits, where that API can compile for seconds, and all
/// the worker's threads wait.
const LEGACY_THAT_IS_SLOW: u64 = 8;
/// Near a fault, where a first choice is looked for, no list is asked more seldom than this.
const NEAR_A_FAULT: u64 = 2;

/// The part of the large cases' time that goes to those that ask more than mode A. One of them can take
/// as long as fifty others, so a share of the cases would not bound that.
const THOROUGH: f64 = 0.1;
/// A large case may cost this many times what one on the median engine does. A slower engine gets
/// only as many of its cases as keep it to that on average.
const SLOWEST: f64 = 3.0;
/// One execution of a large case may take so many seconds, or this part of the hunt's time so far. Some
/// take minutes, in which all other workers get a part of the GPU.
const PATIENCE: (f64, f64) = (2.0, 0.004);
/// About the seconds that a worker takes to start again, after a case was given up.
const RESTART: f64 = 3.0;

#[derive(Default)]
pub(super) struct Effort {
    /// The seconds by which thorough large cases have had less than their part.
    owed: f64,
    /// For each engine, the GPU's seconds and the number of the other large cases that it ran.
    engines: BTreeMap<(Direction, Algo), (f64, f64)>,
}

impl Effort {
    pub fn draw(
        &self,
        case: &Case,
        is_glance: bool,
        is_near_a_fault: bool,
        random: &mut Random,
    ) -> (Passes, Hints) {
        let legacy = match (case.direction, case.input.data_type.size()) {
            (Direction::Wgrad, 2) => LEGACY_THAT_IS_SLOW,
            _ if is_glance => LEGACY_IN_A_GLANCE,
            _ => 1,
        };
        let rarest = if is_near_a_fault { NEAR_A_FAULT } else { u64::MAX };
        let [skips_mode_b, skips_legacy] = match case.is_large() {
            true => [self.owed <= 0.0; 2],
            false => [MODE_B, legacy].map(|it| random.below(it.min(rarest)) > 0),
        };
        // A reference in f64 would take a large case longer than all the rest.
        let is_real = !is_glance && !case.is_large() && random.below(REAL_PASS) == 0;
        let passes = if is_real { Passes::Both } else { Passes::Exact };
        let passes =
            if random.below(EXTREME_PASS) == 0 { passes.or(Passes::Extreme) } else { passes };
        let is_brief = case.is_large();
        let too_slow = if is_brief { self.too_slow(case.direction, random) } else { Vec::new() };
        (passes, Hints { skips_mode_b, skips_legacy, is_brief, too_slow, ..Hints::default() })
    }

    fn too_slow(&self, direction: Direction, random: &mut Random) -> Vec<Algo> {
        let mean = |(seconds, cases): &(f64, f64)| seconds / cases;
        let mut means = self.engines.values().map(mean).sorted_by(f64::total_cmp);
        let most = SLOWEST * means.nth(self.engines.len().saturating_sub(1) / 2).unwrap_or(0.0);
        let is_out = |((own, _), spent): &(&(Direction, Algo), _)| {
            *own == direction && random.fraction() * mean(*spent) > most
        };
        self.engines.iter().filter(is_out).map(|((_, algo), _)| algo.clone()).collect()
    }

    /// How long an execution of a drawn case is waited for, after so many seconds of hunting.
    pub fn patience(case: &Case, hunted: f64) -> Option<Duration> {
        case.is_large().then(|| Duration::from_secs_f64(PATIENCE.0.max(PATIENCE.1 * hunted)))
    }

    /// Takes note of a drawn case's seconds, in all and on the GPU, with the hints that it got.
    pub fn spent(
        &mut self,
        case: &Case,
        [seconds, on_gpu]: [f64; 2],
        hints: &Hints,
        checks: &[Check],
    ) {
        if !case.is_large() {
            return;
        }
        self.owed += seconds * (THOROUGH - f64::from(!hints.skips_legacy));
        let was_given_up = |it: &Check| {
            it.cause == Some(Cause::TooSlow) && !hints.too_slow.contains(&it.algo.family())
        };
        let ran = checks.iter().filter(|it| it.status.ran() || was_given_up(it));
        let ran = ran.filter(|_| hints.skips_legacy).collect_vec();
        for check in &ran {
            let own = self.engines.entry((case.direction, check.algo.family())).or_default();
            let restart = if was_given_up(check) { RESTART } else { 0.0 };
            *own = (own.0 + on_gpu / ran.len() as f64 + restart, own.1 + 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Status;

    fn large() -> Case {
        "dir=fwd type=f32 layout=nchw input=8x32x4096x4096 filter=32x32x3x3".parse().unwrap()
    }

    /// How many of 2,000 cases each engine runs, where its cases take these seconds.
    fn runs(seconds: &[f64]) -> Vec<u32> {
        let (case, mut effort, mut random) = (large(), Effort::default(), Random::new(1));
        let mut runs = vec![0; seconds.len()];
        for index in (0..2000).flat_map(|_| 0..seconds.len()) {
            let algo = Algo::Engine { index: index as u32, knobs: Vec::new() };
            let (_, hints) = effort.draw(&case, false, false, &mut random);
            if !hints.too_slow.contains(&algo) {
                runs[index] += 1;
                effort.spent(&case, [seconds[index]; 2], &hints, &[Check::new(algo, Status::Pass)]);
            }
        }
        runs
    }

    #[test]
    fn an_engine_that_is_far_slower_than_the_others_gets_fewer_large_cases_but_some() {
        let [quick, usual, slow] = runs(&[0.5, 1.0, 30.0])[..] else { panic!() };
        assert_eq!([quick, usual], [2000; 2]);
        assert!((160..240).contains(&slow), "{slow}");
        assert_eq!(runs(&[30.0]), [2000]);
    }

    #[test]
    fn the_slow_lists_of_large_cases_get_a_tenth_of_their_time_however_slow_they_are() {
        let case = large();
        for slow in [2.0, 40.0] {
            let (mut effort, mut seconds) = (Effort::default(), [0.0; 2]);
            for seed in 0..2000 {
                let (_, hints) = effort.draw(&case, false, false, &mut Random::new(seed));
                assert_eq!(hints.skips_legacy, hints.skips_mode_b);
                let own = if hints.skips_legacy { 1.0 } else { slow };
                effort.spent(&case, [own; 2], &hints, &[]);
                seconds[usize::from(hints.skips_legacy)] += own;
            }
            let share = seconds[0] / (seconds[0] + seconds[1]);
            assert!((0.08..0.12).contains(&share), "{share}");
        }
    }
}

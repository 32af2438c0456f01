//! Which of the costly questions a drawn case is asked.

use crate::{
    checker::Hints,
    compiler::random::Random,
    conv::{Case, Direction},
    oracle::Passes,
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
const THOROUGH: f64 = 0.2;

#[derive(Default)]
pub(super) struct Effort {
    /// The seconds by which thorough large cases have had less than their part.
    owed: f64,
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
        (passes, Hints { skips_mode_b, skips_legacy, ..Hints::default() })
    }

    /// Takes note of what a drawn case cost, with the hints that it got.
    pub fn spent(&mut self, case: &Case, hints: &Hints, seconds: f64) {
        if case.is_large() {
            self.owed += seconds * (THOROUGH - f64::from(!hints.skips_legacy));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slow_lists_of_large_cases_get_a_fifth_of_their_time_however_slow_they_are() {
        let case: Case =
            "dir=fwd type=f32 layout=nchw input=8x32x4096x4096 filter=32x32x3x3".parse().unwrap();
        for slow in [2.0, 40.0] {
            let (mut effort, mut seconds) = (Effort::default(), [0.0; 2]);
            for seed in 0..2000 {
                let (_, hints) = effort.draw(&case, false, false, &mut Random::new(seed));
                assert_eq!(hints.skips_legacy, hints.skips_mode_b);
                let own = if hints.skips_legacy { 1.0 } else { slow };
                effort.spent(&case, &hints, own);
                seconds[usize::from(hints.skips_legacy)] += own;
            }
            let share = seconds[0] / (seconds[0] + seconds[1]);
            assert!((0.18..0.22).contains(&share), "{share}");
        }
    }
}

//! Which of the costly questions a case is asked, and how long its answer is waited for.

use std::time::Duration;

use crate::{
    checker::Hints,
    compiler::{CaseNode, random::Random},
    conv::{Case, Direction, Selector},
    oracle::Passes,
};

/// One case in this many gets the real pass too. Nearly every fault shows in the exact one.
const REAL_PASS: u64 = 4;
/// The same for the extreme pass.
const EXTREME_PASS: u64 = 8;
/// One case in this many asks heuristic mode B, which takes ten times as long as mode A.
const MODE_B: u64 = 8;
/// Of the cases that run only first choices, one in this many asks the legacy API, which doubles its time.
const LEGACY_BESIDE_FIRST_CHOICES: u64 = 4;
/// The same for any filter gradient in 16 bits, where that API can compile for seconds, and all
/// the worker's threads wait.
const LEGACY_THAT_IS_SLOW: u64 = 8;
/// Near a fault, where a first choice is looked for, no list is asked more seldom than this.
const NEAR_A_FAULT: u64 = 2;

/// An execution of a case that may be slow gets so many seconds where it is drawn, and so many in a job.
/// Some take minutes, in which all other workers get only a part of the GPU.
const PATIENCE: [f64; 2] = [2.0, 20.0];
/// Or else this part of the hunt's time so far, up to so many seconds.
const GROWING_PATIENCE: (f64, f64) = (0.004, 60.0);

/// When the case is given up with no blame, after so many seconds of hunting.
pub(super) fn patience(case: &Case, is_of_a_job: bool, hunted: f64) -> Option<Duration> {
    let (share, most) = GROWING_PATIENCE;
    let seconds = (share * hunted).clamp(PATIENCE[usize::from(is_of_a_job)], most);
    case.may_be_slow().then(|| Duration::from_secs_f64(seconds))
}

pub(super) fn passes(case: &Case, is_glance: bool, random: &mut Random) -> Passes {
    // A reference in f64 would take a large case longer than all the rest.
    let is_real = !is_glance && !case.is_large() && random.below(REAL_PASS) == 0;
    let passes = if is_real { Passes::Both } else { Passes::Exact };
    if random.below(EXTREME_PASS) == 0 { passes.or(Passes::Extreme) } else { passes }
}

/// For a case that is not large.
pub(super) fn hints(
    CaseNode { case, settings }: &CaseNode,
    is_glance: bool,
    is_near_a_fault: bool,
    random: &mut Random,
) -> Hints {
    let has_only_first_choices = settings.algo == [Selector::Heuristic];
    let legacy = match (case.direction, case.input.data_type.size()) {
        (Direction::Wgrad, 2) => LEGACY_THAT_IS_SLOW,
        _ if is_glance || has_only_first_choices => LEGACY_BESIDE_FIRST_CHOICES,
        _ => 1,
    };
    let rarest = if is_near_a_fault { NEAR_A_FAULT } else { u64::MAX };
    let [skips_mode_b, skips_legacy] = [MODE_B, legacy].map(|it| random.below(it.min(rarest)) > 0);
    // A long sum takes hundreds of thin rounds, and the first has its end, where remainders go missing.
    let is_brief =
        settings.algo.contains(&Selector::Knobs) || (has_only_first_choices && skips_legacy);
    Hints { skips_mode_b, skips_legacy, is_brief, ..Hints::default() }
}

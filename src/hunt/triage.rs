//! From one failure to a fault: shrink it, learn its condition, and find the engines that share it.

use std::slice;

use itertools::Itertools;

use super::{
    crossing,
    lab::Lab,
    probes::{Probing, is_heavy},
    replay::Replay,
    study::{Studied, conclude, study},
};
use crate::{
    compiler::random::Random,
    conv::{Algo, Case, Selector, feature::FEATURES, fusion::Activation},
    fault::{Age, Example, Fault, Symptom, families},
    framework::{Platform, unsent},
    oracle::Status,
    outcome::Reach,
    shrink::{Answer, each_reset, scale_down, shrink},
};

/// Passing cases beside a fault's example, on which another engine must pass too to share the fault.
const NEAR_MISSES: usize = 6;

/// There is no fault where the failure does not come again. Its name is only a part of one.
pub(super) fn triage(lab: &Lab<'_>, first: &Example, random: Random) -> Option<Studied> {
    let replay = &mut Replay::new(lab, first);
    for other in lab.faults.iter().filter(|it| it.has_graph_of(&first.case)) {
        if let Some(example) = borrow_condition(replay, other)? {
            let mut fault = Fault::new(first.clone(), engine(replay, example)?, lab.stack);
            fault.kernels.extend(replay.failures().flat_map(|it| families(&it.check.kernels)));
            (fault.condition, fault.score) = (other.condition.clone(), other.score);
            return Some((fault, Vec::new()));
        }
    }
    // What took a worker down has done so twice already.
    if !replay.symptom.is_fatal()
        && replay.answers(slice::from_ref(&first.case))?[0] != Answer::Fails
    {
        return None;
    }
    let smallest = smallest(replay);
    replay.answers(&siblings(replay, &smallest));
    let example = replay.failures().find(|it| it.case == smallest).unwrap_or_else(|| first.clone());
    let own = engine(replay, &smallest).unwrap_or_else(|| first.check.algo.clone());
    let mut probing = Probing::new(lab, Fault::new(example, own.clone(), lab.stack), random);
    probing.take(&first.case, slice::from_ref(&first.check), Age::Fitted);
    replay.log.iter().for_each(|(case, checks)| _ = probing.take(case, checks, Age::Fitted));
    study(&mut probing, lab.typical);
    // On its way down it may have met the kernels of another fault.
    let inside = probing
        .failures
        .iter()
        .chain([probing.fault.smallest()])
        .filter(|it| probing.fault.condition.holds(&it.case));
    probing.fault.kernels = inside.flat_map(|it| families(&it.check.kernels)).collect();
    let is_first_inside = probing.fault.strikes(&first.case, &first.check);
    if !widen(replay, &mut probing.fault, &own).unwrap_or(replay.symptom.status != Status::Timeout)
    {
        return None;
    }
    probing
        .failures
        .extend(is_first_inside.then(|| without_idle_settings(replay)).flatten().flatten());
    let (fault, mut leads) = conclude(probing);
    leads.retain(|lead| lead.case != first.case);
    leads.extend((!is_first_inside).then(|| first.clone()));
    Some((fault, leads))
}

/// The first failure, without each setting that no framework sends and that it does not need.
fn without_idle_settings(replay: &Replay<'_>) -> Option<Option<Example>> {
    let (first, mut best) = (replay.first, None::<Example>);
    let unusual = |case: &Case| unsent(case, &first.check.algo, Platform::default()).len();
    'again: loop {
        let start = replay.candidate(&best.as_ref().unwrap_or(first).case);
        for plain in each_reset(&start).filter(|plain| unusual(&plain.case) < unusual(&start.case))
        {
            let checks = replay
                .checks(slice::from_ref(&plain.case), &[first.check.algo.family().selector()])?;
            if let Some(check) = replay.recurrence(&first.check.algo.family(), &checks[0]) {
                best = Some(first.varied(&plain.case, check));
                continue 'again;
            }
        }
        return Some(best);
    }
}

/// Tries an earlier fault's condition on the failure, which takes a few runs where shrinking takes
/// dozens. If it fits, this gives a case that fails.
fn borrow_condition<'a>(replay: &mut Replay<'a>, fault: &'a Fault) -> Option<Option<&'a Case>> {
    let first = replay.first;
    let (case, start) = (&first.case, replay.candidate(&first.case));
    let is_found = !fault.evidence.rows().is_empty();
    if !is_found
        || !fault.score.is_tested
        || fault.condition.is_empty()
        || !fault.condition.holds(case)
        || case.is_large()
    {
        return Some(None);
    }
    replay.log.clear();
    let mut fails_just_first = |cases: Vec<Case>| {
        let answers = replay.answers(&cases)?;
        Some(answers.iter().positions(|&answer| answer == Answer::Fails).eq([0]))
    };
    // It fails on the fault's own example, and on none of its near misses.
    let (example, symptom) = (&fault.smallest().case, Symptom::of(&first.check));
    let near_misses = near_misses(fault);
    let cases = [example].into_iter().chain(&near_misses);
    let cases = cases.filter_map(|other| crossing::in_direction(other, case.direction));
    if fault.symptoms.contains(&symptom) && fails_just_first(cases.collect())? {
        return Some(Some(example));
    }
    // The fault hangs on one unusual setting, without which this failure is gone too.
    let is_a_setting = FEATURES.iter().any(|it| it.expression == fault.condition.to_string())
        && fault.symptoms.iter().any(|own| own.is_akin(symptom));
    match each_reset(&start).find(|plain| is_a_setting && !fault.condition.holds(&plain.case)) {
        Some(plain) => Some(fails_just_first(vec![case.clone(), plain.case])?.then_some(case)),
        None => Some(None),
    }
}

/// Drops axes and lowers numbers in turn, until neither helps or the hunt is over.
pub(super) fn smallest(replay: &mut Replay<'_>) -> Case {
    let (mut best, mut is_shrunk) = (replay.first.case.clone(), false);
    // Where a failure costs a worker and a pass next to nothing, it pays to search from below.
    if best.is_large() {
        best = scale_down(replay.candidate(&best), replay).case;
    } else if replay.symptom.is_fatal() {
        best = replay.first_failing(crossing::skeletons(&best)).flatten().unwrap_or(best);
    }
    while !best.is_large() {
        (best, is_shrunk) = match replay.first_failing(crossing::flatter(&best)).flatten() {
            Some(case) => (case, false),
            None if is_shrunk => break,
            None => (shrink(replay.candidate(&best), replay).smallest.case, true),
        };
    }
    best
}

fn siblings(replay: &Replay<'_>, example: &Case) -> Vec<Case> {
    let mut siblings = crossing::siblings(example);
    if replay.symptom.is_fatal() || is_heavy(example) {
        // These seldom matter, and each try would cost a worker or seconds.
        let activations = [example.fusion.activation, Activation::NONE];
        siblings.retain(|other| {
            (other.math, other.mode) == (example.math, example.mode)
                && activations.contains(&other.fusion.activation)
        });
    }
    siblings.retain(|other| !replay.is_explained(other));
    siblings
}

/// The passing cases outside its condition that are most like its example, each unlike in its own way.
fn near_misses(fault: &Fault) -> Vec<Case> {
    let example = &fault.smallest().case;
    let differences = |case: &Case| {
        FEATURES.iter().positions(|it| (it.read)(case) != (it.read)(example)).collect_vec()
    };
    let passing = fault
        .evidence
        .rows()
        .iter()
        .filter(|row| row.failed == 0 && !fault.condition.holds(&row.case));
    // Shrinking tries the nearest last.
    let nearest =
        passing.rev().map(|row| (differences(&row.case), &row.case)).sorted_by_key(|it| it.0.len());
    nearest.unique_by(|it| it.0.clone()).take(NEAR_MISSES).map(|it| it.1.clone()).collect()
}

/// The engine with all its settings or, where only a named one failed, with the knobs that matter.
fn engine(replay: &Replay<'_>, example: &Case) -> Option<Algo> {
    let (Algo::Engine { index, knobs }, Some(Reach::Direct)) =
        (&replay.first.check.algo, replay.first.check.reach)
    else {
        return Some(replay.first.check.algo.family());
    };
    let example = crossing::in_direction(example, replay.first.case.direction)?;
    let mut kept = knobs.clone();
    for knob in knobs {
        let fewer: Vec<_> = kept.iter().copied().filter(|other| other != knob).collect();
        let algo = Algo::Engine { index: *index, knobs: fewer.clone() };
        if replay
            .recurrence(&algo, &replay.checks(slice::from_ref(&example), &[algo.selector()])?[0])
            .is_some()
        {
            kept = fewer;
        }
    }
    Some(Algo::Engine { index: *index, knobs: kept })
}

/// Runs all engines on the example. Those that fail there, and on no near miss, share the fault. This
/// says whether its own did fail.
fn widen(replay: &Replay<'_>, fault: &mut Fault, own: &Algo) -> Option<bool> {
    let case = fault.smallest().case.clone();
    // Some engines would take minutes on a heavy case.
    let everything = [
        if is_heavy(&case) { Selector::Heuristic } else { Selector::All },
        replay.first.check.algo.selector(),
    ];
    let mut checks = replay.patient_checks(&case, &everything)?;
    if replay.recurrence(own, &checks).is_none() {
        // Another fault has kept it from running among the others.
        checks = replay.patient_checks(&case, &everything[1..])?;
    }
    let mut alike: Vec<_> =
        checks.iter().filter(|check| Symptom::of(check) == replay.symptom).collect();
    alike.retain(|check| {
        own.includes(&check.algo) || !replay.lab.faults.iter().any(|it| it.strikes(&case, check))
    });
    let others = alike
        .iter()
        .filter(|check| !own.includes(&check.algo))
        .map(|check| check.algo.selector())
        .collect_vec();
    if !others.is_empty() {
        let missed = replay.checks(&near_misses(fault), &others)?.concat();
        alike.retain(|check| {
            own.includes(&check.algo) || replay.recurrence(&check.algo, &missed).is_none()
        });
    }
    for check in &alike {
        fault.kernels.extend(families(&check.kernels));
        if !own.includes(&check.algo) {
            fault.add_engine(case.direction, &check.algo.family());
        }
    }
    let Some(best) =
        alike.iter().map(|check| replay.first.varied(&case, check)).min_by_key(Example::obscurity)
    else {
        return Some(false);
    };
    (fault.reach, fault.examples) = (best.reach(), vec![best]);
    Some(true)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::{
        compiler::{CaseNode, Program, compile, parse_case},
        outcome::Check,
    };

    const SMALL: &str = "type=f16 input=3x4x9x9 filter=2x4x3x3 pad=2x11 stride=2";

    fn is_padded(case: &Case) -> bool {
        case.geometry.axes().iter().any(|axis| axis.pad >= 5)
    }

    /// Triages a failure of `algo` in a library whose algorithms are all wrong on the same cases, and
    /// counts the runs. It answers for so many.
    fn triaged(
        (line, is_wrong): (&str, fn(&Case) -> bool),
        algo: &str,
        faults: &[Fault],
        most: usize,
    ) -> (Option<Studied>, usize) {
        let (algo, runs): (Algo, _) = (algo.parse().unwrap(), Cell::new(0));
        let check = |case: &Case| {
            Check::new(algo.clone(), if is_wrong(case) { Status::Wrong } else { Status::Pass })
        };
        let run = |all: &[CaseNode]| {
            runs.set(runs.get() + all.len());
            (runs.get() <= most).then(|| all.iter().map(|it| vec![check(&it.case)]).collect())
        };
        let space = "input = [1..4, 1..4, 6, 7]  filter = [2, _, 1..3, 1]  pad = [0..8, 0 | 6]  stride = 1 | 2";
        let typical = Vec::from_iter(
            compile(&Program::inline(space)).unwrap().cases.into_iter().map(|it| it.case),
        );
        let node = parse_case(line).unwrap();
        let first = Example::new(&node.case, &node.settings, &check(&node.case), None);
        let lab = Lab {
            run: &run,
            faults,
            typical: &typical,
            stack: Default::default(),
            has_hung: false.into(),
        };
        (triage(&lab, &first, Random::new(1)), runs.get())
    }

    #[test]
    fn a_failure_is_shrunk_to_its_edge_and_another_engine_borrows_that() {
        let (fault, leads) = triaged((SMALL, is_padded), "fft", &[], usize::MAX).0.unwrap();
        assert_eq!(
            (&*fault.summary(), leads.len(), fault.score.is_tested),
            ("fwd is wrong when max(pad) >= 5.", 0, true)
        );
        assert!(fault.smallest().line().ends_with("input=1x1x1 filter=1x1x1 pad=5 algo=fft"));
        let (other, runs) =
            triaged((SMALL, is_padded), "gemm", slice::from_ref(&fault), usize::MAX);
        assert!(fault.is_same(&other.unwrap().0) && runs <= 1 + NEAR_MISSES, "{runs}");
    }

    #[test]
    fn work_that_is_cut_short_gives_a_fault_that_is_not_tested() {
        let (fault, _) = triaged((SMALL, is_padded), "fft", &[], 12).0.unwrap();
        assert!(!fault.score.is_tested && fault.to_string().contains("tested = false"), "{fault}");
    }

    #[test]
    fn the_limit_that_a_large_case_crosses_is_found_in_a_few_dozen_cases() {
        let is_past = |case: &Case| case.shape(crate::conv::Role::Input).elements() >= 1 << 31;
        let large = "type=f16 input=8x32x5376x2370 filter=32x32x3x3 pad=1";
        let (triaged, runs) = triaged((large, is_past), "fft", &[], usize::MAX);
        assert_eq!(triaged.unwrap().0.condition.to_string(), "product(input) >= 2^31");
        assert!(runs <= 60, "{runs}");
    }
}

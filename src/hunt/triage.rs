//! From one failure to a fault: shrink it, learn its condition, and find the engines that share it.

use std::slice;

use itertools::Itertools;

use super::{
    crossing,
    replay::{Replay, Run},
};
use crate::{
    compiler::random::Random,
    conv::{Algo, Case, Selector, fusion::Activation},
    fault::{Clause, Demand, Example, Fault, Symptom},
    framework::{Platform, unsent},
    outcome::Reach,
    shrink::{Answer, each_reset, shrink},
};

/// Fresh cases on which a condition is tested; fewer where each takes cuDNN's compiler a second.
const PROBES: usize = 96;
const COMPILED_PROBES: usize = 16;
/// Probes that run side by side. Each might take a worker down, and then the rest are left out.
const PROBES_AT_ONCE: usize = 8;
/// The workers that a crash's probes may cost: while none has passed inside a condition, and in all.
const FATAL_PROBES: [usize; 2] = [3, 7];
/// Failures outside the condition that are handed on, each to be shrunk by itself.
const LEADS: usize = 2;

/// A fault without a name yet, and failures near it that it does not explain.
pub(super) type Triaged = (Fault, Vec<Example>);

/// `drawn` are typical cases of the space, whose parts the fresh cases are made of. There is
/// no fault where the failure does not come again, or the hunt is over.
pub(super) fn triage(
    run: Run<'_>,
    first: &Example,
    found: &[Fault],
    drawn: &[Case],
    seed: u64,
) -> Option<Triaged> {
    let replay = &mut Replay::new(run, first, found);
    for fault in found.iter().filter(|fault| fault.has_graph_of(&first.case)) {
        if let Some(example) = borrow_condition(replay, fault)? {
            let (engine, clause) = (engine(replay, example)?, fault.clause()?.clone());
            return Some((Fault::learnt(first.clone(), engine, clause), Vec::new()));
        }
    }
    // What took a worker down has done so twice already.
    if !replay.symptom.is_fatal()
        && replay.answers(slice::from_ref(&first.case))?[0] != Answer::Fails
    {
        return None;
    }
    let smallest = smallest(replay)?;
    let (clause, mut leads) = condition(replay, &smallest, drawn, &mut Random::new(seed))?;
    let mut fault = widen(replay, smallest, clause)?;
    if !fault.condition.holds(&first.case) {
        leads.push(first.clone());
    } else {
        fault.consider(first);
        if let Some(plain) = without_idle_settings(replay)? {
            fault.consider(&plain);
        }
    }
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
    let Some(clause) = fault.clause().filter(|it| !it.0.is_empty() && it.holds(case)) else {
        return Some(None);
    };
    let mut fails_just_first = |cases: Vec<Case>| {
        let answers = replay.answers(&cases)?;
        Some(answers.iter().positions(|&answer| answer == Answer::Fails).eq([0]))
    };
    // It fails on the fault's own example, and on none of its near misses.
    let (example, symptom) = (&fault.smallest().case, Symptom::of(&first.check));
    let cases = [example].into_iter().chain(&fault.near_misses);
    let cases = cases.filter_map(|other| crossing::in_direction(other, case.direction));
    if fault.symptoms.contains(&symptom) && fails_just_first(cases.collect())? {
        return Some(Some(example));
    }
    // The fault hangs on one unusual setting, without which this failure is gone too.
    let is_a_setting = matches!(&clause.0[..], [atom] if atom.demand == Demand::Flag)
        && fault.symptoms.iter().any(|own| own.is_akin(symptom));
    match each_reset(&start).find(|plain| is_a_setting && !clause.holds(&plain.case)) {
        Some(plain) => Some(fails_just_first(vec![case.clone(), plain.case])?.then_some(case)),
        None => Some(None),
    }
}

/// Drops axes and lowers numbers in turn, until neither helps.
fn smallest(replay: &mut Replay<'_>) -> Option<Case> {
    let (mut best, mut is_shrunk) = (replay.first.case.clone(), false);
    // Where a failure costs a worker and a pass next to nothing, it pays to search from below.
    if replay.symptom.is_fatal() {
        best = replay.first_failing(crossing::skeletons(&best))?.unwrap_or(best);
    }
    loop {
        (best, is_shrunk) = match replay.first_failing(crossing::flatter(&best))? {
            Some(case) => (case, false),
            None if is_shrunk => return Some(best),
            None => {
                let start = replay.candidate(&best);
                let shrunk = shrink(start, replay);
                (shrunk.finished.then_some(shrunk.smallest.case)?, true)
            }
        };
    }
}

/// Learns the condition, and tests it on fresh cases on both sides.
fn condition(
    replay: &mut Replay<'_>,
    example: &Case,
    drawn: &[Case],
    random: &mut Random,
) -> Option<(Clause, Vec<Example>)> {
    let mut siblings = crossing::siblings(example);
    if replay.symptom.is_fatal() {
        // These seldom matter, and each try would cost a worker.
        let activations = [example.fusion.activation, Activation::NONE];
        siblings.retain(|other| {
            (other.math, other.mode) == (example.math, example.mode)
                && activations.contains(&other.fusion.activation)
        });
    }
    let answers = replay.answers(&siblings)?;
    let judged = siblings
        .into_iter()
        .zip(answers)
        .filter(|(_, it)| matches!(it, Answer::Fails | Answer::Passes));
    let siblings: Vec<_> = judged.map(|(case, answer)| (case, answer == Answer::Fails)).collect();
    let mut clause = Clause::learn(example, &replay.first.case, &siblings, &replay.passes);
    let known = replay.passes.len();
    let failures = probe(replay, (example, &clause), drawn, random)?;
    let fails = failures.iter().map(|it| it.case.clone());
    let mut fails = Vec::from_iter(fails.chain([example.clone(), replay.first.case.clone()]));
    clause.isolate(example, &fails, &replay.passes[known..]);
    fails.retain(|case| clause.holds(case));
    clause.narrow(&fails, &replay.passes[known..]);
    clause.confine(example, &fails, &replay.passes[known..]);
    let leads = failures.into_iter().filter(|it| !clause.holds(&it.case)).take(LEADS).collect();
    Some((clause, leads))
}

/// The failures among fresh cases: some near the example, and some ordinary ones within the condition.
/// A failure that costs a worker gets ordinary ones until one passes, and then that one with each size
/// of the example in turn, so that few fail.
fn probe(
    replay: &mut Replay<'_>,
    (example, clause): (&Case, &Clause),
    drawn: &[Case],
    random: &mut Random,
) -> Option<Vec<Example>> {
    let is_fatal = replay.symptom.is_fatal();
    let count = if replay.compiles() { COMPILED_PROBES } else { PROBES };
    let (mut failures, known) = (Vec::new(), replay.passes.len());
    let (mut turns, mut tried) = (0..4 * count, 0);
    while tried < count {
        let passes = &replay.passes[known..];
        let fresh = turns.by_ref().filter_map(|turn| {
            if is_fatal && !passes.is_empty() {
                // It goes on from a pass, so a failure is that size's doing.
                let passed = &passes[random.below(passes.len().min(9) as u64) as usize];
                let nearer = crossing::toward(passed, example, turn)?;
                return (nearer != *passed && clause.holds(&nearer)).then_some(nearer);
            } else if !is_fatal && turn % 3 < 2 {
                return crossing::near(example, drawn, random);
            }
            let ordinary = drawn.get(random.below(drawn.len() as u64) as usize)?;
            crossing::within(ordinary, example, clause, random)
        });
        let at_once = if is_fatal { 1 } else { PROBES_AT_ONCE };
        let some = Vec::from_iter(fresh.filter(|case| !replay.is_explained(case)).take(at_once));
        if some.is_empty() {
            break;
        }
        tried += some.len();
        let mut is_down = false;
        for (case, checks) in some.iter().zip(replay.checks(&some, &replay.first.settings.algo)?) {
            replay.answer(case, &checks);
            let again = replay.recurrence(&replay.first.check.algo, &checks);
            failures.extend(again.map(|check| replay.first.varied(case, check)));
            is_down |= checks
                .iter()
                .any(|check| Symptom::of(check).is_fatal() && Symptom::of(check) != replay.symptom);
        }
        let budget = FATAL_PROBES[usize::from(replay.passes.len() > known || clause.0.is_empty())];
        if is_down || is_fatal && failures.len() >= budget {
            break;
        }
    }
    Some(failures)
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

/// Runs all engines on the example. Those that fail there, and on no near miss, share the fault.
fn widen(replay: &Replay<'_>, case: Case, clause: Clause) -> Option<Fault> {
    let own = engine(replay, &case)?;
    let everything = [Selector::All, replay.first.check.algo.selector()];
    let mut checks = replay.patient_checks(&case, &everything)?;
    if replay.recurrence(&own, &checks).is_none() {
        // Another fault has kept it from running among the others.
        checks = replay.patient_checks(&case, &everything[1..])?;
    }
    let mut alike: Vec<_> =
        checks.iter().filter(|check| Symptom::of(check) == replay.symptom).collect();
    let near_misses =
        (0..clause.0.len()).filter_map(|position| clause.near_miss(position, &replay.passes));
    let near_misses: Vec<_> = near_misses.cloned().collect();
    let others: Vec<_> = alike
        .iter()
        .filter(|check| !own.includes(&check.algo))
        .map(|check| check.algo.selector())
        .collect();
    if !others.is_empty() {
        let missed = replay.checks(&near_misses, &others)?.concat();
        alike.retain(|check| {
            own.includes(&check.algo) || replay.recurrence(&check.algo, &missed).is_none()
        });
    }
    let examples = alike.iter().map(|check| replay.first.varied(&case, check));
    let mut fault = Fault::learnt(examples.min_by_key(Example::obscurity)?, own.clone(), clause);
    let others = alike.iter().filter(|check| !own.includes(&check.algo));
    fault.engines.extend(others.map(|check| (case.direction, check.algo.family())));
    fault.near_misses = near_misses;
    Some(fault)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::{
        compiler::{CaseNode, Program, compile, parse_case},
        oracle::Status,
        outcome::Check,
    };

    /// Triages a failure of `algo` in a library whose algorithms are all wrong from a padding of 5.
    fn triaged(algo: &str, found: &[Fault]) -> (Option<Triaged>, usize) {
        let (algo, runs): (Algo, _) = (algo.parse().unwrap(), Cell::new(0));
        let check = |case: &Case| {
            let is_wrong = case.geometry.axes().iter().any(|axis| axis.pad >= 5);
            Check::new(algo.clone(), if is_wrong { Status::Wrong } else { Status::Pass })
        };
        let run = |all: &[CaseNode]| {
            runs.set(runs.get() + all.len());
            Some(all.iter().map(|it| vec![check(&it.case)]).collect())
        };
        let space = "input = [1..4, 1..4, 6]  filter = [2, _, 1..3]  pad = 0..8  stride = 1 | 2";
        let drawn = Vec::from_iter(
            compile(&Program::inline(space)).unwrap().cases.into_iter().map(|it| it.case),
        );
        let node = parse_case("type=f16 input=3x4x9x9 filter=2x4x3x3 pad=2x11 stride=2").unwrap();
        let first = Example::new(&node.case, &node.settings, &check(&node.case), None);
        (triage(&run, &first, found, &drawn, 1), runs.get())
    }

    #[test]
    fn a_failure_is_shrunk_to_its_edge_and_another_engine_borrows_that() {
        let (fault, leads) = triaged("fft", &[]).0.unwrap();
        assert_eq!((&*fault.summary(), leads.len()), ("fwd is wrong when max(pad) >= 5.", 0));
        assert!(fault.smallest().line().ends_with("input=1x1x1 filter=1x1x1 pad=5 algo=fft"));
        let (other, runs) = triaged("gemm", slice::from_ref(&fault));
        assert!(fault.is_same(&other.unwrap().0));
        assert_eq!(runs, 2);
    }
}

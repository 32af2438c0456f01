//! Whether a known fault is there on this library and GPU: its examples, then fresh cases.

use itertools::Itertools;

use super::{
    crossing,
    lab::{Lab, node},
    probes::{Cost, Probing, Quota},
    study::study,
    triage::triage,
};
use crate::{
    compiler::{CaseNode, random::Random},
    conv::{Algo, NamedAlgo, Selector},
    fault::{Age, Example, Fault, Row, Score},
    journal::Fate,
    oracle::Status,
    plumbing::counted,
};

/// It has narrowed if so many fresh checks inside it pass, and it strikes this much less often than it says.
const PASSES: u32 = 3;
const RARER: f64 = 0.6;
/// A condition with less precision than this is a wide one.
const SHARP: f64 = 0.9;
/// One that has not shown gets so many times the rounds.
const PERSISTENCE: usize = 3;

/// The fault as it is here, with what became of it and why.
pub(super) type Rechecked = (Fault, Fate, String);

fn budget(cost: Cost) -> (usize, Quota) {
    match cost {
        Cost::Little => (2, [36, 0, 18]),
        Cost::Compiling => (2, [6, 0, 3]),
        Cost::Worker => (1, [2, 0, 2]),
        Cost::Seconds => (1, [2, 0, 1]),
    }
}

/// There is no answer if the hunt ends first.
pub(super) fn recheck(lab: &Lab<'_>, known: &Fault, random: Random) -> Option<Rechecked> {
    let unable = |why: &str| Some((known.clone(), Fate::NotRechecked, why.to_owned()));
    let is_of_the_cpu =
        |algo: &Algo| matches!(algo, Algo::Named(NamedAlgo::Direct | NamedAlgo::Im2col));
    if lab.stack.cudnn.is_none() && !known.engines.iter().any(|(_, algo)| is_of_the_cpu(algo)) {
        return unable("the CPU device has none of its engines");
    }
    let probing = &mut Probing::new(lab, known.clone(), random);
    probing.learns_kernels = known.kernels.is_empty();
    let Examples { has_mended_example, lacks_memory } = examples(lab, probing)?;
    let still_failing = probing.failures.len();
    if lacks_memory && still_failing == 0 {
        return unable("an example does not fit the memory limit");
    }
    if has_mended_example || still_failing == 0 {
        edges(probing)?;
    }
    let mut round = 0;
    while round < budget(probing.cost).0 * if probing.failures.is_empty() { PERSISTENCE } else { 1 }
    {
        probing.round(None, budget(probing.cost).1)?;
        round += 1;
    }
    probing.fault.rescore(probing.others.iter().copied());
    // The kernels of one direction would disown the failures of another.
    let has_shown = |direction| probing.failures.iter().any(|it| it.case.direction == direction);
    if !known.engines.iter().all(|(direction, _)| has_shown(*direction)) {
        probing.fault.kernels.clone_from(&known.kernels);
    }

    let rows = probing.fault.evidence.rows();
    let inside = rows.iter().filter(|row| known.condition.holds(&row.case)).collect_vec();
    let sum = |rows: &[&Row]| {
        rows.iter().fold((0, 0), |(failed, passed), row| (failed + row.failed, passed + row.passed))
    };
    let (failed, passed) = sum(&inside);
    let (fresh_failed, fresh_passed) =
        sum(&inside.iter().copied().filter(|row| row.age == Age::Fresh).collect_vec());
    let tally =
        format!("{failed} of {} inside its condition failed", counted(failed + passed, "check"));
    // How often a wide condition strikes depends on how the cases are drawn.
    let claimed = known.score.precision.unwrap_or(1.0);
    let is_rarer = claimed >= SHARP
        && fresh_passed >= PASSES
        && f64::from(fresh_failed) < RARER * claimed * f64::from(fresh_failed + fresh_passed);
    let fate = match (failed, passed) {
        _ if rows.is_empty() && known.kernels.is_empty() => {
            return unable("none of its engines ran");
        }
        _ if rows.is_empty() => {
            return unable(&format!(
                "no kernel that ran matches `{}`",
                known.kernels.iter().join("` or `")
            ));
        }
        (0, 0) => {
            return Some((
                probing.fault.clone(),
                Fate::Gone,
                "its kernels now run only outside its condition".to_owned(),
            ));
        }
        (0, _) => Fate::Gone,
        // A narrower condition could rule out the example that did not run.
        _ if lacks_memory => Fate::StillThere,
        _ if has_mended_example || is_rarer => match narrowed(lab, probing, still_failing)? {
            Some(fault) => {
                let detail = format!("to {}", fault.condition);
                return Some((fault, Fate::Narrowed, detail));
            }
            None => Fate::StillThere,
        },
        _ => Fate::StillThere,
    };
    Some((probing.fault.clone(), fate, tally))
}

#[derive(Default)]
struct Examples {
    has_mended_example: bool,
    /// Whether one did not show the fault, and one of its engines had no room to run it.
    lacks_memory: bool,
}

/// Runs them, the costly ones until one fails.
fn examples(lab: &Lab<'_>, probing: &mut Probing<'_>) -> Option<Examples> {
    let examples = probing.fault.examples.clone();
    let mut seen = Examples::default();
    for example in &examples {
        if probing.cost >= Cost::Worker && !probing.failures.is_empty() {
            break;
        }
        let mut checks =
            lab.try_out(vec![node(&example.case, example, &example.settings.algo)])?.concat();
        let (fault, case) = (&probing.fault, &example.case);
        let mut lacks_memory = checks.iter().any(|it| {
            it.status == Status::NoMemory
                && (matches!(it.algo, Algo::Step(_)) || fault.has_engine_of(case, it))
        });
        // Another cuDNN may give its kernels another engine's number.
        if !fault.kernels.is_empty()
            && !lacks_memory
            && !case.is_large()
            && checks.iter().all(|it| !it.status.ran() || !fault.is_run_by(case, it))
        {
            let all: CaseNode = node(case, example, &[Selector::All]);
            checks = lab.try_out(vec![all])?.concat();
            lacks_memory = checks.iter().any(|it| it.status == Status::NoMemory)
                && checks.iter().all(|it| !it.status.ran() || !fault.is_run_by(case, it));
        }
        if !probing.take(case, &checks, Age::Example) {
            seen.has_mended_example |= probing.fault.evidence.has(case);
            seen.lacks_memory |= lacks_memory;
        }
    }
    Some(seen)
}

/// Looks for an edge that has moved, until the fault shows.
fn edges(probing: &mut Probing<'_>) -> Option<()> {
    let fault = &probing.fault;
    let grown = fault.examples.iter().filter(|it| !it.case.is_large()).flat_map(
        |Example { case, check, .. }| {
            let ran = fault.evidence.rows().iter().find(|row| row.case == *case);
            crossing::grown(case)
                .into_iter()
                .map(move |grown| (grown, ran.map_or(&check.algo, |row| &row.algo).clone()))
        },
    );
    let grown = grown.filter(|(case, _)| fault.condition.holds(case)).collect_vec();
    let at_once = if probing.cost >= Cost::Worker { 2 } else { 8 };
    for some in
        grown.chunks(at_once).take(if probing.cost == Cost::Little { usize::MAX } else { 12 })
    {
        if probing.run(some, Age::Fitted)? > 0 {
            break;
        }
    }
    Some(())
}

/// The fault with a condition that rules out some of the passes, if there is one.
fn narrowed(lab: &Lab<'_>, probing: &Probing<'_>, still_failing: usize) -> Option<Option<Fault>> {
    let old = &probing.fault;
    let mut new = Probing::new(lab, Fault { summary: None, ..old.clone() }, probing.random);
    new.cost = probing.cost;
    new.fault.examples = probing.failures[..still_failing].to_vec();
    if still_failing == 0 {
        let inside = probing.failures.iter().filter(|it| old.condition.holds(&it.case));
        let Some(first) = inside.min_by(|a, b| a.size().total_cmp(&b.size())) else {
            return Some(None);
        };
        let shrunk = triage(lab, first, probing.random)
            .map(|it| it.0)
            .filter(|it| old.condition.holds(&it.smallest().case));
        let shrunk = shrunk
            .unwrap_or_else(|| Fault::new(first.clone(), first.check.algo.family(), lab.stack));
        shrunk.evidence.rows().iter().for_each(|row| new.fault.evidence.add(row.clone()));
        new.fault.examples = vec![shrunk.smallest().clone()];
    }
    study(&mut new, lab.typical);
    // The study may have been cut short.
    lab.try_out(Vec::new())?;
    let mut fault = new.fault;
    let mut cases = fault.evidence.rows().iter().map(|row| &row.case).chain(lab.typical);
    if cases.any(|case| fault.condition.holds(case) && !old.condition.holds(case)) {
        fault.condition = old.condition.and(&fault.condition);
        fault.score = Score::default();
        fault.rescore(new.others.iter().copied());
    }
    let is_ruled_out =
        |row: &&Row| old.condition.holds(&row.case) && !fault.condition.holds(&row.case);
    let (failing, passing): (Vec<_>, Vec<_>) =
        fault.evidence.rows().iter().filter(is_ruled_out).partition(|row| row.failed > 0);
    // Failures that it left out would come back as new.
    let is_better = fault.score.is_tested && passing.len() > 20 * failing.len();
    Some(is_better.then_some(fault))
}

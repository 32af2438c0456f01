//! The exact pass: dense integers first, and thin data for what they leave open.

use super::{guards::run_guarded, mismatch::describe, series};
use crate::{
    checker::{
        covered::Launch,
        planned::{Planned, standing},
        run::Executor,
    },
    device::DeviceError,
    oracle::{Data, Dataset, ExactVerdict, Limits, Part, Status, Tally},
    outcome::{Check, Exactness},
};

/// What one set of integer data showed of an engine.
#[derive(Clone, Copy)]
struct Showing {
    verdict: ExactVerdict,
    /// Whether some element was sharp enough for its being right to mean something.
    sharp: bool,
}

pub(super) fn exact_pass(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let (wide, mut sets): (Vec<_>, Vec<_>) =
        Data::dense_sets(executor.cx.case).into_iter().partition(|&data| data == Data::Wide);
    if executor.cx.hints.is_brief {
        sets.truncate(1);
    }
    series::run(executor, engines, &sets, dense)?;
    series::run(executor, engines, &wide, dense)?;
    let mut undecided = standing(engines);
    undecided.retain(|engine| engine.dense != ExactVerdict::Right);
    thin_pass(executor, &mut undecided)?;
    for engine in engines {
        if engine.is_out() {
            (engine.check.exact, engine.check.covered_by) = (None, None);
        } else if engine.check.exact.is_some() {
            engine.credit();
        }
    }
    Ok(())
}

/// Shows dense data to the engines that no earlier set has left unsure.
fn dense(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    data: Data,
) -> Result<(), DeviceError> {
    // A small alpha can round the whole convolution away in an integer result.
    let needs_sharp = executor.cx.case.is_fused() && executor.cx.case.result_type().is_integer();
    let mut engines = standing(engines);
    engines.retain(|engine| !engine.is_unsure());
    let showings = show(executor, &mut engines, data)?;
    for (engine, Showing { verdict, sharp }) in engines.into_iter().zip(showings) {
        // Wide data is meant to saturate, and hides nothing that the other sets need.
        if data != Data::Wide {
            engine.dense = engine.dense.max(verdict);
        }
        let right = (verdict == ExactVerdict::Right && !needs_sharp)
            || (verdict <= ExactVerdict::Coarse && sharp);
        let credit = right.then_some(Exactness { thin_rounds: 0, covered: 1.0 });
        engine.check.exact =
            engine.check.exact.or(credit).filter(|_| verdict != ExactVerdict::Unsure);
    }
    Ok(())
}

/// Covers the reduced axes once for each kernel. Its other settings get the fewest rounds.
fn thin_pass(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    if engines.is_empty() {
        return Ok(());
    }
    let (cx, case) = (executor.cx, executor.cx.case);
    let (all, fewest) = match cx.hints.is_brief {
        true => (1, 1),
        false => (Data::thin_rounds(case), Data::fewest_thin_rounds(case)),
    };
    let mut left = Vec::new();
    for engine in engines.iter_mut().map(|engine| &mut **engine) {
        let has_knobs = engine.check.algo.has_knobs();
        let kernels =
            if all != fewest && has_knobs { executor.kernels_of(engine)? } else { Vec::new() };
        left.push((Launch::new(&engine.check.algo, kernels), engine));
    }
    // One that fails has covered nothing, and the next with its kernels takes over.
    loop {
        let (launches, mut leaders): (Vec<_>, Vec<_>) =
            cx.covered.borrow().take_leaders(&mut left).into_iter().unzip();
        if leaders.is_empty() {
            break;
        }
        rounds(executor, &mut leaders, all)?;
        for (launch, leader) in launches.into_iter().zip(leaders) {
            cx.covered.borrow_mut().note(launch, leader);
        }
    }
    let mut followers: Vec<_> = left.into_iter().map(|(_, engine)| engine).collect();
    rounds(executor, &mut followers, fewest)
}

fn rounds(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    count: u32,
) -> Result<(), DeviceError> {
    let case = executor.cx.case;
    let credit = |thin_rounds| Exactness {
        thin_rounds,
        covered: Data::thin_share(case, thin_rounds) as f32,
    };
    let sets = Vec::from_iter((0..count).map(|round| Data::Thin { round, part: Part::WHOLE }));
    series::run(executor, engines, &sets, |executor, engines, data| {
        thin(executor, engines, data, credit(count))
    })?;
    for Check { exact, most_sets, .. } in engines.iter_mut().map(|engine| &mut engine.check) {
        if let Some((exact, most)) =
            exact.as_mut().zip(*most_sets).filter(|(it, most)| it.thin_rounds > *most)
        {
            *exact = credit(most);
        }
    }
    Ok(())
}

/// Runs a part of a thin round, and its own parts for the engines that it leaves unsure.
fn thin(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    data: Data,
    credit: Exactness,
) -> Result<(), DeviceError> {
    let showings = show(executor, engines, data)?;
    let mut unsure = Vec::new();
    for (engine, showing) in engines.iter_mut().zip(showings) {
        match showing.verdict {
            ExactVerdict::Unsure => unsure.push(&mut **engine),
            ExactVerdict::Right | ExactVerdict::Coarse if showing.sharp => {
                engine.check.exact = Some(credit);
            }
            _ => {}
        }
    }
    match data {
        Data::Thin { round, part } if !unsure.is_empty() => (part.split().into_iter())
            .try_for_each(|part| thin(executor, &mut unsure, Data::Thin { round, part }, credit)),
        _ => Ok(()),
    }
}

/// Runs one set of data on all its sides, and answers for every engine.
fn show(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    data: Data,
) -> Result<Vec<Showing>, DeviceError> {
    let mut showings = vec![Showing { verdict: ExactVerdict::Right, sharp: false }; engines.len()];
    for dataset in Dataset::sides(executor.cx.case, data) {
        for (all, side) in showings.iter_mut().zip(show_side(executor, engines, dataset)?) {
            if !dataset.is_clipped() || side.verdict != ExactVerdict::Coarse {
                all.verdict = all.verdict.max(side.verdict);
                all.sharp |= side.sharp;
            }
        }
    }
    Ok(showings)
}

/// Fails the engines that the data shows wrong, and answers for every engine.
fn show_side(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    dataset: Dataset,
) -> Result<Vec<Showing>, DeviceError> {
    let mut showings = vec![Showing { verdict: ExactVerdict::Coarse, sharp: false }; engines.len()];
    if !dataset.fits(executor.cx.case) {
        return Ok(showings);
    }
    let numbers: Vec<_> = (0..engines.len()).filter(|&n| !engines[n].is_out()).collect();
    let results = run_guarded(executor, &mut standing(engines), &dataset)?;
    let mut unsure = Vec::new();
    for (number, tallies) in numbers.into_iter().zip(results) {
        let limits = Limits::new(executor.cx.case, &dataset, &engines[number].check.notes);
        let judged = tallies.iter().map(|tally| (limits.verdict(tally), tally));
        let Some((verdict, tally)) = judged.max_by_key(|pair| pair.0) else { continue };
        showings[number] = Showing { verdict, sharp: tally.sharp > 0 };
        if verdict == ExactVerdict::Wrong {
            let right = tallies.iter().filter(|tally| tally.misses == 0).count();
            let kind = if matches!(dataset.data, Data::Thin { .. }) { "thin" } else { "dense" };
            let fused = if dataset.fused.is_some() { "fused " } else { "" };
            let reason = format!("its result on {kind} integer data is not the {fused}convolution");
            let (runs, wrong) = (tallies.len(), tallies.len() - right);
            let (status, reason) = match right {
                0 => (Status::Wrong, reason),
                _ => (Status::Flaky, format!("in {wrong} of {runs} runs, {reason}")),
            };
            engines[number].fail(status, reason);
            describe(executor, engines[number], &dataset, tally, None)?;
        } else if verdict == ExactVerdict::Unsure
            && tallies.len() == 1
            && engines[number].claims_to_repeat()
        {
            unsure.push((number, *tally));
        }
    }
    hold_to_repeat(executor, engines, &dataset, &unsure)?;
    Ok(showings)
}

/// Rounding repeats on the same data, so a miss that does not come again is no rounding.
fn hold_to_repeat(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    dataset: &Dataset,
    unsure: &[(usize, Tally)],
) -> Result<(), DeviceError> {
    let is_due = |number: &usize| unsure.iter().any(|(own, _)| own == number);
    let due = engines.iter_mut().enumerate().filter(|(number, _)| is_due(number));
    let mut due: Vec<_> = due.map(|(_, engine)| &mut **engine).collect();
    let results = run_guarded(executor, &mut due, dataset)?;
    for ((engine, again), (_, first)) in due.into_iter().zip(results).zip(unsure) {
        let (status, reason) = match again.iter().find(|again| again.digest != first.digest) {
            None => continue,
            Some(Tally { misses: 0, .. }) => {
                (Status::Flaky, "in 1 of 2 runs, its result on integer data is not the convolution")
            }
            Some(_) => (
                Status::Nondeterministic,
                "it claims to repeat, but missed in two ways on the same integer data",
            ),
        };
        engine.fail(status, reason);
        describe(executor, engine, dataset, first, None)?;
    }
    Ok(())
}

//! What is checked around every execution, whatever the data.

use super::mismatch::describe;
use crate::{
    checker::{
        planned::Planned,
        run::{Executions, Executor, Poison},
    },
    conv::{Algo, Case},
    device::{DeviceError, library::Refusal},
    oracle::{Data, Dataset, Pass, Status, Tally},
    outcome::Cause,
    plumbing::counted,
};

/// In the order of [`Tally::strays`].
const ZONES: [(&str, &str); 5] = [
    ("element", "before the result"),
    ("element", "in the gaps of the result"),
    ("element", "after the result"),
    ("byte", "before the workspace"),
    ("byte", "after the workspace"),
];

/// A thread that wants the device alone waits for so many engines of each other thread.
const BATCH: usize = 32;

/// Runs the engines on the data, and fails those that a guard catches. The others get their
/// tallies, one for each execution; these get none.
pub(super) fn run_guarded(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    dataset: &Dataset,
) -> Result<Vec<Vec<Tally>>, DeviceError> {
    let mut passed = Vec::new();
    for batch in engines.chunks_mut(BATCH) {
        // Whoever comes to be alone here relies on every stray write having been noted.
        executor.give_way()?;
        passed.extend(run_batch(executor, batch, dataset)?);
    }
    Ok(passed)
}

fn run_batch(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    dataset: &Dataset,
) -> Result<Vec<Vec<Tally>>, DeviceError> {
    let executions =
        executor.run(engines, dataset, Poison::NAN, executor.cx.settings.repeat.max(1))?;
    let mut passed = Vec::new();
    for (engine, ran) in engines.iter_mut().zip(executions) {
        engine.check.fails_customary |= dataset.data == Data::REAL
            && ran.tallies.first().is_some_and(|tally| tally.customary_misses > 0);
        let Some((status, cause, reason)) = inspect(executor, engine, dataset, &ran)? else {
            passed.push(ran.tallies);
            continue;
        };
        if cause == Some(Cause::StrayWrite) {
            executor.cx.device.arena.note_stray();
        }
        engine.fail(status, reason);
        engine.check.cause = cause;
        if let Some(tally) = ran.tallies.iter().find(|tally| tally.misses > 0) {
            describe(executor, engine, dataset, tally, None)?;
        }
        passed.push(Vec::new());
    }
    Ok(passed)
}

fn inspect(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    dataset: &Dataset,
    ran: &Executions,
) -> Result<Option<(Status, Option<Cause>, String)>, DeviceError> {
    if let Some(strays) = ran.tallies.iter().find_map(stray_writes) {
        return Ok(Some((Status::OutOfBounds, Some(Cause::StrayWrite), strays)));
    }
    if ran.changed_operands {
        let reason = "it changed an operand, or the memory next to one";
        return Ok(Some((Status::OutOfBounds, Some(Cause::StrayWrite), reason.into())));
    }
    if let Some(refusal) = &ran.refusal {
        let declined =
            matches!(refusal, Refusal::Declined(_)) && may_decline_late(executor.cx.case, engine);
        let status = if declined { Status::Unsupported } else { Status::Rejected };
        return Ok(Some((status, declined.then_some(Cause::Declined), refusal.to_string())));
    }
    if ran.tallies.iter().all(|tally| tally.non_finite > 0)
        && let Some((status, cause, reason)) = trace_poison(
            executor,
            engine,
            dataset,
            ran.tallies.iter().map(|it| it.non_finite).min(),
        )?
    {
        return Ok(Some((status, Some(cause), reason.into())));
    }
    let others = ran.tallies.iter().filter(|tally| tally.digest != ran.tallies[0].digest).count();
    if others > 0 && engine.claims_to_repeat() {
        let runs = ran.tallies.len();
        let reason =
            format!("it claims to repeat, but {others} of {runs} runs differ from the first");
        return Ok(Some((Status::Nondeterministic, None, reason)));
    }
    Ok(None)
}

/// The legacy API sees no pointers, alpha, beta or fused steps when it plans, so the first
/// execution is its only chance to decline them.
fn may_decline_late(case: &Case, engine: &Planned) -> bool {
    let is_legacy = !matches!(engine.check.algo, Algo::Engine { .. });
    is_legacy && engine.check.executions == 1 && case.has_offset_or_blend()
}

/// Takes the poison out of one place after another, to see where a result's NaN came from.
fn trace_poison(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    dataset: &Dataset,
    non_finite: Option<u64>,
) -> Result<Option<(Status, Cause, &'static str)>, DeviceError> {
    let none = Poison { workspace: 0, around_operands: 0, result: 0 };
    let mut count = |poison| -> Result<_, DeviceError> {
        let executions = executor.run(&mut [&mut *engine], dataset, poison, 1)?;
        Ok(executions[0].tallies.first().map(|tally| tally.non_finite))
    };
    // Extreme data may spread some by itself.
    let own = count(none)?.filter(|&own| own == 0 || dataset.data.pass() == Pass::Extreme);
    let mut is_finite = |poison| count(poison).map(|it| it == own);
    Ok(if own.is_none() || own >= non_finite {
        None
    } else if is_finite(Poison { workspace: 0, ..Poison::NAN })? {
        Some((
            Status::OutOfBounds,
            Cause::UninitialisedWorkspace,
            "its result depends on what the workspace held before it ran",
        ))
    } else if is_finite(Poison { result: Poison::NAN.result, ..none })? {
        Some((
            Status::OutOfBounds,
            Cause::StrayRead,
            "its result depends on memory outside the operands",
        ))
    } else {
        Some((
            Status::Wrong,
            Cause::Unwritten,
            "it left part of the result unwritten, or read it though beta is 0",
        ))
    })
}

fn stray_writes(tally: &Tally) -> Option<String> {
    let hit = tally.strays.iter().zip(ZONES).filter(|&(&count, _)| count > 0);
    let places: Vec<_> =
        hit.map(|(&count, (unit, zone))| format!("{} {zone}", counted(count, unit))).collect();
    (!places.is_empty()).then(|| format!("it wrote {}", places.join(" and ")))
}

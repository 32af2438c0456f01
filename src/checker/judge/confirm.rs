//! Making sure that a failure is the engine's own, and no neighbour's doing.

use super::passes::passes;
use crate::{
    checker::{
        context::Context,
        planned::{Planned, largest_workspace},
        run::{Access, Executor, Memory},
    },
    device::DeviceError,
    oracle::Status,
    outcome::{Cause, Check},
};

/// Runs again those of the engines that have failed in a way that is not known.
pub(super) fn failures(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    mut engines: Vec<&mut Planned>,
    strays_before: u64,
) -> Result<(), DeviceError> {
    let is_known = |check: &Check| {
        let mut known = cx.hints.known.iter();
        known.any(|(algo, status)| *status == check.status && algo.includes(&check.algo))
    };
    engines.retain(|engine| engine.has_failed() && !is_known(&engine.check));
    let is_quiet = || cx.device.arena.strays() == strays_before;
    let workspace = largest_workspace(engines.iter().map(|engine| &**engine));
    let is_proven = |engine: &Planned| is_quiet() && cx.peers.is_proven(cx.case, &engine.check);
    // Every other thread stops for a turn alone, so it ends as soon as the rest are proven.
    let mut proven = Vec::new();
    if engines.iter().all(|engine| is_proven(engine)) {
        proven = engines;
    } else {
        memory.with(cx, workspace, Access::Exclusive, |executor| {
            for engine in engines {
                if is_proven(engine) {
                    proven.push(engine);
                } else {
                    alone(executor, engine, strays_before)?;
                }
            }
            Ok(())
        })?;
    }
    if proven.is_empty() {
        return Ok(());
    }
    memory.with(cx, workspace, Access::Shared, |executor| {
        executor.takes_samples = true;
        let mut doubtful = Vec::new();
        for engine in proven {
            let first = judge_anew(executor, engine)?;
            let again = &mut engine.check;
            if (first.status, first.cause) != (again.status, again.cause) || !is_quiet() {
                *again = Check { executions: again.executions, ..first };
                doubtful.push(engine);
            }
        }
        if doubtful.is_empty() {
            return Ok(());
        }
        executor.alone(Access::Exclusive, |executor| {
            doubtful.into_iter().try_for_each(|engine| alone(executor, engine, strays_before))
        })
    })
}

/// Gives the record that this replaces.
fn judge_anew(executor: &mut Executor<'_, '_>, engine: &mut Planned) -> Result<Check, DeviceError> {
    let before = engine.restart();
    // An engine that has failed may have written anywhere.
    executor.forget_references();
    passes(executor, &mut [engine])?;
    Ok(before)
}

/// Runs a failed engine again alone. If it passes it is flaky.
fn alone(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    strays_before: u64,
) -> Result<(), DeviceError> {
    let cx = executor.cx;
    let first = judge_anew(executor, engine)?;
    if engine.has_failed() {
        cx.peers.note_failed_alone(cx.case, &engine.check);
        return Ok(());
    }
    // Every check that ran beside the first attempt has been judged by now.
    let own = u64::from(first.cause == Some(Cause::StrayWrite));
    let beside = match cx.device.arena.strays() - strays_before > own {
        true => ", while another check wrote outside its memory",
        false => "",
    };
    let (status, why) = (first.status, first.reason.as_deref().unwrap_or_default());
    let reason =
        Some(format!("it passed when run again alone, but was first {status}{beside}: {why}"));
    let executions = engine.check.executions;
    engine.check = Check { status: Status::Flaky, cause: None, reason, executions, ..first };
    Ok(())
}

//! Giving each engine its status: all together first, and what fails again alone.

mod confirm;
mod exact;
mod extreme;
mod guards;
mod mismatch;
mod passes;
mod real;
mod series;

use itertools::Itertools;

use self::passes::passes;
use super::{
    Stage,
    context::{Context, WHOLE_CASE},
    plan::{is_new, loops, note_launches},
    planned::{Planned, largest_workspace},
    run::{Access, Executor, Memory},
};
use crate::{
    device::DeviceError,
    outcome::{Cause, Check},
};

pub(super) fn judge(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    engines: &mut [Planned],
) -> Result<(), DeviceError> {
    if cx.is_traced() {
        for engine in engines {
            judge_alone(cx, memory, engine)?;
            cx.secure(&engine.check);
        }
        return Ok(());
    }
    let (mut strayers, mut engines): (Vec<_>, Vec<_>) = engines
        .iter_mut()
        .partition(|engine| cx.hints.strays.iter().any(|algo| algo.includes(&engine.check.algo)));
    let strays_before = cx.device.arena.strays();
    let work = |executor: &mut Executor<'_, '_>, engines: &mut [&mut Planned]| {
        scout(executor, engines)?;
        passes(executor, engines)
    };
    if !strayers.is_empty() {
        let workspace = largest_workspace(strayers.iter().map(|engine| &**engine));
        memory.with(cx, workspace, Access::Exclusive, |executor| work(executor, &mut strayers))?;
    }
    if !engines.is_empty() {
        memory.by_workspace(cx, &mut engines, work)?;
    }
    engines.extend(strayers);
    confirm::failures(cx, memory, engines, strays_before)
}

/// Sets aside the scouts that would launch nothing new.
fn scout(executor: &Executor<'_, '_>, engines: &mut [&mut Planned]) -> Result<(), DeviceError> {
    let case = executor.cx.case;
    for (position, engine) in engines.iter_mut().filter(|engine| engine.scouts).enumerate() {
        if position == 0 {
            executor.cx.enter(Stage::Planning, &WHOLE_CASE);
        }
        let mut kernels = Vec::new();
        if !loops(case, &engine.check.algo) {
            kernels = executor.kernels_of(engine)?;
            note_launches(case, &engine.check.algo, kernels.len());
        }
        if !is_new(&kernels) {
            engine.set_aside(Cause::Skipped, "skipped: it launches no kernel that is new");
        }
    }
    Ok(())
}

fn judge_alone(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    engine: &mut Planned,
) -> Result<(), DeviceError> {
    // Under a user's time limit, other workers must not be what makes it slow.
    let has_limit = cx.task.has_timeout || cx.settings.timeout.is_some();
    let access = if has_limit { Access::Timed } else { Access::Exclusive };
    memory.with(cx, engine.workspace(), access, |executor| {
        cx.enter(Stage::Preparing, &engine.check.algo);
        let kernels = executor.kernels_of(engine)?.into_iter().sorted().dedup().collect();
        cx.announce(Check { kernels, ..engine.check.clone() });
        passes(executor, &mut [engine])
    })
}

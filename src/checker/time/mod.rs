//! Timing engines, alone on the device.

mod agreement;
mod measure;
mod search;

pub(super) use search::choose_fastest;

use self::{
    agreement::compare_with_search,
    measure::{load_for_timing, measure_once, measure_time},
};
use super::{
    context::Context,
    planned::{Planned, largest_workspace},
    run::{Access, Memory},
};
use crate::{conv::Algo, device::DeviceError, oracle::Status, outcome::Cause};

/// Times the engines that passed, and perhaps holds the times against the library's own.
pub(super) fn bench(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    engines: &mut [Planned],
    against_search: bool,
) -> Result<(), DeviceError> {
    let mut passed: Vec<_> =
        engines.iter_mut().filter(|e| e.check.status == Status::Pass).collect();
    if passed.is_empty() {
        return Ok(());
    }
    let workspace = largest_workspace(passed.iter().map(|engine| &**engine));
    memory.with(cx, workspace, Access::Timed, |executor| {
        let dataset = load_for_timing(executor)?;
        for engine in &mut passed {
            engine.check.timing = measure_time(executor, engine, &dataset)?;
        }
        passed.retain(|engine| against_search && matches!(engine.check.algo, Algo::Named(_)));
        compare_with_search(executor, &mut passed)
    })
}

/// Times one execution of each engine, and judges nothing.
pub(super) fn once_each(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    engines: &mut [Planned],
) -> Result<(), DeviceError> {
    if engines.is_empty() {
        return Ok(());
    }
    memory.with(cx, largest_workspace(&*engines), Access::Timed, |executor| {
        let dataset = load_for_timing(executor)?;
        engines.iter_mut().try_for_each(|engine| {
            engine.set_aside(Cause::OnlyTimed, "it was timed, and not judged");
            engine.check.timing = measure_once(executor, engine, &dataset)?;
            Ok(())
        })
    })
}

//! The library's own search for its fastest legacy algorithm.

use super::measure::load_for_timing;
use crate::{
    checker::{
        Stage,
        context::Context,
        plan::refused,
        planned::{Planned, largest_workspace},
        run::{Access, Executor, Memory},
    },
    conv::{Algo, Step},
    device::{DeviceError, library::Refusal},
    outcome::{Check, Choice, Phase},
};

/// Algorithms with their microseconds, in the order in which they ran.
pub(super) type Found = Vec<(Algo, f64)>;

/// Marks the library's own winner among the legacy algorithms as wanted, or says why it has none.
pub(in crate::checker) fn choose_fastest(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    engines: &mut [Planned],
) -> Result<Option<Check>, DeviceError> {
    let is_legacy = |engine: &Planned| matches!(engine.check.algo, Algo::Named(_));
    if !engines.iter().any(is_legacy) {
        return Ok(None);
    }
    let workspace = largest_workspace(engines.iter().filter(|engine| is_legacy(engine)));
    let found = memory.with(cx, workspace, Access::Timed, |executor| {
        load_for_timing(executor)?;
        find(executor, workspace)
    })?;
    let found = match found {
        Ok(found) => found,
        Err(refusal) => return refused(Algo::Step(Step::Legacy), refusal).map(Some),
    };
    let position = |algo: Algo| engines.iter().position(|e| e.check.algo == algo);
    if let Some(winner) = fastest_first(found).find_map(position) {
        engines[winner].check.chosen_by.push(Choice::Fastest);
        engines[winner].wanted = true;
    }
    Ok(None)
}

/// The library's own timings. The inner error is its refusal.
pub(super) fn find(
    executor: &mut Executor<'_, '_>,
    workspace: u64,
) -> Result<Result<Found, Refusal>, DeviceError> {
    let (cx, buffers) = (executor.cx, executor.buffers(workspace));
    // It runs every algorithm, so the time limit of one execution does not apply.
    cx.enter(Stage::Preparing, &Algo::Step(Step::Legacy));
    cx.kernels.mark(None)?;
    let found = cx.timed(Phase::Library, || cx.library.find(cx.case, &buffers));
    cx.kernels.collect(0)?;
    Refusal::unless_fatal(found)
}

fn fastest_first(mut found: Found) -> impl Iterator<Item = Algo> {
    found.sort_by(|(_, one), (_, other)| one.total_cmp(other));
    found.into_iter().map(|(algo, _)| algo)
}

#[cfg(test)]
mod tests {
    use super::fastest_first;

    #[test]
    fn the_winner_goes_by_time_and_not_by_the_order_of_the_search() {
        let found = [("algo_0", 30.0), ("fft", 10.0), ("algo_3", 20.0)];
        let found = found.map(|(name, time)| (name.parse().unwrap(), time)).to_vec();
        let order: Vec<_> = fastest_first(found).map(|algo| algo.to_string()).collect();
        assert_eq!(order, ["fft", "algo_3", "algo_0"]);
    }
}

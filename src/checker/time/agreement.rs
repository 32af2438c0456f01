//! Our times, held against those of the library's own search.
//!
//! `cudnnFind*Ex` calls each algorithm that fits its workspace in turn, with no warm-up, on an idle
//! stream, between two events that interrupt the host. So its times hold the launch, an interrupt,
//! and whatever the previous algorithm did to the L2 cache. A fair comparison has all three.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use super::{
    measure::is_quick,
    search::{Found, find},
};
use crate::{
    checker::{Stage, planned::Planned, run::Executor},
    conv::Algo,
    device::DeviceError,
    outcome::Phase,
};

/// The search and its replay take turns this often, so that a drift of the host reaches both...
const ROUNDS: u32 = 9;
/// ...but no round starts after this long.
const PATIENCE: Duration = Duration::from_millis(150);

/// Gives timed legacy algorithms the time of the library's search, and ours by its method.
///
/// Each is searched for with just its own workspace. That keeps out the algorithms with larger
/// ones, which would evict its operands from the cache.
pub(super) fn compare_with_search(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    // The search knows no fused steps, so its times would be those of other work.
    let is_quick =
        |engine: &&mut Planned| engine.check.timing.is_some_and(|t| is_quick(t.median_us));
    if executor.cx.case.is_fused() || !engines.iter().all(is_quick) {
        return Ok(());
    }
    let workspaces: BTreeSet<u64> = engines.iter().map(|engine| engine.workspace()).collect();
    workspaces.into_iter().try_for_each(|workspace| compare_within(executor, workspace, engines))
}

/// Compares the algorithms that need exactly this workspace.
fn compare_within(
    executor: &mut Executor<'_, '_>,
    workspace: u64,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let timings = engines.iter().filter(|engine| engine.workspace() == workspace);
    let mut timings = timings.filter_map(|engine| engine.check.timing);
    let rounds = if timings.any(|timing| timing.outlasts_launch()) { ROUNDS } else { 1 };
    let (mut theirs, mut ours, start) = (Found::new(), Found::new(), Instant::now());
    for _ in (0..rounds).take_while(|&done| done == 0 || start.elapsed() < PATIENCE) {
        let found = find(executor, workspace)?.unwrap_or_default();
        // The search warms the host's caches by capturing each call before it makes it, and it
        // calls its first algorithm twice. A turn in reverse does both.
        replay(executor, found.iter().rev(), workspace, engines)?;
        ours.extend(replay(executor, found.iter(), workspace, engines)?);
        theirs.extend(found);
    }
    for engine in engines.iter_mut().filter(|engine| engine.workspace() == workspace) {
        let typical = |times: &Found| {
            let own = times.iter().filter(|(algo, _)| *algo == engine.check.algo);
            lower_quartile(own.map(|own| own.1).collect())
        };
        let times = (typical(&ours), typical(&theirs));
        if let Some(timing) = &mut engine.check.timing {
            (timing.call_us, timing.find_us) = times;
        }
    }
    Ok(())
}

/// Calls the algorithms as the search did. One that refuses now is failed, and loses its time.
fn replay<'f>(
    executor: &mut Executor<'_, '_>,
    found: impl Iterator<Item = &'f (Algo, f64)>,
    workspace: u64,
    engines: &mut [&mut Planned],
) -> Result<Found, DeviceError> {
    let (buffers, kernels) = (executor.buffers(workspace), executor.cx.kernels);
    let mut calls = Found::new();
    for (algo, _) in found {
        let fits = |e: &Planned| e.check.algo == *algo && e.workspace() <= workspace;
        let Some(engine) = engines.iter_mut().find(|e| fits(e) && !e.is_out()) else {
            continue;
        };
        executor.cx.enter(Stage::Running, algo);
        let mut executed = Ok(());
        let seconds = kernels.time_call(&mut || executed = engine.plan.execute(&buffers))?;
        executor.cx.spend(Phase::Library, seconds);
        if engine.accepted(executed)? {
            calls.push((algo.clone(), seconds * 1e6));
        }
    }
    Ok(calls)
}

/// A busy host adds to a call's time, and a late first event now and then takes from it.
fn lower_quartile(mut times: Vec<f64>) -> Option<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 4).copied()
}

#[cfg(test)]
mod tests {
    use super::lower_quartile;

    #[test]
    fn a_calls_time_is_deaf_to_slow_rounds_and_to_one_quick_one() {
        let rounds = vec![900.0, 201.0, 140.0, 350.0, 200.0, 202.0, 410.0, 280.0, 330.0];
        assert_eq!(lower_quartile(rounds), Some(201.0));
        assert_eq!([lower_quartile(vec![7.0]), lower_quartile(Vec::new())], [Some(7.0), None]);
    }
}

//! The fastest engine that is right: taking it from the registry, and putting it there.

use super::{
    Stage,
    context::{Context, WHOLE_CASE},
    judge,
    plan::{self, Planner, Wanted},
    planned::Planned,
    run::Memory,
    time,
};
use crate::{
    conv::{Bytes, Selector},
    device::DeviceError,
    oracle::Status,
    outcome::Choice,
    registry::{Registry, RegistryKey, Winner},
};

/// Adds the registry's choice to the plans, after tuning if it has none.
pub(super) fn choose(
    planner: &mut Planner<'_>,
    memory: &mut Memory<'_>,
    plans: &mut Vec<Planned>,
) -> Result<(), DeviceError> {
    let cx = planner.cx;
    let (registry, key) = (Registry::shared(cx.task.registry.as_deref())?, key(cx));
    // Another thread may be tuning this key, and will want the whole device.
    if registry.get(&key).is_none() {
        memory.release();
        cx.enter(Stage::Waiting, &WHOLE_CASE);
    }
    let (mut timing, mut unregistered) = (None, None);
    let winner = registry.get_or_tune(&key, || -> Result<_, DeviceError> {
        let settled = planner.settled.len();
        let mut candidates = plan::plan(planner, &Wanted::only(Selector::All))?;
        judge::judge(cx, memory, &mut candidates)?;
        time::bench(cx, memory, &mut candidates, false)?;
        let Some((best, winner)) = winner(cx, &candidates) else {
            // With no winner, the candidates' records say why.
            planner.settled.extend(candidates.into_iter().map(|planned| planned.check));
            return Ok(None);
        };
        timing = best.check.timing;
        // The best of what a `skip` leaves serves this run, and is no winner for others.
        let is_fair = !planner.skipped_any();
        planner.settled.truncate(settled);
        unregistered = Some(winner.clone());
        Ok(is_fair.then_some(winner))
    })?;
    let winner = winner.or(unregistered);

    let Some(Winner { algo, .. }) = winner else { return Ok(()) };
    if !plans.iter().any(|planned| planned.check.algo == algo) {
        let named = plan::plan(planner, &Wanted::only(Selector::One(algo.clone())))?;
        plans.extend(named.into_iter().filter(|planned| planned.check.algo == algo));
    }
    for planned in plans.iter_mut().filter(|planned| planned.check.algo == algo) {
        planned.check.chosen_by.push(Choice::Tuned);
        planned.check.timing = timing;
    }
    Ok(())
}

/// Records the winner of a bench in which every engine of both APIs had its chance.
pub(super) fn register(cx: &Context<'_>, plans: &[Planned]) -> Result<(), DeviceError> {
    if let Some((_, winner)) = winner(cx, plans) {
        Registry::shared(cx.task.registry.as_deref())?.insert(key(cx), winner)?;
    }
    Ok(())
}

fn winner<'p>(cx: &Context<'_>, plans: &'p [Planned]) -> Option<(&'p Planned, Winner)> {
    let timed = plans.iter().filter_map(|planned| {
        let (algo, workspace) = (planned.check.algo.clone(), planned.plan.workspace());
        let median_us = planned.check.timing?.median_us;
        (planned.check.status == Status::Pass && workspace <= workspace_limit(cx))
            .then_some((planned, Winner { algo, math: cx.case.math, median_us, workspace }))
    });
    timed.min_by(|a, b| a.1.median_us.total_cmp(&b.1.median_us))
}

fn key(cx: &Context<'_>) -> RegistryKey {
    RegistryKey::new(cx.case, workspace_limit(cx), cx.device.info())
}

/// The cap counts by its power of two, so that one that follows the free memory is stable.
fn workspace_limit(cx: &Context<'_>) -> Bytes {
    let cap = Bytes(1 << cx.device.arena.capacity().max(1).ilog2());
    cx.settings.workspace.map_or(cap, |limit| limit.min(cap))
}

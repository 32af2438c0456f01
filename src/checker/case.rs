//! One case from its selectors to its outcome.

use std::time::Instant;

use super::{
    context::{Context, WHOLE_CASE},
    plan::{self, Planner, Wanted},
    planned::Planned,
    probe,
    run::Memory,
    task::{Isolation, Stage},
    time, tune, waves,
};
use crate::{
    device::DeviceError,
    oracle::Status,
    outcome::{Cause, Check, Outcome, Phase, Work},
};

pub(super) fn check(cx: &Context<'_>, memory: &mut Memory<'_>) -> Result<Outcome, DeviceError> {
    let start = Instant::now();
    cx.enter(Stage::Planning, &WHOLE_CASE);
    let (work, wanted) = (cx.task.work, Wanted::of(cx));
    let mut settled = match &cx.task.isolation {
        Isolation::Together => cx.hints.checked.clone(),
        Isolation::Alone { settled, .. } => settled.clone(),
    };
    // Engines are timed against each other, so those that passed before a crash run again.
    let times = work == Work::Bench || wanted.tuned || (wanted.fastest && !cx.is_traced());
    settled.retain(|check| !(times && check.status == Status::Pass));

    if let Some(proposed) = Wanted::before_knobs(cx)
        && cx.reports_early()
        && work == Work::Check
        && !times
    {
        let judged = judge_first(Planner { cx, settled: settled.clone() }, memory, &proposed)?;
        settled.extend(judged);
    }
    let mut planner = Planner { cx, settled };
    let mut plans = choose(&mut planner, memory, &wanted)?;
    if cx.is_traced() || cx.reports_early() {
        // Planning has failures of its own, and gives a check that was blamed for a crash its reach.
        planner.settled.iter().filter(|check| check.status.is_failure()).for_each(|c| cx.secure(c));
    }
    match work {
        Work::Floor => time::once_each(cx, memory, &mut plans)?,
        Work::Check | Work::Bench | Work::Hunt => waves::judge(cx, memory, &mut plans)?,
    }
    if work == Work::Bench {
        let failed = plans.iter().filter(|planned| cx.reports_early() && planned.has_failed());
        failed.for_each(|planned| cx.secure(&planned.check));
        time::bench(cx, memory, &mut plans, true)?;
        if wanted.is_everything() && cx.case.probe.is_none() && !planner.skipped_any() {
            tune::register(cx, &plans)?;
        }
    }

    let mut checks = planner.settled;
    checks.extend(plans.into_iter().map(|planned| planned.check));
    // Tuning and a traced case's restarts can each come upon a check twice.
    checks.sort_by(|a, b| (&a.algo, a.status).cmp(&(&b.algo, b.status)));
    checks.dedup_by(|a, b| a.algo == b.algo);
    let timings = cx.timings.take();
    let waited = timings.0.get(&Phase::Waiting).copied().unwrap_or(0.0);
    Ok(Outcome { checks, seconds: (start.elapsed().as_secs_f64() - waited).max(0.0), timings })
}

/// Judges a part of the case before the rest is planned, and gives the checks that ran.
fn judge_first(
    mut planner: Planner<'_>,
    memory: &mut Memory<'_>,
    part: &Wanted,
) -> Result<Vec<Check>, DeviceError> {
    let (cx, mut plans) = (planner.cx, choose(&mut planner, memory, part)?);
    waves::judge(cx, memory, &mut plans)?;
    // References are not worth their memory for as long as the rest compiles.
    memory.release();
    let checks = plans.into_iter().map(|planned| planned.check);
    Ok(checks.filter(|check| check.status.ran()).inspect(|check| cx.secure(check)).collect())
}

/// The plans to judge. What will not run is settled.
fn choose(
    planner: &mut Planner<'_>,
    memory: &mut Memory<'_>,
    wanted: &Wanted,
) -> Result<Vec<Planned>, DeviceError> {
    if !planner.takes_the_case() {
        return Ok(Vec::new());
    }
    if let Some(probe) = planner.cx.case.probe {
        return Ok(probe::plan(planner, memory, probe)?.into_iter().collect());
    }
    let mut plans = plan::plan(planner, wanted)?;
    if wanted.fastest {
        planner.settled.extend(time::choose_fastest(planner.cx, memory, &mut plans)?);
    }
    plans.retain(|planned| planned.wanted);
    if wanted.tuned {
        tune::choose(planner, memory, &mut plans)?;
    }
    let is_idle = plans.is_empty() && planner.settled.is_empty();
    if let (true, Some(reason)) = (is_idle, &wanted.unsent) {
        planner.settled.push(Check::unsupported(WHOLE_CASE, Cause::Skipped, reason));
    } else if is_idle {
        let reason = "no algorithm or engine that `algo` selects takes this case";
        planner.settled.push(Check::unsupported(WHOLE_CASE, Cause::Declined, reason));
    }
    Ok(plans)
}

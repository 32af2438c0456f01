//! The device's time for one execution.

use std::time::{Duration, Instant};

use crate::{
    checker::{
        Stage,
        context::WHOLE_CASE,
        planned::Planned,
        run::{Executor, Poison},
    },
    device::DeviceError,
    oracle::{Data, Dataset},
    outcome::{Phase, Timing},
};

/// Runs of one engine are added until they take about this long together...
const SECONDS_TIMED: f64 = 0.001;
/// ...but there are at least and at most this many.
const RUNS: (u32, u32) = (3, 15);
/// An engine that takes longer than this is timed once.
const SLOW_SECONDS: f64 = 0.25;
/// The device is held back while the host queues the runs, so that it never waits between two
/// events. That is for this long for each run, and twice what a launch was seen to take...
const SECONDS_TO_QUEUE: f64 = 20e-6;
/// ...but no longer than this, as a launch may itself wait for the device.
const LONGEST_HOLD: f64 = 0.05;
/// A launch that takes the host longer than this has loaded the engine's code, so a single timed
/// execution is made again.
const SLOWEST_LAUNCH: Duration = Duration::from_millis(2);

struct Runs {
    /// The microseconds of each; none if the engine refused.
    times: Vec<f64>,
    /// The seconds that the host took to queue them.
    queuing: f64,
}

/// Real data, since zeros and small integers draw less power and can run faster.
pub(super) fn load_for_timing(executor: &mut Executor<'_, '_>) -> Result<Dataset, DeviceError> {
    let dataset = Dataset::new(executor.cx.case, Data::typical(executor.cx.case));
    executor.cx.enter(Stage::Preparing, &WHOLE_CASE);
    executor.load_inputs(&dataset, Poison::NAN)?;
    Ok(dataset)
}

/// The device's time for one execution, without the host's share.
pub(super) fn measure_time(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    dataset: &Dataset,
) -> Result<Option<Timing>, DeviceError> {
    executor.reset(engine.workspace(), dataset, Poison::NAN)?;
    let mut last = time(executor, engine, 1, 0.0)?;
    if let Some(&warm) = last.times.first()
        && is_quick(warm)
    {
        let runs = ((SECONDS_TIMED * 1e6 / warm) as u32).clamp(RUNS.0, RUNS.1);
        for _attempt in 0..3 {
            let launch = last.queuing / last.times.len() as f64;
            let hold = (f64::from(runs) * (SECONDS_TO_QUEUE + 2.0 * launch)).min(LONGEST_HOLD);
            last = time(executor, engine, runs, hold)?;
            if last.queuing <= hold || hold == LONGEST_HOLD || last.times.is_empty() {
                break;
            }
        }
    }
    Ok(summarise(last.times))
}

/// The time of the first execution, unless that loads the engine's code.
pub(super) fn measure_once(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    dataset: &Dataset,
) -> Result<Option<Timing>, DeviceError> {
    executor.reset(engine.workspace(), dataset, Poison::NAN)?;
    Ok(summarise(time(executor, engine, 1, 0.0)?.times))
}

/// Times so many executions, which the device starts after `hold` seconds.
fn time(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    runs: u32,
    hold: f64,
) -> Result<Runs, DeviceError> {
    // The time limit is that of one execution, which the engine has kept before it runs in a row.
    executor
        .cx
        .enter(if runs == 1 { Stage::Running } else { Stage::Preparing }, &engine.check.algo);
    let (buffers, kernels) = (executor.buffers(engine.workspace()), executor.cx.kernels);
    kernels.mark(None)?;
    if hold > 0.0 {
        kernels.stall(hold)?;
    }
    let mut execute = || {
        kernels.mark(Some(Phase::Library))?;
        engine.plan.execute(&buffers)
    };
    let mut start = Instant::now();
    let mut executed = (0..runs).try_for_each(|_| execute());
    let loaded_code = runs == 1 && start.elapsed() > SLOWEST_LAUNCH;
    if loaded_code {
        start = Instant::now();
        executed = executed.and_then(|()| execute());
    }
    kernels.mark(None)?;
    let queuing = start.elapsed().as_secs_f64();
    let mut times = Vec::from_iter(executor.cx.spend_spans()?.iter().map(|seconds| seconds * 1e6));
    let accepted = engine.accepted(executed)?;
    let times = if accepted { times.split_off(loaded_code.into()) } else { Vec::new() };
    Ok(Runs { times, queuing })
}

/// Whether an execution of so many microseconds can be afforded again.
pub(super) fn is_quick(microseconds: f64) -> bool {
    microseconds < SLOW_SECONDS * 1e6
}

fn summarise(mut times: Vec<f64>) -> Option<Timing> {
    times.sort_by(f64::total_cmp);
    let last = times.len().checked_sub(1)?;
    Some(Timing {
        median_us: times[last / 2].midpoint(times[last.div_ceil(2)]),
        spread_us: times[last - last / 4] - times[last / 4],
        runs: times.len() as u32,
        call_us: None,
        find_us: None,
    })
}

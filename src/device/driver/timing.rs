//! Timing engines, alone on the device.

use std::time::{Duration, Instant};

use super::{
    engine::Engine,
    rig::{Poison, Rig},
    visit::{Visit, largest_workspace},
};
use crate::{
    conv::{Algo, Step},
    device::{DeviceError, Phase, Stage, Timing, arena::Company},
    oracle::{Data, Dataset, Status},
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

/// Some executions in a row.
struct Runs {
    /// The microseconds of each; none if the engine refused.
    times: Vec<f64>,
    /// The seconds that the host took to queue them.
    queuing: f64,
}

impl Visit<'_, '_> {
    /// Times the engines that passed.
    pub fn bench(&mut self, engines: &mut [Engine]) -> Result<(), DeviceError> {
        let mut passed: Vec<_> =
            engines.iter_mut().filter(|e| e.check.status == Status::Pass).collect();
        if passed.is_empty() {
            return Ok(());
        }
        let workspace = largest_workspace(passed.iter().map(|engine| &**engine));
        self.with_rig(workspace, Company::Alone, |rig| {
            let dataset = rig.load_for_timing()?;
            for engine in &mut passed {
                engine.check.timing = rig.measure_time(engine, &dataset)?;
            }
            passed.retain(|engine| matches!(engine.check.algo, Algo::Named(_)));
            rig.compare_with_search(&mut passed)
        })
    }

    /// Times one execution of each engine, and judges nothing.
    pub fn time_once(&mut self, engines: &mut [Engine]) -> Result<(), DeviceError> {
        if engines.is_empty() {
            return Ok(());
        }
        self.with_rig(largest_workspace(&*engines), Company::Alone, |rig| {
            let dataset = rig.load_for_timing()?;
            engines.iter_mut().try_for_each(|engine| {
                engine.check.reason = Some("it was timed, and not judged".into());
                rig.reset(engine.workspace(), &dataset, Poison::NAN)?;
                engine.check.timing = summarise(rig.time(engine, 1, 0.0)?.times);
                Ok(())
            })
        })
    }
}

impl Rig<'_, '_, '_> {
    /// Real data, since zeros and small integers draw less power and can run faster.
    pub fn load_for_timing(&mut self) -> Result<Dataset, DeviceError> {
        let dataset = Dataset::new(self.case, Data::typical(self.case));
        self.visit.enter(Stage::Preparing, &Algo::Step(Step::Case));
        self.load_operands(&dataset, Poison::NAN)?;
        Ok(dataset)
    }

    /// The device's time for one execution, without the host's share.
    fn measure_time(
        &mut self,
        engine: &mut Engine,
        dataset: &Dataset,
    ) -> Result<Option<Timing>, DeviceError> {
        self.reset(engine.workspace(), dataset, Poison::NAN)?;
        let mut last = self.time(engine, 1, 0.0)?;
        if let Some(&warm) = last.times.first()
            && is_quick(warm)
        {
            let runs = ((SECONDS_TIMED * 1e6 / warm) as u32).clamp(RUNS.0, RUNS.1);
            for _attempt in 0..3 {
                let launch = last.queuing / last.times.len() as f64;
                let hold = (f64::from(runs) * (SECONDS_TO_QUEUE + 2.0 * launch)).min(LONGEST_HOLD);
                last = self.time(engine, runs, hold)?;
                if last.queuing <= hold || hold == LONGEST_HOLD || last.times.is_empty() {
                    break;
                }
            }
        }
        Ok(summarise(last.times))
    }

    /// Times so many executions, which the device starts after `hold` seconds.
    fn time(&mut self, engine: &mut Engine, runs: u32, hold: f64) -> Result<Runs, DeviceError> {
        self.visit.enter(Stage::Running, &engine.check.algo);
        let (buffers, kernels) =
            (self.buffers(engine.workspace()), self.visit.lane.kernels.clone());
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
        let mut times = Vec::new();
        for (phase, seconds) in kernels.spans()? {
            self.visit.timings.add(phase, seconds);
            times.extend((phase == Phase::Library).then_some(seconds * 1e6));
        }
        let accepted = engine.accepted(executed)?;
        let times = if accepted { times.split_off(loaded_code.into()) } else { Vec::new() };
        Ok(Runs { times, queuing })
    }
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

//! How long a run takes, from what its cases ask of the GPUs and of the threads that feed them.
//!
//! `docs/performance.md` holds the factors against the runs from which they come.

use std::iter::Sum;

use super::{
    Algo, Case, DataType, Direction, Facts, RunSettings, Selector, Version, fusion::Function,
};

/// The threads of a GPU's worker, where the machine has the cores.
const THREADS: f64 = 12.0;

/// The seconds of both passes on an H100.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    /// On a GPU.
    pub device: f64,
    /// On a thread, which is mostly cuDNN's compiler.
    pub host: f64,
    /// The wall time of the longest case, which has one GPU.
    longest: f64,
}

impl Estimate {
    pub fn of(case: &Case, settings: &RunSettings, skips_compiled: bool) -> Self {
        if case.probe.is_some() {
            let device = case.estimated_seconds(settings);
            return Self { device, host: 0.0, longest: device };
        }
        let sides = if case.fusion().activation.function == Function::None { 1.0 } else { 2.0 };
        let executions = 2.0 * sides * f64::from(settings.repeat) * case.estimated_execution();
        let compiles = !skips_compiled && !skips_the_compiling_engine(case, settings);
        let (mut device, mut host) = (0.0, 0.0);
        for selector in &settings.algo {
            let (algorithms, planning) = precompiled(selector);
            device += algorithms * executions;
            host += planning + if compiles { compiling(case, selector) } else { 0.0 };
        }
        // Dozens of settings compile side by side, where the cores are free.
        let threads = if settings.algo.contains(&Selector::Knobs) { THREADS } else { 1.0 };
        Self { device, host, longest: device + host / threads }
    }

    /// The wall time. Planning overlaps the GPUs' work, so the busier of the two decides.
    pub fn seconds(&self, gpus: u32) -> f64 {
        (self.device.max(self.host / THREADS) / f64::from(gpus)).max(self.longest)
    }
}

impl Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(estimates: I) -> Self {
        estimates.fold(Self::default(), |all, one| Self {
            device: all.device + one.device,
            host: all.host + one.host,
            longest: all.longest.max(one.longest),
        })
    }
}

/// How many average legacy algorithms a selector's checks are worth, and its seconds of planning.
fn precompiled(selector: &Selector) -> (f64, f64) {
    match selector {
        Selector::All | Selector::Tuned => (7.5, 0.03),
        Selector::Graph => (6.0, 0.02),
        Selector::Knobs => (90.0, 2.0),
        Selector::Legacy | Selector::Fastest => (1.5, 0.01),
        Selector::Heuristic | Selector::One(_) => (1.0, 0.01),
    }
}

/// A selector's seconds in cuDNN's compiler, as an average over cases that compile and that do not.
fn compiling(case: &Case, selector: &Selector) -> f64 {
    let is_depthwise = case.geometry.groups > 1 && case.geometry.in_per_group() == 1;
    let first_choice = if is_depthwise { 0.65 } else { 0.0 };
    match selector {
        _ if case.is_fused() => case.compiling(selector),
        _ if case.result_type() == DataType::F64 => 0.0,
        Selector::Legacy | Selector::Fastest | Selector::One(_) => 0.0,
        Selector::Heuristic => first_choice,
        Selector::All | Selector::Graph | Selector::Tuned => first_choice + 1.2,
        Selector::Knobs => 25.0,
    }
}

/// Whether a `skip` holds for the engine that compiles most, as cuDNN 9.19 numbers it on an H100.
fn skips_the_compiling_engine(case: &Case, settings: &RunSettings) -> bool {
    let index = match case.direction {
        Direction::Fwd => 71,
        Direction::Dgrad => 78,
        Direction::Wgrad => 70,
    };
    let cudnn = Some(Version { major: 9, minor: 19, patch: 0 });
    let facts = Facts { cudnn, sm: Some(90), algo: &Algo::Engine { index, knobs: Vec::new() } };
    settings.skip.iter().any(|skip| skip.when.holds(&facts))
}

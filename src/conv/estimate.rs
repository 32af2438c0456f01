//! How long a run takes, from what its cases ask of the GPUs and of the threads that feed them.
//!
//! `docs/performance.md` holds the factors against the runs from which they come.

use std::{iter::Sum, ops::Add};

use super::{Algo, Case, DataType, Direction, Facts, Math, RunSettings, Selector, Version};

/// The threads of a GPU's worker, where the machine has the cores.
const THREADS: f64 = 12.0;

/// From a run's start to its first case.
const START_SECONDS: f64 = 0.9;

/// What cuDNN's compiler takes for one plan.
const COMPILING_SECONDS: f64 = 0.9;

/// The seconds of both passes on a Hopper GPU.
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
            return Self { device: 0.002, host: 0.0, longest: 0.002 };
        }
        let executions = case.executions(settings) * all_checks_once(case);
        let compiles = !skips_compiled && !skips_the_compiling_engine(case, settings);
        let (mut device, mut host) = (0.0, 0.0);
        for selector in &settings.algo {
            let (share, planning) = precompiled(selector);
            let plans = if compiles { compiled_plans(case, selector) } else { 0.0 };
            device += share * executions;
            host += planning + COMPILING_SECONDS * plans;
        }
        // Many plans compile side by side, on the cores that other cases leave free.
        let is_spread = case.is_fused() || settings.algo.contains(&Selector::Knobs);
        let threads = if is_spread { THREADS / 2.0 } else { 1.0 };
        Self { device, host, longest: device + host / threads }
    }

    /// That of `factor` times as many cases of the same kind.
    pub fn times(self, factor: f64) -> Self {
        Self { device: self.device * factor, host: self.host * factor, ..self }
    }

    /// The wall time. Planning overlaps the GPUs' work, so the busier of the two decides, and
    /// then a last case runs by itself.
    pub fn seconds(&self, gpus: u32) -> f64 {
        START_SECONDS + self.device.max(self.host / THREADS) / f64::from(gpus) + self.longest
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            device: self.device + other.device,
            host: self.host + other.host,
            longest: self.longest.max(other.longest),
        }
    }
}

impl Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(estimates: I) -> Self {
        estimates.fold(Self::default(), Add::add)
    }
}

/// A GPU's seconds for one execution of every check of `algo = all`, with filling and comparing.
///
/// Some engines sum each result in one thread, and some launch a kernel for each group.
fn all_checks_once(case: &Case) -> f64 {
    let geometry = &case.geometry;
    1.8e-3
        + 2.7e-12 * geometry.flops()
        + 3e-10 * case.tensor_bytes().0 as f64
        + 3.5e-7 * geometry.reduction_length(case.direction) as f64
        + 1e-4 * geometry.groups as f64
}

/// A selector's time on the GPU over that of `all`, and its seconds of planning.
fn precompiled(selector: &Selector) -> (f64, f64) {
    match selector {
        Selector::All | Selector::Tuned => (1.0, 0.02),
        Selector::Graph => (0.85, 0.02),
        Selector::Knobs => (20.0, 0.02),
        Selector::Legacy | Selector::Fastest => (0.15, 0.01),
        Selector::Heuristic | Selector::One(_) => (0.1, 0.01),
    }
}

/// How many of a selector's plans go through cuDNN's compiler, on average.
fn compiled_plans(case: &Case, selector: &Selector) -> f64 {
    let is_depthwise = case.geometry.groups > 1 && case.geometry.in_per_group() == 1;
    let (first_choices, proposed) = match case.is_fused() {
        true if case.has_ready_kernels() => (0.0, 0.0),
        true => (1.5, 15.0),
        false if case.result_type() == DataType::F64 || case.math == Math::Fma => (0.0, 0.0),
        false if is_depthwise => (1.0, 2.5),
        false => (0.0, chance_of_a_compiling_engine(case)),
    };
    match selector {
        Selector::Legacy | Selector::Fastest | Selector::One(_) => 0.0,
        Selector::Heuristic => first_choices,
        Selector::All | Selector::Graph | Selector::Tuned => proposed,
        Selector::Knobs => 20.0 * proposed,
    }
}

/// Such engines want channels that fill 16 bytes, and that of `dgrad` no stride.
fn chance_of_a_compiling_engine(case: &Case) -> f64 {
    let geometry = &case.geometry;
    let fills = |channels: u64| (channels % 16 * case.operand_types()[0].size()).is_multiple_of(16);
    let is_aligned = fills(geometry.in_per_group()) && fills(geometry.out_per_group());
    let has_stride = geometry.axes().iter().any(|axis| axis.stride > 1);
    match case.direction {
        Direction::Dgrad if has_stride || !is_aligned => 0.0,
        _ if is_aligned => 1.0,
        _ => 0.5,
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

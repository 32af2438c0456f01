//! The wall time that cases will take, on the GPU and on the host.

use super::{
    Algo, Case, DataType, Direction, Facts, Math, RunSettings, Selector, Step, cost::typical_cost,
};
use std::ops::Add;

/// The threads of a GPU's worker, where the machine has the cores.
const THREADS: f64 = 12.0;

/// From a run's start to its first case.
const START_SECONDS: f64 = 0.9;

/// What cuDNN's compiler takes for one plan.
const COMPILING_SECONDS: f64 = 0.9;
/// What the heuristics and the precompiled plans of one selector take.
const PLANNING_SECONDS: f64 = 0.02;
/// A check's time on the GPU over that of its executions: filling and comparing add to it, and
/// settings that no heuristic proposes are slow.
const OVERHEAD: f64 = 1.4;
const KNOBS_OVERHEAD: f64 = 5.0;

/// A framework's one pick is faster than an average algorithm, and asks one heuristic.
const ONE_PICK: f64 = 0.2;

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
        let compiled = Facts {
            cudnn: None,
            cublaslt: None,
            sm: None,
            algo: &Algo::Step(Step::Graph),
            compiles: true,
        };
        let compiles =
            !skips_compiled && !settings.skip.iter().any(|skip| skip.when.holds(&compiled));
        let (mut device, mut host) = (0.0, 0.0);
        for selector in &settings.algo {
            let plans = if compiles { compiled_plans(case, selector) } else { 0.0 };
            let overhead = if *selector == Selector::Knobs { KNOBS_OVERHEAD } else { OVERHEAD };
            let is_one_pick = matches!(selector, Selector::Pick(pick) if !pick.autotunes());
            let share = if is_one_pick { ONE_PICK } else { 1.0 };
            device += share * overhead * typical_cost(selector).1 * case.estimated_check(settings);
            host += share * PLANNING_SECONDS + COMPILING_SECONDS * plans;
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

/// How many of a selector's plans go through cuDNN's compiler, on average.
fn compiled_plans(case: &Case, selector: &Selector) -> f64 {
    let is_depthwise = case.geometry.groups > 1 && case.geometry.in_per_group() == 1;
    let (first_choices, proposed) = match case.is_fused() {
        true if case.has_ready_kernels() => (0.0, 0.0),
        true => (1.5, 15.0),
        false if case.result_type() == DataType::F64 || case.math == Math::Fma => (0.0, 0.0),
        false if is_depthwise => (compiling_choices(case), 2.5),
        false => (compiling_choices(case), chance_of_a_compiling_engine(case)),
    };
    match selector {
        Selector::Legacy | Selector::Fastest | Selector::One(_) => 0.0,
        Selector::Pick(pick) if pick.autotunes() => proposed,
        Selector::Pick(_) => first_choices.min(1.0) / 2.0,
        Selector::Heuristic => first_choices,
        Selector::All | Selector::Graph | Selector::Tuned => proposed,
        Selector::Knobs => 20.0 * proposed,
    }
}

/// The plans that are compiled for the first choices of a plain case. The legacy API's heuristics
/// compile even those that they do not choose.
fn compiling_choices(case: &Case) -> f64 {
    let geometry = &case.geometry;
    match (case.direction, geometry.in_per_group()) {
        _ if geometry.groups == 1 || case.input.data_type.size() != 2 => 0.0,
        (Direction::Wgrad, 1) => 2.5,
        (Direction::Wgrad, _) => 1.5,
        (_, 1) => 0.6,
        _ => 0.0,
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

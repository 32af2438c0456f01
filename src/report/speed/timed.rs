//! The timed engines of one case on one device.

use serde::Serialize;

use super::microseconds;
use crate::{
    conv::{Algo, Bytes, keywords},
    oracle::Status,
    outcome::{Check, Heuristic, Timing},
    report::{
        judged::{DeviceResult, JudgedCase},
        text::{figure, listed, one_line},
    },
};

keywords! {
    /// A way of picking an engine, which can be followed from case to case and run to run.
    pub(in crate::report) enum Series {
        Winner = "winner",
        LegacyHeuristic = "legacy heuristic",
        GraphHeuristic = "graph heuristic",
    }
}

impl Series {
    pub const HEURISTICS: [Self; 2] = [Self::LegacyHeuristic, Self::GraphHeuristic];
}

/// An element of `cases` in `bench.json`. Its text is safe to show.
#[derive(Clone, Debug, Serialize)]
pub(in crate::report) struct TimedCase {
    pub class: String,
    pub name: String,
    pub device: String,
    pub model: String,
    pub flops: f64,
    pub winner: Algo,
    pub heuristics: Vec<HeuristicChoice>,
    /// At least one, the fastest first.
    pub engines: Vec<TimedEngine>,
}

/// A check that passed and was timed.
#[derive(Clone, Debug, Serialize)]
pub(in crate::report) struct TimedEngine {
    pub algo: Algo,
    #[serde(flatten)]
    pub timing: Timing,
    pub tflops: f64,
    pub workspace: Bytes,
}

#[derive(Clone, Debug, Serialize)]
pub(in crate::report) struct HeuristicChoice {
    pub heuristic: Series,
    pub algo: Algo,
    pub status: Status,
    /// Its time over the winner's; none if it did not pass.
    pub regret: Option<f64>,
}

impl TimedCase {
    /// None if no check both passed and was timed.
    pub fn new(case: &JudgedCase, result: &DeviceResult) -> Option<Self> {
        let flops = case.selected.case.geometry.flops();
        let checks = &result.record.checks;
        let timing = |check: &Check| {
            check.timing.filter(|timing| check.status == Status::Pass && timing.median_us > 0.0)
        };
        let engine = |check: &Check| {
            let timing = timing(check)?;
            let tflops = flops / timing.median_us / 1e6;
            let workspace = check.workspace.unwrap_or_default();
            Some(TimedEngine { algo: check.algo.clone(), timing, tflops, workspace })
        };
        let mut engines: Vec<_> = checks.iter().filter_map(engine).collect();
        engines.sort_by(|one, other| one.timing.median_us.total_cmp(&other.timing.median_us));
        let winner = engines.first()?;
        let choice = |check: &Check| HeuristicChoice {
            heuristic: match check.algo {
                Algo::Engine { .. } => Series::GraphHeuristic,
                _ => Series::LegacyHeuristic,
            },
            algo: check.algo.clone(),
            status: check.status,
            regret: timing(check).map(|timing| timing.median_us / winner.timing.median_us),
        };
        let is_followed = |list: &Heuristic| *list != Heuristic::ModeB;
        let chosen = checks
            .iter()
            .filter(|check| check.status.ran() && check.first_choice_of.iter().any(is_followed));
        Some(Self {
            class: one_line(&case.selected.class).into_owned(),
            name: one_line(&case.name).into_owned(),
            device: result.device.name.clone(),
            model: one_line(&result.device.record.info.model).into_owned(),
            flops,
            winner: winner.algo.clone(),
            heuristics: chosen.map(choice).collect(),
            engines,
        })
    }

    pub fn heuristic(&self, series: Series) -> Option<&HeuristicChoice> {
        self.heuristics.iter().find(|choice| choice.heuristic == series)
    }

    /// The engine that `series` picks, if it was timed.
    pub fn engine(&self, series: Series) -> Option<&TimedEngine> {
        let algo =
            if series == Series::Winner { &self.winner } else { &self.heuristic(series)?.algo };
        self.engines.iter().find(|engine| engine.algo == *algo)
    }

    pub fn worst_regret(&self) -> f64 {
        self.heuristics.iter().filter_map(|choice| choice.regret).fold(1.0, f64::max)
    }

    /// The worst regret, and a sentence on it.
    pub fn regret_in_words(&self) -> (String, String) {
        let chosen = Series::HEURISTICS.into_iter().filter_map(|s| Some((s, self.engine(s)?)));
        let slowest = chosen.max_by(|a, b| a.1.timing.median_us.total_cmp(&b.1.timing.median_us));
        let sentence = slowest.map(|(series, engine)| {
            let winner = &self.engines[0];
            format!(
                "the {series} picks {} at {}; {} takes {}",
                engine.algo,
                engine.time(),
                winner.algo,
                winner.time()
            )
        });
        (format!("{}x", figure(self.worst_regret())), sentence.unwrap_or_default())
    }

    /// Who picks `engine`, such as `winner, legacy heuristic (regret 1.00x)`.
    pub fn pickers(&self, engine: &TimedEngine) -> String {
        let winner = (engine.algo == self.winner).then(|| "winner".to_owned());
        let chosen = self.heuristics.iter().filter(|choice| choice.algo == engine.algo);
        let chosen =
            chosen.filter_map(|c| Some(format!("{} (regret {}x)", c.heuristic, figure(c.regret?))));
        listed(winner.into_iter().chain(chosen), 3)
    }
}

impl TimedEngine {
    pub fn time(&self) -> String {
        microseconds(self.timing.median_us)
    }

    /// The distance between the quartiles, as a share of the median.
    pub fn spread(&self) -> String {
        format!("{:.1}%", 100.0 * self.timing.spread_us / self.timing.median_us)
    }

    pub fn rate(&self) -> String {
        figure(self.tflops)
    }
}

//! Stand-alone programs that run one case and judge the result: in C++ on one algorithm or engine,
//! and in Python on what PyTorch picks.

mod calls;
mod choice;
mod convolution;
mod heading;
mod pytorch;
mod series;
mod steps;

use askama::Template;

use self::{calls::CudnnCalls, convolution::ConvolutionText, series::DataSeries, steps::StepsText};
use crate::{
    conv::{Algo, Case, Direction, Keyword, Probe, Real, RunSettings, Shape, keywords},
    oracle::{Data, HEADER, NarrowingTest, Pattern, Side, Status, Values},
    outcome::{Check, DeviceInfo, Mismatch},
};

pub(crate) use choice::Choice;
pub(crate) use pytorch::script as pytorch_script;

/// Past this many products the reference takes one core more than a few seconds.
const MOST_HOST_PRODUCTS: f64 = 5e8;
/// Executions of a check that failed only now and then.
const FLAKY_REPEAT: u32 = 100;

keywords! {
    /// What a reproducer calls.
    pub(crate) enum Target {
        Cudnn = "cudnn",
        PyTorch = "pytorch",
    }
}

/// What a reproducer is to show.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub case: Case,
    pub settings: RunSettings,
    pub algo: Algo,
    /// The failure, where it comes from a run.
    pub seen: Option<Sighting>,
}

/// A failure in a run.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub check: Check,
    pub device: Option<DeviceInfo>,
    /// The variables that were set and that change results.
    pub environment: Vec<(String, String)>,
}

/// Why there can be no reproducer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReproError {
    #[error("a reproducer runs a convolution, and this case runs the probe `{0}` in its place")]
    Probe(Probe),
    #[error(
        "a reproducer runs one algorithm or engine, and `{0}` is the work before any is chosen"
    )]
    Step(Algo),
    #[error("cuDNN has no algorithm `{0}` for `dir = {1}`")]
    NoSuchAlgorithm(Algo, Direction),
    #[error("this case cannot be put to cuDNN: {0}")]
    Indescribable(String),
    #[error("no data can judge this case: its alpha or beta overflows or underflows its types")]
    NoData,
    #[error("stock PyTorch cannot state this case: it never sends cuDNN {0}")]
    NotSent(String),
    #[error("the script runs on data that nothing rounds, where `{0}` does not show")]
    NotOnExactData(Status),
    #[error("the script runs on data that nothing rounds, and has none for a residual of {0}")]
    LargeResidual(Real),
    #[error("the reproducer cannot be written: {0}")]
    Template(String),
}

#[derive(Template)]
#[template(path = "repro/main.cu", escape = "none")]
struct Reproducer<'a> {
    version: &'static str,
    heading: Vec<String>,
    conv: ConvolutionText<'a>,
    steps: Option<StepsText>,
    calls: CudnnCalls,
    all_series: Vec<DataSeries>,
    tests_narrowing: bool,
    /// Row-major indices of elements that were seen to be wrong.
    suspects: Vec<u64>,
    repeat: u32,
    large: bool,
}

impl Subject {
    /// The text of the reproducer.
    pub fn source(&self) -> Result<String, ReproError> {
        if let Some(probe) = self.case.probe {
            return Err(ReproError::Probe(probe));
        }
        let (description, calls) = CudnnCalls::new(self)?;
        let all_series = series::of(self)?;
        let rounds: usize = all_series.iter().map(|series| series.rounds.len()).sum();
        let reproducer = Reproducer {
            version: env!("CARGO_PKG_VERSION"),
            heading: heading::of(&self.case, Some(&self.algo), self.seen.as_ref()),
            conv: ConvolutionText::new(&self.case, &description),
            steps: StepsText::new(&self.case, calls.legacy_steps())?,
            calls,
            tests_narrowing: series::tests_narrowing(self, &all_series),
            all_series,
            suspects: self.check().and_then(|it| it.mismatch.as_deref()).map_or(vec![], suspects),
            repeat: repeats(self.settings.repeat, self.check()),
            large: self.case.geometry.flops() / 2.0 * rounds as f64 > MOST_HOST_PRODUCTS,
        };
        reproducer.render().map_err(|error| ReproError::Template(error.to_string()))
    }

    /// The text of the script for stock PyTorch.
    pub fn pytorch(&self) -> Result<String, ReproError> {
        pytorch::script(&self.case, self.settings.repeat, self.seen.as_ref())
    }

    fn check(&self) -> Option<&Check> {
        self.seen.as_ref().map(|seen| &seen.check)
    }
}

/// The first wrong element, and the last corner of the box around them all.
fn suspects(mismatch: &Mismatch) -> Vec<u64> {
    let index = |at: &Shape| {
        at.iter().zip(mismatch.shape.iter()).fold(0, |sum, (at, size)| sum * size + at)
    };
    mismatch
        .samples
        .first()
        .map(|sample| &sample.at)
        .into_iter()
        .chain([&mismatch.highest])
        .map(index)
        .collect()
}

/// Executions on each set of data.
fn repeats(asked: u32, check: Option<&Check>) -> u32 {
    let is_rare = |check: &Check| matches!(check.status, Status::Flaky | Status::Nondeterministic);
    asked.max(if check.is_some_and(is_rare) { FLAKY_REPEAT } else { 1 })
}

/// A C++ literal that reads back as the same `double`.
fn literal(value: f64) -> String {
    format!("{value:?}").replace("inf", "INFINITY")
}

/// A C++ list: `{1, 2, 3}`.
fn list<T: ToString>(items: &[T]) -> String {
    format!("{{{}}}", items.iter().map(T::to_string).collect::<Vec<_>>().join(", "))
}

mod filters {
    #[askama::filter_fn]
    pub fn number(value: &f64, _: &dyn askama::Values) -> askama::Result<String> {
        Ok(super::literal(*value))
    }
}

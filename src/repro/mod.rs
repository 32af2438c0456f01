//! Stand-alone programs that run one case and judge the result: in C++ on one algorithm or engine,
//! and in Python on what PyTorch picks.

mod calls;
mod choice;
mod convolution;
mod heading;
mod pytorch;
mod series;
mod steps;
mod subject;

use askama::Template;

use self::{
    calls::CudnnCalls,
    convolution::{ConvolutionText, list},
    series::DataSeries,
    steps::StepsText,
    subject::{ReproError, repeats},
};
use crate::{
    conv::{Keyword, Shape},
    oracle::{Data, HEADER, NarrowingTest, Pattern, Side, Values},
    outcome::Mismatch,
};

pub(crate) use choice::Choice;
pub(crate) use pytorch::script as pytorch_script;
pub(crate) use subject::{Sighting, Subject, Target};

/// Past this many products the reference takes one core more than a few seconds.
const MOST_HOST_PRODUCTS: f64 = 5e8;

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
            steps: StepsText::new(&self.case, &calls),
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
}

/// The first wrong element, and the last corner of the box around them all.
fn suspects(mismatch: &Mismatch) -> Vec<u64> {
    let index = |at: &Shape| {
        at.iter().zip(mismatch.shape.iter()).fold(0, |sum, (at, size)| sum * size + at)
    };
    let first = mismatch.samples.first().map(|sample| &sample.at);
    first.into_iter().chain([&mismatch.highest]).map(index).collect()
}

mod filters {
    #[askama::filter_fn]
    pub fn number(value: &f64, _: &dyn askama::Values) -> askama::Result<String> {
        Ok(super::convolution::literal(*value))
    }
}

//! What a test comes to, found within a bounded number of steps.

use std::sync::atomic::Ordering::Relaxed;

use super::{Expansion, Halt, Row, exhaust};
use crate::{
    compiler::{errors::Mistake, link::Linker, sweep::Cover},
    conv::{Role, Shape, estimate::Estimate},
};

/// With so many random cases, an estimate is within a few per cent unless most are invalid.
const MOST_SAMPLES: u32 = 8192;

/// How a number of cases relates to the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accuracy {
    Exact,
    Estimate,
    LowerBound,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Census {
    pub accuracy: Accuracy,
    pub cases: f64,
    pub time: Estimate,
    /// The smallest and the largest `output` that was seen.
    pub outputs: Option<[Shape; 2]>,
}

impl Census {
    fn new(accuracy: Accuracy) -> Self {
        Self { accuracy, cases: 0.0, time: Estimate::default(), outputs: None }
    }

    /// Adds a case that stands for `weight` cases.
    fn add(&mut self, row: &Row, weight: f64) {
        let case = &row.node.case;
        self.cases += weight;
        self.time = self.time + Estimate::of(case, &row.node.settings, false).times(weight);
        let output = case.shape(if row.is_transposed { Role::Input } else { Role::Output });
        let [least, most] = self.outputs.unwrap_or([output; 2]);
        self.outputs = Some([
            std::cmp::min_by_key(least, output, Shape::elements),
            std::cmp::max_by_key(most, output, Shape::elements),
        ]);
    }

    fn estimate(self, factor: f64) -> Self {
        let (cases, time) = (self.cases * factor, self.time.times(factor));
        Self { accuracy: Accuracy::Estimate, cases, time, ..self }
    }
}

impl Expansion<'_> {
    /// Lists the cases if that takes at most `steps`, and else spends as many on an estimate.
    pub fn census(&self, steps: u64) -> Result<Census, Mistake> {
        let mut walker = self.walker();
        walker.steps_left = steps;
        let whole = 0..self.pieces().last().map_or(1, |last| last.end);
        let accuracy = match self.work_out(&mut walker, whole) {
            Ok(()) if walker.harvest.cases == 0 => {
                return Err(walker.harvest.tally.no_case(self.site));
            }
            Ok(()) => Accuracy::Exact,
            Err(Halt::Error(mistake)) => return Err(*mistake),
            Err(_) if self.shared.abandoned.load(Relaxed) => {
                return Ok(Census::new(Accuracy::LowerBound));
            }
            Err(_) => Accuracy::LowerBound,
        };
        let (mut listed, mut linker) = (Census::new(accuracy), Linker::default());
        for row in walker.harvest.rows {
            let before = linker.graph.entries.len();
            linker.add(row.clone(), self.site).map_err(|mistake| *mistake)?;
            if linker.graph.entries.len() > before {
                listed.add(&row, 1.0);
            }
        }
        Ok(match self.sweep.cover {
            _ if accuracy == Accuracy::Exact => listed,
            Cover::All => {
                self.sampled(steps).filter(|it| it.cases > listed.cases).unwrap_or(listed)
            }
            Cover::Sample(count) if listed.cases > 0.0 => {
                let most = if self.sweep.draws > 0 { f64::MAX } else { self.sweep.product() };
                listed.estimate(most.min(count as f64) / listed.cases)
            }
            _ => listed,
        })
    }

    fn sampled(&self, steps: u64) -> Option<Census> {
        let (mut walker, mut sum, mut samples) =
            (self.walker(), Census::new(Accuracy::Estimate), 0);
        while samples < MOST_SAMPLES && walker.evaluator.steps < steps {
            if let Some((row, weight)) = exhaust::random_leaf(&mut walker) {
                sum.add(&row, weight);
            }
            samples += 1;
        }
        sum.outputs.is_some().then(|| sum.estimate(1.0 / f64::from(samples)))
    }
}

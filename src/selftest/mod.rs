//! Proving the oracle: faults are planted in real engines, and the real pipeline must name each.

mod cases;
mod faults;
mod score;
mod shapes;

use cases::{PlantedCase, planted_cases};
use itertools::izip;
pub use score::{Misjudged, Score, Share};
pub use shapes::Extent;

use crate::{
    device::{DeviceError, Plant},
    oracle::Passes,
    runner::{Pool, RunOptions},
};

/// Cases with planted faults, and the same cases without.
#[derive(Debug)]
pub struct Selftest {
    cases: Vec<PlantedCase>,
}

impl Selftest {
    /// `seed` chooses the data, and which of the shapes each fault is planted in.
    pub fn new(extent: Extent, seed: u64) -> Self {
        Self { cases: planted_cases(extent, seed) }
    }

    pub fn cases(&self) -> usize {
        self.cases.len()
    }

    /// What the pool must be started with.
    pub fn plants(&self) -> Vec<Plant> {
        self.cases.iter().filter_map(PlantedCase::plant).collect()
    }

    /// Runs the cases as any run would, and again on real data alone for the customary test.
    /// `finished` is told of each phase as it ends.
    pub fn run(
        &self,
        pool: &mut Pool,
        mut finished: impl FnMut(&str, &Score),
    ) -> Result<Score, DeviceError> {
        let device = pool.workers()[0].record.info.kind;
        let (fatal, others): (Vec<_>, Vec<_>) = self.cases.iter().partition(|t| t.is_fatal());
        let all = RunOptions::default();
        let real = RunOptions { passes: Passes::Real, ..RunOptions::default() };
        let mut score = Score::new();

        let nodes: Vec<_> = others.iter().map(|planted| planted.node(device)).collect();
        for (planted, node, outcome) in izip!(&others, &nodes, pool.check(&nodes, &all)?) {
            outcome.checks.iter().for_each(|check| score.count(planted.fault, node, check));
        }
        finished("the oracle", &score);
        for (planted, outcome) in others.iter().zip(pool.check(&nodes, &real)?) {
            outcome.checks.iter().for_each(|check| score.count_customary(planted.fault, check));
        }
        finished("the customary test", &score);

        // These come last, since a new worker must load the library's kernels again.
        let nodes: Vec<_> = fatal.iter().map(|planted| planted.node(device)).collect();
        for (planted, node, outcome) in izip!(&fatal, &nodes, pool.check(&nodes, &all)?) {
            for check in &outcome.checks {
                score.count(planted.fault, node, check);
                score.count_customary(planted.fault, check);
            }
        }
        finished("crashes and hangs", &score);
        Ok(score)
    }
}

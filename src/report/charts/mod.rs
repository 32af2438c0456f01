//! The pictures of `report.html`. Each bins its data, so its size is that of the picture.

mod coverage;
mod precision;
mod progress;
mod timeline;

pub(super) use coverage::{Coverage, Grid};
pub(super) use precision::{ErrorPlot, Errors};
pub(super) use progress::Growth;
pub(super) use timeline::{Lane, Timelines};

use super::judged::JudgedCase;

#[derive(Debug, Default)]
pub(super) struct Charts {
    pub coverage: Coverage,
    pub errors: Errors,
    pub timelines: Timelines,
    pub growths: Vec<Growth>,
}

impl Charts {
    pub fn add(&mut self, case: &JudgedCase) {
        self.timelines.add(case);
        self.coverage.add(case);
        self.errors.add(case);
    }
}

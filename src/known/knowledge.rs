//! All that is known of failures before they are judged.

use std::sync::LazyLock;

use super::Baseline;
use crate::{
    conv::Case,
    fault::{FaultSource, Faults, Label},
    outcome::{Check, DeviceInfo},
};

/// What excuses or labels failures, besides the catalogue. The default excuses nothing.
#[derive(Clone, Copy, Debug)]
pub struct Knowledge<'a> {
    pub baseline: &'a Baseline,
    pub known: &'a Faults,
    /// A hunt's own faults, or those whose examples are being run. They label and never excuse.
    pub found: &'a Faults,
}

impl Default for Knowledge<'_> {
    fn default() -> Self {
        static NOTHING: LazyLock<(Baseline, Faults)> = LazyLock::new(Default::default);
        Self { baseline: &NOTHING.0, known: &NOTHING.1, found: &NOTHING.1 }
    }
}

impl<'a> Knowledge<'a> {
    /// Each set of faults, in the order in which they are asked.
    pub fn faults(&self) -> [(FaultSource, &'a Faults); 3] {
        [
            (FaultSource::Known, self.known),
            (FaultSource::Found, self.found),
            (FaultSource::Catalogue, Faults::catalogue()),
        ]
    }

    pub fn label(&self, case: &Case, check: &Check, device: &DeviceInfo) -> Option<Label<'a>> {
        let mut labels = self.faults().into_iter().filter_map(|(source, faults)| {
            let fault = faults.explain(case, check, device)?;
            Some(Label { fault, source, reaches_further: fault.is_outreached_by(check) })
        });
        let first = labels.next()?;
        // A hunt writes a fault of its own for a known one that has come to reach further.
        let own = || labels.find(|label| label.source == FaultSource::Found);
        Some(first.reaches_further.then(own).flatten().unwrap_or(first))
    }
}

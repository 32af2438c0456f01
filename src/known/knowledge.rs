//! All that is known of failures before they are judged.

use std::sync::LazyLock;

use super::Baseline;
use crate::{
    conv::Case,
    fault::{Fault, FaultSource, Faults, Label},
    outcome::{Check, DeviceInfo},
};

/// What excuses or labels failures, besides the catalogue. The default excuses nothing.
#[derive(Clone, Copy, Debug)]
pub struct Knowledge<'a> {
    pub baseline: &'a Baseline,
    pub known: &'a Faults,
    /// The known faults of a hunt, as its rechecks left them.
    pub rechecked: &'a Faults,
    /// A hunt's own faults, or those whose examples are being run. They label and never excuse.
    pub found: &'a Faults,
}

impl Default for Knowledge<'_> {
    fn default() -> Self {
        static NOTHING: LazyLock<(Baseline, Faults)> = LazyLock::new(Default::default);
        Self { baseline: &NOTHING.0, known: &NOTHING.1, rechecked: &NOTHING.1, found: &NOTHING.1 }
    }
}

impl<'a> Knowledge<'a> {
    /// Each set of faults, in the order in which they are asked.
    pub fn faults(&self) -> [(FaultSource, &'a Faults); 4] {
        [
            (FaultSource::Known, self.rechecked),
            (FaultSource::Known, self.known),
            (FaultSource::Found, self.found),
            (FaultSource::Catalogue, Faults::catalogue()),
        ]
    }

    pub fn label(&self, case: &Case, check: &Check, device: &DeviceInfo) -> Option<Label<'a>> {
        let label = |fault: &'a Fault, source, is_seen| Label {
            fault,
            source,
            reaches_further: fault.is_outreached_by(check),
            is_seen,
            is_vouched_for: fault.vouches_for(case),
        };
        let sets = self.faults().into_iter();
        let mut labels = sets.clone().filter_map(|(source, faults)| {
            Some(label(faults.explain(case, check, device)?, source, true))
        });
        let Some(first) = labels.next() else {
            return sets.into_iter().find_map(|(source, faults)| {
                Some(label(faults.resemble(case, check)?, source, false))
            });
        };
        // A hunt writes a fault of its own for a known one that reaches further, or was not tested.
        let own = || labels.find(|label| label.source == FaultSource::Found);
        Some((first.reaches_further || !first.is_vouched_for).then(own).flatten().unwrap_or(first))
    }
}

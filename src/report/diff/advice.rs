//! What to set to avoid a fault.

use std::path::Path;

use super::{
    Diff,
    faults::{Fault, Standing},
    folder::ERRATA_FILE,
};
use crate::{
    framework::errata::ERRATA_VARIABLE,
    plumbing::resolved,
    report::{
        advice::{Advice, switches},
        quoted,
    },
};

impl Diff<'_> {
    /// The narrowest cure comes first.
    pub(super) fn advice(&self, standing: Standing, fault: &Fault) -> Vec<Advice> {
        let faults = self.faults.sorted();
        let is_sound = |heuristic| {
            faults.iter().all(|(_, fault)| !fault.new.picks.unproven.contains(&heuristic))
        };
        let untried = || {
            Advice {
            text: "PyTorch and XLA: block its engines with an errata file. The new run has not tried it, so run again with it set.".to_owned(),
            setting: Some(self.errata_setting()),
        }
        };
        let errata = self.runs[1].runs.errata_advice().unwrap_or_else(untried);
        let mut advice = switches(&fault.new, Some(errata), is_sound);
        let [old, new] = self.names();
        let version = match standing {
            _ if !self.differ_in_libraries() => None,
            Standing::New => Some(format!("Stay on {old}, which does not have it in these cases.")),
            Standing::Worse => Some(format!("It is also in {old}, for fewer cases or programs.")),
            Standing::InBoth => Some(format!("Staying on {old} does not avoid it.")),
            Standing::Gone if fault.is_declined() => {
                Some(format!("Move to {new}, where an engine that failed declines these cases."))
            }
            Standing::Gone => Some(format!("Move to {new}.")),
            Standing::Unsure | Standing::NotRunAgain => None,
        };
        advice.extend(version.map(|text| Advice { text, setting: None }));
        advice
    }

    fn errata_setting(&self) -> String {
        let word = |path: &Path| quoted(&path.to_string_lossy());
        match self.options.out {
            Some(out) => {
                format!("export {ERRATA_VARIABLE}={}", word(&resolved(&out.join(ERRATA_FILE))))
            }
            None => {
                let folders: Vec<_> =
                    self.runs[1].runs.folders().map(|folder| word(folder)).collect();
                format!(
                    "convspec report {} --errata {ERRATA_FILE}; export {ERRATA_VARIABLE}=$PWD/{ERRATA_FILE}",
                    folders.join(" ")
                )
            }
        }
    }
}

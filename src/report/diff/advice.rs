//! What to set to avoid a fault.

use std::path::Path;

use super::{
    Diff,
    faults::{Fault, Standing},
    folder::ERRATA_FILE,
};
use crate::{
    framework::{Framework, errata::ERRATA_VARIABLE},
    outcome::Heuristic,
    plumbing::resolved,
    report::{groups::Picker, quoted},
};

/// A sentence, and the setting that it asks for.
pub(super) struct Advice {
    pub text: String,
    pub setting: Option<String>,
}

impl Diff<'_> {
    /// The narrowest cure comes first.
    pub(super) fn advice(&self, standing: Standing, fault: &Fault) -> Vec<Advice> {
        let mut advice = self.switches(fault);
        let [old, new] = self.names();
        let version = match standing {
            _ if !self.differ_in_cudnn() => None,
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

    fn switches(&self, fault: &Fault) -> Vec<Advice> {
        let seen = &fault.new;
        let mut advice = Vec::new();
        let mut add = |text: &str, setting: Option<&str>| {
            advice.push(Advice { text: text.to_owned(), setting: setting.map(str::to_owned) });
        };
        let is_default = |framework| seen.picks.pickers.contains(&Picker::Framework(framework));
        // Another heuristic changes every layer's engine, so it must be right in the whole run.
        let is_sound = |heuristic| {
            self.faults
                .sorted()
                .iter()
                .all(|(_, fault)| !fault.new.picks.unproven.contains(&heuristic))
        };
        if seen.picks.has_errata {
            add(
                "PyTorch and XLA: block its engines with an errata file.",
                Some(&self.errata_setting()),
            );
        }
        if is_default(Framework::PyTorch) && is_sound(Heuristic::ModeB) {
            let text = "PyTorch, without cudnn.benchmark: follow heuristic mode B, whose first \
                        choice passes these cases.";
            add(text, Some("export TORCH_CUDNN_USE_HEURISTIC_MODE_B=1"));
        } else if is_default(Framework::PyTorch) {
            let text = "PyTorch: do without cuDNN, which is slower.";
            add(text, Some("torch.backends.cudnn.enabled = False"));
        } else if seen.picks.autotuners.contains(&Framework::PyTorch) {
            let text = "PyTorch: leave autotuning off, as it is by default.";
            add(text, Some("torch.backends.cudnn.benchmark = False"));
        }
        if is_default(Framework::OnnxRuntime) && is_sound(Heuristic::ModeA) {
            let text = "ONNX Runtime: have the CUDA provider follow heuristic mode A, whose first \
                        choice passes these cases.";
            add(text, Some(r#"{"cudnn_conv_algo_search": "HEURISTIC"}"#));
        } else if is_default(Framework::OnnxRuntime) {
            add("ONNX Runtime: it reads no errata, so these layers need another provider.", None);
        }
        let is_frameworks = |picker: &Picker| matches!(picker, Picker::Framework(_));
        let has_cure = seen.picks.has_errata
            || !seen.picks.autotuners.is_empty()
            || seen.picks.pickers.iter().any(is_frameworks);
        if seen.cases.count > 0 && (!has_cure || !seen.picks.pickers.iter().all(is_frameworks)) {
            add(
                "A program that calls cuDNN itself: pass over the algorithms or engines that fail.",
                None,
            );
        }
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

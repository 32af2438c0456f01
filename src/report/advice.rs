//! What to set to avoid a fault.

use super::{
    Runs, Summary,
    groups::{FailureGroup, Picker},
    quoted,
    text::{counted, one_line},
};
use crate::{
    framework::{Framework, errata::ERRATA_VARIABLE},
    journal::Cure,
    outcome::Heuristic,
    plumbing::resolved,
};

/// A sentence, and the setting that it asks for.
#[derive(PartialEq)]
pub(super) struct Advice {
    pub text: String,
    pub setting: Option<String>,
}

impl Summary<'_> {
    /// What to do about one fault. A recorded program gets that for all its faults together.
    pub(super) fn advice_on(&self, group: &FailureGroup) -> Vec<Advice> {
        if self.model.is_empty() { self.advice(group) } else { Vec::new() }
    }

    /// Each thing that avoids all the failures of a recorded program.
    pub(super) fn model_advice(&self) -> Vec<Advice> {
        let groups = self.groups.sorted(false);
        let Some(first) = groups.first().filter(|_| !self.model.is_empty()) else {
            return Vec::new();
        };
        let mut advice = self.advice(first);
        advice.retain(|one| groups.iter().all(|group| self.advice(group).contains(one)));
        let sizes = self.model.advice().into_iter().map(|text| Advice { text, setting: None });
        // After the errata file, and before the switches that slow every layer.
        let after = usize::from(
            advice.first().is_some_and(|it| Some(it) == self.runs.errata_advice().as_ref()),
        );
        advice.splice(after..after, sizes);
        advice
    }

    fn advice(&self, group: &FailureGroup) -> Vec<Advice> {
        if group.is_sample || self.runs.cudnn().is_none() {
            return Vec::new();
        }
        let groups = self.groups.all();
        let is_sound =
            |heuristic| groups.iter().all(|group| !group.picks.unproven.contains(&heuristic));
        switches(group, self.runs.errata_advice(), is_sound)
    }
}

impl Runs {
    /// What the run says of its errata file, if it has tried one.
    pub(super) fn errata_advice(&self) -> Option<Advice> {
        let [journal] = &self.journals[..] else { return None };
        let Cure { file, changed, passed, failed } = journal.run.cure.as_ref()?;
        let Some(file) = file.as_ref().map(|file| resolved(&journal.folder.join(file))) else {
            let case =
                failed.as_deref().map(|case| format!(" on {}", one_line(case))).unwrap_or_default();
            let text = format!(
                "An errata file was tried, and is no cure: no engine that it leaves was seen to pass{case}."
            );
            return Some(Advice { text, setting: None });
        };
        let tried = match (changed, passed) {
            (0, _) => "The engines that it leaves passed.".to_owned(),
            _ if changed == passed => format!(
                "It changes PyTorch's engine in {}, and the new one passed in each.",
                counted(*changed, "case")
            ),
            _ => format!(
                "It changes PyTorch's engine in {}. The new one passed in the {passed} that were tried, all that had failed among them; run again with it set to try the rest.",
                counted(*changed, "case")
            ),
        };
        let setting = format!("export {ERRATA_VARIABLE}={}", quoted(&file.to_string_lossy()));
        let text = format!("PyTorch and XLA: block its engines with an errata file. {tried}");
        file.exists().then_some(Advice { text, setting: Some(setting) })
    }
}

/// The narrowest cure comes first. Another heuristic changes every layer's engine, so it is offered
/// only where it `is_sound` in the whole run.
pub(super) fn switches(
    seen: &FailureGroup,
    errata: Option<Advice>,
    is_sound: impl Fn(Heuristic) -> bool,
) -> Vec<Advice> {
    let mut advice = Vec::from_iter(errata.filter(|_| seen.picks.has_errata));
    let mut add = |text: &str, setting: Option<&str>| {
        advice.push(Advice { text: text.to_owned(), setting: setting.map(str::to_owned) });
    };
    let is_default = |framework| seen.picks.pickers.contains(&Picker::Framework(framework));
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

//! `diff.json`: the decision, for scripts.

use serde_json::{Map, Value, json};

use super::Diff;
use crate::{
    conv::Keyword,
    report::{Summary, groups::FailureGroup},
};

const FORMAT_VERSION: u32 = 1;

impl Diff<'_> {
    pub(super) fn json(&self) -> Value {
        let key = |words: &str| words.to_lowercase().replace([',', '-'], "").replace(' ', "_");
        let run = |Summary { runs, .. }: &Summary| json!({"cudnn": runs.cudnn(), "cublaslt": runs.cublaslt(), "devices": runs.device_lines()});
        let seen = |group: &FailureGroup| json!({"cases": group.cases.count, "default_pick_cases": group.picks.cases.count, "statuses": group.raw_statuses(), "algos": group.algos()});
        let faults = self.faults.sorted().into_iter().map(|(standing, fault)| {
            json!({
                "name": fault.new.name(),
                "standing": key(standing.word()),
                "known": fault.is_known(),
                "old": seen(&fault.old),
                "new": seen(&fault.new),
                "example": fault.latest().example().spec,
            })
        });
        let changes =
            self.changed().map(|(change, cases)| (key(change.word()), cases.count.into()));
        json!({
            "format_version": FORMAT_VERSION,
            "conclusion": key(self.conclusion().word()),
            "old": run(&self.runs[0]),
            "new": run(&self.runs[1]),
            "compared": self.compared,
            "failing_default_picks": self.failing_defaults,
            "too_slow": self.slowdowns.too_slow,
            "changes": Map::from_iter(changes),
            "faults": Vec::from_iter(faults),
            "incomplete": self.shortfalls(),
        })
    }
}

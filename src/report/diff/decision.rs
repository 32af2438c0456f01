//! What a comparison comes to, in the few lines that every form of it shows.

use itertools::Itertools;

use super::{Diff, change::Change, faults::Standing};
use crate::{
    conv::{Keyword, Version, keywords},
    report::{
        Conclusion, Runs,
        text::{counted, grouped, listed},
    },
};

keywords! {
    /// A colour, by the page's word for it.
    pub(super) enum Tone {
        Bad = "bad",
        Warn = "warn",
        Good = "good",
        Plain = "plain",
    }
}

pub(super) struct Point {
    pub tone: Tone,
    pub label: &'static str,
    pub text: String,
}

impl Standing {
    pub fn tone(self) -> Tone {
        match self {
            Self::New | Self::Worse => Tone::Bad,
            Self::Unsure | Self::InBoth | Self::NotRunAgain => Tone::Warn,
            Self::Gone => Tone::Good,
        }
    }
}

impl Diff<'_> {
    /// Failed on a regression or a failing default pick, and else incomplete unless both runs are
    /// whole and could be compared.
    pub fn conclusion(&self) -> Conclusion {
        if self.has_regressed() || self.hits_a_default() {
            Conclusion::Failed
        } else if self.shortfalls().is_empty() {
            Conclusion::Passed
        } else {
            Conclusion::Incomplete
        }
    }

    /// Whether a difference between the runs can be the doing of the library under test.
    pub(super) fn is_comparable(&self) -> bool {
        self.common > 0 && !self.differ_in_kind()
    }

    fn differ_in_kind(&self) -> bool {
        let [old, new] = self.runs.each_ref().map(|run| run.runs.cudnn().is_some());
        old != new
    }

    fn has_regressed(&self) -> bool {
        self.is_comparable() && self.regressions() > 0
    }

    /// What to say first where the runs cannot show what an upgrade does.
    pub(super) fn sameness(&self) -> Option<&'static str> {
        let [old, new] = self.runs.each_ref().map(|run| {
            let infos = run.runs.devices.iter().map(|device| &device.record.info);
            infos.map(|info| (&info.model, &info.libraries)).dedup().collect_vec()
        });
        let is_same =
            old.iter().all(|it| new.contains(it)) && new.iter().all(|it| old.contains(it));
        is_same.then_some(match self.runs[0].runs.cudnn() {
            Some(_) => "both runs had the very same libraries and GPU",
            None => "both runs had the very same device",
        })
    }

    /// Why the comparison is incomplete, in sentences.
    pub(super) fn shortfalls(&self) -> Vec<String> {
        let mut shortfalls = Vec::new();
        if self.common == 0 {
            shortfalls.push("No case has a result in both runs.".to_owned());
        } else if self.compared == 0 {
            shortfalls.push("No case ran in both.".to_owned());
        } else if self.options.max_slowdown.is_some() && self.slowdowns.compared == 0 {
            shortfalls.push("No case was timed in both.".to_owned());
        }
        if self.differ_in_kind() {
            shortfalls.push(
                "One run is of the CPU device, which is not cuDNN, and one of a GPU.".to_owned(),
            );
        }
        for (side, run) in ["Old", "New"].into_iter().zip(&self.runs) {
            shortfalls.extend(run.shortfalls().iter().map(|why| format!("{side} run: {why}")));
        }
        if let count @ 1.. = self.count(Change::FailingUncompared) {
            let cases = counted(count, "case");
            shortfalls.push(format!("The new run fails {cases} where the old one did not look."));
        }
        if self.unchecked > 0 {
            let cases = counted(self.unchecked, "case");
            shortfalls
                .push(format!("What failed in the old run was not checked again in {cases}."));
        }
        shortfalls
    }

    /// The decision in a few words, and its colour.
    pub(super) fn title(&self) -> (Tone, String) {
        let (tone, words, and) = match self.conclusion() {
            Conclusion::Failed if self.has_regressed() => (Tone::Bad, "Regression", "and"),
            Conclusion::Failed => (Tone::Bad, "Failed", "as"),
            Conclusion::Incomplete => (Tone::Warn, "Incomplete", "and"),
            Conclusion::Passed => (Tone::Good, "No regression", "but"),
        };
        let faults = self.faults.sorted();
        if self.hits_a_default() {
            (Tone::Bad, format!("{words}, {and} a default pick fails"))
        } else if tone == Tone::Good && faults.iter().any(|(_, fault)| fault.new.cases.count > 0) {
            (Tone::Warn, format!("{words}, but faults remain"))
        } else {
            (tone, words.to_owned())
        }
    }

    pub(super) fn hits_a_default(&self) -> bool {
        self.failing_defaults > 0
    }

    /// Such as `2 regressions (1 newly failing, 1 missing); 30 cases ran in both`.
    pub(super) fn headline(&self) -> String {
        let compared = format!("{} ran in both", counted(self.compared, "case"));
        match self.conclusion() {
            Conclusion::Failed if self.has_regressed() => {
                let kinds =
                    self.regression_kinds().map(|(n, kind)| format!("{} {kind}", grouped(n)));
                let regressions = counted(self.regressions(), "regression");
                format!("{regressions} ({}); {compared}", listed(kinds, usize::MAX))
            }
            Conclusion::Passed => format!("no regression; {compared}"),
            Conclusion::Failed if self.shortfalls().is_empty() => {
                format!("no regression; {compared}")
            }
            Conclusion::Failed | Conclusion::Incomplete => compared,
        }
    }

    pub(super) fn decision(&self) -> Vec<Point> {
        let mut points = self.default_picks();
        let faults = self.faults.sorted();
        let tuned = faults.iter().filter(|(_, fault)| !fault.new.picks.autotuners.is_empty());
        let tuned = listed(tuned.map(|(_, fault)| &fault.new.culprit), 8);
        if !tuned.is_empty() {
            let text = format!(
                "It can pick an engine that fails: {tuned}. XLA autotunes by default, and PyTorch \
                 with cudnn.benchmark."
            );
            points.push(Point { tone: Tone::Warn, label: "Autotuning", text });
        }
        for &standing in Standing::ALL {
            let own = faults.iter().filter(|(own, _)| *own == standing);
            let (tone, text) = match listed(own.map(|(_, fault)| &fault.new.culprit), 8) {
                names if !names.is_empty() => (standing.tone(), names),
                _ if matches!(standing, Standing::New | Standing::Gone) && self.compared > 0 => {
                    (Tone::Plain, "no fault".to_owned())
                }
                _ => continue,
            };
            points.push(Point { tone, label: standing.word(), text });
        }
        let label = "Not compared";
        let gaps = [self.shortfalls(), self.differences()].concat();
        if gaps.is_empty() {
            points.push(Point { tone: Tone::Plain, label, text: "nothing".to_owned() });
        }
        points.extend(gaps.into_iter().map(|text| Point { tone: Tone::Warn, label, text }));
        points
    }

    const SIDES: [&'static str; 2] = ["the old run", "the new run"];

    /// What each run is called: by the libraries that tell them apart.
    pub(super) fn names(&self) -> [String; 2] {
        let differs = |of: fn(&Runs) -> Option<Version>| {
            let [old, new] = self.runs.each_ref().map(|run| of(run.runs));
            old.zip(new).filter(|(old, new)| old != new).map(<[Version; 2]>::from)
        };
        let changed = [("cuDNN", differs(Runs::cudnn)), ("cuBLASLt", differs(Runs::cublaslt))];
        [0, 1].map(|side| {
            let mut named = changed
                .iter()
                .filter_map(|(library, both)| Some(format!("{library} {}", (*both)?[side])));
            Some(named.join(" with "))
                .filter(|name| !name.is_empty())
                .unwrap_or(Self::SIDES[side].to_owned())
        })
    }

    pub(super) fn differ_in_libraries(&self) -> bool {
        self.names() != Self::SIDES
    }

    fn default_picks(&self) -> Vec<Point> {
        let [_, new] = self.names();
        let point = |tone, text| Point { tone, label: "Default picks", text };
        let faults = self.faults.sorted();
        let hits = faults.iter().filter(|(_, fault)| fault.new.picks.cases.count > 0);
        let hits = hits.map(|(standing, fault)| {
            let (whose, standing) =
                (listed(&fault.new.picks.pickers, 5), standing.word().to_lowercase());
            let (name, cases) = (&fault.new.culprit, fault.new.picks.cases.with_tests());
            let tone = if fault.is_known() { Tone::Warn } else { Tone::Bad };
            point(
                tone,
                format!(
                    "With {new}, {name} ({standing}) hits the default pick of {whose}, in {cases}."
                ),
            )
        });
        let hits: Vec<_> = hits.take(Self::FAULTS).collect();
        if !hits.is_empty() {
            hits
        } else if faults.iter().any(|(_, fault)| fault.new.picks.lacks_reach) {
            vec![point(
                Tone::Warn,
                "The new run did not record who picks the engines that fail.".into(),
            )]
        } else if self.picked == 0 || self.pickers.is_empty() {
            vec![point(Tone::Plain, "The new run has no check that is marked as one.".to_owned())]
        } else {
            let (whose, cases) = (listed(&self.pickers, 5), counted(self.picked, "case"));
            vec![point(
                Tone::Good,
                format!("With {new}, those of {whose} pass in the {cases} where they ran."),
            )]
        }
    }

    /// Where the runs were asked for different things, which narrows what they can show.
    fn differences(&self) -> Vec<String> {
        let [old, new] = self.runs.each_ref().map(|run| run.runs.first().passes);
        let passes = (old != new)
            .then(|| format!("The old run's passes are {old}, and the new one's {new}."));
        let counts = [
            (self.reselected, "The runs have different settings of `algo` in"),
            (
                self.untuned,
                "What XLA or cudnn.benchmark may pick did not run, as `algo` leaves it out, in",
            ),
            (self.count(Change::Added), "Only the new run has"),
            (self.declined, "No check ran on either side in"),
        ];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0);
        let counts = counts.map(|(count, start)| format!("{start} {}.", counted(count, "case")));
        let [old, new] = self.runs.each_ref().map(|run| run.runs.cublaslt().is_some());
        let cublaslt = (old != new && !self.differ_in_kind())
            .then(|| "One run did not record its cuBLASLt, which may differ too.".to_owned());
        passes.into_iter().chain(cublaslt).chain(counts).collect()
    }

    fn count(&self, change: Change) -> u64 {
        self.changes[change as usize].count
    }

    fn regression_kinds(&self) -> impl Iterator<Item = (u64, &'static str)> {
        let changes = Change::ALL.iter().filter(|change| change.is_regression());
        let kinds = changes.map(|&change| (self.count(change), change.word()));
        kinds.chain([(self.slowdowns.too_slow, "too slow")]).filter(|&(count, _)| count > 0)
    }

    fn regressions(&self) -> u64 {
        self.regression_kinds().map(|(count, _)| count).sum()
    }
}

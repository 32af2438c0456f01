//! What reports say of an entry of the list of faults.

use super::group::{FailureGroup, Standing, Symptom};
use crate::{
    conv::Keyword,
    fault::Culprit,
    journal::FaultCounts,
    oracle::Status,
    report::{
        Runs,
        failure::{ON_EXTREMES, gist, percent, reach},
        text::{counted, grouped, listed},
    },
};
use std::collections::BTreeSet;

impl FailureGroup {
    pub fn title(&self) -> String {
        match &self.culprit {
            Culprit::Engine(algo, _) => algo.to_string(),
            _ => self.name(),
        }
    }

    /// The title, with the operation where another's engine may have the same number.
    pub fn name(&self) -> String {
        gist(&self.culprit.to_string())
    }

    pub fn sentence(&self) -> Option<String> {
        self.fault.as_ref().map(|fault| gist(&fault.summary()))
    }

    /// Its standing and its reach.
    pub fn tags(&self) -> Vec<&'static str> {
        let place = self.place();
        let mut tags = vec![place.standing.word()];
        tags.extend(place.needs_extremes.then_some(ON_EXTREMES));
        tags.extend(place.reach.map(reach::in_brief));
        tags.extend(place.unsent.then_some("no framework sends it"));
        tags
    }

    /// Its [statuses](Self::raw_statuses) in words.
    pub fn statuses(&self) -> String {
        listed(self.raw_statuses().into_iter().map(Status::as_finding), usize::MAX)
    }

    /// Its cases, or else its checks.
    pub fn amount(&self) -> String {
        if self.is_sample { counted(self.checks.failed, "check") } else { self.cases.to_string() }
    }

    /// The operations, types and layouts that it was seen in, and the devices if not all.
    pub fn extent(&self, runs: &Runs) -> String {
        let operations: BTreeSet<_> = self.symptoms.keys().map(|key| key.1).collect();
        let types: BTreeSet<_> = self.symptoms.keys().map(|key| key.2).collect();
        let layouts: BTreeSet<_> = self.symptoms.values().flat_map(|s| &s.layouts).collect();
        let mut parts = vec![listed(operations, 6), listed(types, 6), listed(layouts, 4)];
        if self.is_sample {
            // A few examples do not show how far a fault extends. Its condition does.
            parts.truncate(1);
        } else if self.devices.len() < runs.devices.len() {
            let names = self.devices.iter().map(|&device| &runs.devices[device].name);
            parts.push(format!("seen on {}", listed(names, 4)));
        }
        parts.join("; ")
    }

    /// What is to be said of it as a whole, as labels and values.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if self.outreaches_baseline {
            facts.push(("news", "it concerns more programs than in the baseline".to_owned()));
        }
        facts.extend((!self.alike.is_empty()).then(|| {
            (
                "like",
                format!(
                    "{}; `convspec hunt catalogue`, or a hunt on its own file, rechecks it here",
                    listed(&self.alike, 4)
                ),
            )
        }));
        facts.extend(
            (!self.kernels.is_empty()).then(|| ("kernels", gist(&listed(&self.kernels, 4)))),
        );
        let Some(fault) = &self.fault else {
            let untriaged = "the hunt did not get to its condition, or it did not fail again";
            facts.extend(self.is_sample.then(|| ("triage", untriaged.to_owned())));
            return facts;
        };
        if self.outreaches_fault {
            let news = format!("it reaches further than its fault's `reach = {}`", fault.reach);
            facts.push(("news", news));
        }
        facts.push(("engines", listed(self.algos(), 16)));
        let condition = gist(&fault.condition.to_string());
        facts.extend((!condition.is_empty()).then_some(("when", condition)));
        let score = [
            (fault.score.precision, "of fresh checks that match it failed"),
            (fault.score.recall, "of its failures match it"),
        ];
        let score = listed(
            score
                .iter()
                .filter_map(|(share, of)| Some(format!("{} {of}", percent((*share)? as f32)))),
            2,
        );
        match fault.score.is_tested {
            true => facts.extend((!score.is_empty()).then_some(("tested", score))),
            false => facts.push((
                "untested",
                "its condition is a guess, and excuses only its examples".to_owned(),
            )),
        }
        facts.extend(self.culprit.is_fault().then(|| ("checks", self.tally())));
        facts.extend(fault.tracker.as_deref().map(|url| ("tracker", gist(url))));
        if !self.catalogued.is_empty() && !self.catalogued.contains(&fault.name) {
            facts.push(("catalogue", listed(&self.catalogued, 4)));
        }
        facts
    }

    /// How many of the checks that a fault concerns failed and passed.
    pub fn tally(&self) -> String {
        let FaultCounts { failed, passed } = self.checks;
        format!("of those that match it, {} failed and {} passed", grouped(failed), grouped(passed))
    }

    /// Each symptom after its description, such as `wrong, fwd f16 nhwc, default pick`.
    pub fn symptoms(&self) -> impl Iterator<Item = (String, &Symptom)> {
        let is_known = self.is_known();
        self.symptoms.iter().map(move |(&(place, operation, data_type), symptom)| {
            let kind = format!("{operation} {data_type} {}", listed(&symptom.layouts, 4));
            let mut parts = vec![place.status.as_finding(), &kind];
            parts.extend(place.needs_extremes.then_some(ON_EXTREMES));
            parts.extend(place.reach.map(reach::in_brief));
            parts.extend(place.unsent.then_some("no framework sends it"));
            parts.extend((place.standing == Standing::Known && !is_known).then_some("known"));
            (parts.join(", "), symptom)
        })
    }
}

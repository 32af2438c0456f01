//! A comparison's `report.html` and `summary.md`, which the templates lay out.

use askama::Template;
use indexmap::IndexMap;

use super::{
    Diff,
    change::Change,
    faults::{Fault, Standing},
};
use crate::{
    conv::Keyword,
    report::{
        examples::Examples,
        pages::filters,
        summary::Suite,
        text::{counted, grouped, listed, one_line},
    },
};

#[derive(Template)]
#[template(path = "diff/page.html")]
pub(super) struct Html<'d, 'a> {
    pub diff: &'d Diff<'a>,
}

#[derive(Template)]
#[template(path = "diff/summary.md", escape = "none")]
pub(super) struct Markdown<'d, 'a> {
    pub diff: &'d Diff<'a>,
}

impl Markdown<'_, '_> {
    const ROWS: usize = 40;
}

impl Diff<'_> {
    /// Each file and suite in the old run and in the new one, those in trouble now first.
    fn suites(&self) -> IndexMap<&String, [Option<&Suite>; 2]> {
        let mut rows = IndexMap::<_, [_; 2]>::new();
        for side in [1, 0] {
            for (name, suite) in self.runs[side].suites.rows() {
                rows.entry(name).or_default()[side] = Some(suite);
            }
        }
        rows
    }

    /// What the user must know of the errata file, if some fault is sent there.
    fn errata_notes(&self) -> Option<String> {
        let is_wanted = self.faults.sorted().iter().any(|(_, fault)| fault.new.picks.has_errata);
        is_wanted.then(|| self.errata.notes(self.runs[1].runs).join(" "))
    }

    /// Each run after its side: its devices and its folder.
    pub(super) fn sides(&self) -> [(&'static str, String); 2] {
        [("old", &self.runs[0]), ("new", &self.runs[1])].map(|(side, run)| {
            let folders =
                run.runs.folders().map(|path| one_line(&path.to_string_lossy()).into_owned());
            (side, format!("{} (in {})", run.runs.device_lines().join("; "), listed(folders, 2)))
        })
    }

    /// What makes either run say nothing of a real cuDNN.
    pub(super) fn disclaimers(&self) -> Vec<String> {
        let [old, new] = self.runs.each_ref().map(|run| run.runs.disclaimers());
        let marked = |side: &str, own: &[String], other: &[String]| -> Vec<String> {
            let own = own.iter().filter(|text| !other.contains(text));
            own.map(|text| format!("{side} run: {text}")).collect()
        };
        let both = old.iter().filter(|text| new.contains(text)).cloned().collect();
        [both, marked("Old", &old, &new), marked("New", &new, &old)].concat()
    }

    /// What a fault does in each run, after that run's name.
    pub(super) fn sightings(&self, standing: Standing, fault: &Fault) -> [(String, String); 2] {
        let absent = match standing {
            Standing::New | Standing::Gone => "not seen",
            Standing::Unsure | Standing::NotRunAgain => "not checked in all its cases",
            Standing::Worse | Standing::InBoth => "another engine fails alike",
        };
        let [old, new] = self.names();
        [(old, &fault.old), (new, &fault.new)].map(|(name, seen)| match seen.cases.count {
            0 => (name, absent.to_owned()),
            _ => {
                let (algos, cases) = (listed(seen.algos(), 6), seen.cases.with_tests());
                (
                    name,
                    format!(
                        "{} on {algos}, in {cases}; {}",
                        seen.statuses(),
                        seen.picks.in_words()
                    ),
                )
            }
        })
    }

    /// The kinds of change that some case has.
    pub(super) fn changed(&self) -> impl Iterator<Item = (Change, &Examples)> {
        Change::ALL.iter().copied().zip(&self.changes).filter(|(_, cases)| cases.count > 0)
    }

    /// A sentence on the times, where both runs have some.
    pub(super) fn speed(&self) -> Option<String> {
        let slowdowns = &self.slowdowns;
        (slowdowns.compared > 0).then(|| {
            format!(
                "of {} timed in both, {} slower and {} faster beyond the noise",
                counted(slowdowns.compared, "case"),
                grouped(slowdowns.slower),
                grouped(slowdowns.faster),
            )
        })
    }
}

//! `report.html` and `summary.md`, which the templates lay out.

use std::time::{Duration, UNIX_EPOCH};

use askama::Template;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{
    Conclusion, Summary,
    charts::{ErrorPlot, Grid, Lane},
    examples::Examples,
    failure::quoted,
    groups::FailureGroup,
    text::{capped, counted, duration, grouped, listed, one_line},
};
use crate::journal::Repetition;

/// The last second of the year 9999, which is as far as RFC 3339 goes.
const LAST_SECOND: u64 = 253_402_300_799;

#[derive(Template)]
#[template(path = "report/page.html")]
pub(super) struct Html<'a> {
    summary: &'a Summary<'a>,
    grids: Vec<Grid>,
    plot: Option<ErrorPlot>,
    span: String,
    lanes: Vec<Lane<'a>>,
}

#[derive(Template)]
#[template(path = "report/summary.md", escape = "none")]
pub(super) struct Markdown<'a> {
    pub summary: &'a Summary<'a>,
}

impl<'a> Html<'a> {
    const GROUPS: usize = 100;
    const CLIFFS: usize = 30;

    pub fn new(summary: &'a Summary<'a>) -> Self {
        let charts = &summary.charts;
        let (span, lanes) = charts.timelines.lanes(summary.runs);
        let (grids, plot) = (charts.coverage.grids(), charts.errors.plot());
        Self { summary, grids, plot, span: duration(span), lanes }
    }

    fn tone(&self) -> &'static str {
        match self.summary.conclusion() {
            Conclusion::Passed => "good",
            Conclusion::Failed => "bad",
            Conclusion::Incomplete => "warn",
        }
    }

    /// What is said at the top, as labels and values.
    fn facts(&self) -> Vec<(&'static str, String)> {
        let (summary, run) = (self.summary, self.summary.runs.first());
        let started = UNIX_EPOCH + Duration::from_secs(summary.runs.started().min(LAST_SECOND));
        let started = humantime::format_rfc3339_seconds(started).to_string();
        let started = started.replace('T', " ").replace('Z', " UTC");
        let mut facts: Vec<_> =
            summary.runs.device_lines().into_iter().map(|line| ("Device", line)).collect();
        facts.push(("Machine", summary.runs.hosts()));
        facts
            .push(("Started", format!("{started}, and took {}", duration(summary.runs.seconds()))));
        let repeated = (run.on != Repetition::Any).then(|| format!(", on {}", run.on));
        let shards = run.shard.map(|s| {
            format!(", {} of {}", summary.runs.journals.len(), counted(s.total.into(), "shard"))
        });
        let (repeated, shards) = (repeated.unwrap_or_default(), shards.unwrap_or_default());
        let passes = summary.runs.records().map(|run| run.passes).unique().join(" or ");
        facts.push(("Run", format!("{}, passes: {passes}{repeated}{shards}", run.work)));
        facts.extend(summary.covered());
        facts
    }

    /// What is said at the foot, as labels and values.
    fn provenance(&self) -> Vec<(&'static str, String)> {
        let (runs, run) = (self.summary.runs, self.summary.runs.first());
        let mut facts = IndexSet::new();
        facts.insert(("Command", run.command.iter().map(|w| quoted(w)).join(" ")));
        facts.insert(("convspec", run.convspec.clone()));
        for libraries in runs.devices.iter().filter_map(|d| d.record.info.libraries.as_ref()) {
            let cublaslt = libraries.cublaslt.iter().map(|file| ("cuBLASLt", file));
            for (label, file) in [("cuDNN", &libraries.cudnn), ("NVRTC", &libraries.nvrtc)]
                .into_iter()
                .chain(cublaslt)
            {
                facts.insert((label, format!("{} at {}", file.version, file.path)));
            }
        }
        let variables = runs.records().flat_map(|run| &run.environment);
        facts.extend(
            variables.map(|(name, value)| ("Variable", format!("{name}={}", quoted(value)))),
        );
        let phases = run.timings.0.keys().map(|phase| {
            let seconds = runs.records().filter_map(|run| run.timings.0.get(phase)).sum();
            format!("{phase} {}", duration(seconds))
        });
        facts.insert(("Thread time", listed(phases, usize::MAX)));
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        facts.map(|(label, value)| (label, one_line(&capped(&value, 2000)).into_owned())).collect()
    }
}

impl Summary<'_> {
    /// The new and the known groups, where there are any: a title, the style and the groups.
    fn failure_sections(&self) -> Vec<(&'static str, &'static str, Vec<&FailureGroup>)> {
        let sections = [("Faults", "bad", false), ("Known faults", "warn", true)];
        let sections =
            sections.map(|(title, tone, known)| (title, tone, self.groups.sorted(known)));
        sections.into_iter().filter(|(.., groups)| !groups.is_empty()).collect()
    }

    /// The lists of cases that are not empty, with their titles.
    fn case_lists(&self) -> Vec<(&'static str, &Examples)> {
        let lists = [
            ("Known failures that now pass", &self.fixed),
            ("Not run", &self.not_run),
            ("Too large for the memory limit", &self.no_memory),
        ];
        lists.into_iter().filter(|(_, examples)| examples.count > 0).collect()
    }
}

pub(super) mod filters {
    use std::fmt::Display;

    /// Keeps text from being read as Markdown or as HTML.
    #[askama::filter_fn]
    pub fn markdown(text: impl Display, _: &dyn askama::Values) -> askama::Result<String> {
        let mut escaped = String::new();
        for c in text.to_string().chars() {
            if "\\`*_[]<>&|~#$@!".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        Ok(escaped)
    }

    /// `1,234,567`.
    #[askama::filter_fn]
    pub fn grouped(count: &u64, _: &dyn askama::Values) -> askama::Result<String> {
        Ok(super::grouped(*count))
    }
}

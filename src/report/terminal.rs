//! The summary that ends a run: reach and faults first, and the conclusion last, where the eye lands.

use std::fmt::{self, Formatter};

use anstyle::{AnsiColor, Style};

use super::{
    Conclusion, Summary,
    advice::Advice,
    examples::Examples,
    faults_file::FAULTS_JSON,
    groups::FailureGroup,
    speed::BENCH_FILE,
    text::{counted, duration, grouped, listed, one_line},
};
use crate::known::FAILURES_FILE;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

const GROUPS: usize = 10;
const DETAILS: usize = 8;
const EXAMPLES: usize = 5;

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{BOLD}{}{BOLD:#}\n", self.lone_opening())?;
        self.write_failures(f)?;
        self.write_fault_examples(f)?;
        write_advice(f, "", self.model_advice())?;
        write_examples(f, GREEN, "Known failures that now pass", &self.fixed, EXAMPLES)?;
        write_examples(f, YELLOW, "Too large for the memory limit", &self.no_memory, EXAMPLES)?;
        self.speed.iter().try_for_each(|speed| speed.fmt(f))?;
        self.write_totals(f)?;
        for remark in self.remarks() {
            writeln!(f, "{DIM}note:{DIM:#} {remark}")?;
        }
        for warning in self.warnings() {
            writeln!(f, "{YELLOW}note:{YELLOW:#} {warning}")?;
        }
        let conclusion = self.conclusion();
        let style = match conclusion {
            Conclusion::Passed => GREEN,
            Conclusion::Failed => RED,
            Conclusion::Incomplete => YELLOW,
        };
        let (word, time) = (conclusion.to_string().to_uppercase(), duration(self.runs.seconds()));
        writeln!(f, "{style}{word}{style:#} {} ({time})", self.headline())
    }
}

impl Summary<'_> {
    fn write_failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let groups = self.groups.sorted(false);
        for group in groups.iter().take(GROUPS) {
            self.write_group(f, RED, "FAIL", group)?;
            group.sentence().iter().try_for_each(|sentence| writeln!(f, "  {sentence}"))?;
            let example = group.example();
            let reach = example.reach.clone().map(|reach| ("reach", reach));
            for (label, value) in reach.into_iter().chain(group.facts()) {
                writeln!(f, "  {DIM}{label}:{DIM:#} {value}")?;
            }
            writeln!(f, "  {} {DIM}at {}{DIM:#}", example.class, example.source)?;
            writeln!(f, "  {}\n  {}", example.name, example.headline)?;
            for line in example.details.iter().take(DETAILS) {
                writeln!(f, "  {line}")?;
            }
            writeln!(f, "  {DIM}reproduce:{DIM:#} {}", example.command)?;
            write_advice(f, "  ", self.advice_on(group))?;
            for (_, path) in group.files.iter() {
                let path = self.written.0.join(path);
                writeln!(f, "  {DIM}see:{DIM:#} {}", one_line(&path.to_string_lossy()))?;
            }
            writeln!(f)?;
        }
        let known = self.groups.sorted(true);
        for group in known.iter().take(GROUPS) {
            self.write_group(f, YELLOW, "KNOWN", group)?;
            if let Some(sentence) = group.sentence() {
                writeln!(f, "  {sentence}\n  {DIM}checks:{DIM:#} {}", group.tally())?;
            }
        }
        let hidden = groups.len().saturating_sub(GROUPS) + known.len().saturating_sub(GROUPS);
        if hidden > 0 {
            writeln!(f, "and {} in report.html", counted(hidden as u64, "more fault"))?;
        }
        if hidden + known.len() > 0 { writeln!(f) } else { Ok(()) }
    }

    fn write_group(
        &self,
        f: &mut Formatter,
        style: Style,
        tag: &str,
        group: &FailureGroup,
    ) -> fmt::Result {
        let (title, cases, extent) = (group.title(), group.amount(), group.extent(self.runs));
        write!(f, "{style}{tag}{style:#} {BOLD}{title}{BOLD:#}: ")?;
        let tags = group.tags().join(", ");
        writeln!(f, "{} in {cases} {DIM}({extent}){DIM:#} [{tags}]", group.statuses())
    }

    fn write_fault_examples(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (title, lines) = self.fault_fates();
        if lines.is_empty() {
            return Ok(());
        }
        writeln!(f, "{BOLD}{title}{BOLD:#}")?;
        lines.iter().try_for_each(|(name, fates)| writeln!(f, "  {name}: {fates}"))?;
        writeln!(f)
    }

    fn write_totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut row = |label: &str, text: &str| writeln!(f, "{BOLD}{label:<8}{BOLD:#} {text}");
        let tally = |total: u64, parts: Vec<(u64, String)>| {
            let parts = parts.iter().filter(|(count, _)| *count > 0);
            match listed(parts.map(|(count, word)| format!("{} {word}", grouped(*count))), 16) {
                parts if parts.is_empty() => grouped(total),
                parts => format!("{}: {parts}", grouped(total)),
            }
        };
        let counts = &self.counts;
        let mut cases: Vec<_> =
            counts.by_status().map(|(s, cases, _)| (cases, s.to_string())).collect();
        cases.push((counts.without_verdict(), "not run".to_owned()));
        row("cases", &tally(counts.cases, cases))?;
        let checks = counts.by_status().map(|(status, _, checks)| (checks, status.to_string()));
        row("checks", &tally(counts.checks(), checks.collect()))?;
        self.covered().iter().try_for_each(|(label, text)| row(label, text))?;
        self.runs.device_lines().iter().try_for_each(|device| row("device", device))?;
        if let Some(peak) = self.runs.peak_memory() {
            row("memory", &format!("peak {peak}"))?;
        }
        let (folder, files) = &self.written;
        let junit = match files {
            1 => "junit.xml".to_owned(),
            files => format!("junit-001.xml to junit-{files:03}.xml"),
        };
        let folder = one_line(&folder.to_string_lossy()).into_owned();
        let mut names = vec!["report.html", &junit, "summary.md", FAULTS_JSON, FAILURES_FILE];
        names.extend(&self.files);
        names.extend(self.speed.as_ref().map(|_| BENCH_FILE));
        row("reports", &format!("{folder}: {}", names.join(", ")))
    }
}

pub(super) fn write_advice(
    f: &mut Formatter<'_>,
    indent: &str,
    advice: Vec<Advice>,
) -> fmt::Result {
    for Advice { text, setting } in &advice {
        writeln!(f, "{indent}{DIM}avoid:{DIM:#} {text}")?;
        setting.iter().try_for_each(|setting| writeln!(f, "{indent}  {setting}"))?;
    }
    if indent.is_empty() && !advice.is_empty() { writeln!(f) } else { Ok(()) }
}

/// A heading with a count, and the first cases. Nothing where there are none.
pub(super) fn write_examples(
    f: &mut Formatter<'_>,
    style: Style,
    title: &str,
    examples: &Examples,
    shown: usize,
) -> fmt::Result {
    if examples.count == 0 {
        return Ok(());
    }
    writeln!(f, "{style}{title}{style:#}: {}", counted(examples.count, "case"))?;
    for example in examples.first.iter().take(shown) {
        writeln!(f, "  {}  {}\n    {DIM}{}{DIM:#}", example.class, example.name, example.remark)?;
    }
    examples.more(shown).map_or(Ok(()), |more| writeln!(f, "  {more}"))?;
    writeln!(f)
}

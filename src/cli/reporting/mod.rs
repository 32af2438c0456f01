//! The options and the last step of the commands that write reports.

mod known;

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use anstream::{AutoStream, ColorChoice, adapter::strip_str};
use serde::{Deserialize, Serialize};

use self::known::KnownFiles;
use super::exit::{Exit, Stop, print, say};
use crate::{
    cli::headings,
    fault::Faults,
    journal::Ending,
    known::{Baseline, FAILURES_FILE, Knowledge, read_failures_file},
    plumbing::{remove_if_present, replace_text, resolved},
    report::{Conclusion, ReportOptions, Runs, Summary, write_reports},
};

pub(crate) use self::known::KnownArgs;

/// The copy of `--baseline` in a run's folder.
const KEPT_BASELINE: &str = "baseline-used.txt";

#[derive(clap::Args, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ReportArgs {
    /// Failures that do not fail this run: an earlier run's failures.txt, or its folder
    #[arg(long, value_name = "FILE", help_heading = headings::CI)]
    #[serde(skip)]
    pub baseline: Option<PathBuf>,

    #[command(flatten)]
    #[serde(skip)]
    pub known: KnownArgs,

    /// In JUnit, roll each test's passing cases into one and its skipped cases into another
    #[arg(long, help_heading = headings::CI)]
    pub roll_up: bool,
}

/// Writes the reports of a run.
pub(crate) struct Reporter {
    pub baseline: Baseline,
    /// The faults of `--known`.
    pub known: Faults,
    known_files: KnownFiles,
    /// Where the baseline came from, and its text.
    source: Option<(PathBuf, String)>,
    roll_up: bool,
    /// Where to write all of JUnit as one more file, however large.
    pub junit_copy: Option<PathBuf>,
}

impl ReportArgs {
    /// Reads the baseline and the known faults: those that are named, or else those that `folders`
    /// were run with.
    pub fn load(&self, folders: &[PathBuf]) -> Result<Reporter, Stop> {
        let paths: Vec<_> = match &self.baseline {
            Some(folder) if folder.is_dir() => vec![folder.join(FAILURES_FILE)],
            Some(file) => vec![file.clone()],
            None => folders.iter().map(|f| f.join(KEPT_BASELINE)).filter(|f| f.exists()).collect(),
        };
        let read = |path: &Path| read_failures_file(path).map_err(Stop::usage);
        let source = known::agreed(paths, read, (String::eq, "--baseline"))?;
        let baseline = source.as_ref().map(|(path, text)| Baseline::parse(path, text));
        let baseline = baseline.transpose().map_err(Stop::usage)?.unwrap_or_default();
        let known_files = self.known.read(folders)?;
        let known = known_files.faults()?;
        Ok(Reporter {
            baseline,
            known,
            known_files,
            source,
            roll_up: self.roll_up,
            junit_copy: None,
        })
    }
}

impl Reporter {
    pub fn knowledge(&self) -> Knowledge<'_> {
        Knowledge { baseline: &self.baseline, known: &self.known, ..Knowledge::default() }
    }

    /// Copies the baseline and the known faults into a run's folder, where `resume` and `report`
    /// find them.
    pub fn keep_in(&self, folder: &Path) -> Result<(), Stop> {
        self.known_files.keep_in(folder)?;
        let path = folder.join(KEPT_BASELINE);
        let kept = match &self.source {
            Some((_, text)) => replace_text(&path, text),
            None => remove_if_present(&path),
        };
        kept.map_err(Stop::writing(path.display()))
    }

    /// Writes the reports, prints the summary, and gives the exit. Only a run that has `just_ended`
    /// exits with the signal that stopped it, or is complete as one shard of several.
    pub fn write(&self, runs: &Runs, out: &Path, just_ended: bool) -> Result<Exit, Stop> {
        let failures = out.join(FAILURES_FILE);
        let spare_failures_file =
            self.source.as_ref().is_some_and(|(path, _)| is_same(path, &failures));
        if spare_failures_file {
            say(format_args!("note: {} is the baseline, so it stays as it is", failures.display()));
        }
        let found = known::being_run(runs);
        let options = ReportOptions {
            spare_failures_file,
            knowledge: Knowledge { found: &found, ..self.knowledge() },
            roll_up: self.roll_up,
            junit_copy: self.junit_copy.as_deref(),
            one_shard: just_ended,
        };
        let summary = write_reports(runs, out, &options)?;
        print_styled(&summary)?;
        Ok(exit_of(&summary, just_ended))
    }
}

fn exit_of(summary: &Summary, just_ended: bool) -> Exit {
    if let (true, Some(Ending::Signal(signal))) = (just_ended, summary.endings().flatten().next()) {
        return Exit::Signal(signal);
    }
    match summary.conclusion() {
        Conclusion::Incomplete if summary.broke_down() => Exit::Machine,
        conclusion => conclusion.into(),
    }
}

/// Whether two paths lead to one file or folder.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    one.exists() && resolved(one) == resolved(other)
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Success,
            Conclusion::Failed => Self::Failures,
            Conclusion::Incomplete => Self::Incomplete,
        }
    }
}

/// Prints to standard output, with colours only where they are wanted.
pub(crate) fn print_styled(text: &impl Display) -> Result<(), Stop> {
    let text = text.to_string();
    print(|out| match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => write!(out, "{}", strip_str(&text)),
        _ => out.write_all(text.as_bytes()),
    })
}

//! The folder of `diff --out`: JUnit, a page, a summary and the new run's errata.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use askama::Template;

use super::{
    Diff,
    change::Change,
    comparison::{DiffOptions, refuse_misuse},
    pages::{Html, Markdown},
    slowdown::Slowdown,
    snapshot::Failed,
};
use crate::{
    journal::{JournalError, JournalWriter},
    report::{
        Runs, is_merged,
        judged::JudgedCase,
        junit::{JunitFiles, Mark, Test, is_junit_file},
        staging::Staging,
        text::one_line,
    },
};

pub(super) const PAGE_FILE: &str = "report.html";
pub(super) const SUMMARY_FILE: &str = "summary.md";
pub(super) const JSON_FILE: &str = "diff.json";
pub(super) const ERRATA_FILE: &str = "errata.json";

impl<'a> Diff<'a> {
    /// Compares two runs, and writes the folder if the options name one.
    pub fn new(
        old: &'a Runs,
        new: &'a Runs,
        options: DiffOptions<'a>,
    ) -> Result<Self, JournalError> {
        refuse_misuse([old, new], &options)?;
        let compare = |is_comparable| {
            let mut folder =
                options.out.map(|out| Folder::start(out, new, is_comparable)).transpose()?;
            let diff = Self::of([old, new], options, &mut |case, change, too_slow| {
                folder.as_mut().map_or(Ok(()), |folder| folder.add(case, change, too_slow))
            })?;
            Ok::<_, JournalError>((diff, folder))
        };
        // Only the end shows whether a difference is a regression, which JUnit says of each case.
        let (diff, folder) = match compare(true)? {
            (diff, Some(_)) if !diff.is_comparable() => compare(false)?,
            both => both,
        };
        folder.map_or(Ok(()), |folder| folder.finish(&diff))?;
        Ok(diff)
    }
}

struct Folder {
    staging: Staging,
    junit: JunitFiles,
    is_comparable: bool,
}

impl Folder {
    pub fn start(out: &Path, new: &Runs, is_comparable: bool) -> Result<Self, JournalError> {
        if JournalWriter::holds_a_run(out) || is_merged(out) {
            return Err(JournalError::Refused(format!(
                "{} holds a run, whose reports would be lost: choose another folder",
                out.display()
            )));
        }
        let staging = Staging::new(out)?;
        let junit = JunitFiles::new(new.origin(), &staging);
        Ok(Self { junit: junit.map_err(JournalError::writing(out))?, staging, is_comparable })
    }

    pub fn add(
        &mut self,
        case: &JudgedCase,
        change: Option<(Change, String)>,
        too_slow: Option<Slowdown>,
    ) -> Result<(), JournalError> {
        let is_failing_default = change.as_ref().is_some_and(|it| it.0 != Change::Missing)
            && Failed::all_of(case).any(|failed| failed.hits_a_default());
        let (mark, kind, message) = match (change, too_slow) {
            (Some((change, remark)), _) if change.is_regression() && self.is_comparable => {
                (Mark::Failure, "regression", format!("{change}: {remark}"))
            }
            (Some((change, remark)), _) if is_failing_default => {
                (Mark::Failure, "default_pick", format!("{change}: {remark}"))
            }
            (_, Some(slowdown)) if self.is_comparable => {
                (Mark::Failure, "slowdown", slowdown.remark)
            }
            (Some((change, remark)), _) if is_skipped(change) => {
                (Mark::Skipped, "not_compared", format!("{change}: {remark}"))
            }
            _ if case.status().is_some_and(|status| status.ran()) => {
                (Mark::Pass, "", String::new())
            }
            _ => (Mark::Skipped, "not_compared", "no check ran".to_owned()),
        };
        let body = match mark {
            Mark::Failure => format!("{message}\nat {}", one_line(&case.selected.source)),
            _ => String::new(),
        };
        let name = case.name.clone();
        let test = Test { name, seconds: case.seconds(), mark, kind, message, body };
        // A class of their own keeps these tests apart from the run's, in one CI job.
        let class = format!("diff.{}", case.selected.class);
        let added = self.junit.add(&class, test);
        added.map_err(JournalError::writing(self.staging.out()))
    }

    pub fn finish(mut self, diff: &Diff) -> Result<(), JournalError> {
        let out = self.staging.out().to_owned();
        self.draft(diff).map_err(JournalError::writing(&out))?;
        let mut replaced = self.staging.names().iter().filter(|name| out.join(name).exists());
        if let Some(name) = replaced.find(|name| !is_of_a_diff(&out, name)) {
            return Err(JournalError::Refused(format!(
                "{} would be overwritten: move it, or choose another folder",
                out.join(name).display()
            )));
        }
        let is_stale = |name: &str| is_junit_file(name) && is_of_a_diff(&out, name);
        self.staging.publish(is_stale).map_err(JournalError::writing(&out))
    }

    fn draft(&mut self, diff: &Diff) -> io::Result<()> {
        let Self { staging, junit, .. } = self;
        let shortfalls = diff.shortfalls();
        if let Some(first) = shortfalls.first() {
            let (name, body) = ("every case was compared".to_owned(), shortfalls.join("\n"));
            let (mark, message) = (Mark::Error, first.clone());
            let test = Test { name, seconds: 0.0, mark, kind: "incomplete", message, body };
            junit.add("diff.(runs)", test)?;
        }
        junit.opening = diff.title().1;
        junit.finish(staging)?;
        staging.write(PAGE_FILE, |out| Html { diff }.write_into(out))?;
        staging.write(SUMMARY_FILE, |out| Markdown { diff }.write_into(out))?;
        staging.write(JSON_FILE, |out| Ok(serde_json::to_writer_pretty(out, &diff.json())?))?;
        let errata = diff.errata.file(diff.runs[1].runs);
        staging.write(ERRATA_FILE, |out| Ok(serde_json::to_writer_pretty(out, &errata)?))
    }
}

/// Whether a pass would say more of such a case than the runs show.
fn is_skipped(change: Change) -> bool {
    change.is_uncompared()
        || change.is_regression()
        || matches!(change, Change::NewlyKnown | Change::StillFailing | Change::Added)
}

/// Whether an earlier comparison wrote the file, by what stands near its start.
fn is_of_a_diff(out: &Path, name: &str) -> bool {
    let (name, mark) = match name {
        PAGE_FILE | ERRATA_FILE | JSON_FILE => (PAGE_FILE, "<title>convspec diff: "),
        SUMMARY_FILE => (name, "## convspec diff: "),
        _ => (name, r#"<testsuite name="diff."#),
    };
    let (path, mut start) = (out.join(name), Vec::new());
    path.is_file()
        && File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok()
        && String::from_utf8_lossy(&start).contains(mark)
}

//! Refusing the places where a command's output would replace what it did not write.

use std::path::Path;

use crate::{
    cli::exit::Stop,
    journal::{self, FAULTS_FILE, HUNT_FILE, JournalError, JournalWriter, KERNELS_FILE},
    known::FAILURES_FILE,
    outcome::Work,
    plumbing::resolved,
    report::{holds_reports, is_merged},
};

const JOURNAL: [&str; 4] = [journal::RUN, journal::SELECTED, journal::RESULTS, journal::PLAN];
const REPORTS: [&str; 4] = ["report.html", "summary.md", "faults.json", FAILURES_FILE];
const HUNT: [&str; 3] = [HUNT_FILE, FAULTS_FILE, KERNELS_FILE];
const BENCH: [&str; 1] = ["bench.json"];
/// The copies of `--baseline` and `--known`.
const KEPT: [&str; 2] = ["baseline-used.txt", "known-used.json"];

/// Checks the `--out` of a new run.
pub(crate) fn check_new_run(out: &Path, work: Work, baseline: Option<&Path>) -> Result<(), Stop> {
    if JournalWriter::holds_a_run(out) {
        return Err(JournalError::Occupied(out.to_owned()).into());
    }
    if is_merged(out) {
        let out = out.display();
        return Err(Stop::usage(format!("{out} holds a merged run: choose another folder")));
    }
    // An empty journal is what a run leaves that failed to start.
    if !out.join(journal::RESULTS).exists() && !holds_reports(out) {
        refuse_any(out, JOURNAL.iter())?;
    }
    check_reports(out, work, baseline)
}

/// Checks that reports in `out` would replace only earlier reports.
pub(crate) fn check_reports(out: &Path, work: Work, baseline: Option<&Path>) -> Result<(), Stop> {
    if holds_reports(out) {
        return Ok(());
    }
    let special: &[_] = match work {
        Work::Bench => &BENCH,
        Work::Hunt => &HUNT,
        Work::Check | Work::Floor => &[],
    };
    // A failures file that is the baseline stays as it is.
    let spared = [resolved(out), resolved(&out.join(FAILURES_FILE))];
    let is_spared = baseline.is_some_and(|baseline| spared.contains(&resolved(baseline)));
    let names = REPORTS.iter().chain(special).chain(&["junit.xml"]);
    refuse_any(out, names.filter(|&&name| name != FAILURES_FILE || !is_spared))
}

/// Checks that the file which `flag` names is none of those of a run, or of the run to be in `out`.
pub(crate) fn check_file(flag: &str, path: &Path, out: Option<&Path>) -> Result<(), Stop> {
    let file = resolved(path);
    let Some(folder) = file.parent() else { return Ok(()) };
    let is_a_runs = JournalWriter::holds_a_run(folder)
        || is_merged(folder)
        || out.is_some_and(|out| resolved(out) == folder);
    let mut names = [&JOURNAL[..], &REPORTS, &HUNT, &BENCH, &KEPT].into_iter().flatten();
    if is_a_runs && names.any(|name| file.ends_with(name)) {
        let path = path.display();
        return Err(Stop::usage(format!("{flag} names {path}, a file of a run: choose another")));
    }
    Ok(())
}

fn refuse_any<'a>(out: &Path, names: impl Iterator<Item = &'a &'a str>) -> Result<(), Stop> {
    let Some(taken) = names.map(|name| out.join(name)).find(|path| path.exists()) else {
        return Ok(());
    };
    let taken = taken.display();
    Err(Stop::usage(format!("{taken} would be overwritten: move it, or choose another folder")))
}

//! Writes all the reports of a run in one pass over its cases.

use std::{
    io::{self, Write},
    mem,
    path::Path,
};

use askama::Template;
use indexmap::IndexSet;

use super::{
    Runs, Summary,
    faults_file::{self, FAULTS_JSON},
    judged::JudgedCase,
    junit::{JunitFiles, RollUp, about_the_run, counted_tests, is_junit_file, test_case},
    pages::{Html, Markdown},
    speed::{BENCH_FILE, SpeedWriter},
    staging::Staging,
};
use crate::{
    journal::JournalError,
    known::{FAILURES_FILE, Knowledge, failure_line, failures_header},
    outcome::Work,
    plumbing::Replacement,
};

#[derive(Clone, Copy, Debug)]
pub struct ReportOptions<'a> {
    pub knowledge: Knowledge<'a>,
    /// Whether JUnit folds each test's passing cases into one, and its skipped ones too.
    pub roll_up: bool,
    /// Where to write all of JUnit once more as one file, however large.
    pub junit_copy: Option<&'a Path>,
    /// Whether a shard answers for its own cases alone, so that the others are not missed.
    pub one_shard: bool,
    /// Whether to leave the failures file as it is, because it is the baseline and may be edited.
    pub spare_failures_file: bool,
}

/// Writes JUnit, `report.html`, `summary.md`, `faults.json` and the failures file into `out`.
pub fn write_reports<'a>(
    runs: &'a Runs,
    out: &Path,
    options: &ReportOptions<'a>,
) -> Result<Summary<'a>, JournalError> {
    let one_shard = options.one_shard && runs.first().shard.is_some();
    let mut summary = Summary::new(runs, options.knowledge, one_shard);
    let files = Files::start(&summary, Staging::new(out)?, options);
    let mut files = files.map_err(JournalError::writing(out))?;
    runs.each_case(summary.knowledge, |case| {
        summary.add(case);
        files.add(case, summary.lists_cases()).map_err(JournalError::writing(out))
    })?;
    summary.finish();
    let mut junit = files.finish(&mut summary, options).map_err(JournalError::writing(out))?;
    options.junit_copy.map_or(Ok(()), |path| junit.write_whole(path))?;
    Ok(summary)
}

struct Files {
    staging: Staging,
    junit: JunitFiles,
    roll_up: Option<RollUp>,
    failures: Replacement,
    speed: Option<SpeedWriter>,
}

impl Files {
    fn start(summary: &Summary, staging: Staging, options: &ReportOptions) -> io::Result<Self> {
        let junit = JunitFiles::new(summary.runs.origin(), &staging)?;
        let mut failures = staging.draft()?;
        failures.write_all(failures_header(summary.runs.cudnn()).as_bytes())?;
        let timed = summary.runs.first().work == Work::Bench;
        let speed = timed.then(|| SpeedWriter::new(staging.draft()?)).transpose()?;
        Ok(Self { staging, junit, roll_up: options.roll_up.then(RollUp::default), failures, speed })
    }

    fn add(&mut self, case: &JudgedCase, is_listed: bool) -> io::Result<()> {
        let (class, name) = (&case.selected.class, &case.name);
        let lines = case.findings().map(|(_, finding)| failure_line(class, name, finding));
        for line in lines.collect::<IndexSet<_>>() {
            self.failures.write_all(line.as_bytes())?;
        }
        if !is_listed {
            return Ok(());
        }
        self.speed.iter_mut().try_for_each(|speed| speed.add(case))?;
        if self.roll_up.as_ref().is_some_and(|roll_up| roll_up.class != *class) {
            self.end_test(class)?;
        }
        if self.roll_up.as_mut().is_some_and(|roll_up| roll_up.absorbs(case)) {
            return Ok(());
        }
        self.junit.add(class, test_case(case))
    }

    fn end_test(&mut self, next_class: &str) -> io::Result<()> {
        let Some(roll_up) = &mut self.roll_up else { return Ok(()) };
        let ended = mem::take(roll_up);
        next_class.clone_into(&mut roll_up.class);
        ended.tests().try_for_each(|test| self.junit.add(&ended.class, test))
    }

    fn finish(mut self, summary: &mut Summary, options: &ReportOptions) -> io::Result<JunitFiles> {
        self.end_test("")?;
        let Self { mut staging, mut junit, failures, speed, .. } = self;
        for (class, test) in counted_tests(summary).into_iter().chain(about_the_run(summary)) {
            junit.add(class, test)?;
        }
        junit.opening = summary.lone_opening();
        summary.written = (staging.out().to_owned(), junit.finish(&mut staging)?);
        if !options.spare_failures_file {
            staging.add(FAILURES_FILE, failures)?;
        }
        if let Some((speed, file)) = speed.map(SpeedWriter::finish).transpose()? {
            summary.speed = Some(speed);
            staging.add(BENCH_FILE, file)?;
        }
        staging.write(FAULTS_JSON, |out| faults_file::write(summary, out))?;
        staging.write("report.html", |out| Html::new(summary).write_into(out))?;
        staging.write("summary.md", |out| Markdown { summary }.write_into(out))?;
        staging.publish(is_junit_file)?;
        Ok(junit)
    }
}

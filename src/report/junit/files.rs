//! Splits a stream of tests into files, and holds no more than one suite at a time.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Seek, Write},
    mem,
    path::Path,
};

use super::mend::{Origin, Test, Totals, write_suite};
use crate::{journal::JournalError, plumbing::replace_file, report::staging::Staging};

/// Buildkite's limit.
const TESTS_IN_A_FILE: usize = 5000;
/// GitLab takes files under 30 MB; one more suite's tests may follow this many bytes.
const BYTES_IN_A_FILE: u64 = 20_000_000;
/// The most tests that wait to be written as one suite, in bytes of their text.
const BYTES_IN_A_SUITE: usize = 4_000_000;

/// Whether `name` is `junit.xml` or one of `junit-001.xml` and so on.
pub(in crate::report) fn is_junit_file(name: &str) -> bool {
    let part = name.strip_prefix("junit-").and_then(|rest| rest.strip_suffix(".xml"));
    name == "junit.xml"
        || part.is_some_and(|n| n.len() >= 3 && n.bytes().all(|b| b.is_ascii_digit()))
}

pub(in crate::report) struct JunitFiles {
    /// What each file opens with. Only the whole run can tell, so the files are written last.
    pub opening: String,
    origin: Origin,
    class: String,
    suite: Vec<Test>,
    suite_bytes: usize,
    /// The suites of all files.
    spool: File,
    /// Each file before the current one.
    ended: Vec<Part>,
    current: Part,
}

/// One file's part of the spool.
#[derive(Default)]
struct Part {
    bytes: u64,
    totals: Totals,
}

impl JunitFiles {
    pub fn new(origin: Origin, staging: &Staging) -> io::Result<Self> {
        Ok(Self {
            opening: String::new(),
            origin,
            class: String::new(),
            suite: Vec::new(),
            suite_bytes: 0,
            spool: tempfile::tempfile_in(staging.out())?,
            ended: Vec::new(),
            current: Part::default(),
        })
    }

    pub fn add(&mut self, class: &str, test: Test) -> io::Result<()> {
        let full = self.current.totals.tests + self.suite.len() == TESTS_IN_A_FILE;
        if full || self.class != class || self.suite_bytes > BYTES_IN_A_SUITE {
            self.end_suite()?;
            class.clone_into(&mut self.class);
        }
        if full || self.current.bytes > BYTES_IN_A_FILE {
            self.ended.push(mem::take(&mut self.current));
        }
        self.suite_bytes += class.len() + test.name.len() + test.message.len() + test.body.len();
        self.suite.push(test);
        Ok(())
    }

    /// Writes the files, and says how many there are.
    pub fn finish(&mut self, staging: &mut Staging) -> io::Result<usize> {
        self.end_suite()?;
        self.ended.push(mem::take(&mut self.current));
        self.spool.rewind()?;
        for (number, part) in (1..).zip(&self.ended) {
            let name = match self.ended.len() {
                1 => "junit.xml".to_owned(),
                _ => format!("junit-{number:03}.xml"),
            };
            let suites = BufReader::new((&self.spool).take(part.bytes));
            staging.write(&name, |out| part.totals.write_document(&self.opening, suites, out))?;
        }
        Ok(self.ended.len())
    }

    /// After [`Self::finish`], writes all the tests as one file.
    pub fn write_whole(&mut self, path: &Path) -> Result<(), JournalError> {
        let mut totals = Totals::default();
        self.ended.iter().for_each(|part| totals += part.totals);
        let written = self.spool.rewind().and_then(|()| {
            let suites = BufReader::new(&self.spool);
            // Renaming onto a device or a link would replace it, not write to it.
            if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
                return totals.write_document(&self.opening, suites, &mut File::create(path)?);
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            replace_file(path, |out| totals.write_document(&self.opening, suites, out))
        });
        written.map_err(JournalError::writing(path))
    }

    fn end_suite(&mut self) -> io::Result<()> {
        if !self.suite.is_empty() {
            let (tests, mut xml) = (mem::take(&mut self.suite), Vec::new());
            self.current.totals += write_suite(&self.class, tests, &self.origin, &mut xml)?;
            self.spool.write_all(&xml)?;
            self.current.bytes += xml.len() as u64;
            self.suite_bytes = 0;
        }
        Ok(())
    }
}

//! The one place that calls the junit-report crate, and mends what it gets wrong.
//!
//! The crate writes control characters and `]]>` as they come, prints 1.118 s as
//! 1.1179999999999999, and gives neither a count of skipped tests nor totals.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use derive_more::AddAssign;
use junit_report::{Duration, OffsetDateTime, Report, TestCase, TestResult, TestSuite};
use quick_xml::{Reader, events::Event};

use crate::report::text::{capped, lines, one_line};

const LONGEST_MESSAGE: usize = 500;
const LONGEST_BODY: usize = 8000;

/// A JUnit test. Its texts may hold anything.
#[derive(Clone, Debug)]
pub(in crate::report) struct Test {
    pub name: String,
    pub seconds: f64,
    pub mark: Mark,
    /// The `type` of a mark but a pass.
    pub kind: &'static str,
    pub message: String,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::report) enum Mark {
    Error,
    Failure,
    Pass,
    Skipped,
}

/// What every suite says of the run.
#[derive(Clone, Debug)]
pub(in crate::report) struct Origin {
    pub host: String,
    /// In seconds since 1970.
    pub started: u64,
    pub description: String,
}

#[derive(Clone, Copy, Debug, Default, AddAssign)]
pub(super) struct Totals {
    pub tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
    milliseconds: u64,
}

impl Totals {
    fn attributes(&self) -> String {
        let Self { tests, failures, errors, milliseconds, .. } = self;
        let time = format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
        format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{time}""#)
    }

    /// Writes a whole document around the `suites` that these are the totals of. It opens with a
    /// comment, which must be words of our own: a comment cannot be escaped.
    pub fn write_document(
        &self,
        opening: &str,
        mut suites: impl io::Read,
        out: &mut impl Write,
    ) -> io::Result<()> {
        writeln!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
        writeln!(out, r#"<testsuites name="convspec" {}>"#, self.attributes())?;
        if !opening.is_empty() {
            writeln!(out, "<!-- {opening} -->")?;
        }
        io::copy(&mut suites, out)?;
        writeln!(out, "</testsuites>")
    }
}

impl Test {
    fn milliseconds(&self) -> u32 {
        (self.seconds * 1e3).round() as u32
    }

    fn into_case(self, class: &str) -> TestCase {
        let time = Duration::milliseconds(self.milliseconds().into());
        let body = Some(cdata(&self.body)).filter(|body| !body.is_empty());
        let type_ = self.kind.to_owned();
        let message = one_line(&capped(&self.message, LONGEST_MESSAGE)).into_owned();
        let (result, system_out) = match self.mark {
            Mark::Error => (TestResult::Error { type_, message, cause: body }, None),
            Mark::Failure => (TestResult::Failure { type_, message, cause: body }, None),
            Mark::Skipped => (TestResult::SkippedWithCause { type_, message, cause: body }, None),
            Mark::Pass => (TestResult::Success, body),
        };
        let name = match one_line(&self.name) {
            Cow::Borrowed(_) => self.name,
            Cow::Owned(escaped) => escaped,
        };
        let classname = Some(class.to_owned());
        TestCase { name, time, result, classname, filepath: None, system_out, system_err: None }
    }
}

fn cdata(text: &str) -> String {
    let text = capped(&lines(text), LONGEST_BODY).into_owned();
    if text.contains("]]>") { text.replace("]]>", "]]]]><![CDATA[>") } else { text }
}

pub(super) fn write_suite(
    class: &str,
    tests: Vec<Test>,
    origin: &Origin,
    out: &mut Vec<u8>,
) -> io::Result<Totals> {
    let count = |mark| tests.iter().filter(|test| test.mark == mark).count();
    let totals = Totals {
        tests: tests.len(),
        failures: count(Mark::Failure),
        errors: count(Mark::Error),
        skipped: count(Mark::Skipped),
        milliseconds: tests.iter().map(|test| u64::from(test.milliseconds())).sum(),
    };
    let class = one_line(class);
    let started = i64::try_from(origin.started).ok();
    let started = started.and_then(|seconds| OffsetDateTime::from_unix_timestamp(seconds).ok());
    let mut report = Report::new();
    report.add_testsuite(TestSuite {
        name: class.to_string(),
        package: String::new(),
        timestamp: started.unwrap_or(OffsetDateTime::UNIX_EPOCH),
        hostname: one_line(&origin.host).into_owned(),
        testcases: tests.into_iter().map(|test| test.into_case(&class)).collect(),
        system_out: Some(cdata(&origin.description)),
        system_err: None,
    });
    let mut draft = Vec::new();
    report.write_xml(&mut draft).map_err(io::Error::other)?;
    mend(&draft, &totals, out)?;
    Ok(totals)
}

/// Copies the suite of a document, with right counts and times and each test on a new line.
fn mend(document: &[u8], totals: &Totals, out: &mut Vec<u8>) -> io::Result<()> {
    let mut reader = Reader::from_reader(document);
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(io::Error::other)?;
        let text = &document[start..reader.buffer_position() as usize];
        match &event {
            Event::Eof => return out.write_all(b"\n"),
            Event::Decl(_) => {}
            Event::Start(tag) if tag.name().0 == b"testsuites" => {}
            Event::End(tag) if tag.name().0 == b"testsuites" => {}
            Event::Start(tag) if tag.name().0 == b"testsuite" => {
                out.extend(b"<testsuite");
                for attribute in tag.attributes().flatten() {
                    if let key @ (b"name" | b"hostname" | b"timestamp") = attribute.key.0 {
                        out.extend([b" ", key, b"=\"", &attribute.value, b"\""].concat());
                    }
                }
                write!(out, r#" {} skipped="{}">"#, totals.attributes(), totals.skipped)?;
            }
            Event::Start(tag) | Event::Empty(tag) if tag.name().0 == b"testcase" => {
                out.push(b'\n');
                round_time(str::from_utf8(text).map_err(io::Error::other)?, out)?;
            }
            _ => out.extend(text),
        }
    }
}

/// Quotes are escaped within attributes, so the first `" time="` is the attribute itself.
fn round_time(tag: &str, out: &mut Vec<u8>) -> io::Result<()> {
    let parts = tag.split_once("\" time=\"").and_then(|(before, rest)| {
        let (time, after) = rest.split_once('"').filter(|(time, _)| time.len() > 5)?;
        Some((before, time.parse::<f64>().ok()?, after))
    });
    match parts {
        Some((before, time, after)) => write!(out, "{before}\" time=\"{time:.3}\"{after}"),
        None => out.write_all(tag.as_bytes()),
    }
}

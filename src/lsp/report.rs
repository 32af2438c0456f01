//! A survey of a document, in the protocol's terms.

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Position, Range, Uri,
};

use super::{files::location, lines::Lines};
use crate::{
    compiler::{
        Program,
        editing::{self, Accuracy, Census, Survey},
    },
    plumbing::{counted, roughly},
};

pub(super) struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub tests: Vec<TestNote>,
    /// The paths of the files that the document uses, directly or not.
    pub used: Vec<String>,
}

pub(super) struct TestNote {
    pub head: Range,
    /// The end of the head's line.
    pub position: Position,
    pub text: String,
}

impl Report {
    pub fn new(survey: Survey<'_>, program: &Program, uri: &Uri) -> Self {
        let lines = Lines::new(&program.sources[0].text);
        let note = |(head, census)| {
            let head = lines.range(head);
            TestNote { head, position: lines.end_of_line(head.end.line), text: describe(census) }
        };
        let diagnostics = survey.diagnostics.into_iter().map(|it| diagnostic(it, &lines, uri));
        Self {
            diagnostics: diagnostics.collect(),
            tests: survey.tests.into_iter().map(note).collect(),
            used: program.used.keys().cloned().collect(),
        }
    }
}

fn diagnostic(found: editing::Diagnostic<'_>, lines: &Lines<'_>, uri: &Uri) -> Diagnostic {
    let related = found.related.and_then(|(place, note)| {
        let location = location(&place, uri)?;
        Some(vec![DiagnosticRelatedInformation { location, message: note.to_owned() }])
    });
    let severity =
        if found.is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING };
    let help = found.help.map(|help| format!("\nhelp: {help}"));
    Diagnostic {
        range: lines.range(found.range),
        severity: Some(severity),
        source: Some("convspec".to_owned()),
        message: found.message + &help.unwrap_or_default(),
        related_information: related,
        ..Diagnostic::default()
    }
}

/// `12 cases, output 8x64x56x56, about 3s on one H100`.
fn describe(Census { accuracy, cases, time, outputs }: Census) -> String {
    let Some([least, most]) = outputs else { return "no case found so far".to_owned() };
    let (cases, bound) = match accuracy {
        Accuracy::Exact => (counted(cases, "case"), "about"),
        Accuracy::Estimate => (format!("about {} cases", three_digits(cases)), "about"),
        Accuracy::LowerBound => (format!("at least {}", counted(cases, "case")), "at least"),
    };
    let output = match accuracy {
        _ if least == most => format!("output {least}"),
        Accuracy::Exact => format!("outputs from {least} to {most}"),
        _ => format!("outputs such as {least} and {most}"),
    };
    format!("{cases}, {output}, {bound} {} on one H100", roughly(time.seconds(1)))
}

fn three_digits(number: f64) -> String {
    let rounded = format!("{number:.2e}");
    match rounded.parse::<f64>() {
        Ok(number) if number < 1e12 => format!("{number:.0}"),
        _ => rounded,
    }
}

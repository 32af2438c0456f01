//! Mistakes in specs, and how they are shown.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::limits;

/// More errors than this are only counted.
pub(super) const SHOWN: usize = 200;
/// Bytes kept on each side of the marker in a very long line.
const MARGIN: usize = 400;

/// A range of bytes in one of a compilation's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn error(self, message: impl Display) -> Mistake {
        Mistake { span: Some(self), ..Mistake::new(message) }
    }

    pub fn too_deep(self) -> Mistake {
        self.error(format!("this is past the limit of {} levels of nesting", limits::NESTING))
    }
}

/// A path and its text; [`Span::file`] is a position in a list of these.
#[derive(Clone, Copy, Debug)]
pub(super) struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

/// Its places are spans until it has to outlive the files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mistake<Place = Span> {
    pub span: Option<Place>,
    pub message: String,
    pub help: Option<String>,
    pub related: Option<(Place, &'static str)>,
}

impl Mistake {
    pub fn new(message: impl Display) -> Self {
        Self { span: None, message: message.to_string(), help: None, related: None }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    pub fn related(self, span: Span, note: &'static str) -> Self {
        Self { related: Some((span, note)), ..self }
    }

    /// Suggests the candidate that `word` most likely misspells, if there is one.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match misspelt(word, candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

/// A mistake in a shared setting is met once for each test, and reported once.
pub(super) fn in_order(mut problems: Vec<Mistake>) -> Vec<Mistake> {
    problems.sort_by_key(|problem| problem.span);
    problems.dedup_by(|later, first| later.span.is_some() && later.span == first.span);
    problems
}

/// The candidate that `word` most likely misspells.
pub(super) fn misspelt<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if word.len() > 64 {
        return None;
    }
    let word = word.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());
    let allowed = (word.len() / 3).max(usize::from(word.len() > 1));
    let similar = candidates.into_iter().take(2000).filter(|candidate| candidate.len() <= 64);
    let (distance, nearest) = similar.map(|candidate| (distance(candidate), candidate)).min()?;
    (distance <= allowed).then_some(nearest)
}

/// The line that a span starts on, apart from its file.
#[derive(Clone, Debug)]
struct Excerpt {
    path: String,
    line: usize,
    column: usize,
    text: String,
    marked: std::ops::Range<usize>,
    /// The text does not start where the line does.
    cut: bool,
}

impl Excerpt {
    fn new(span: Span, files: &[File<'_>]) -> Self {
        let File { path, text } = files[span.file as usize];
        let start = span.start as usize;
        let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |end| start + end);
        let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let from = boundary(start.saturating_sub(MARGIN).max(line_start));
        let to = boundary((start + MARGIN).min(line_end));
        Self {
            path: printable(path),
            line: 1 + line_ends(&text[..start]),
            column: 1 + text[line_start..start].chars().count(),
            text: text[from..to].replace(|c| ('\u{80}'..'\u{a0}').contains(&c), "\u{b7}"),
            marked: start - from..(span.end as usize).clamp(start, to) - from,
            cut: from > line_start,
        }
    }

    fn add_to<'a>(&'a self, group: Group<'a>, kind: AnnotationKind) -> Group<'a> {
        let snippet = Snippet::source(&self.text).line_start(self.line);
        let snippet = snippet.annotation(kind.span(self.marked.clone()));
        if self.cut {
            let origin = Origin::path(&self.path).line(self.line).char_column(self.column);
            group.element(origin).element(snippet)
        } else {
            group.element(snippet.path(&self.path))
        }
    }
}

/// How many lines end in `text`, with LF, CRLF or CR.
pub(super) fn line_ends(text: &str) -> usize {
    let lone_returns = text.split('\r').skip(1).filter(|rest| !rest.starts_with('\n')).count();
    text.matches('\n').count() + lone_returns
}

/// `text` with its control characters spelled out, so that it is safe on a terminal.
pub(crate) fn printable(text: &str) -> String {
    crate::plumbing::escape(text, |_| false).into_owned()
}

/// All the mistakes in a program, in the order of its text. It prints without colour.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.render(false))]
pub struct Errors {
    shown: Vec<Mistake<Excerpt>>,
    count: usize,
}

impl Errors {
    pub(super) fn new(problems: Vec<Mistake>, files: &[File<'_>]) -> Self {
        let problems = in_order(problems);
        let brief = |text: &str| match text.char_indices().nth(MARGIN) {
            Some((end, _)) => printable(&text[..end]) + "...",
            None => printable(text),
        };
        let show = |problem: &Mistake| Mistake {
            message: brief(&problem.message),
            span: problem.span.map(|span| Excerpt::new(span, files)),
            help: problem.help.as_deref().map(brief),
            related: problem.related.map(|(span, note)| (Excerpt::new(span, files), note)),
        };
        Self { shown: problems.iter().take(SHOWN).map(show).collect(), count: problems.len() }
    }

    /// Each error's cause, without its place.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.shown.iter().map(|error| error.message.as_str())
    }

    /// The whole report, which starts with `error:`; with ANSI colours if `colour`.
    pub fn render(&self, colour: bool) -> String {
        self.render_as(&Level::ERROR, "errors", colour)
    }

    fn render_as(&self, level: &Level<'static>, plural: &str, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut parts = self.shown.iter().map(|e| renderer.render(&e.groups(level))).collect_vec();
        if self.count > 1 {
            let rest = if self.count > SHOWN { format!("; {SHOWN} are shown") } else { "".into() };
            let title = level.clone().primary_title(format!("found {} {plural}{rest}", self.count));
            parts.push(renderer.render(&[Group::with_title(title)]));
        }
        parts.join("\n\n")
    }
}

/// What compiles and has no effect, in the order of the program's text.
#[derive(Clone, Debug)]
pub struct Warnings(Errors);

impl Warnings {
    pub(super) fn new(found: Vec<Mistake>, files: &[File<'_>]) -> Self {
        Self(Errors::new(found, files))
    }

    /// Each warning, without its place.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.0.messages()
    }

    /// The whole report, which starts with `warning:`; with ANSI colours if `colour`.
    pub fn render(&self, colour: bool) -> String {
        self.0.render_as(&Level::WARNING, "warnings", colour)
    }
}

impl Mistake<Excerpt> {
    fn groups(&self, level: &Level<'static>) -> Vec<Group<'_>> {
        let mut main = Group::with_title(level.clone().primary_title(&self.message));
        if let Some(place) = &self.span {
            main = place.add_to(main, AnnotationKind::Primary);
        }
        if let Some(help) = &self.help {
            main = main.element(Level::HELP.message(help));
        }
        let note = self.related.iter().map(|(place, note)| {
            let group = Group::with_title(Level::NOTE.secondary_title(*note));
            place.add_to(group, AnnotationKind::Primary)
        });
        std::iter::once(main).chain(note).collect()
    }
}

//! Runs the grammar over a file, item by item, within the limits.

use pest::{Parser, iterators::Pair};

pub(in crate::compiler) use self::grammar::Rule;
use super::EngineTag;
use crate::{
    compiler::{
        errors::{Mistake, Span},
        limits,
    },
    conv::Bytes,
};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/conv.pest"]
    pub struct Grammar;
}

/// How far the grammar may look past the longest statement.
const LOOKAHEAD: usize = 1 << 16;

/// Where in which file an item starts. The grammar's positions count from there.
#[derive(Clone, Copy, Default)]
pub(in crate::compiler) struct Place<'a> {
    pub text: &'a str,
    file: u32,
    offset: usize,
}

impl<'a> Place<'a> {
    pub fn span(self, pair: &Pair<'_, Rule>) -> Span {
        self.range(pair.as_span().start(), pair.as_span().end())
    }

    fn range(self, start: usize, end: usize) -> Span {
        let [start, end] = [start, end].map(|at| (self.offset + at) as u32);
        Span { file: self.file, start, end }
    }

    /// "expected `what`, found" the token that starts at `at`.
    pub(super) fn expected(self, what: &str, at: Span) -> Mistake {
        let rest = &self.text[at.start as usize..];
        let word = |c: char| c.is_alphanumeric() || c == '_';
        let Some(first) = rest.chars().next() else {
            let end = self.text.trim_end().len() as u32;
            let span = Span { start: end, end, ..at };
            return span.error(format!("expected {what}, found the end of the spec"));
        };
        let length = rest.find(|c| !word(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let span = Span { end: at.start + length as u32, ..at };
        let problem = span.error(format!("expected {what}, found `{}`", &rest[..length]));
        match first {
            '/' => problem.help("a comment starts with `#`"),
            '\'' | '‘' | '’' => problem.help("text goes in double quotes"),
            '.' => problem.help("a range is `1..8`, and a number starts with a digit: `0.5`"),
            '\0' | '\u{fffd}' => problem.help("save the file as UTF-8"),
            _ => problem,
        }
    }
}

/// The items of a file. It ends after the first limit that is passed.
pub(in crate::compiler) struct Items<'a> {
    place: Place<'a>,
    refusal: Option<Mistake>,
}

impl<'a> Items<'a> {
    pub fn new(text: &'a str, file: u32) -> Self {
        let place = Place { text, file, offset: 0 };
        let refusal = if text.len() as u64 > limits::FILE_BYTES {
            let limit = Bytes(limits::FILE_BYTES);
            Some(place.range(0, 0).error(format!("this is past the limit of {limit} for a file")))
        } else {
            too_deep(text).map(|at| place.range(at, at + 1).too_deep())
        };
        Self { place, refusal }
    }

    fn parse(&mut self) -> Result<Option<(Pair<'a, Rule>, Place<'a>)>, Mistake> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        let run = |rule, text| grammar::Grammar::parse(rule, text).ok()?.next();
        let text = self.place.text;
        let gap = run(Rule::gap, &text[self.place.offset..]);
        self.place.offset += gap.map_or(0, |gap| gap.as_span().end());
        let place = self.place;
        let rest = &text[place.offset..];
        let most = rest.len().min(limits::STATEMENT_BYTES + LOOKAHEAD);
        let window = (0..=most).rfind(|&end| rest.is_char_boundary(end)).unwrap_or(0);
        let Some(item) = run(Rule::item, &rest[..window]) else { return Ok(None) };
        let last = item.clone().into_inner().flatten().next_back();
        let length = last.as_ref().unwrap_or(&item).as_span().end();
        if length > limits::STATEMENT_BYTES {
            let limit = Bytes(limits::STATEMENT_BYTES as u64);
            let message = format!("this is past the limit of {limit} for a statement");
            return Err(place.range(0, 0).error(message));
        }
        self.place.offset += length;
        Ok(Some((item, place)))
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Result<(Pair<'a, Rule>, Place<'a>), Mistake>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.parse();
        if item.is_err() {
            self.place.offset = self.place.text.len();
        }
        item.transpose()
    }
}

/// The first bracket that is nested too deeply. The grammar recurses on brackets, so this has to be
/// known before it runs; comments and quoted text end here exactly where they do there.
fn too_deep(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut chars = text.char_indices().peekable();
    let in_line = |&(_, c): &(usize, char)| c != '\n' && c != '\r';
    while let Some((at, opening)) = chars.next() {
        match opening {
            '(' | '[' if depth == limits::NESTING => return Some(at),
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            // An engine's braces stand within a value, so they leave its brackets open.
            '{' if EngineTag::may_open_after(&text[..at]) => {
                while chars.next_if(|&(_, c)| c.is_ascii_digit() || "k=-, ".contains(c)).is_some() {
                }
                chars.next_if(|&(_, c)| c == '}');
            }
            '{' | '}' => depth = 0,
            '#' | '"' | '“' | '”' | '„' => {
                while let Some((_, c)) = chars.next_if(in_line) {
                    match (opening, c) {
                        ('"', '\\') => drop(chars.next_if(in_line)),
                        ('"', '"') | ('“' | '”' | '„', '“' | '”' | '"') => break,
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    None
}

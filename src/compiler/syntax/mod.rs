//! Specs as they are written: no name is looked up and no value is known to suit its key.

mod engine_tag;
mod expression;
mod items;
mod key;
mod literal;
mod parser;
mod statements;
mod tokens;
mod unknown_key;
mod walk;

pub(super) use engine_tag::EngineTag;
use indexmap::IndexMap;
pub(super) use items::Rule;
pub use key::key_spellings;
pub(super) use key::{Field, Key};
pub(super) use literal::{not_a_shape, plain_literal, unquote};
pub(super) use parser::{STATEMENT_WORDS, parse};
pub(super) use tokens::{Token, statement_at, tokens};

use super::errors::Span;
use crate::conv::{Comparison, keywords};

keywords! {
    #[derive(Default)]
    pub(super) enum BlockKind {
        #[default]
        File = "file",
        Suite = "suite",
        Test = "test",
        Preset = "preset",
        Fault = "fault",
    }
}

/// A file, or what stands between two braces.
#[derive(Debug, Default)]
pub(super) struct Block<'a> {
    pub kind: BlockKind,
    pub name: String,
    /// The keyword and the name.
    pub head: Span,
    /// Where the block ends in its file.
    pub end: u32,
    pub uses: Vec<(String, Span)>,
    pub lets: IndexMap<&'a str, Let<'a>>,
    pub presets: IndexMap<String, Block<'a>>,
    pub withs: Vec<Expr<'a>>,
    pub wheres: Vec<Expr<'a>>,
    pub settings: Vec<Setting<'a>>,
    /// What the spec says that it lacks.
    pub gaps: Vec<String>,
    /// What a fault says of itself, each with the place of its key.
    pub fields: IndexMap<Field, (Span, Expr<'a>)>,
    /// The suites, faults and tests.
    pub children: Vec<Block<'a>>,
    /// A statement of its own was lost to an error, so what seems to be lacking may not be.
    pub damaged: bool,
}

impl Block<'_> {
    fn new(kind: BlockKind, name: String, head: Span) -> Self {
        Self { kind, name, head, end: u32::MAX, ..Self::default() }
    }

    pub fn holds(&self, span: Span) -> bool {
        span.file == self.head.file && (self.head.start..self.end).contains(&span.start)
    }
}

#[derive(Debug)]
pub(super) struct Let<'a> {
    pub name: Span,
    pub value: Expr<'a>,
}

#[derive(Debug)]
pub(super) struct Setting<'a> {
    pub key: Key,
    pub key_span: Span,
    pub value: Expr<'a>,
    pub when: Option<Box<Expr<'a>>>,
}

#[derive(Debug)]
pub(super) struct Expr<'a> {
    pub span: Span,
    pub form: Form<'a>,
}

/// Runs of operators are lists, so a tree is only as deep as its brackets.
#[derive(Debug)]
pub(super) enum Form<'a> {
    /// Starts with a digit. The text is kept because 9.10 is not 9.1 in a version.
    Literal(&'a str),
    Text(String),
    Word(&'a str),
    List(Vec<Expr<'a>>),
    Call(&'a str, Vec<Expr<'a>>),
    /// `k2=4`.
    Knob(&'a str, Box<Expr<'a>>),
    Index(Box<[Expr<'a>; 2]>),
    Negate(Box<Expr<'a>>),
    /// Worked out from left to right.
    Arithmetic(Box<Expr<'a>>, Vec<(Operator, Expr<'a>)>),
    Range(Box<Range<'a>>),
    Alternatives(Vec<Expr<'a>>),
    Compare(Comparison, Box<[Expr<'a>; 2]>),
    Not(Box<Expr<'a>>),
    Logic(Connective, Vec<Expr<'a>>),
    /// Its error has been reported.
    Broken,
}

impl<'a> Expr<'a> {
    /// The alternatives of `a | b`, or else the expression itself.
    pub fn alternatives(&self) -> &[Expr<'a>] {
        match &self.form {
            Form::Alternatives(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// The `x` of `function(x)`.
    pub fn argument_of(&self, function: &str) -> Option<&Expr<'a>> {
        let Form::Call(name, arguments) = &self.form else { return None };
        arguments.first().filter(|_| arguments.len() == 1 && name.eq_ignore_ascii_case(function))
    }

    /// Whether this is `word`, in any letter case.
    pub fn is_word(&self, word: &str) -> bool {
        matches!(self.form, Form::Word(own) if own.eq_ignore_ascii_case(word))
    }
}

#[derive(Debug)]
pub(super) struct Range<'a> {
    pub first: Expr<'a>,
    pub last: Expr<'a>,
    pub step: Option<Expr<'a>>,
    /// The step is a factor: `by *2`.
    pub geometric: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Connective {
    And,
    Or,
}

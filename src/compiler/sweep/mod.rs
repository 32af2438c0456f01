//! A resolved test: every name is looked up, and every set of alternatives is a numbered axis.

mod number;
mod steps;
mod word;

use std::time::Duration;

pub(super) use number::Number;
pub(super) use steps::Steps;
pub(super) use word::{Padding, Vocabulary, Word};

use super::{
    errors::Span,
    syntax::{Connective, Key, Operator},
};
use crate::conv::{Bytes, Comparison, Condition, Expected, Real, Role, Selector, Version};

/// All that is needed to work out a test's cases.
#[derive(Debug, Default)]
pub(super) struct Sweep {
    pub axes: Vec<Axis>,
    pub guards: Vec<Guard>,
    /// What [`Term::Let`] points to.
    pub lets: Vec<Node>,
    /// The settings of a case that are given, the outermost first.
    pub settings: Vec<(Key, Layers<Node>)>,
    /// The `where`s, split at each `and`.
    pub constraints: Layers<Constraint>,
    pub run: Run,
    pub cover: Cover,
    /// How many `random`s there are.
    pub draws: u64,
    /// What its conditions name, each once.
    pub asked: Vec<Fact>,
}

impl Sweep {
    /// How many combinations there would be if every axis counted in every case.
    pub fn product(&self) -> f64 {
        self.axes.iter().map(|axis| axis.size as f64).product()
    }
}

/// A set of alternatives, of which a case takes one by its number.
#[derive(Debug)]
pub(super) struct Axis {
    pub size: u64,
    pub reach: Reach,
}

/// The axes that may count in a case, or not, depending on the choice on this one.
#[derive(Debug)]
pub(super) enum Reach {
    Any,
    /// Sorted.
    Only(Vec<usize>),
}

/// Holds in the cases that take one preset of a `with`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guard {
    /// The guard of the preset that holds the `with`.
    pub outer: Option<usize>,
    pub axis: usize,
    pub choice: u64,
}

/// Values, the innermost first, each with the guard under which it applies.
pub(super) type Layers<T> = Vec<(Option<usize>, T)>;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub span: Span,
    pub term: Term,
}

pub(super) fn whole(number: i128, span: Span) -> Node {
    Node { span, term: Term::Number(Number::Whole(number)) }
}

/// The whole number that `node` is in every case.
pub(super) fn fixed(node: &Node) -> Option<i128> {
    let Term::Number(number) = node.term else { return None };
    number.whole()
}

#[derive(Clone, Debug)]
pub(super) enum Term {
    Number(Number),
    Word(Word),
    /// `_`.
    Blank,
    List(Vec<Node>),
    /// The two ends of `values`.
    Interval(Box<[Node; 2]>),
    Let(usize),
    /// A name that presets define.
    Layered(Layers<Node>),
    /// Each part with the number of its first value. Without an axis there is just one value.
    Choice(Option<usize>, Vec<(u64, Part)>),
    /// A draw's own number, and its range.
    Random(u64, Box<Range>),
    Arithmetic(Box<Node>, Vec<(Operator, Node)>),
    Index(Box<[Node; 2]>),
    /// The least or the largest of a shape's sizes, or their product.
    Fold(Operator, Box<Node>),
    /// `leaky_relu`, with its slope.
    Leaky(Box<Node>),
    Fact(Fact),
    /// Its error has been reported.
    Broken,
}

/// A run of an axis's values.
#[derive(Clone, Debug)]
pub(super) enum Part {
    One(Node),
    Around(Node),
    Steps(Steps),
    /// A range whose ends vary from case to case, after steps that hold all it can ever give.
    Within(Steps, Box<Range>),
}

#[derive(Clone, Debug)]
pub(super) struct Range {
    pub first: Node,
    pub last: Node,
    pub step: Node,
    pub geometric: bool,
    /// An end is a fraction, so a draw may be any number between them.
    pub real: bool,
}

/// What a condition can ask about a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    Setting(Key),
    /// The number of spatial axes.
    Rank,
    Flops,
    Bytes,
    /// A tensor's sizes without N and C.
    Spatial(Role),
    /// Whether some tensor's strides are not those of its layout.
    Strided,
    Fused,
    /// The output's, in one image and channel.
    Positions,
    /// What the dilated filter spans on each axis.
    Extent,
    /// The sizes of the matrix product that gives one group's result.
    Rows,
    Columns,
    Terms,
}

/// The facts that are no settings, by name.
pub(super) const FACTS: [(&str, Fact); 12] = [
    ("flops", Fact::Flops),
    ("bytes", Fact::Bytes),
    ("rank", Fact::Rank),
    ("spatial", Fact::Spatial(Role::Input)),
    ("taps", Fact::Spatial(Role::Filter)),
    ("strided", Fact::Strided),
    ("fused", Fact::Fused),
    ("positions", Fact::Positions),
    ("extent", Fact::Extent),
    ("rows", Fact::Rows),
    ("columns", Fact::Columns),
    ("terms", Fact::Terms),
];

#[derive(Debug)]
pub(super) struct Constraint {
    pub span: Span,
    pub test: Predicate,
}

#[derive(Debug)]
pub(super) enum Predicate {
    Compare(Comparison, Box<[Node; 2]>),
    Within(Box<(Node, Range)>),
    /// What only a run can answer.
    Deferred(Condition),
    Not(Box<Predicate>),
    Logic(Connective, Vec<Predicate>),
}

/// The settings that are no part of a case.
#[derive(Debug, Default)]
pub(super) struct Run {
    pub algo: Layers<Vec<Selector>>,
    pub workspace: Layers<Bytes>,
    pub tolerance: Layers<Real>,
    pub repeat: Layers<u32>,
    pub timeout: Layers<Duration>,
    pub recorded: Layers<Version>,
    pub tags: Layers<Vec<String>>,
    pub expect: Layers<(Expected, Predicate)>,
    pub skip: Layers<(String, Predicate)>,
    /// Some of these differ from case to case.
    pub varies: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Cover {
    #[default]
    All,
    /// Every so many values meet.
    Tuples(usize),
    Sample(u64),
}

//! What the places of a spec take.

use crate::{
    compiler::{
        sweep::{Fact, Vocabulary, Word},
        syntax::Key,
    },
    conv::{Keyword, Selector},
};

/// The plain spellings of the words that a key takes, with those that take an argument.
pub(in crate::compiler) fn words_of(key: Key) -> Vec<&'static str> {
    match (key, Kind::of_key(key)) {
        (_, Kind::Word(vocabulary)) => vocabulary.values().map(|spellings| spellings[0]).collect(),
        (Key::Algo, _) => Selector::words().chain(["engine"]).collect(),
        (Key::Cover, _) => vec!["all", "pairs", "triples", "sample"],
        (Key::Expect, _) => vec!["pass", "unsupported", "fail"],
        _ => Vec::new(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::compiler) enum Kind {
    Whole,
    Number,
    Shape,
    /// A shape whose second size may be `_`.
    Filter,
    /// A whole number or a shape.
    PerAxis,
    /// A number or a shape, which compare with each other.
    Quantity,
    Interval,
    Word(Vocabulary),
    AnyWord,
}

impl Kind {
    pub fn of_key(key: Key) -> Self {
        match key {
            Key::Dir => Self::Word(Vocabulary::Direction),
            Key::Type | Key::InputType | Key::FilterType | Key::OutputType | Key::Compute => {
                Self::Word(Vocabulary::Type)
            }
            Key::Layout | Key::InputLayout | Key::FilterLayout | Key::OutputLayout => {
                Self::Word(Vocabulary::Layout)
            }
            Key::Mode => Self::Word(Vocabulary::Mode),
            Key::Math => Self::Word(Vocabulary::Math),
            Key::Probe => Self::Word(Vocabulary::Probe),
            Key::Pad => Self::Word(Vocabulary::Padding),
            Key::Groups => Self::Word(Vocabulary::Groups),
            Key::Input | Key::Output | Key::InputStrides | Key::OutputStrides => Self::Shape,
            Key::Filter => Self::Filter,
            Key::Stride | Key::Dilation | Key::PadEnd | Key::OutputPad | Key::Spatial => {
                Self::PerAxis
            }
            Key::Transposed | Key::Scale | Key::Bias => Self::Word(Vocabulary::Truth),
            Key::ResidualBuffer => Self::Word(Vocabulary::Buffer),
            Key::Activation => Self::Word(Vocabulary::Activation),
            Key::Alpha | Key::Beta | Key::Residual | Key::Tolerance => Self::Number,
            Key::Values => Self::Interval,
            _ => Self::Whole,
        }
    }

    /// What a condition sees, where words such as `same` have become numbers.
    pub fn of_fact(fact: Fact) -> Self {
        match fact {
            Fact::Setting(Key::Pad) | Fact::Spatial(_) | Fact::Extent => Self::Shape,
            Fact::Setting(key) if Self::of_key(key) == Self::PerAxis => Self::Shape,
            Fact::Setting(Key::Groups) | Fact::Rank | Fact::Flops | Fact::Bytes => Self::Whole,
            Fact::Positions | Fact::Rows | Fact::Columns | Fact::Terms => Self::Whole,
            Fact::Strided | Fact::Fused => Self::Word(Vocabulary::Truth),
            Fact::Setting(key) => Self::of_key(key),
        }
    }

    /// `pad` and `groups` take numbers as well as words.
    fn without_words(self) -> Self {
        match self {
            Self::Word(Vocabulary::Padding) => Self::PerAxis,
            Self::Word(Vocabulary::Groups) => Self::Whole,
            _ => self,
        }
    }

    pub fn takes_numbers(self) -> bool {
        matches!(self.without_words(), Self::Whole | Self::Number | Self::PerAxis | Self::Quantity)
    }

    pub fn takes_shapes(self) -> bool {
        matches!(self.without_words(), Self::Shape | Self::Filter | Self::PerAxis | Self::Quantity)
    }

    pub fn takes_word(self, word: Word) -> bool {
        match self {
            Self::Word(vocabulary) => word.position(vocabulary).is_some(),
            _ => self == Self::AnyWord && !word.is_unknown(),
        }
    }

    pub fn takes(self, other: Self) -> bool {
        match other {
            Self::Whole | Self::Number => self.takes_numbers(),
            Self::Shape | Self::Filter => self.takes_shapes(),
            _ => self == other || (self == Self::AnyWord && matches!(other, Self::Word(_))),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Whole => "a whole number",
            Self::Number => "a number",
            Self::Shape | Self::Filter => "a shape such as `8x3x32x32`",
            Self::PerAxis => "a whole number or a shape such as `2x1`",
            Self::Quantity => "a number or a shape",
            Self::Interval => "an interval such as `-1..1`",
            Self::Word(vocabulary) => vocabulary.word(),
            Self::AnyWord => "a word such as `f16`",
        }
    }
}

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Setting,
    /// After `values =`, where `a..b` is one interval and not a set of alternatives.
    Interval,
    /// In a `where` or a `when`, which see the case.
    Condition,
}

impl Context {
    /// The context of an expression's operands.
    pub fn inner(self) -> Self {
        if self == Self::Interval { Self::Setting } else { self }
    }
}

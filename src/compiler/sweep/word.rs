//! Words as values. Which meaning of a word counts depends on the key that it reaches.

use crate::conv::{
    DataType, Direction, Keyword, Layout, Math, Mode, Probe,
    fusion::{Function, ResidualBuffer},
    keywords,
};

keywords! {
    /// A padding that follows from the other sizes.
    pub(in crate::compiler) enum Padding {
        Valid = "valid",
        Same = "same",
        Half = "half",
        Full = "full",
    }
}

keywords! {
    /// The words that one key takes. It prints as what a message calls one of them.
    pub(in crate::compiler) enum Vocabulary {
        Direction = "a direction",
        Type = "a type",
        Layout = "a layout",
        Mode = "a mode",
        Math = "a math type",
        /// The probes, and after them `none`.
        Probe = "a probe",
        Padding = "a padding",
        Groups = "a number of groups",
        /// `false`, then `true`.
        Truth = "`true` or `false`",
        Activation = "an activation",
        Buffer = "a residual's buffer",
    }
}

type Spellings = &'static [&'static str];

impl Vocabulary {
    fn value(self, position: usize) -> Option<Spellings> {
        fn of<T: Keyword>(position: usize) -> Option<Spellings> {
            T::ALL.get(position).map(|value| value.spellings())
        }
        match self {
            Self::Direction => of::<Direction>(position),
            Self::Type => of::<DataType>(position),
            Self::Layout => of::<Layout>(position),
            Self::Mode => of::<Mode>(position),
            Self::Math => of::<Math>(position),
            Self::Probe if position == Probe::ALL.len() => Some(&["none"]),
            Self::Probe => of::<Probe>(position),
            Self::Padding => of::<Padding>(position),
            Self::Groups => (position == 0).then_some(&["depthwise"]),
            Self::Activation => of::<Function>(position),
            Self::Buffer => of::<ResidualBuffer>(position),
            Self::Truth => [&["false"][..], &["true"]].get(position).copied(),
        }
    }

    /// Each value's spellings, the plain one first.
    pub fn values(self) -> impl Iterator<Item = Spellings> {
        (0..).map_while(move |position| self.value(position))
    }
}

/// A word's position in each vocabulary that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::compiler) struct Word([Option<u8>; Vocabulary::ALL.len()]);

impl Word {
    pub fn read(text: &str) -> Self {
        let spelt = |value: Spellings| value.iter().any(|word| word.eq_ignore_ascii_case(text));
        Self(std::array::from_fn(|at| Some(Vocabulary::ALL[at].values().position(spelt)? as u8)))
    }

    /// The word with just this meaning.
    pub fn at(vocabulary: Vocabulary, position: usize) -> Self {
        let mut word = Self::default();
        word.0[vocabulary as usize] = Some(position as u8);
        word
    }

    pub fn position(self, vocabulary: Vocabulary) -> Option<usize> {
        self.0[vocabulary as usize].map(usize::from)
    }

    /// `T` must be the enumeration that `vocabulary` lists.
    pub fn meaning<T: Keyword>(self, vocabulary: Vocabulary) -> Option<T> {
        T::ALL.get(self.position(vocabulary)?).copied()
    }

    pub fn is_unknown(self) -> bool {
        self == Self::default()
    }

    /// The two have a meaning in common, as `half` and `f16` do.
    pub fn agrees(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own.is_some() && *own == other)
    }
}

//! Goes through a file's syntax without recursion.

use super::{Block, Expr, Form};
use crate::compiler::errors::Span;

impl<'a> Block<'a> {
    /// This block, and every block and preset within it.
    pub fn with_inner(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let block = pending.pop()?;
            pending.extend(block.children.iter().chain(block.presets.values()));
            Some(block)
        })
    }

    /// The words in the values of its own statements: all that may name a `let`.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        let settings = self.settings.iter();
        let values = settings
            .flat_map(|setting| std::iter::once(&setting.value).chain(setting.when.as_deref()))
            .chain(self.lets.values().map(|named| &named.value))
            .chain(self.fields.values().map(|(_, value)| value))
            .chain(&self.wheres);
        values.flat_map(Expr::words).map(|(word, _)| word)
    }
}

impl<'a> Expr<'a> {
    /// The words in it, each with its place, from the last to the first.
    pub fn words(&self) -> Vec<(&'a str, Span)> {
        let (mut pending, mut words) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            match &expr.form {
                Form::Word(word) => words.push((*word, expr.span)),
                form => form.add_operands(&mut pending),
            }
        }
        words
    }
}

impl<'a> Form<'a> {
    fn add_operands<'e>(&'e self, all: &mut Vec<&'e Expr<'a>>) {
        match self {
            Self::Literal(_) | Self::Text(_) | Self::Word(_) | Self::Broken => {}
            Self::List(parts)
            | Self::Call(_, parts)
            | Self::Alternatives(parts)
            | Self::Logic(_, parts) => all.extend(parts),
            Self::Knob(_, inner) | Self::Negate(inner) | Self::Not(inner) => all.push(inner),
            Self::Index(parts) | Self::Compare(_, parts) => all.extend(&**parts),
            Self::Arithmetic(first, rest) => {
                all.push(first);
                all.extend(rest.iter().map(|(_, operand)| operand));
            }
            Self::Range(range) => {
                all.extend([&range.first, &range.last].into_iter().chain(&range.step));
            }
        }
    }
}

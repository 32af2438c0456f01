//! A file as a flat run of tokens, for what works on its text as it is written.

use pest::iterators::Pair;

use super::{Rule, items::Items};

pub(in crate::compiler) struct Token<'a> {
    pub rule: Rule,
    /// The statement or the part of a value that the token is directly in.
    pub parent: Rule,
    pub text: &'a str,
    /// What precedes it: spaces, separators and comments.
    pub gap: &'a str,
    pub end: usize,
    pub starts_item: bool,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn start(&self) -> usize {
        self.end - self.text.len()
    }
}

/// Every token, with a `missing` one where something is needed and absent.
pub(in crate::compiler) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    for (item, place) in Items::new(text, 0).flatten() {
        let first = tokens.len();
        let mut pending: Vec<(Pair<'_, Rule>, Rule)> = vec![(item, Rule::item)];
        while let Some((pair, parent)) = pending.pop() {
            let (rule, span) = (pair.as_rule(), place.span(&pair));
            let before = pending.len();
            pending.extend(pair.into_inner().rev().map(|inner| (inner, rule)));
            if pending.len() == before {
                let (start, end) = (span.start as usize, span.end as usize);
                let gap = &text[tokens.last().map_or(0, |last| last.end)..start];
                let (starts_item, starts_line) =
                    (tokens.len() == first, gap.contains(['\n', '\r']));
                let text = &text[start..end];
                tokens.push(Token { rule, parent, text, gap, end, starts_item, starts_line });
            }
        }
    }
    tokens
}

/// The tokens of a statement, up to and with the one at `offset`; none if no token is there.
/// A word counts as being there just after its end too, where the cursor is once it is typed.
pub(in crate::compiler) fn statement_at(text: &str, offset: usize) -> Vec<Token<'_>> {
    let mut tokens = tokens(text);
    let is_there = |token: &Token<'_>| {
        (token.start()..token.end + usize::from(token.rule == Rule::word)).contains(&offset)
    };
    tokens.truncate(tokens.iter().position(is_there).map_or(0, |last| last + 1));
    tokens.split_off(tokens.iter().rposition(|token| token.starts_item).unwrap_or(0))
}

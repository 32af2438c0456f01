//! The words that can stand at a place.

use std::{collections::BTreeSet, ops::Range};

use super::{
    Topic,
    names::Scope,
    topic::{is_condition, key_before},
};
use crate::{
    compiler::{
        Program,
        parsed::Parsed,
        resolve::{FUNCTIONS, Kind, RunFact, words_of},
        sweep::FACTS,
        syntax::{BlockKind, Field, Key, Rule, STATEMENT_WORDS, Token, tokens},
    },
    conv::{
        Keyword, NamedAlgo,
        fusion::Function,
        status::{Cause, Reach, Status},
    },
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sort {
    Key,
    Value,
    Function,
    Keyword,
    Let,
    Preset,
}

pub(crate) struct Suggestion {
    pub text: String,
    pub sort: Sort,
    /// None for the spec's own names.
    pub topic: Option<Topic>,
}

/// The word that is being typed up to `offset`, and all that may take its place.
pub(crate) fn suggestions(program: &Program, offset: usize) -> (Range<usize>, Vec<Suggestion>) {
    let typed = &program.sources[0].text[..offset];
    let start = typed.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c)).len();
    let start = typed[start..].rfind("..").map_or(start, |dots| start + dots + 2);
    let before = tokens(&typed[..start]);
    let statement = &before[before.iter().rposition(|it| it.starts_item).unwrap_or(0)..];
    let last = statement.iter().rfind(|token| token.rule != Rule::missing);
    let gap = &typed[last.map_or(0, |last| last.end)..start];
    let in_comment = gap.rsplit(['\n', '\r']).next().is_some_and(|line| line.contains('#'));
    let in_text = gap.is_empty() && last.is_some_and(|last| last.rule == Rule::text);
    if in_comment || in_text || typed[start..].starts_with(|c: char| c.is_ascii_digit()) {
        return (start..offset, Vec::new());
    }
    let parsed = Parsed::new(program);
    let scope = Scope::new(&parsed, start);
    let found = match statement {
        [first, .., last] if last.rule == Rule::missing => match (first.rule, last.parent) {
            (_, Rule::block | Rule::import | Rule::binding) => Vec::new(),
            (Rule::with_keyword, _) => presets(&scope),
            _ => values(statement).into_iter().chain(lets(&scope)).collect(),
        },
        _ => statements(statement, &scope),
    };
    (start..offset, found)
}

fn suggest(
    words: impl IntoIterator<Item = &'static str>,
    sort: Sort,
    topic: impl Fn(&'static str) -> Topic,
) -> Vec<Suggestion> {
    let one = |word: &'static str| Suggestion { text: word.into(), sort, topic: Some(topic(word)) };
    words.into_iter().map(one).collect()
}

fn other(word: &str) -> Topic {
    Topic::Other(word.to_owned())
}

fn plain<T: Keyword>() -> impl Iterator<Item = &'static str> {
    T::ALL.iter().map(|value| value.word())
}

fn statements(previous: &[Token<'_>], scope: &Scope<'_, '_>) -> Vec<Suggestion> {
    let mut found = suggest(Key::words(), Sort::Key, Topic::Key);
    if scope.around[0].kind == BlockKind::Fault {
        found.extend(suggest(plain::<Field>(), Sort::Key, Topic::FaultKey));
    }
    let key = previous.first().and_then(|first| Key::from_word(first.text));
    let when = key.filter(|key| key.is_conditional() && !is_condition(previous)).map(|_| "when");
    let keywords = STATEMENT_WORDS.into_iter().chain([BlockKind::Fault.word()]).chain(when);
    found.extend(suggest(keywords, Sort::Keyword, other));
    found
}

fn values(statement: &[Token<'_>]) -> Vec<Suggestion> {
    let is_numeric = |name: &&str| Function::from_word(name).is_none();
    let functions = || suggest(FUNCTIONS.into_iter().filter(is_numeric), Sort::Function, other);
    if let Some(key) = key_before(statement) {
        let mut found =
            suggest(words_of(key), Sort::Value, |it| Topic::Value(it.into(), key.word()));
        let kind = Kind::of_key(key);
        if key.is_of_case() && (kind.takes_numbers() || kind.takes_shapes()) {
            found.extend(functions());
        }
        return found;
    }
    if is_condition(statement) {
        let keys = Key::ALL.iter().filter(|key| key.is_of_case()).map(|key| key.word());
        let at_run = statement.iter().any(|token| token.rule == Rule::when_keyword);
        let facts = FACTS.iter().map(|&(name, _)| name);
        let facts = facts.chain(RunFact::ALL.iter().map(|fact| fact.word()).filter(|_| at_run));
        let mut found = suggest(keys, Sort::Key, Topic::Key);
        found.extend(suggest(facts, Sort::Key, other));
        return found;
    }
    let Some(field) = Field::from_word(statement[0].text) else { return functions() };
    let words: Vec<_> = match field {
        Field::Fwd | Field::Dgrad | Field::Wgrad => {
            plain::<NamedAlgo>().chain(["engine"]).collect()
        }
        Field::Status => {
            Status::ALL.iter().filter(|it| it.is_failure()).map(|it| it.word()).collect()
        }
        Field::Cause => plain::<Cause>().collect(),
        Field::Reach => plain::<Reach>().collect(),
        _ => Vec::new(),
    };
    suggest(words, Sort::Value, |_| Topic::FaultKey(field.word()))
}

fn lets(scope: &Scope<'_, '_>) -> impl Iterator<Item = Suggestion> {
    let blocks = scope.around.iter().chain(&scope.within);
    let names: BTreeSet<_> = blocks.flat_map(|block| block.lets.keys().copied()).collect();
    names.into_iter().map(|name| Suggestion { text: name.into(), sort: Sort::Let, topic: None })
}

fn presets(scope: &Scope<'_, '_>) -> Vec<Suggestion> {
    let names: BTreeSet<_> = scope.around.iter().flat_map(|block| block.presets.keys()).collect();
    let written = |name: &String| match name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        true => name.clone(),
        false => format!("{name:?}"),
    };
    let one = |name| Suggestion { text: written(name), sort: Sort::Preset, topic: None };
    names.into_iter().map(one).collect()
}

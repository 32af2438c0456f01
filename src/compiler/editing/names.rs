//! The `let`s and presets that a place can name, and where they are defined.

use itertools::Itertools;

use super::Location;
use crate::compiler::{
    Program,
    errors::Span,
    parsed::Parsed,
    syntax::{Block, BlockKind, Rule, statement_at, unquote},
};

/// The blocks whose names a place sees.
pub(super) struct Scope<'p, 'a> {
    /// Those around it, the innermost first, and then the used files.
    pub around: Vec<&'p Block<'a>>,
    /// Names are looked up from a test outwards, so the tests that take the place and their presets
    /// may give it some too.
    pub within: Vec<&'p Block<'a>>,
}

impl<'p, 'a> Scope<'p, 'a> {
    pub fn new(parsed: &'p Parsed<'a>, offset: usize) -> Self {
        let place = Span { file: 0, start: offset as u32, end: offset as u32 };
        let inwards = std::iter::successors(Some(&parsed.blocks[0]), |block| {
            // A block that is never closed holds all that follows it, as far as it knows.
            let inner = block.children.iter().chain(block.presets.values());
            inner.filter(|inner| inner.holds(place)).max_by_key(|inner| inner.head)
        });
        let mut around: Vec<_> = inwards.collect();
        around.reverse();
        let is_preset = |block: &&Block<'_>| block.kind == BlockKind::Preset;
        let users = around.iter().copied().find(|block| !is_preset(block));
        let mut within: Vec<_> = users.into_iter().flat_map(Block::with_inner).collect();
        within.retain(|block| !is_preset(block));
        around.extend(parsed.libraries[0].iter().map(|&file| &parsed.blocks[file]));
        within.extend(parsed.blocks.iter().flat_map(Block::with_inner).filter(is_preset));
        Self { around, within }
    }

    /// The nearest definition around the place, or else all that its tests may give.
    fn look_up(&self, find: impl Fn(&Block<'a>) -> Option<Span>) -> Vec<Span> {
        match self.around.iter().find_map(|block| find(block)) {
            Some(nearest) => vec![nearest],
            None => self.within.iter().filter_map(|block| find(block)).sorted().collect(),
        }
    }
}

/// The `let`s, the presets or the file that the token at `offset` stands for.
pub(crate) fn definitions(program: &Program, offset: usize) -> Vec<Location<'_>> {
    let statement = statement_at(&program.sources[0].text, offset);
    let (Some(first), Some(token)) = (statement.first(), statement.last()) else {
        return Vec::new();
    };
    let name = match token.rule {
        Rule::text => unquote(token.text, Span::default()).unwrap_or_default(),
        _ => token.text.to_owned(),
    };
    let parsed = Parsed::new(program);
    let scope = Scope::new(&parsed, token.start());
    let found = match (first.rule, token.rule) {
        (Rule::use_keyword, _) => {
            Vec::from_iter(parsed.used_by(0, &name).map(|file| parsed.blocks[file].head))
        }
        (Rule::with_keyword, _) => scope.look_up(|block| Some(block.presets.get(&name)?.head)),
        (_, Rule::word) if !token.starts_item => scope.look_up(|block| {
            let named = block.lets.get(name.as_str())?;
            // In `let n = 2 * n`, the second is an outer one.
            let value = named.value.span;
            let is_own_value = value.file == 0 && value.range().contains(&token.start());
            (!is_own_value).then(|| named.name.to(value))
        }),
        _ => Vec::new(),
    };
    found.into_iter().map(|span| Location::new(span, &parsed.files)).collect()
}

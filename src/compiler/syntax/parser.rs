//! Gathers a file's items into blocks, and carries on after each mistake.

use std::collections::{HashMap, HashSet};

use pest::iterators::{Pair, Pairs};

use super::{
    Block, BlockKind, Key, Rule,
    expression::not_a_comparison,
    items::{Items, Place},
    literal::unquote,
    unknown_key::UnknownKey,
};
use crate::{
    compiler::{
        errors::{Mistake, Span},
        limits,
    },
    conv::Keyword,
};

/// Text with this many mistakes is no spec, and is read no further.
const MOST_PROBLEMS: usize = 1000;
pub(in crate::compiler) const STATEMENT_WORDS: [&str; 7] =
    ["test", "suite", "preset", "use", "let", "with", "where"];

/// The file's block, as far as it can be made out. Its mistakes are added to `problems`.
pub(in crate::compiler) fn parse<'a>(
    text: &'a str,
    file: u32,
    problems: &mut Vec<Mistake>,
) -> Block<'a> {
    let root = Block::new(BlockKind::File, String::new(), Span { file, start: 0, end: 0 });
    let mut parser = Parser::default();
    parser.top.block = root;
    if let Err(refusal) = parser.read(Items::new(text, file)) {
        parser.fail(refusal);
        // The rest of the file, which is not read, may well close the open blocks.
        parser.closed_early += 1;
    }
    while !parser.outer.is_empty() {
        parser.close_unclosed(None);
    }
    problems.append(&mut parser.problems);
    if !parser.unknown_keys.is_empty() {
        let words: HashSet<_> = parser.top.block.with_inner().flat_map(Block::words).collect();
        problems
            .extend(parser.unknown_keys.iter().map(|key| key.mistake(words.contains(key.name))));
    }
    parser.top.block
}

#[derive(Default)]
pub(super) struct Open<'a> {
    pub block: Block<'a>,
    children: HashMap<String, Span>,
}

#[derive(Default)]
pub(super) struct Parser<'a> {
    /// That of the current item.
    pub place: Place<'a>,
    pub top: Open<'a>,
    pub outer: Vec<Open<'a>>,
    problems: Vec<Mistake>,
    /// What these were meant to be shows only in the rest of the file.
    pub unknown_keys: Vec<UnknownKey<'a>>,
    /// Stray tokens are the wreck of the last mistake, and not new ones.
    recovering: bool,
    /// The top block's head lacked its brace, which may yet come.
    awaiting_brace: bool,
    /// Blocks that were taken as closed, whose braces may yet come.
    closed_early: usize,
    pub after_condition: bool,
    /// The top block was undamaged before the current run of stray tokens.
    sound_before_stray: bool,
}

impl<'a> Parser<'a> {
    /// An error is a limit, past which nothing is read.
    fn read(&mut self, items: Items<'a>) -> Result<(), Mistake> {
        for item in items {
            let (item, place) = item?;
            self.place = place;
            if let Err(problem) = self.item(item) {
                self.fail(problem);
            }
            if self.outer.len() > limits::NESTING {
                return Err(self.top.block.head.too_deep());
            }
            if self.problems.len() + self.unknown_keys.len() >= MOST_PROBLEMS {
                let message = "a file has too many mistakes to be read to its end: is it a spec?";
                return Err(Mistake::new(message));
            }
        }
        Ok(())
    }

    pub fn fail(&mut self, problem: Mistake) {
        self.problems.push(problem);
        self.lose_statement();
    }

    pub fn lose_statement(&mut self) {
        self.top.block.damaged = true;
        self.recovering = true;
    }

    fn item(&mut self, item: Pair<'a, Rule>) -> Result<(), Mistake> {
        let (rule, span) = (item.as_rule(), self.place.span(&item));
        if rule == Rule::stray {
            return self.stray(item.as_str(), span);
        }
        (self.recovering, self.awaiting_brace, self.after_condition) = (false, false, false);
        self.sound_before_stray = false;
        let mut parts = item.into_inner();
        let Some(first) = parts.next() else { return self.close_brace(span) };
        match rule {
            Rule::block => return self.open(&first, parts),
            Rule::import => self.import(&first, &next(&mut parts))?,
            Rule::binding => self.binding(parts)?,
            Rule::choice => {
                let presets = self.values(&mut parts, false);
                self.top.block.withs.push(presets);
            }
            Rule::constraint => {
                let condition = self.condition(next(&mut parts));
                self.top.block.wheres.push(condition);
            }
            _ => self.setting(&first, parts)?,
        }
        Ok(())
    }

    fn stray(&mut self, token: &str, span: Span) -> Result<(), Mistake> {
        if !self.recovering {
            self.sound_before_stray = !self.top.block.damaged;
            self.fail(self.misplaced(token, span));
        }
        if token == "{" && !std::mem::take(&mut self.awaiting_brace) {
            // Most likely a misspelt head. A block of its own keeps the braces in step, and the
            // damage away from its neighbours.
            self.top.block.damaged &= !std::mem::take(&mut self.sound_before_stray);
            self.push(Block::new(BlockKind::Suite, String::new(), span));
            self.top.block.damaged = true;
        }
        Ok(())
    }

    fn misplaced(&self, token: &str, span: Span) -> Mistake {
        if token == "=" && self.after_condition {
            return not_a_comparison(span);
        }
        if let Some(key) = Key::from_word(token) {
            let problem = span.error(format!("expected `=` after `{token}`"));
            return problem.help(format!("a setting is written `{key} = ...`"));
        }
        let problem = self.place.expected("a setting or a block", span);
        if token.starts_with(|c: char| c.is_ascii_digit()) {
            return problem.help("alternatives are written `1 | 2`, and shapes `1x2` or `[1, 2]`");
        }
        problem.suggest(token, STATEMENT_WORDS.into_iter().chain(Key::words()))
    }

    fn open(
        &mut self,
        keyword: &Pair<'a, Rule>,
        mut parts: Pairs<'a, Rule>,
    ) -> Result<(), Mistake> {
        let kind = BlockKind::from_word(keyword.as_str()).unwrap_or(BlockKind::Test);
        let (name, brace) = (next(&mut parts), next(&mut parts));
        let at_name = self.place.span(&name);
        let head = self.place.span(keyword).to(at_name);
        if matches!(self.top.block.kind, BlockKind::Test | BlockKind::Preset)
            && (kind, self.top.block.kind) != (BlockKind::Preset, BlockKind::Test)
        {
            self.close_unclosed(Some((kind, head)));
            self.closed_early += 1;
        }
        self.push(Block::new(kind, String::new(), head));
        self.awaiting_brace = brace.as_rule() == Rule::missing;
        self.top.block.name = match name.as_rule() {
            Rule::text => unquote(name.as_str(), at_name)?,
            Rule::block_name => name.as_str().to_owned(),
            _ => return Err(self.place.expected(&format!("a name for the {kind}"), at_name)),
        };
        if self.top.block.name.is_empty() {
            return Err(head.error(format!("a {kind}'s name cannot be empty")));
        }
        if self.awaiting_brace {
            let help = "a name with spaces or punctuation goes in double quotes";
            return Err(self.place.expected("`{`", self.place.span(&brace)).help(help));
        }
        Ok(())
    }

    fn push(&mut self, block: Block<'a>) {
        self.outer.push(std::mem::take(&mut self.top));
        self.top.block = block;
    }

    fn close_brace(&mut self, brace: Span) -> Result<(), Mistake> {
        if !self.outer.is_empty() {
            self.close(brace.end);
        } else if self.closed_early > 0 {
            self.closed_early -= 1;
        } else {
            self.problems.push(brace.error("this `}` closes no block"));
        }
        Ok(())
    }

    /// Ends a block that meets the end of the file, or the head of a block that it cannot hold.
    fn close_unclosed(&mut self, next: Option<(BlockKind, Span)>) {
        let Block { kind, name, head, damaged, .. } = &self.top.block;
        let problem = match next {
            Some((inner, at)) => at
                .error(format!("a {kind} cannot hold a {inner}"))
                .help(format!("close {kind} `{name}` with `}}` first, or make it a suite")),
            None => head.error(format!("{kind} `{name}` is never closed")).help("add a `}`"),
        };
        if !damaged && (next.is_some() || self.closed_early == 0) {
            self.problems.push(problem);
        }
        self.top.block.damaged = true;
        self.close(u32::MAX);
    }

    fn close(&mut self, end: u32) {
        let Some(parent) = self.outer.pop() else { return };
        let mut block = std::mem::replace(&mut self.top, parent).block;
        block.end = end;
        block.settings.shrink_to_fit();
        let (name, head) = (block.name.clone(), block.head);
        let earlier = if block.kind == BlockKind::Preset {
            self.top.block.presets.insert(name.clone(), block).map(|preset| preset.head)
        } else {
            self.top.block.children.push(block);
            self.top.children.insert(name.clone(), head)
        };
        if let Some(earlier) = earlier.filter(|_| !name.is_empty()) {
            self.problems.push(twice(head, &format!("the name `{name}` is used"), earlier));
        }
    }
}

pub(super) fn next<'a>(parts: &mut Pairs<'a, Rule>) -> Pair<'a, Rule> {
    parts.next().expect("the grammar gives an item all its parts, or `missing` in their place")
}

pub(super) fn twice(second: Span, what: &str, first: Span) -> Mistake {
    second.error(format!("{what} twice in one block")).related(first, "the first is here")
}

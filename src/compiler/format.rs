//! The standard layout of a spec. It keeps the author's line breaks and comments, and sets the
//! indentation, the spaces and the spelling of keywords and symbols.

use super::{
    Errors, Source,
    errors::{File, line_ends},
    syntax::{self, EngineTag, Key, Rule, Token, plain_literal, tokens},
};
use crate::conv::Keyword;

const INDENT: &str = "  ";

/// `text` in the standard layout, with its comments. Only mistakes of syntax are errors.
pub fn format(text: &str) -> Result<String, Errors> {
    format_source(&Source::new(Source::INLINE, text))
}

/// [`format()`], with the source's path in the errors.
pub fn format_source(Source { path, text }: &Source) -> Result<String, Errors> {
    let mut problems = Vec::new();
    syntax::parse(text, 0, &mut problems);
    if !problems.is_empty() {
        return Err(Errors::new(problems, &[File { path, text }]));
    }
    let mut tokens = tokens(text);
    open_up_blocks(&mut tokens);
    let mut page = Page::default();
    for (position, token) in tokens.iter().enumerate() {
        page.add(token, position.checked_sub(1).map(|before| &tokens[before]));
    }
    page.comments(&text[tokens.last().map_or(0, |last| last.end)..], true);
    let formatted = page.text.trim_end();
    Ok(if formatted.is_empty() { String::new() } else { format!("{formatted}\n") })
}

/// Gives each block a line of its own. One that spans lines or holds blocks has its braces apart.
fn open_up_blocks(tokens: &mut [Token<'_>]) {
    let mut open = Vec::new();
    let mut last_break = 0;
    for position in 0..tokens.len() {
        let after_block = position > 0 && tokens[position - 1].rule == Rule::close_block;
        let token = &mut tokens[position];
        match token.rule {
            Rule::open_block | Rule::block_name if !token.gap.contains('#') => {
                token.starts_line = false
            }
            _ => token.starts_line |= after_block || token.rule == Rule::block_kind,
        }
        if token.starts_line {
            last_break = position;
        }
        match token.rule {
            Rule::open_block => open.push(position),
            Rule::close_block => {
                if let Some(brace) = open.pop().filter(|&brace| last_break > brace) {
                    tokens[brace + 1].starts_line = true;
                    tokens[position].starts_line = true;
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Page {
    text: String,
    blocks: usize,
    /// The indentation of each line on which a bracket that is still open was opened.
    brackets: Vec<usize>,
    /// That of the current line.
    indent: usize,
    /// Whether the statement's values are names, in which `3X3` is not `3x3`.
    holds_names: bool,
}

impl Page {
    fn add(&mut self, token: &Token<'_>, before: Option<&Token<'_>>) {
        let closes = matches!(token.rule, Rule::close_list | Rule::close_round);
        let indent = match self.brackets.last() {
            Some(&outer) => outer + usize::from(!closes),
            None => self.blocks + usize::from(!token.starts_item && token.rule != Rule::open_block),
        };
        if token.starts_line {
            self.indent = indent;
            self.comments(token.gap, token.rule != Rule::close_block && token.starts_item);
        }
        if token.rule == Rule::close_block {
            self.blocks -= 1;
        }
        if token.starts_line {
            self.indent = indent - usize::from(token.rule == Rule::close_block);
            self.new_line();
        } else if let Some(before) = before {
            if closes && before.rule == Rule::comma && !before.starts_line {
                self.text.pop();
            }
            self.text += space(before, token);
        }
        if token.starts_item {
            self.holds_names = matches!(&*spelling(token), "with" | "tags");
        }
        match token.rule {
            Rule::literal if self.holds_names => self.text += token.text,
            _ => self.text += &spelling(token),
        }
        match token.rule {
            Rule::open_block => self.blocks += 1,
            Rule::open_list | Rule::open_round => self.brackets.push(self.indent),
            _ if closes => drop(self.brackets.pop()),
            _ => {}
        }
    }

    /// Writes a gap's comments. A run of blank lines becomes one, but none follows a brace, and
    /// none ends the gap unless `may_end_blank`.
    fn comments(&mut self, mut gap: &str, may_end_blank: bool) {
        loop {
            let (spaces, rest) = gap.split_at(gap.find('#').unwrap_or(gap.len()));
            let breaks = line_ends(spaces);
            let at_start = self.text.is_empty() || self.text.ends_with('{');
            if breaks > 1 && !at_start && (may_end_blank || !rest.is_empty()) {
                self.text.push('\n');
            }
            if rest.is_empty() {
                return;
            }
            if breaks > 0 || self.text.is_empty() {
                self.new_line();
            } else {
                self.text += "  ";
            }
            let (comment, rest) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
            self.text += comment.trim_end();
            gap = rest;
        }
    }

    fn new_line(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
            self.text += &INDENT.repeat(self.indent);
        }
    }
}

/// What goes between two tokens on a line.
fn space(before: &Token<'_>, token: &Token<'_>) -> &'static str {
    let is_tight = |token: &Token<'_>| match token.rule {
        Rule::infix => matches!(token.text, ".." | "^"),
        Rule::assign => token.parent == Rule::knob,
        _ => false,
    };
    let is_sign = before.rule == Rule::prefix && spelling(before) != "not";
    let is_factor = before.rule == Rule::infix && spelling(before) == "by *";
    match (before.rule, token.rule) {
        (Rule::open_block, Rule::close_block) => "",
        (Rule::open_block, _) | (_, Rule::close_block) => " ",
        _ if token.starts_item => "  ",
        (Rule::open_list | Rule::open_round, _) => "",
        (_, Rule::close_list | Rule::close_round | Rule::comma) => "",
        (_, Rule::open_list) if token.parent == Rule::index => "",
        (_, Rule::open_round) if token.parent == Rule::call => "",
        _ if is_sign || is_factor || is_tight(before) || is_tight(token) => "",
        _ => " ",
    }
}

fn spelling(token: &Token<'_>) -> String {
    let text = token.text;
    match token.rule {
        Rule::literal => plain_literal(text).into_owned(),
        Rule::engine_tag => EngineTag::read(text).plain(),
        Rule::word if token.parent == Rule::setting => {
            Key::from_word(text).map_or(text, |key| key.word()).to_owned()
        }
        Rule::word if token.parent == Rule::call => text.to_ascii_lowercase(),
        Rule::text if !text.starts_with('"') => {
            let mut inner = text.chars();
            let (_, _, inner) = (inner.next(), inner.next_back(), inner.as_str());
            format!("\"{}\"", inner.replace('\\', "\\\\"))
        }
        Rule::word | Rule::text | Rule::block_name => text.to_owned(),
        _ => match text {
            "&&" => "and".into(),
            "||" => "or".into(),
            "!" => "not".into(),
            "≤" => "<=".into(),
            "≥" => ">=".into(),
            "≠" => "!=".into(),
            _ if text.len() > 1 && text.ends_with('*') => "by *".into(),
            _ => plain_literal(text).to_ascii_lowercase(),
        },
    }
}

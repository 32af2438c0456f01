//! Reads the statements within a block.

use pest::iterators::{Pair, Pairs};

use super::{
    BlockKind, Expr, Field, Form, Key, Let, Rule, Setting,
    expression::Reader,
    literal::unquote,
    parser::{Parser, STATEMENT_WORDS, next, twice},
    unknown_key::UnknownKey,
};
use crate::{compiler::errors::Mistake, conv::Keyword};

impl<'a> Parser<'a> {
    pub(super) fn import(
        &mut self,
        keyword: &Pair<'a, Rule>,
        path: &Pair<'a, Rule>,
    ) -> Result<(), Mistake> {
        let span = self.place.span(path);
        if path.as_rule() == Rule::missing {
            return Err(self.place.expected("a path in double quotes", span));
        }
        if !self.outer.is_empty() {
            return Err(self.place.span(keyword).error("`use` belongs outside all blocks"));
        }
        self.top.block.uses.push((unquote(path.as_str(), span)?, span));
        Ok(())
    }

    pub(super) fn binding(&mut self, mut parts: Pairs<'a, Rule>) -> Result<(), Mistake> {
        let word = next(&mut parts);
        let (name, span) = (word.as_str(), self.place.span(&word));
        if word.as_rule() == Rule::missing {
            return Err(self.place.expected("a name after `let`", span));
        }
        let assign = next(&mut parts);
        let value = if assign.as_rule() == Rule::missing {
            self.broken(self.place.expected("`=`", self.place.span(&assign)))
        } else {
            self.values(&mut parts, false)
        };
        let is = |word: &str| word.eq_ignore_ascii_case(name);
        let operators = ["when", "and", "or", "not", "by", "_"];
        if Key::ALL.iter().any(|key| key.is_reserved() && is(key.word())) {
            let problem =
                span.error(format!("`{name}` is a key, so a `let` cannot have that name"));
            return Err(problem.help(format!("choose another name, or set it: `{name} = ...`")));
        }
        if STATEMENT_WORDS.into_iter().chain(operators).any(is) {
            return Err(span.error(format!("`{name}` is a keyword, and cannot name a `let`")));
        }
        if let Some(earlier) = self.top.block.lets.insert(name, Let { name: span, value }) {
            return Err(twice(span, &format!("`{name}` is defined"), earlier.name));
        }
        Ok(())
    }

    pub(super) fn setting(
        &mut self,
        word: &Pair<'a, Rule>,
        mut parts: Pairs<'a, Rule>,
    ) -> Result<(), Mistake> {
        let (name, key_span) = (word.as_str(), self.place.span(word));
        let in_fault = self.top.block.kind == BlockKind::Fault;
        if let Some(field) = Field::from_word(name).filter(|_| in_fault) {
            parts.next();
            let value = match field {
                Field::Condition => self.condition(next(&mut parts)),
                _ => self.values(&mut parts, false),
            };
            if let Some(rest) = parts.next() {
                return Err(self.place.expected("a setting or a block", self.place.span(&rest)));
            }
            return match self.top.block.fields.insert(field, (key_span, value)) {
                Some((earlier, _)) => Err(twice(key_span, &format!("`{field}` is set"), earlier)),
                None => Ok(()),
            };
        }
        let Some(key) = Key::from_word(name) else {
            self.unknown_keys.push(UnknownKey { name, span: key_span, in_fault });
            self.lose_statement();
            return Ok(());
        };
        parts.next();
        let value = self.values(&mut parts, key == Key::Tags);
        let when = match parts.next() {
            Some(when) if !key.is_conditional() => {
                let problem =
                    self.place.span(&when).error("only `expect` and `skip` take a `when`");
                return Err(problem.help("to leave cases out, use `where`"));
            }
            Some(_) => Some(self.condition(next(&mut parts)).into()),
            None => None,
        };
        if key == Key::Gap {
            match value.form {
                Form::Text(sentence) => self.top.block.gaps.push(sentence),
                Form::Broken => {}
                _ => return Err(self.place.expected("a sentence in double quotes", value.span)),
            }
            return Ok(());
        }
        let settings = &mut self.top.block.settings;
        if !key.is_conditional()
            && let Some(earlier) = settings.iter().find(|setting| setting.key == key)
        {
            let help = format!("to try both, write `{key} = a | b`");
            return Err(twice(key_span, &format!("`{key}` is set"), earlier.key_span).help(help));
        }
        settings.push(Setting { key, key_span, value, when });
        Ok(())
    }

    pub(super) fn values(&mut self, parts: &mut Pairs<'a, Rule>, commas: bool) -> Expr<'a> {
        let reader = Reader::new(self.place, false);
        let first = reader.value(next(parts));
        let mut rest = Vec::new();
        while let Some(comma) = parts.peek().filter(|part| part.as_rule() == Rule::comma) {
            parts.next();
            let value = reader.value(next(parts));
            let help = "write `|` between alternatives, and a shape as `2x1` or `[2, 1]`";
            let problem = self.place.span(&comma).error("a comma does not separate alternatives");
            rest.push(if commas { value } else { Err(problem.help(help)) });
        }
        let whole = first.and_then(|first| {
            let rest = rest.into_iter().collect::<Result<Vec<_>, _>>()?;
            let Some(last) = rest.last() else { return Ok(first) };
            let span = first.span.to(last.span);
            Ok(Expr { span, form: Form::List(std::iter::once(first).chain(rest).collect()) })
        });
        whole.unwrap_or_else(|problem| self.broken(problem))
    }

    pub(super) fn condition(&mut self, value: Pair<'a, Rule>) -> Expr<'a> {
        self.after_condition = true;
        let start = self.place.span(&value);
        let value_end = &self.place.text[start.end as usize..];
        match Reader::new(self.place, true).value(value) {
            // The `=` is reported as a stray token, which says more than this half of a comparison.
            Ok(_) if value_end.starts_with('=') => Expr { span: start, form: Form::Broken },
            Ok(condition) => condition,
            Err(problem) => self.broken(problem),
        }
    }

    fn broken(&mut self, problem: Mistake) -> Expr<'a> {
        let span = problem.span.unwrap_or_default();
        self.fail(problem);
        Expr { span, form: Form::Broken }
    }
}

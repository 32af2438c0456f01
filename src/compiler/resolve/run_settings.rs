//! Resolves the settings that are never an axis.

use std::time::Duration;

use super::{
    kind::{Context, Kind, words_of},
    resolver::Resolver,
};
use crate::{
    compiler::{
        limits,
        sweep::{Cover, Number, Predicate, Term},
        syntax::{EngineTag, Expr, Form, Key, Setting, plain_literal},
    },
    conv::{Algo, Condition, Expected, Knob, Real, Selector},
};

impl<'a> Resolver<'a> {
    pub(super) fn run_settings(&mut self) {
        self.sweep.run.algo = self.layered(Key::Algo, |this, it| this.selectors(&it.value));
        self.sweep.run.workspace = self.layered(Key::Workspace, |this, it| {
            this.quantity(&it.value, "a size such as `64MiB`", |text| text.parse().ok())
        });
        self.sweep.run.timeout = self.layered(Key::Timeout, |this, it| this.duration(&it.value));
        self.sweep.run.recorded = self.layered(Key::Recorded, |this, it| {
            this.quantity(&it.value, "a version of cuDNN such as `9.19.0`", |text| {
                text.parse().ok()
            })
        });
        self.sweep.run.tags = self.layered(Key::Tags, |this, it| this.tags(&it.value));
        self.sweep.run.tolerance = self.layered(Key::Tolerance, |this, it| {
            let positive = |number: Number| (number.real() >= 0.0).then_some(Real(number.real()));
            this.constant(&it.value, "a tolerance of 0 or more", positive)
        });
        self.sweep.run.repeat = self.layered(Key::Repeat, |this, it| {
            let count = |number| convert::<u32>(number).filter(|&count| count > 0);
            this.constant(&it.value, "a number of runs, from 1 to 4294967295", count)
        });
        self.sweep.run.expect =
            self.layered(Key::Expect, |this, it| this.outcome(&it.value).zip(this.when(it)));
        self.sweep.run.skip =
            self.layered(Key::Skip, |this, it| this.reason(&it.value).zip(this.when(it)));
        let covers = self.layered(Key::Cover, |this, it| Some((it, this.cover(&it.value)?)));
        match covers.first() {
            Some((None, (_, cover))) => self.sweep.cover = *cover,
            Some((Some(_), (setting, _))) => {
                let problem =
                    setting.key_span.error("`cover` cannot differ between a test's cases");
                self.problems.push(problem.help("move it from the preset to the test"));
            }
            None => {}
        }
    }

    /// The parts of `a | b` or `[a, b]`, with each `let` replaced by what it says.
    fn members(&mut self, expr: &'a Expr<'a>, found: &mut Vec<&'a Expr<'a>>, depth: usize) {
        if !self.spend(1, expr.span) {
            return;
        }
        if depth > limits::NESTING {
            return self.problems.push(expr.span.too_deep());
        }
        match &expr.form {
            Form::Alternatives(parts) | Form::List(parts) => {
                parts.iter().for_each(|part| self.members(part, found, depth + 1));
            }
            Form::Word(name) => match self.definitions(name)[..] {
                [(layer, definition)] if self.layers[layer].guard.is_none() => {
                    self.open_lets.push((layer, definition.name));
                    self.members(&definition.value, found, depth + 1);
                    self.open_lets.pop();
                }
                _ => found.push(expr),
            },
            _ => found.push(expr),
        }
    }

    /// Reads each member, of which there must be some.
    pub(super) fn each_member<T>(
        &mut self,
        expr: &'a Expr<'a>,
        mut read: impl FnMut(&mut Self, &'a Expr<'a>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut members = Vec::new();
        self.members(expr, &mut members, 0);
        if members.is_empty() {
            return self.reject(expr, expr.span.error("this list is empty"));
        }
        let read: Vec<_> = members.into_iter().map(|member| read(self, member)).collect();
        read.into_iter().collect()
    }

    pub(super) fn only_member(&mut self, expr: &'a Expr<'a>, what: &str) -> Option<&'a Expr<'a>> {
        match self.each_member(expr, |_, member| Some(member))?[..] {
            [member] => Some(member),
            _ => self.not_an_axis(expr, what),
        }
    }

    fn not_an_axis<T>(&mut self, expr: &Expr<'_>, what: &str) -> Option<T> {
        let problem = expr.span.error(format!("expected {what}, the same for every case"));
        self.reject(expr, problem.help("how a case is run is never an axis: write two tests"))
    }

    pub(super) fn expected<T>(&mut self, expr: &Expr<'_>, what: &str, words: &[&str]) -> Option<T> {
        let found = self.text(expr.span);
        let problem = expr.span.error(format!("expected {what}, found `{found}`"));
        let word = found.split('(').next().filter(|word| !words.contains(word));
        self.reject(expr, problem.suggest(word.unwrap_or(""), words.iter().copied()))
    }

    fn constant<T>(
        &mut self,
        expr: &'a Expr<'a>,
        what: &str,
        accept: impl FnOnce(Number) -> Option<T>,
    ) -> Option<T> {
        match self.operand(expr, Context::Setting, Kind::Number).term {
            Term::Number(number) => accept(number).or_else(|| self.expected(expr, what, &[])),
            Term::Broken => None,
            _ => self.not_an_axis(expr, what),
        }
    }

    pub(super) fn selectors(&mut self, expr: &'a Expr<'a>) -> Option<Vec<Selector>> {
        let selectors = self.each_member(expr, |this, member| match &member.form {
            _ if is_engine(member) => this.engine(member).map(Selector::One),
            Form::Word(word) if word.parse::<Selector>().is_ok() => word.parse().ok(),
            _ => {
                let words = words_of(Key::Algo);
                this.expected(member, "an algorithm, `engine(N)` or a group such as `all`", &words)
            }
        })?;
        Some(indexmap::IndexSet::<_>::from_iter(selectors).into_iter().collect())
    }

    pub(super) fn engine(&mut self, call: &'a Expr<'a>) -> Option<Algo> {
        let arguments = match &call.form {
            Form::Call(_, arguments) => arguments,
            Form::Word(word) => {
                let index = EngineTag::bare_index(word)?;
                return Some(Algo::Engine { index, knobs: Vec::new() });
            }
            _ => return None,
        };
        let Some((index, settings)) = arguments.split_first() else {
            return self.expected(call, "an engine with its number, such as `engine(12)`", &[]);
        };
        let index = self.constant(index, "an engine's number", convert)?;
        let mut knobs = Vec::new();
        for setting in settings {
            let knob = match &setting.form {
                Form::Knob(name, value) => name[1..].parse().ok().zip(Some(value)),
                _ => None,
            };
            let (kind, value) =
                knob.or_else(|| self.expected(setting, "a knob such as `k2=4`", &[]))?;
            knobs.push(Knob { kind, value: self.constant(value, "a knob's setting", convert)? });
        }
        knobs.sort();
        if let Some(twins) = knobs.windows(2).find(|pair| pair[0].kind == pair[1].kind) {
            return self
                .reject(call, call.span.error(format!("knob k{} is set twice", twins[0].kind)));
        }
        Some(Algo::Engine { index, knobs })
    }

    fn quantity<T>(
        &mut self,
        expr: &'a Expr<'a>,
        what: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let member = self.only_member(expr, what)?;
        let quantity = match member.form {
            Form::Literal(token) => read(&plain_literal(token).replace('_', "").to_lowercase()),
            _ => None,
        };
        quantity.or_else(|| self.expected(member, what, &[]))
    }

    fn duration(&mut self, expr: &'a Expr<'a>) -> Option<Duration> {
        // Deadlines are sums of times, which must not overflow.
        let sensible = Duration::from_millis(1)..=Duration::from_secs(u32::MAX.into());
        let read =
            |text: &str| humantime::parse_duration(text).ok().filter(|d| sensible.contains(d));
        self.quantity(expr, "a duration such as `30s`, of 1ms or more", read)
    }

    fn tags(&mut self, expr: &'a Expr<'a>) -> Option<Vec<String>> {
        self.each_member(expr, |this, member| match &member.form {
            Form::Word(tag) | Form::Literal(tag) => Some((*tag).to_owned()),
            Form::Text(tag) => Some(tag.clone()),
            _ => this.expected(member, "a tag, which is a name or quoted text", &[]),
        })
    }

    pub(super) fn reason(&mut self, expr: &'a Expr<'a>) -> Option<String> {
        let what = "a reason in double quotes";
        let member = self.only_member(expr, what)?;
        match &member.form {
            Form::Text(reason) => Some(reason.clone()),
            _ => self.expected(member, what, &[]),
        }
    }

    fn outcome(&mut self, expr: &'a Expr<'a>) -> Option<Expected> {
        let what = "`pass`, `unsupported` or `fail(\"why\")`";
        let member = self.only_member(expr, what)?;
        match member.argument_of("fail") {
            Some(reason) => self.reason(reason).map(Expected::Fail),
            None if member.is_word("pass") => Some(Expected::Pass),
            None if member.is_word("unsupported") => Some(Expected::Unsupported),
            None => self.expected(member, what, &words_of(Key::Expect)),
        }
    }

    fn when(&mut self, setting: &'a Setting<'a>) -> Option<Predicate> {
        match &setting.when {
            Some(condition) => self.predicate(condition, true),
            None => Some(Predicate::Deferred(Condition::Fixed(true))),
        }
    }

    fn cover(&mut self, expr: &'a Expr<'a>) -> Option<Cover> {
        let what = "`all`, `pairs`, `triples` or `sample(N)`";
        let member = self.only_member(expr, what)?;
        match member.argument_of("sample") {
            Some(count) => {
                let positive = |number| convert::<u64>(number).filter(|&count| count > 0);
                self.constant(count, "a number of cases, of 1 or more", positive).map(Cover::Sample)
            }
            None if member.is_word("all") => Some(Cover::All),
            None if member.is_word("pairs") => Some(Cover::Tuples(2)),
            None if member.is_word("triples") => Some(Cover::Tuples(3)),
            None => self.expected(member, what, &words_of(Key::Cover)),
        }
    }
}

/// Whether it is `engine(...)` or `eng20`.
pub(super) fn is_engine(expr: &Expr<'_>) -> bool {
    match expr.form {
        Form::Call(name, _) => name.eq_ignore_ascii_case("engine"),
        Form::Word(word) => EngineTag::bare_index(word).is_some(),
        _ => false,
    }
}

fn convert<T: TryFrom<i128>>(number: Number) -> Option<T> {
    number.whole()?.try_into().ok()
}

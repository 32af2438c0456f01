//! Resolves what a `fault` block says of itself.

use itertools::Itertools;

use super::{RunFact, resolver::Resolver, run_settings::is_engine};
use crate::{
    compiler::{
        fault::{CaseCondition, FaultBlock},
        limits,
        sweep::{Fact, Predicate},
        syntax::{Block, Expr, Field, Form, Key},
    },
    conv::{
        Algo, Comparison, Condition, Direction, Expected, Keyword,
        status::{Reach, Status},
    },
};

// What is suggested to a fault that lacks one of these.
const SUMMARY: &str = "`summary = \"What goes wrong.\"`";
const STATUS: &str = "`status = wrong`";
const ENGINES: &str = "`dgrad = algo_1 | engine(73)`";
const VERSIONS: &str = "`cudnn = 9.14..9.19`, or `cudnn = none` for the CPU device";

const OPERATIONS: [(Field, Direction); 3] = [
    (Field::Fwd, Direction::Fwd),
    (Field::Dgrad, Direction::Dgrad),
    (Field::Wgrad, Direction::Wgrad),
];

impl<'a> Resolver<'a> {
    /// The fault, without its examples.
    pub(super) fn fault(&mut self, block: &'a Block<'a>) -> Option<FaultBlock> {
        let field = |field| block.fields.get(&field).map(|(_, value)| value);
        let summary = field(Field::Summary).or_else(|| self.lacks(block, "`summary`", SUMMARY));
        let summary = summary.and_then(|summary| self.reason(summary));
        let (engines, seen) = (self.engines(block), self.seen(block));
        let statuses = field(Field::Status).or_else(|| self.lacks(block, "`status`", STATUS));
        let statuses = statuses.and_then(|words| self.words(words, Status::is_failure));
        let causes =
            field(Field::Cause).map_or(Some(Vec::new()), |words| self.words(words, |_| true));
        let reach = field(Field::Reach)
            .map_or(Some(vec![Reach::Direct]), |words| self.words(words, |_| true));
        let condition =
            field(Field::Condition).map_or(Some(Default::default()), |it| self.case_condition(it));
        let [kernels, gone, moved] = [Field::Kernel, Field::Gone, Field::Moved]
            .map(|key| field(key).map_or(Some(Vec::new()), |texts| self.texts(texts)));
        let tracker = field(Field::Tracker).map_or(Some(None), |url| self.reason(url).map(Some));
        let is_tested = field(Field::Tested).map_or(Some(true), |truth| self.truth(truth));
        let [precision, recall] = [Field::Precision, Field::Recall]
            .map(|key| field(key).map_or(Some(None), |share| self.share(share).map(Some)));
        Some(FaultBlock {
            name: block.name.clone(),
            kernels: kernels?,
            tracker: tracker?,
            gone: gone?,
            moved: moved?,
            is_tested: is_tested?,
            precision: precision?,
            recall: recall?,
            summary: summary?,
            engines: engines?,
            statuses: statuses?,
            causes: causes?,
            reach: reach?.into_iter().min()?,
            seen: seen?,
            condition: condition?,
            examples: Vec::new(),
            start: (block.head.file, block.head.start),
        })
    }

    /// An example is expected to fail where its fault was seen. Without an `algo` it runs the
    /// fault's engines, if they are all of one direction.
    pub(super) fn as_example(&mut self, fault: &FaultBlock) {
        let run = &mut self.sweep.run;
        let named = fault.seen.iter().filter(|any| !any.is_empty());
        let seen = Condition::And(named.cloned().map(Condition::Or).collect());
        let expected = Expected::Fail(fault.summary.clone());
        run.expect.push((None, (expected, Predicate::Deferred(seen))));
        if fault.engines.iter().all(|(direction, _)| *direction == fault.engines[0].0) {
            run.algo.push((None, fault.engines.iter().map(|(_, algo)| algo.selector()).collect()));
        }
    }

    pub(super) fn case_condition(&mut self, expr: &'a Expr<'a>) -> Option<CaseCondition> {
        let predicate = self.predicate(expr, false)?;
        if !self.sweep.axes.is_empty() || self.sweep.draws > 0 {
            let message = "this condition must not vary: it names alternatives or a draw";
            return self.reject(expr, expr.span.error(message));
        }
        let is_lost = |fact: &Fact| matches!(fact, Fact::Setting(Key::Transposed | Key::OutputPad));
        if self.sweep.asked.iter().any(is_lost) {
            let problem =
                expr.span.error("a case does not say whether it was written as `transposed`");
            return self.reject(
                expr,
                problem.help("ask about the plain case that `convspec list` prints"),
            );
        }
        if !self.problems.is_empty() {
            return None;
        }
        let too_long = expr
            .span
            .error("with the values of its `let`s, this condition is too long for a statement");
        let text = self.spelt_out(expr).or_else(|| self.reject(expr, too_long))?;
        Some(CaseCondition::new(text, std::mem::take(&mut self.sweep), predicate))
    }

    /// An expression on one line, with each `let` replaced by its value.
    fn spelt_out(&mut self, expr: &'a Expr<'a>) -> Option<String> {
        let mut text = self.text(expr.span).to_owned();
        for (word, span) in expr.words() {
            let Some(&(layer, named)) = self.definitions(word).first() else { continue };
            self.open_lets.push((layer, named.name));
            let value = self.spelt_out(&named.value);
            self.open_lets.pop();
            let [start, end] = [span.start, span.end].map(|at| (at - expr.span.start) as usize);
            let value = value?;
            let is_one_word = value.chars().all(char::is_alphanumeric);
            text.replace_range(start..end, &if is_one_word { value } else { format!("({value})") });
            if text.len() > limits::STATEMENT_BYTES / 2 {
                return None;
            }
        }
        let code = text.split(['\n', '\r']).flat_map(|line| line.split('#').next());
        Some(code.flat_map(str::split_whitespace).join(" "))
    }

    fn texts(&mut self, expr: &'a Expr<'a>) -> Option<Vec<String>> {
        self.each_member(expr, |this, member| match &member.form {
            Form::Text(text) if !text.is_empty() => Some(text.clone()),
            _ => this.expected(member, "some text in double quotes", &[]),
        })
    }

    fn truth(&mut self, expr: &'a Expr<'a>) -> Option<bool> {
        let truth = self.text(expr.span).to_ascii_lowercase().parse().ok();
        truth.or_else(|| self.expected(expr, "`true` or `false`", &[]))
    }

    fn share(&mut self, expr: &'a Expr<'a>) -> Option<f64> {
        let share = self.text(expr.span).parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.or_else(|| self.expected(expr, "a share from 0 to 1", &[]))
    }

    fn lacks<T>(&mut self, block: &Block<'_>, what: &str, such_as: &str) -> Option<T> {
        if !block.damaged {
            let mistake = block.head.error(format!("fault `{}` has no {what}", block.name));
            self.problems.push(mistake.help(format!("add one, such as {such_as}")));
        }
        None
    }

    fn engines(&mut self, block: &'a Block<'a>) -> Option<Vec<(Direction, Algo)>> {
        let mut engines = Vec::new();
        for (field, direction) in OPERATIONS {
            let Some((_, value)) = block.fields.get(&field) else { continue };
            let named = self.each_member(value, |this, member| match &member.form {
                _ if is_engine(member) => this.engine(member),
                Form::Word(word) if word.parse::<Algo>().is_ok() => word.parse().ok(),
                _ => this.expected(member, "one algorithm, or `engine(N)`", &[]),
            })?;
            engines.extend(named.into_iter().map(|algo| (direction, algo)));
        }
        if engines.is_empty() {
            return self.lacks(block, "engine", ENGINES);
        }
        Some(engines)
    }

    fn seen(&mut self, block: &'a Block<'a>) -> Option<[Vec<Condition>; 3]> {
        if ![Field::Cudnn, Field::Cublaslt].iter().any(|library| block.fields.contains_key(library))
        {
            return self.lacks(block, "version of cuDNN", VERSIONS);
        }
        let any = |(field, fact): (Field, RunFact)| {
            let Some((_, value)) = block.fields.get(&field) else { return Some(Vec::new()) };
            self.each_member(value, |this, member| {
                match field == Field::Cudnn && member.is_word("none") {
                    true => Some(Condition::NoCudnn),
                    false => this.deferred(fact, Comparison::Equal, member),
                }
            })
        };
        let [cudnn, sm, cublaslt] = [
            (Field::Cudnn, RunFact::Cudnn),
            (Field::Sm, RunFact::Sm),
            (Field::Cublaslt, RunFact::Cublaslt),
        ]
        .map(any);
        Some([cudnn?, sm?, cublaslt?])
    }

    fn words<T: Keyword>(&mut self, expr: &'a Expr<'a>, allowed: fn(T) -> bool) -> Option<Vec<T>> {
        let words: Vec<_> =
            T::ALL.iter().filter(|&&word| allowed(word)).map(|word| word.word()).collect();
        self.each_member(expr, |this, member| {
            let word = T::from_word(this.text(member.span)).filter(|&word| allowed(word));
            word.or_else(|| this.expected(member, &format!("one of {}", words.join(", ")), &words))
        })
    }
}

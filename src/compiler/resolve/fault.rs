//! Resolves what a `fault` block says of itself.

use super::{resolver::Resolver, run_settings::is_engine};
use crate::{
    compiler::{
        fault::{CaseCondition, FaultBlock},
        sweep::Predicate,
        syntax::{Block, Expr, Field, Form},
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
        Some(FaultBlock {
            name: block.name.clone(),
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
        let seen = Condition::And(fault.seen.iter().cloned().map(Condition::Or).collect());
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
        Some(CaseCondition::new(self.text(expr.span), std::mem::take(&mut self.sweep), predicate))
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

    fn seen(&mut self, block: &'a Block<'a>) -> Option<Vec<Vec<Condition>>> {
        let Some((_, versions)) = block.fields.get(&Field::Cudnn) else {
            return self.lacks(block, "version of cuDNN", VERSIONS);
        };
        let gpus = block.fields.get(&Field::Sm).map(|(_, value)| ("sm", value));
        let any = |(fact, value)| {
            self.each_member(value, |this, member| {
                match fact == "cudnn" && member.is_word("none") {
                    true => Some(Condition::NoCudnn),
                    false => this.deferred(fact, Comparison::Equal, member),
                }
            })
        };
        [("cudnn", versions)].into_iter().chain(gpus).map(any).collect()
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

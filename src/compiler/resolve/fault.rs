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

const OPERATIONS: [(Field, Direction); 3] = [
    (Field::Fwd, Direction::Fwd),
    (Field::Dgrad, Direction::Dgrad),
    (Field::Wgrad, Direction::Wgrad),
];

impl<'a> Resolver<'a> {
    /// The fault, without its examples.
    pub(super) fn fault(&mut self, block: &'a Block<'a>) -> Option<FaultBlock> {
        let field = |field| block.fields.get(&field).map(|(_, value)| value);
        let summary = self.required(block, Field::Summary, "`summary = \"What goes wrong.\"`");
        let summary = summary.and_then(|summary| self.reason(summary));
        let (engines, seen) = (self.engines(block), self.seen(block));
        let statuses = self.required(block, Field::Status, "`status = wrong`");
        let statuses =
            statuses.and_then(|words| self.words(words, |status: Status| status.is_failure()));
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
            return self.reject(
                expr,
                expr.span.error("this condition must not vary: it names alternatives or a draw"),
            );
        }
        Some(CaseCondition::new(self.text(expr.span), std::mem::take(&mut self.sweep), predicate))
    }

    fn required(
        &mut self,
        block: &'a Block<'a>,
        field: Field,
        such_as: &str,
    ) -> Option<&'a Expr<'a>> {
        let value = block.fields.get(&field).map(|(_, value)| value);
        if value.is_none() {
            self.lacks(block, &format!("`{field}`"), such_as);
        }
        value
    }

    fn lacks(&mut self, block: &Block<'_>, what: &str, such_as: &str) {
        if !block.damaged {
            let mistake = block.head.error(format!("fault `{}` has no {what}", block.name));
            self.problems.push(mistake.help(format!("add one, such as {such_as}")));
        }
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
            self.lacks(block, "engine", "`dgrad = algo_1 | engine(73)`");
            return None;
        }
        Some(engines)
    }

    fn seen(&mut self, block: &'a Block<'a>) -> Option<Vec<Vec<Condition>>> {
        let versions = block.fields.get(&Field::Cudnn).map(|(_, value)| ("cudnn", value));
        if versions.is_none() {
            self.lacks(
                block,
                "version of cuDNN",
                "`cudnn = 9.14..9.19`, or `cudnn = none` for the CPU device",
            );
        }
        let gpus = block.fields.get(&Field::Sm).map(|(_, value)| ("sm", value));
        let any = |(fact, value)| {
            self.each_member(value, |this, member| {
                match fact == "cudnn" && member.is_word("none") {
                    true => Some(Condition::NoCudnn),
                    false => this.deferred(fact, Comparison::Equal, member),
                }
            })
        };
        [versions?].into_iter().chain(gpus).map(any).collect()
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

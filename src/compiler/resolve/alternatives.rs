//! Turns `|`, ranges, `around` and `sizes` into axes, and `random` into draws.

use super::{
    kind::{Context, Kind},
    resolver::Resolver,
};
use crate::compiler::{
    errors::{Mistake, Span},
    sweep::{Node, Part, Range, Reach, Steps, Term, fixed, whole},
    syntax::{self, Expr, Form},
};

impl<'a> Resolver<'a> {
    /// One axis for all the alternatives of `expr`.
    pub(super) fn choice(&mut self, expr: &'a Expr<'a>, context: Context) -> Result<Term, Mistake> {
        if context == Context::Condition {
            let help = "compare with them, as in `n == 1 | 4..8`, or name them with `let`";
            return Err(expr.span.error("a condition cannot choose among alternatives").help(help));
        }
        let first_axis = self.mentioned.len();
        let mut parts = Vec::new();
        for alternative in expr.alternatives() {
            if let Err(problem) = self.add_parts(alternative, context, &mut parts) {
                parts.push(Part::One(self.broken(problem)));
            }
        }
        let mut size = 0u64;
        let mut numbered = Vec::with_capacity(parts.len());
        for part in parts {
            let count = match &part {
                Part::One(_) => 1,
                Part::Around(_) => 3,
                Part::Steps(steps) | Part::Within(steps, _) => steps.count,
            };
            numbered.push((size, part));
            size = size.saturating_add(count);
        }
        let reach = Reach::Only(self.axes_since(first_axis));
        let axis = (size > 1).then(|| self.add_axis(size, reach));
        self.mentioned.extend(axis);
        Ok(Term::Choice(axis, numbered))
    }

    fn add_parts(
        &mut self,
        expr: &'a Expr<'a>,
        context: Context,
        parts: &mut Vec<Part>,
    ) -> Result<(), Mistake> {
        if let Some(centre) = expr.argument_of("around") {
            parts.push(Part::Around(self.operand(centre, context, Kind::Whole)));
        } else if let Some(largest) = expr.argument_of("sizes") {
            self.add_size_classes(largest, parts)?;
        } else if let (Form::Range(range), Context::Setting) = (&expr.form, context) {
            let range = self.range(range, context, Kind::Whole);
            parts.push(self.steps(range, expr.span)?);
        } else {
            parts.push(Part::One(self.value(expr, context)));
        }
        Ok(())
    }

    fn add_size_classes(
        &mut self,
        top: &'a Expr<'a>,
        parts: &mut Vec<Part>,
    ) -> Result<(), Mistake> {
        let (node, span) = (self.operand(top, Context::Setting, Kind::Whole), top.span);
        let largest = match (fixed(&node), &node.term) {
            (Some(largest @ 1..), _) => largest,
            (_, Term::Broken) => 1,
            _ => return Err(span.error("`sizes` takes one fixed number, of 1 or more")),
        };
        let mut below = 0;
        while below < largest {
            let end = (2 * below).clamp(1, largest);
            let [first, last, step] = [below + 1, end, 1].map(|number| whole(number, span));
            let term = if end == below + 1 {
                first.term
            } else {
                self.draw(Range { first, last, step, geometric: false, real: false })
            };
            parts.push(Part::One(Node { span, term }));
            below = end;
        }
        Ok(())
    }

    pub(super) fn range(&mut self, range: &'a syntax::Range<'a>, at: Context, ends: Kind) -> Range {
        let [first, last] = [&range.first, &range.last].map(|end| self.operand(end, at, ends));
        let step = match &range.step {
            Some(step) => self.operand(step, at, Kind::Whole),
            None => whole(1, last.span),
        };
        let real =
            ends == Kind::Number && [&first, &last].into_iter().any(|end| self.is_fraction(end));
        Range { first, last, step, geometric: range.geometric, real }
    }

    /// `0.5` and `2.0` are, and `1e6` is not.
    fn is_fraction(&self, node: &Node) -> bool {
        let pointed = self.text(node.span).contains('.');
        matches!(node.term, Term::Number(number) if pointed || number.whole().is_none())
    }

    fn steps(&mut self, range: Range, span: Span) -> Result<Part, Mistake> {
        let nodes = [&range.first, &range.last, &range.step];
        if nodes.iter().any(|node| matches!(node.term, Term::Broken)) {
            return Ok(Part::One(Node { span, term: Term::Broken }));
        }
        if let Some(steps) = fixed_steps(&range, span)? {
            return Ok(Part::Steps(steps));
        }
        let (Some([least, _]), Some([_, most])) = (
            self.bounds(&range.first).and_then(|it| it.whole()),
            self.bounds(&range.last).and_then(|it| it.whole()),
        ) else {
            let help = "give it fixed ends, and narrow it with `where`";
            return Err(span.error("the ends of this range have no known bounds").help(help));
        };
        let (step, geometric) = match (fixed(&range.first), fixed(&range.step)) {
            (Some(_), Some(step)) => (step, range.geometric),
            _ => (1, false),
        };
        let hull = Steps::new(least, most.max(least), step, geometric);
        Ok(Part::Within(hull.map_err(|cause| span.error(cause))?, range.into()))
    }

    pub(super) fn random(&mut self, expr: &'a Expr<'a>, context: Context) -> Result<Term, Mistake> {
        let Form::Range(range) = &expr.form else {
            return Err(expr.span.error("`random` takes a range").help("write `random(1..64)`"));
        };
        let ends = if range.step.is_some() { Kind::Whole } else { Kind::Number };
        let range = self.range(range, context, ends);
        fixed_steps(&range, expr.span)?;
        Ok(self.draw(range))
    }

    fn draw(&mut self, range: Range) -> Term {
        self.sweep.draws += 1;
        Term::Random(self.sweep.draws, range.into())
    }
}

/// The values of a range that is the same in every case.
fn fixed_steps(range: &Range, span: Span) -> Result<Option<Steps>, Mistake> {
    let [Some(first), Some(last), Some(step)] = [&range.first, &range.last, &range.step].map(fixed)
    else {
        return Ok(None);
    };
    match Steps::new(first, last, step, range.geometric) {
        Ok(steps) if steps.count > 0 => Ok(Some(steps)),
        Ok(_) => {
            let problem = span.error(format!("the range {first}..{last} is empty"));
            Err(problem.help(format!("the lower end comes first: `{last}..{first}`")))
        }
        Err(cause) => Err(span.error(cause)),
    }
}

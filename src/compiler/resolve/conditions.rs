//! Resolves the conditions of `where` and `when`.

use super::{
    kind::{Context, Kind},
    resolver::Resolver,
};
use crate::{
    compiler::{
        sweep::{Constraint, Fact, Node, Part, Predicate, Term, Word, fixed, whole},
        syntax::{Connective, Expr, Form, Key},
    },
    conv::{Comparison, Condition, Keyword, Selector, keywords},
};

keywords! {
    /// What only a run knows.
    pub(in crate::compiler) enum RunFact {
        Cudnn = "cudnn",
        Cublaslt = "cublaslt",
        Sm = "sm",
        Algo = "algo",
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn constraints(&mut self) {
        for layer in self.layers.clone().into_iter().rev().filter(|layer| !layer.library) {
            for clause in &layer.block.wheres {
                let parts = match &clause.form {
                    Form::Logic(Connective::And, parts) => parts,
                    _ => std::slice::from_ref(clause),
                };
                for part in parts {
                    if let Some(test) = self.predicate(part, false) {
                        let constraint = Constraint { span: part.span, test };
                        self.sweep.constraints.push((layer.guard, constraint));
                    }
                }
            }
        }
    }

    /// `at_run` lets the condition ask about a [`RunFact`].
    pub(super) fn predicate(&mut self, expr: &'a Expr<'a>, at_run: bool) -> Option<Predicate> {
        match &expr.form {
            Form::Not(inner) => Some(Predicate::Not(self.predicate(inner, at_run)?.into())),
            Form::Logic(connective, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.predicate(part, at_run)).collect();
                Some(Predicate::Logic(*connective, parts.into_iter().collect::<Option<_>>()?))
            }
            Form::Compare(comparison, sides) => {
                let [left, right] = &**sides;
                let many =
                    |side: &Expr<'_>| matches!(side.form, Form::Alternatives(_) | Form::Range(_));
                if many(left) || (at_run && self.run_fact(right).is_some()) {
                    self.comparison(right, mirrored(*comparison), left, at_run)
                } else {
                    self.comparison(left, *comparison, right, at_run)
                }
            }
            _ => {
                let found = self.text(expr.span);
                let problem = expr.span.error(format!("expected a comparison, found `{found}`"));
                self.reject(expr, problem.help("compare with ==, !=, <, <=, > or >="))
            }
        }
    }

    /// `left == a | b` holds if either does, and `left != a | b` if neither does.
    fn comparison(
        &mut self,
        left: &'a Expr<'a>,
        comparison: Comparison,
        right: &'a Expr<'a>,
        at_run: bool,
    ) -> Option<Predicate> {
        let run_fact = self.run_fact(left).filter(|_| at_run);
        self.sweep.run.varies |= at_run && run_fact.is_none();
        let one = |this: &mut Self, comparison, right| match run_fact {
            Some(fact) => this.deferred(fact, comparison, right).map(Predicate::Deferred),
            None => this.compare(left, comparison, right),
        };
        if !matches!(right.form, Form::Alternatives(_) | Form::Range(_)) {
            return one(self, comparison, right);
        }
        if !is_equality(comparison) {
            let problem = right.span.error("only `==` and `!=` compare with several values");
            return self.reject(right, problem);
        }
        let members = right.alternatives().iter();
        let members: Vec<_> = members.map(|member| one(self, Comparison::Equal, member)).collect();
        let any = Predicate::Logic(Connective::Or, members.into_iter().collect::<Option<_>>()?);
        Some(if comparison == Comparison::Equal { any } else { Predicate::Not(any.into()) })
    }

    fn compare(
        &mut self,
        left: &'a Expr<'a>,
        comparison: Comparison,
        right: &'a Expr<'a>,
    ) -> Option<Predicate> {
        if let Form::Range(range) = &right.form {
            let value = self.operand(left, Context::Condition, Kind::Whole);
            let range = self.range(range, Context::Condition, Kind::Whole);
            return Some(Predicate::Within((value, range).into()));
        }
        let mut sides = [left, right].map(|side| self.value(side, Context::Condition));
        if left.is_word("groups") && right.is_word("depthwise") {
            let input = Node { span: right.span, term: Term::Fact(Fact::Setting(Key::Input)) };
            sides[1].term = Term::Index([input, whole(1, right.span)].into());
        }
        if sides
            .iter()
            .any(|side| matches!(side.term, Term::Fact(Fact::Setting(Key::ResidualBuffer))))
        {
            for side in &mut sides {
                if let Term::Fact(Fact::Setting(key @ (Key::Input | Key::Output))) = side.term {
                    side.term = Term::Word(Word::read(key.word()));
                }
            }
        }
        let facts = sides.iter().filter(|side| matches!(side.term, Term::Fact(_)));
        let kind = facts.chain(&sides).find_map(|side| self.kind(side)).unwrap_or(Kind::Quantity);
        if kind != Kind::Quantity && !is_equality(comparison) {
            let problem = left.span.to(right.span).error("only numbers and shapes have an order");
            return self.reject(left, problem.help("compare with `==` or `!=`"));
        }
        for side in &sides {
            self.check(side, kind);
        }
        Some(Predicate::Compare(comparison, sides.into()))
    }

    /// What a value can be compared with, judged by its first alternative.
    fn kind(&self, node: &Node) -> Option<Kind> {
        match &node.term {
            Term::Broken => None,
            Term::Word(word) => (!word.is_unknown()).then_some(Kind::AnyWord),
            Term::Leaky(_) => Some(Kind::AnyWord),
            Term::Fact(fact) => match Kind::of_fact(*fact) {
                kind @ Kind::Word(_) => Some(kind),
                _ => Some(Kind::Quantity),
            },
            Term::Let(index) => self.kind(&self.sweep.lets[*index]),
            Term::Layered(layers) => self.kind(&layers.first()?.1),
            Term::Choice(_, parts) => match parts.first()? {
                (_, Part::One(first)) => self.kind(first),
                _ => Some(Kind::Quantity),
            },
            _ => Some(Kind::Quantity),
        }
    }

    fn run_fact(&self, expr: &Expr<'_>) -> Option<RunFact> {
        RunFact::ALL.iter().copied().find(|fact| self.is_own_word(expr, fact.word()))
    }

    /// Whether `expr` is this word of the language, and no `let` of that name.
    fn is_own_word(&self, expr: &Expr<'_>, word: &str) -> bool {
        expr.is_word(word) && matches!(expr.form, Form::Word(it) if self.definitions(it).is_empty())
    }

    pub(super) fn deferred(
        &mut self,
        fact: RunFact,
        how: Comparison,
        right: &'a Expr<'a>,
    ) -> Option<Condition> {
        if let Form::Range(range) = &right.form
            && range.step.is_none()
        {
            let from = self.deferred(fact, Comparison::AtLeast, &range.first)?;
            let to = self.deferred(fact, Comparison::AtMost, &range.last)?;
            let is_empty = match (&from, &to) {
                (Condition::Cudnn(_, from), Condition::Cudnn(_, to))
                | (Condition::Cublaslt(_, from), Condition::Cublaslt(_, to)) => {
                    from.iter().take(to.len()).gt(to)
                }
                (Condition::Sm(_, from), Condition::Sm(_, to)) => from > to,
                _ => false,
            };
            if is_empty {
                return self.reject(
                    right,
                    right.span.error("this range is empty").help("the lower end comes first"),
                );
            }
            return Some(Condition::And(vec![from, to]));
        }
        match fact {
            RunFact::Cudnn => Some(Condition::Cudnn(how, self.version(right)?)),
            RunFact::Cublaslt => Some(Condition::Cublaslt(how, self.version(right)?)),
            RunFact::Sm => {
                let node = self.operand(right, Context::Setting, Kind::Number);
                match fixed(&node).and_then(|sm| u32::try_from(sm).ok()) {
                    Some(sm @ 10..) => Some(Condition::Sm(how, sm)),
                    _ => {
                        let problem = right.span.error("expected a compute capability such as 90");
                        self.reject(right, problem.help("write it without the point: 8.6 is 86"))
                    }
                }
            }
            RunFact::Algo => self.algo_condition(how, right),
        }
    }

    fn version(&mut self, expr: &'a Expr<'a>) -> Option<Vec<u32>> {
        let parts = match &self.only_member(expr, "a version")?.form {
            Form::Literal(text) => text.split('.').map(|part| part.parse().ok()).collect(),
            Form::Text(text) => text.split('.').map(|part| part.parse().ok()).collect(),
            _ => None,
        };
        let is_version = |parts: &Vec<u32>| parts.len() <= 3 && parts[0] < 100;
        let problem = || expr.span.error("expected a version such as 9.11 or 9.11.1");
        parts.filter(is_version).or_else(|| self.reject(expr, problem()))
    }

    fn algo_condition(&mut self, how: Comparison, right: &'a Expr<'a>) -> Option<Condition> {
        if !is_equality(how) {
            return self.reject(right, right.span.error("`algo` compares with `==` or `!=`"));
        }
        let asked = |it| if how == Comparison::Equal { it } else { Condition::Not(Box::new(it)) };
        if self.is_own_word(right, "compiled") {
            return Some(asked(Condition::Compiled));
        }
        let selectors = self.selectors(right)?;
        let is_choice = |selector: &&Selector| {
            matches!(
                selector,
                Selector::Heuristic | Selector::Fastest | Selector::Tuned | Selector::Pick(_)
            )
        };
        if let Some(choice) = selectors.iter().find(is_choice) {
            let problem = right.span.error(format!("`when` cannot tell what `{choice}` chose"));
            return self.reject(right, problem.help("name the algorithm or the engine"));
        }
        let mut members: Vec<_> = selectors.into_iter().map(Condition::Algo).collect();
        Some(asked(if members.len() == 1 { members.remove(0) } else { Condition::Or(members) }))
    }
}

fn is_equality(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Equal | Comparison::NotEqual)
}

/// The comparison that says the same with its sides exchanged.
fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::AtMost => Comparison::AtLeast,
        Comparison::Greater => Comparison::Less,
        Comparison::AtLeast => Comparison::AtMost,
        Comparison::Equal | Comparison::NotEqual => comparison,
    }
}

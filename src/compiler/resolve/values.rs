//! Resolves expressions, and works out the arithmetic that is the same in every case.

use super::{
    kind::{Context, Kind},
    resolver::{MOST_DEPTH, Resolver},
};
use crate::{
    compiler::{
        errors::{Mistake, Span},
        sweep::{FACTS, Fact, Node, Number, Term, Vocabulary, Word, whole},
        syntax::{Expr, Form, Key, Operator, not_a_shape, plain_literal},
    },
    conv::Keyword,
};

pub(in crate::compiler) const FUNCTIONS: [&str; 8] =
    ["around", "random", "sizes", "any", "min", "max", "product", "leaky_relu"];

impl<'a> Resolver<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr<'a>, context: Context) -> Node {
        if !self.spend(1, expr.span) {
            return Node { span: expr.span, term: Term::Broken };
        }
        if self.depth == MOST_DEPTH {
            return self.broken(expr.span.too_deep());
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let node = self.node(expr, context).unwrap_or_else(|problem| self.broken(problem));
        self.depth -= 1;
        node
    }

    /// A value that must be a number, which is whole or not as `kind` says.
    pub(super) fn operand(&mut self, expr: &'a Expr<'a>, context: Context, kind: Kind) -> Node {
        let node = self.value(expr, context.inner());
        if self.check(&node, kind) { node } else { Node { span: node.span, term: Term::Broken } }
    }

    pub(super) fn broken(&mut self, problem: Mistake) -> Node {
        let span = problem.span.unwrap_or_default();
        self.problems.push(problem);
        Node { span, term: Term::Broken }
    }

    fn node(&mut self, expr: &'a Expr<'a>, context: Context) -> Result<Node, Mistake> {
        let span = expr.span;
        let term = match &expr.form {
            Form::Literal(token) => literal(token, span)?,
            Form::Word(word) => return self.word(word, span, context),
            Form::List(entries) => {
                Term::List(entries.iter().map(|entry| self.value(entry, context.inner())).collect())
            }
            Form::Call(name, arguments) => return self.call(expr, name, arguments, context),
            Form::Index(parts) => {
                let shape = self.operand(&parts[0], context, Kind::Filter);
                Term::Index([shape, self.operand(&parts[1], context, Kind::Whole)].into())
            }
            Form::Negate(inner) => {
                let zero = whole(0, span);
                self.arithmetic(zero, [(Operator::Subtract, &**inner)], context)?
            }
            Form::Arithmetic(first, rest) => {
                let first = self.operand(first, context, Kind::Number);
                self.arithmetic(first, rest.iter().map(|(op, operand)| (*op, operand)), context)?
            }
            Form::Range(range) if context == Context::Interval => {
                if let Some(step) = &range.step {
                    return Err(step.span.error("`values` is one interval, and takes no step"));
                }
                let ends = [&range.first, &range.last];
                Term::Interval(ends.map(|end| self.operand(end, context, Kind::Number)).into())
            }
            Form::Range(_) | Form::Alternatives(_) => self.choice(expr, context)?,
            Form::Text(text) => {
                let problem = span.error("expected a value, found quoted text");
                return Err(problem.help(format!("write `{text}` without quotes")));
            }
            Form::Knob(..) => return Err(span.error("a knob belongs in `engine(...)`")),
            Form::Compare(..) | Form::Not(_) | Form::Logic(..) => {
                let problem = span.error("expected a value, found a condition");
                return Err(problem.help("a condition follows `where` or `when`"));
            }
            Form::Broken => {
                self.damaged = true;
                Term::Broken
            }
        };
        Ok(Node { span, term })
    }

    fn word(&mut self, word: &str, span: Span, context: Context) -> Result<Node, Mistake> {
        if let Some(node) = self.name(word, span, context) {
            return Ok(node);
        }
        let measure = FACTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        let setting = Key::from_word(word).filter(|key| key.is_of_case()).map(Fact::Setting);
        // `input` and `output` are keys, and also the buffers that a residual may share.
        let is_buffer = || Word::read(word).position(Vocabulary::Buffer).is_some();
        let term = match measure.map(|&(_, fact)| fact).or(setting) {
            Some(fact) if context == Context::Condition => {
                if !self.sweep.asked.contains(&fact) {
                    self.sweep.asked.push(fact);
                }
                Term::Fact(fact)
            }
            Some(_) if is_buffer() => Term::Word(Word::read(word)),
            Some(_) => return Err(only_in_conditions(word, span)),
            None if word == "_" => Term::Blank,
            None => {
                // The place of a word in brackets includes them.
                let start = span.start + self.text(span).find(word).unwrap_or(0) as u32;
                let span = Span { start, end: start + word.len() as u32, ..span };
                return Ok(Node { span, term: Term::Word(Word::read(word)) });
            }
        };
        Ok(Node { span, term })
    }

    fn call(
        &mut self,
        expr: &'a Expr<'a>,
        name: &str,
        arguments: &'a [Expr<'a>],
        context: Context,
    ) -> Result<Node, Mistake> {
        let span = expr.span;
        let term = match (name.to_ascii_lowercase().as_str(), arguments) {
            ("around" | "sizes", [_]) => self.choice(expr, context)?,
            ("random", [range]) => self.random(range, context)?,
            ("leaky_relu", [slope]) => {
                Term::Leaky(self.operand(slope, context, Kind::Number).into())
            }
            ("product", [shape]) => {
                Term::Fold(Operator::Multiply, self.operand(shape, context, Kind::Shape).into())
            }
            ("any", [original]) => return self.independent(original, context),
            (function @ ("min" | "max"), [first, rest @ ..]) => {
                let operator = if function == "min" { Operator::Min } else { Operator::Max };
                if rest.is_empty() {
                    let shape = self.operand(first, context, Kind::Shape);
                    return Ok(Node { span, term: Term::Fold(operator, shape.into()) });
                }
                let first = self.operand(first, context, Kind::Number);
                self.arithmetic(first, rest.iter().map(|operand| (operator, operand)), context)?
            }
            ("min" | "max", _) => {
                return Err(span.error(format!("`{name}` takes a shape, or two or more numbers")));
            }
            (function, _) if FUNCTIONS.contains(&function) => {
                return Err(span.error(format!("`{name}` takes one value")));
            }
            _ => {
                let problem = span.error(format!("unknown function `{name}`"));
                let help = format!("the functions are {}", FUNCTIONS.join(", "));
                return Err(problem.help(help).suggest(name, FUNCTIONS));
            }
        };
        Ok(Node { span, term })
    }

    /// `any(name)`: the `let` and those that it names are resolved afresh, with axes of their own.
    fn independent(&mut self, original: &'a Expr<'a>, context: Context) -> Result<Node, Mistake> {
        if !matches!(original.form, Form::Word(_)) {
            return Err(original.span.error("`any` takes the name of a `let`"));
        }
        let shared = std::mem::take(&mut self.bindings);
        let copy = self.value(original, context);
        self.bindings = shared;
        Ok(copy)
    }

    fn arithmetic(
        &mut self,
        mut first: Node,
        rest: impl IntoIterator<Item = (Operator, &'a Expr<'a>)>,
        context: Context,
    ) -> Result<Term, Mistake> {
        let mut varying = Vec::new();
        let mut broken = matches!(first.term, Term::Broken);
        for (operator, operand) in rest {
            let operand = self.operand(operand, context, Kind::Number);
            match (&first.term, &operand.term) {
                (_, Term::Broken) => broken = true,
                (Term::Number(left), Term::Number(right)) if varying.is_empty() && !broken => {
                    let result = left.apply(operator, *right);
                    first.span = first.span.to(operand.span);
                    first.term = Term::Number(result.map_err(|cause| first.span.error(cause))?);
                }
                _ => varying.push((operator, operand)),
            }
        }
        Ok(match (broken, varying.is_empty()) {
            (true, _) => Term::Broken,
            (false, true) => first.term,
            (false, false) => Term::Arithmetic(first.into(), varying),
        })
    }
}

/// A token that starts with a digit, where a number or a shape is due.
fn literal(token: &str, span: Span) -> Result<Term, Mistake> {
    let text = plain_literal(token).replace('_', "");
    let is_integer = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let too_large = || span.error(format!("overflow: `{token}` does not fit in 64 bits"));
    let size = |digits: &str| digits.parse::<u64>().map(|size| whole(size.into(), span));
    if is_integer(&text) {
        return size(&text).map(|node| node.term).map_err(|_| too_large());
    }
    if text.split('x').all(is_integer) {
        let sizes = text.split('x').map(size).collect::<Result<_, _>>();
        return sizes.map(Term::List).map_err(|_| too_large());
    }
    if text.contains('x') {
        return Err(not_a_shape(token, span));
    }
    if text.split('.').skip(1).any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())) {
        let problem = span.error("a decimal point needs a digit after it");
        return Err(problem.help(format!("write `{}`", text.replacen('.', ".0", 1))));
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(Term::Number(Number::Real(number))),
        Ok(_) => Err(too_large()),
        Err(_) => Err(span.error(format!("`{token}` is not a number"))),
    }
}

pub(super) fn only_in_conditions(word: &str, span: Span) -> Mistake {
    let problem = span.error(format!("only `where` and `when` can see `{word}`"));
    problem.help("give the value a name with `let`, and use that in both places")
}

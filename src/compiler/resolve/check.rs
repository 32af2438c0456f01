//! Checks that every alternative of a value suits its place, whether or not a case takes it.

use super::{RunFact, kind::Kind, resolver::Resolver, values::only_in_conditions};
use crate::{
    compiler::{
        errors::{Mistake, Span},
        sweep::{FACTS, Node, Part, Term, Vocabulary, Word},
        syntax::{Key, not_a_shape},
    },
    conv::Keyword,
};

impl Resolver<'_> {
    /// Reports what does not suit `kind`, and says whether all did.
    pub(super) fn check(&mut self, node: &Node, kind: Kind) -> bool {
        let before = self.problems.len();
        let suits = match &node.term {
            Term::Broken => true,
            Term::Number(number) => {
                let fractions = matches!(kind, Kind::Number | Kind::Quantity);
                kind.takes_numbers() && (fractions || number.whole().is_some())
            }
            Term::Random(..) | Term::Arithmetic(..) | Term::Index(_) | Term::Fold(..) => {
                kind.takes_numbers()
            }
            Term::Interval(_) => kind == Kind::Interval,
            Term::Leaky(_) => kind.takes(Kind::Word(Vocabulary::Activation)),
            Term::Fact(fact) => kind.takes(Kind::of_fact(*fact)),
            Term::Word(word) if kind.takes_word(*word) => true,
            Term::Word(word) => return self.wrong_word(*word, node.span, kind),
            Term::Blank => {
                self.problems.push(node.span.error("`_` can only be the second size of a filter"));
                true
            }
            Term::List(entries) if kind.takes_shapes() => {
                for (position, entry) in entries.iter().enumerate() {
                    if (kind, position) != (Kind::Filter, 1) || !self.may_be_blank(entry) {
                        self.check(entry, Kind::Whole);
                    }
                }
                true
            }
            Term::List(_) => false,
            Term::Let(index) => {
                if self.checked.insert((*index, kind)) {
                    self.with_let(*index, |this, value| this.check(value, kind));
                }
                true
            }
            Term::Layered(layers) => {
                for (_, value) in layers {
                    self.check(value, kind);
                }
                true
            }
            Term::Choice(_, parts) => parts.iter().fold(true, |suits, (_, part)| match part {
                Part::One(value) => {
                    self.check(value, kind);
                    suits
                }
                _ => suits && kind.takes_numbers(),
            }),
        };
        if !suits {
            let found = self.text(node.span);
            let problem = node.span.error(format!("expected {}, found `{found}`", kind.noun()));
            self.problems.push(match (&node.term, kind) {
                (Term::List(_), Kind::Word(_) | Kind::Number | Kind::Whole) => {
                    problem.help("alternatives are written `a | b`")
                }
                (Term::Fact(_), Kind::Number) => problem.help("take one size, as in `stride[0]`"),
                _ => problem,
            });
        }
        self.problems.len() == before
    }

    /// Whether `node` is `_`, or alternatives of which one is. The others are checked.
    fn may_be_blank(&mut self, node: &Node) -> bool {
        let is_blank = |part: &Part| matches!(part, Part::One(Node { term: Term::Blank, .. }));
        match &node.term {
            Term::Blank => true,
            Term::Choice(_, parts) if parts.iter().any(|(_, part)| is_blank(part)) => {
                for (_, part) in parts.iter().filter(|(_, part)| !is_blank(part)) {
                    if let Part::One(value) = part {
                        self.check(value, Kind::Whole);
                    }
                }
                true
            }
            _ => false,
        }
    }

    fn wrong_word(&mut self, word: Word, span: Span, kind: Kind) -> bool {
        let text = self.text(span);
        let is = |name: &str| name.eq_ignore_ascii_case(text);
        let problem = match kind {
            _ if self.layers.iter().any(|layer| layer.block.lets.contains_key(text)) => {
                self.unknown_name(text, span, &[])
            }
            _ if is("input") || is("output") => only_in_conditions(text, span),
            _ if kind.takes_shapes() && self.looks_like_a_shape(text) => not_a_shape(text, span),
            Kind::Word(vocabulary) => {
                let lets = self.layers.iter().flat_map(|layer| layer.block.lets.keys().copied());
                not_in_vocabulary(text, span, vocabulary, lets.take(self.candidates()))
            }
            _ if !word.is_unknown() => {
                span.error(format!("expected {}, found `{text}`", kind.noun()))
            }
            _ if RunFact::ALL.iter().map(|fact| fact.word()).any(is) => span
                .error(format!("`{text}` is known only to a run, so only `when` can compare it"))
                .help("write `skip = \"why\" when ...`"),
            _ => {
                let facts = FACTS.iter().map(|&(name, _)| name);
                let words = Vocabulary::ALL.iter().copied().flat_map(Vocabulary::values);
                let words = words.filter(|_| kind == Kind::AnyWord).map(|spellings| spellings[0]);
                let known: Vec<_> = facts.chain(Key::words()).chain(words).collect();
                self.unknown_name(text, span, &known)
            }
        };
        if !(self.damaged && word.is_unknown()) {
            self.problems.push(problem);
        }
        false
    }

    /// As `nx8`, `NxCxHxW` and, after `let s`, `sxs` do.
    fn looks_like_a_shape(&self, word: &str) -> bool {
        let sizes: Vec<_> = word.split(['x', 'X']).collect();
        let is_size = |size: &&str| {
            size.parse::<u64>().is_ok()
                || self.layers.iter().any(|layer| layer.block.lets.contains_key(size))
        };
        !sizes.contains(&"") && (sizes.len() > 2 || sizes[1..].iter().any(is_size))
    }
}

pub(super) fn not_in_vocabulary<'a>(
    word: &str,
    span: Span,
    vocabulary: Vocabulary,
    lets: impl Iterator<Item = &'a str>,
) -> Mistake {
    let plain: Vec<_> = vocabulary.values().map(|spellings| spellings[0]).collect();
    let number = if Kind::Word(vocabulary).takes_numbers() { "a number, or " } else { "" };
    let spellings = vocabulary.values().flatten().map(|spelling| -> &'a str { spelling });
    let mistake = span.error(format!("`{word}` is not {vocabulary}"));
    if word.eq_ignore_ascii_case("tf32") {
        return mistake.help(
            "with `type = f32`, the math types `default`, `tensor` and `convert` allow TF32, and \
             `fma` forbids it",
        );
    }
    let mistake = mistake.help(format!("write {number}one of {}", plain.join(", ")));
    // A word of another key is no slip of the finger.
    if Word::read(word).is_unknown() {
        mistake.suggest(word, spellings.chain(lets))
    } else {
        mistake
    }
}

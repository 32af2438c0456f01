//! Bounds on what a value can be in any case, so that a range with varying ends is one fixed axis.

use itertools::Itertools;

use super::resolver::Resolver;
use crate::compiler::{
    sweep::{Node, Number, Part, Term},
    syntax::Operator,
};

/// The least and the most; for a shape, of all its sizes. Whole and real numbers divide in different
/// ways, so each kind that the value can have has its own pair.
#[derive(Clone, Default)]
pub(super) struct Bounds(Vec<[Number; 2]>);

impl Bounds {
    fn of(numbers: impl IntoIterator<Item = Number>) -> Self {
        let kinds = numbers.into_iter().into_group_map_by(|it| matches!(it, Number::Real(_)));
        let ends = |all: Vec<Number>| all.into_iter().minmax_by(|a, b| a.order(*b)).into_option();
        Self(kinds.into_values().filter_map(ends).map(Into::into).collect())
    }

    /// Those of the whole numbers within.
    pub fn whole(&self) -> Option<[i128; 2]> {
        let rounded = |end: Number, round: fn(f64) -> f64| {
            end.whole().or_else(|| Number::Real(round(end.real())).whole())
        };
        let each = self
            .0
            .iter()
            .map(|&[low, high]| Some([rounded(low, f64::ceil)?, rounded(high, f64::floor)?]));
        each.reduce(|a, b| a.zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]))?
    }

    fn as_whole(&self) -> Option<Self> {
        Some(Self::of(self.whole()?.map(Number::Whole)))
    }
}

impl Resolver<'_> {
    pub(super) fn bounds(&mut self, node: &Node) -> Option<Bounds> {
        let whole = |ends: [i128; 2]| Bounds::of(ends.map(Number::Whole));
        match &node.term {
            Term::Number(number) => Some(Bounds::of([*number])),
            Term::List(entries) => hull(entries.iter().map(|entry| self.bounds(entry)))?.as_whole(),
            Term::Layered(layers) => hull(layers.iter().map(|(_, node)| self.bounds(node))),
            Term::Index(parts) => self.bounds(&parts[0]),
            Term::Random(_, range) => {
                let ends = hull([&range.first, &range.last].map(|end| self.bounds(end)))?;
                let reals = ends.0.iter().flatten().map(|end| Number::Real(end.real()));
                if range.real { Some(Bounds::of(reals)) } else { ends.as_whole() }
            }
            Term::Choice(_, parts) => hull(parts.iter().map(|(_, part)| match part {
                Part::One(node) => self.bounds(node),
                Part::Around(node) => {
                    self.bounds(node)?.whole().map(|[low, high]| whole([low - 1, high + 1]))
                }
                Part::Steps(steps) | Part::Within(steps, _) => Some(whole(steps.ends())),
            })),
            Term::Let(index) => {
                if !self.let_bounds.contains_key(index) {
                    let bounds = self.with_let(*index, Self::bounds);
                    self.let_bounds.insert(*index, bounds);
                }
                self.let_bounds[index].clone()
            }
            Term::Arithmetic(first, rest) => {
                let first = self.bounds(first)?;
                rest.iter().try_fold(first, |left, (operator, operand)| {
                    let pairs = left.0.into_iter().cartesian_product(self.bounds(operand)?.0);
                    hull(pairs.map(|(left, right)| combine(left, *operator, right)))
                })
            }
            _ => None,
        }
    }

    /// Lends out a resolved `let`, which never names itself.
    pub(super) fn with_let<T>(&mut self, index: usize, f: impl FnOnce(&mut Self, &Node) -> T) -> T {
        let stand_in = Node { span: self.sweep.lets[index].span, term: Term::Broken };
        let node = std::mem::replace(&mut self.sweep.lets[index], stand_in);
        let result = f(self, &node);
        self.sweep.lets[index] = node;
        result
    }
}

fn hull(all: impl IntoIterator<Item = Option<Bounds>>) -> Option<Bounds> {
    let all: Vec<_> = all.into_iter().collect::<Option<_>>()?;
    Some(Bounds::of(all.into_iter().flat_map(|bounds| bounds.0).flatten()))
}

fn combine(left: [Number; 2], operator: Operator, right: [Number; 2]) -> Option<Bounds> {
    // A zero of the result's kind.
    let zero = left[0]
        .apply(Operator::Multiply, Number::Whole(0))
        .ok()?
        .apply(Operator::Multiply, right[0])
        .ok()?;
    let with_zero = |operator, number| zero.apply(operator, number).ok();
    let numbers: Option<Vec<_>> = match operator {
        Operator::Remainder => {
            [with_zero(Operator::Min, right[0]), with_zero(Operator::Max, right[1])]
                .into_iter()
                .collect()
        }
        // A real divisor may come as near to 0 as it likes.
        Operator::Divide
            if right[0].real() <= 0.0
                && right[1].real() >= 0.0
                && matches!(right[0], Number::Real(_)) =>
        {
            None
        }
        Operator::Divide if right[0].real() <= 0.0 && matches!(right[0], Number::Whole(_)) => {
            let signs = [Operator::Add, Operator::Subtract].into_iter().cartesian_product(left);
            signs.map(|(sign, end)| with_zero(sign, end)).collect()
        }
        Operator::Power if left[0].real() < 0.0 => None,
        // The others are monotonic in each operand, so their extremes lie at the corners.
        _ => left
            .into_iter()
            .cartesian_product(right)
            .map(|(a, b)| a.apply(operator, b).ok())
            .collect(),
    };
    numbers.map(Bounds::of)
}

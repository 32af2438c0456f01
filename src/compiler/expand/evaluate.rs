//! Works out values for the current choices.

use super::{
    choices::{Causes, Choices},
    harvest::Row,
    rejection::{Rejection, Why},
    run_cache::RunCache,
};
use crate::{
    compiler::{
        CaseNode, Selection,
        errors::Span,
        random::Random,
        sweep::{Layers, Node, Number, Part, Range, Steps, Sweep, Term, Word},
        syntax::Key,
    },
    conv::Case,
};

/// Stands for `_` among a shape's sizes. No arithmetic can give it.
pub(super) const BLANK: i128 = i128::MIN;
/// The steps that an attempt takes besides those of its values.
const STEPS_IN_AN_ATTEMPT: u64 = 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    /// A setting that is not given.
    Absent,
    Number(Number),
    Word(Word),
    /// A range of [`Evaluator::sizes`].
    Shape(usize, usize),
    Interval([f64; 2]),
    /// `leaky_relu`, with its slope.
    Leaky(f64),
}

/// A value and its causes. A shape's sizes have causes of their own, which are not among these.
pub(super) type Traced = (Value, Causes);
pub(super) type Outcome<T> = Result<T, Rejection>;

pub(super) struct Evaluator<'a> {
    pub sweep: &'a Sweep,
    pub choices: Choices<'a>,
    /// The draws follow from this.
    pub salt: u64,
    /// The work done since this was last reset.
    pub steps: u64,
    /// How far the last attempt got through the conditions.
    pub progress: usize,
    pub settings: [Traced; Key::OF_CASE],
    pub sizes: Vec<(i128, Causes)>,
    /// Built when a condition first asks about it.
    pub case: Option<Case>,
    pub selection: &'a Selection,
    pub run_cache: RunCache,
    /// Each with the attempt for which it holds.
    lets: Vec<(u64, Traced)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(sweep: &'a Sweep, selection: &'a Selection) -> Self {
        let absent = (Value::Absent, Causes::NONE);
        Self {
            sweep,
            choices: Choices::new(&sweep.axes),
            salt: 0,
            steps: 0,
            progress: 0,
            settings: [absent; Key::OF_CASE],
            sizes: Vec::new(),
            case: None,
            selection,
            run_cache: RunCache::default(),
            lets: vec![(0, absent); sweep.lets.len()],
        }
    }

    /// The case of the current choices and salt.
    pub fn attempt(&mut self) -> Outcome<Row> {
        self.choices.attempt += 1;
        self.steps += STEPS_IN_AN_ATTEMPT;
        self.sizes.clear();
        (self.case, self.progress) = (None, 0);
        for (guard, constraint) in &self.sweep.constraints {
            let mut causes = Causes::NONE;
            if self.applies(*guard, &mut causes) && !self.holds(&constraint.test, &mut causes)? {
                self.progress += 1;
                return Err(Rejection { why: Why::Excluded(constraint.span), causes });
            }
            self.progress += 2;
        }
        self.built()?;
        let run = self.run()?;
        let case = self.case.take().expect("the case has just been built");
        let node = CaseNode { case, settings: run.settings };
        let is_transposed = self.is_transposed();
        Ok(Row { node, expect: run.expect, has_wanted_tag: run.has_wanted_tag, is_transposed })
    }

    /// Reaches every axis of the current combination, which a failed attempt may not have done.
    pub fn reach_all(&mut self) {
        for (_, layers) in &self.sweep.settings {
            // Only the axes matter here: the combination is known to give no case.
            let _ = self.layered(layers);
        }
    }

    /// The first value of the `seed` setting.
    pub fn first_seed(&mut self) -> u64 {
        let layers = self.sweep.settings.iter().find(|(key, _)| *key == Key::Seed);
        let seed = layers.and_then(|(_, layers)| self.layered(layers).ok());
        self.choices.settle();
        match seed {
            Some((Value::Number(seed), _)) => seed.whole().unwrap_or(0) as u64,
            _ => 0,
        }
    }

    /// Whether the case takes the presets that `guard` asks for.
    pub fn applies(&mut self, guard: Option<usize>, causes: &mut Causes) -> bool {
        let Some(guard) = guard.map(|index| self.sweep.guards[index]) else { return true };
        self.steps += 1;
        self.applies(guard.outer, causes) && self.choose(guard.axis, causes) == guard.choice
    }

    /// The first layer that applies.
    pub fn top<T>(&mut self, layers: &'a Layers<T>, causes: &mut Causes) -> Option<&'a T> {
        layers.iter().find(|(guard, _)| self.applies(*guard, causes)).map(|(_, value)| value)
    }

    pub fn layered(&mut self, layers: &'a Layers<Node>) -> Outcome<Traced> {
        let mut causes = Causes::NONE;
        let value = match self.top(layers, &mut causes) {
            Some(node) => self.value(node, &mut causes)?,
            None => Value::Absent,
        };
        Ok((value, causes))
    }

    fn choose(&mut self, axis: usize, causes: &mut Causes) -> u64 {
        let (choice, cause) = self.choices.take(axis);
        *causes |= cause;
        choice
    }

    /// Adds what the value depends on to `causes`. A rejection's causes include those passed in.
    pub fn value(&mut self, node: &'a Node, causes: &mut Causes) -> Outcome<Value> {
        self.steps += 1;
        Ok(match &node.term {
            Term::Number(number) => Value::Number(*number),
            Term::Word(word) => Value::Word(*word),
            Term::Blank => whole(BLANK),
            Term::List(entries) => self.list(entries, *causes)?,
            Term::Interval(ends) => {
                let low = self.number(&ends[0], causes)?.real();
                Value::Interval([low, self.number(&ends[1], causes)?.real()])
            }
            Term::Let(index) => self.named(*index, causes)?,
            Term::Layered(layers) => {
                let missing = || node.span.error("one of the test's presets does not define this");
                let value = self.top(layers, causes).ok_or_else(missing)?;
                self.value(value, causes)?
            }
            Term::Choice(axis, parts) => {
                let choice = axis.map_or(0, |axis| self.choose(axis, causes));
                let (first, part) = &parts[parts.partition_point(|(at, _)| *at <= choice) - 1];
                self.part(part, choice - first, causes)?
            }
            Term::Random(draw, range) => self.draw(*draw, range, causes)?,
            Term::Arithmetic(first, rest) => {
                let mut result = self.number(first, causes)?;
                for (operator, operand) in rest {
                    let outcome = result.apply(*operator, self.number(operand, causes)?);
                    result = outcome.map_err(|cause| node.span.error(cause))?;
                }
                Value::Number(result)
            }
            Term::Index(parts) => self.index(node.span, parts, causes)?,
            Term::Fold(operator, shape) => {
                let value = self.value(shape, causes)?;
                *causes |= self.within_shape(value);
                let Value::Shape(start, end) = value else { return Ok(value) };
                let mut sizes = self.sizes[start..end].iter().map(|&(size, _)| Number::Whole(size));
                let first = sizes.next().unwrap_or(Number::Whole(0));
                let all = sizes.try_fold(first, |all, size| all.apply(*operator, size));
                Value::Number(all.map_err(|cause| node.span.error(cause))?)
            }
            Term::Leaky(slope) => Value::Leaky(self.number(slope, causes)?.real()),
            Term::Fact(fact) => self.fact(*fact, causes)?,
            Term::Broken => Value::Absent,
        })
    }

    pub fn number(&mut self, node: &'a Node, causes: &mut Causes) -> Outcome<Number> {
        match self.value(node, causes)? {
            Value::Number(number) => Ok(number),
            _ => Err(node.span.error("expected a number").into()),
        }
    }

    pub fn whole(&mut self, node: &'a Node, causes: &mut Causes) -> Outcome<i128> {
        let number = self.number(node, causes)?;
        let fraction = || node.span.error(format!("expected a whole number, and this is {number}"));
        Ok(number.whole().ok_or_else(fraction)?)
    }

    pub fn steps_of(&mut self, range: &'a Range, causes: &mut Causes) -> Outcome<Steps> {
        let (first, last) = (self.whole(&range.first, causes)?, self.whole(&range.last, causes)?);
        let steps = Steps::new(first, last, self.whole(&range.step, causes)?, range.geometric);
        Ok(steps.map_err(|cause| range.step.span.error(cause))?)
    }

    fn named(&mut self, index: usize, causes: &mut Causes) -> Outcome<Value> {
        if self.lets[index].0 != self.choices.attempt {
            let mut own = Causes::NONE;
            let value = self.value(&self.sweep.lets[index], &mut own);
            let value = value.map_err(|it| Rejection { causes: it.causes | *causes, ..it })?;
            self.lets[index] = (self.choices.attempt, (value, own));
        }
        let (value, own) = self.lets[index].1;
        *causes |= own;
        Ok(value)
    }

    fn list(&mut self, entries: &'a [Node], outer: Causes) -> Outcome<Value> {
        // An entry may hold shapes of its own, so the room is taken first.
        let start = self.sizes.len();
        self.sizes.resize(start + entries.len(), (0, Causes::NONE));
        for (slot, entry) in (start..).zip(entries) {
            let mut causes = outer;
            self.sizes[slot] = (self.whole(entry, &mut causes)?, causes);
        }
        Ok(Value::Shape(start, start + entries.len()))
    }

    fn part(&mut self, part: &'a Part, position: u64, causes: &mut Causes) -> Outcome<Value> {
        match part {
            Part::One(node) => self.value(node, causes),
            Part::Around(centre) => Ok(whole(self.whole(centre, causes)? - 1 + position as i128)),
            Part::Steps(steps) => Ok(whole(steps.get(position))),
            Part::Within(hull, range) => {
                let value = hull.get(position);
                let within = self.steps_of(range, causes)?.contains(value);
                if within { Ok(whole(value)) } else { Err(outside(range, *causes)) }
            }
        }
    }

    fn draw(&mut self, draw: u64, range: &'a Range, causes: &mut Causes) -> Outcome<Value> {
        let mut random = Random::new(self.salt).fork(draw);
        let ends = [self.number(&range.first, causes)?, self.number(&range.last, causes)?];
        if ends[0].order(ends[1]).is_gt() {
            return Err(outside(range, *causes));
        }
        *causes |= Causes::DRAW;
        if range.real {
            let [low, high] = ends.map(Number::real);
            let share = random.fraction();
            return Ok(Value::Number(Number::Real(low * (1.0 - share) + high * share)));
        }
        let steps = self.steps_of(range, causes)?;
        Ok(whole(steps.get(random.below(steps.count))))
    }

    /// A negative position counts from the end.
    fn index(&mut self, at: Span, parts: &'a [Node; 2], causes: &mut Causes) -> Outcome<Value> {
        let Value::Shape(start, end) = self.value(&parts[0], causes)? else {
            return Err(parts[0].span.error("expected a shape").into());
        };
        let (position, length) = (self.whole(&parts[1], causes)?, (end - start) as i128);
        if !(-length..length).contains(&position) {
            let problem = at.error(format!("there is no size {position} in a shape of {length}"));
            return Err(problem.help("positions count from 0, or from -1 at the end").into());
        }
        match self.sizes[start + position.rem_euclid(length) as usize] {
            (BLANK, _) => Err(at.error("this size is `_`, which is not a number").into()),
            (size, own) => {
                *causes |= own;
                Ok(whole(size))
            }
        }
    }
}

pub(super) fn whole(number: i128) -> Value {
    Value::Number(Number::Whole(number))
}

fn outside(range: &Range, causes: Causes) -> Rejection {
    Rejection { why: Why::Excluded(range.first.span.to(range.last.span)), causes }
}

//! Answers conditions, and what they ask about a case.

use super::{
    choices::Causes,
    evaluate::{Evaluator, Outcome, Value, whole},
    fusion::step,
    rejection::Rejection,
};
use crate::{
    compiler::{
        sweep::{Fact, Node, Number, Predicate, Term, Vocabulary, Word},
        syntax::{Connective, Key},
    },
    conv::{Axis, Case, Comparison, Condition, Keyword, Probe, Role, fusion::Function},
};

impl<'a> Evaluator<'a> {
    /// For a `where`, which leaves nothing to the run.
    pub fn holds(&mut self, predicate: &'a Predicate, causes: &mut Causes) -> Outcome<bool> {
        Ok(matches!(self.remainder(predicate, causes)?, Condition::Fixed(true)))
    }

    /// What is left of a condition once the case is known.
    pub fn remainder(
        &mut self,
        predicate: &'a Predicate,
        causes: &mut Causes,
    ) -> Outcome<Condition> {
        self.steps += 1;
        Ok(match predicate {
            Predicate::Deferred(condition) => condition.clone(),
            Predicate::Compare(how, sides) => Condition::Fixed(self.compare(*how, sides, causes)?),
            Predicate::Within(parts) => {
                let value = self.whole(&parts.0, causes)?;
                Condition::Fixed(self.steps_of(&parts.1, causes)?.contains(value))
            }
            Predicate::Not(inner) => match self.remainder(inner, causes)? {
                Condition::Fixed(answer) => Condition::Fixed(!answer),
                open => Condition::Not(open.into()),
            },
            Predicate::Logic(connective, parts) => {
                let decisive = *connective == Connective::Or;
                let mut open = Vec::new();
                for part in parts {
                    match self.remainder(part, causes)? {
                        Condition::Fixed(answer) if answer == decisive => {
                            return Ok(Condition::Fixed(answer));
                        }
                        Condition::Fixed(_) => {}
                        condition => open.push(condition),
                    }
                }
                match open.len() {
                    0 => Condition::Fixed(!decisive),
                    1 => open.remove(0),
                    _ if decisive => Condition::Or(open),
                    _ => Condition::And(open),
                }
            }
        })
    }

    fn compare(
        &mut self,
        how: Comparison,
        sides: &'a [Node; 2],
        causes: &mut Causes,
    ) -> Outcome<bool> {
        let right = self.value(&sides[1], causes)?;
        let of_right = *causes;
        let left = self.value(&sides[0], causes)?;
        *causes |= self.within_shape(left) | self.within_shape(right);
        // Shapes differ where they are not equal on every axis.
        let tested = if how == Comparison::NotEqual { Comparison::Equal } else { how };
        let all = |pairs: &mut dyn Iterator<Item = (Number, Number)>| {
            pairs.fold(true, |all, (left, right)| all && tested.holds(left.order(right)))
        };
        let sizes =
            |start, end| self.sizes[start..end].iter().map(|&(size, _)| Number::Whole(size));
        let answer = match (left, right) {
            (Value::Number(left), Value::Number(right)) => tested.holds(left.order(right)),
            (Value::Word(left), Value::Word(right)) => left.agrees(right),
            (Value::Leaky(left), Value::Leaky(right)) => left == right,
            (Value::Leaky(_), Value::Word(word)) | (Value::Word(word), Value::Leaky(_)) => {
                word.meaning(Vocabulary::Activation) == Some(Function::LeakyRelu)
            }
            (Value::Shape(a, b), Value::Number(n)) => all(&mut sizes(a, b).map(|size| (size, n))),
            (Value::Number(n), Value::Shape(a, b)) => all(&mut sizes(a, b).map(|size| (n, size))),
            (Value::Shape(a, b), Value::Shape(c, d)) => {
                b - a == d - c && all(&mut sizes(a, b).zip(sizes(c, d)))
            }
            _ => false,
        };
        if let (Term::Fact(fact), Value::Number(bound), Some(case)) =
            (&sides[0].term, right, &self.case)
            && matches!(left, Value::Number(size) if size.order(bound).is_gt())
            && let Some(few) = self.excess_causes(case, *fact, bound.real())
        {
            *causes = of_right | few;
        }
        Ok(answer == (how == tested))
    }

    pub fn fact(&mut self, fact: Fact, causes: &mut Causes) -> Outcome<Value> {
        self.built().map_err(|it| Rejection { causes: it.causes | *causes, ..it })?;
        let case = self.case.take().expect("it has just been built");
        let (value, own) = match fact {
            Fact::Setting(key) => self.final_setting(&case, key),
            Fact::Spatial(role) => self.new_shape(case.geometry.axes().len(), |this, at| {
                (case.shape(this.counterpart(role))[2 + at].into(), this.size_causes(role, 2 + at))
            }),
            Fact::Extent => self.new_shape(case.geometry.axes().len(), |this, at| {
                (case.geometry.axes()[at].dilated_filter(), this.every_cause())
            }),
            Fact::Positions => (whole(case.geometry.positions().into()), self.every_cause()),
            Fact::Rows => {
                (whole(case.geometry.matrix(case.direction)[0].into()), self.every_cause())
            }
            Fact::Columns => {
                (whole(case.geometry.matrix(case.direction)[1].into()), self.every_cause())
            }
            Fact::Terms => {
                (whole(case.geometry.reduction_length(case.direction).into()), self.every_cause())
            }
            Fact::Strided => (truth(case.is_strided()), self.every_cause()),
            Fact::Fused => (truth(case.is_fused()), self.fusion_causes()),
            Fact::Rank => (whole(case.geometry.axes().len() as i128), self.form_of(Key::Input)),
            Fact::Flops => (whole(case.geometry.flops() as i128), self.geometry_causes(&case)),
            Fact::Bytes => (whole(case.tensor_bytes().0.into()), self.every_cause()),
        };
        self.case = Some(case);
        *causes |= own;
        Ok(value)
    }

    fn geometry_causes(&self, case: &Case) -> Causes {
        let positions = 0..case.shape(Role::Output).len();
        positions.fold(self.size_causes(Role::Filter, 1), |all, position| {
            all | self.size_causes(Role::Output, position)
        })
    }

    /// A setting as the case's name would give it, with defaults and words such as `same` resolved.
    /// In a transposed layer it is the layer's, as it is written.
    fn final_setting(&mut self, case: &Case, key: Key) -> (Value, Causes) {
        let role = match key {
            Key::Filter | Key::FilterType | Key::FilterLayout | Key::FilterOffset => Role::Filter,
            Key::Output | Key::OutputType | Key::OutputLayout => Role::Output,
            Key::OutputStrides | Key::OutputOffset => Role::Output,
            _ => Role::Input,
        };
        let tensor = self.counterpart(role);
        let (storage, own) = (case.storage(tensor), self.causes_of(key));
        let word = |vocabulary, position| Value::Word(Word::at(vocabulary, position));
        match key {
            Key::Input | Key::Filter | Key::Output => {
                let sizes = case.shape(tensor);
                self.new_shape(sizes.len(), |this, at| {
                    (sizes[at].into(), this.size_causes(role, at))
                })
            }
            Key::InputStrides | Key::OutputStrides => {
                let (strides, causes) = (case.placement(tensor).strides, self.every_cause());
                self.new_shape(strides.len(), |_, at| (strides[at].into(), causes))
            }
            Key::Stride => self.per_axis(case, key, |axis| axis.stride.into()),
            Key::Dilation => self.per_axis(case, key, |axis| axis.dilation.into()),
            Key::Pad => self.per_axis(case, key, |axis| axis.pad.into()),
            Key::PadEnd => self.per_axis(case, key, |axis| axis.pad_end.into()),
            Key::Type | Key::InputType | Key::FilterType | Key::OutputType => {
                (word(Vocabulary::Type, storage.data_type as usize), self.type_causes(role))
            }
            Key::Layout | Key::InputLayout | Key::FilterLayout | Key::OutputLayout => {
                let causes = self.causes_of(Key::Layout) | self.causes_of(Key::layout_of(role));
                (word(Vocabulary::Layout, storage.layout as usize), causes)
            }
            Key::Compute => {
                (word(Vocabulary::Type, case.compute as usize), own | self.type_causes(role))
            }
            Key::Dir => {
                (word(Vocabulary::Direction, self.counter_direction(case.direction) as usize), own)
            }
            Key::Mode => (word(Vocabulary::Mode, case.mode as usize), own),
            Key::Math => (word(Vocabulary::Math, case.math as usize), own),
            Key::Probe => {
                let position = case.probe.map_or(Probe::ALL.len(), |probe| probe as usize);
                (word(Vocabulary::Probe, position), own)
            }
            Key::Batch => (whole(case.geometry.batch.into()), self.size_causes(role, 0)),
            Key::Groups => (whole(case.geometry.groups.into()), self.size_causes(Role::Filter, 1)),
            Key::Alpha => (Value::Number(Number::Real(case.alpha.0)), own),
            Key::Beta => (Value::Number(Number::Real(case.beta.0)), own),
            Key::Seed => (whole(case.seed.into()), own),
            Key::InputOffset | Key::FilterOffset | Key::OutputOffset => {
                (whole(storage.offset.into()), own)
            }
            Key::Transposed => (truth(self.is_transposed()), own),
            Key::OutputPad => self.new_shape(case.geometry.axes().len(), |this, at| {
                (this.output_pad(at).unwrap_or(0), this.entry_of(key, at))
            }),
            _ if Key::FUSION.contains(&key) => (step(&case.fusion, key), own),
            _ => (Value::Absent, own),
        }
    }

    fn per_axis(&mut self, case: &Case, key: Key, of: fn(&Axis) -> i128) -> (Value, Causes) {
        let axes = case.geometry.axes();
        self.new_shape(axes.len(), |this, at| match (key, this.setting(Key::Pad)) {
            (Key::Pad | Key::PadEnd, Value::Word(_)) => (of(&axes[at]), this.window_causes(at)),
            (Key::PadEnd, _) => {
                (of(&axes[at]), this.entry_of(key, at) | this.entry_of(Key::Pad, at))
            }
            _ => (of(&axes[at]), this.entry_of(key, at)),
        })
    }

    fn new_shape(
        &mut self,
        length: usize,
        size: impl Fn(&Self, usize) -> (i128, Causes),
    ) -> (Value, Causes) {
        let start = self.sizes.len();
        for position in 0..length {
            self.sizes.push(size(self, position));
        }
        (Value::Shape(start, start + length), self.form_of(Key::Input))
    }
}

fn truth(holds: bool) -> Value {
    Value::Word(Word::at(Vocabulary::Truth, holds.into()))
}

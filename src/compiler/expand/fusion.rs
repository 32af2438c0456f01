//! Gives a case its fused steps, and answers conditions about them.

use super::evaluate::{Evaluator, Value};
use crate::{
    compiler::{
        sweep::{Number, Vocabulary, Word},
        syntax::Key,
    },
    conv::{
        Real,
        fusion::{Activation, Function, Fusion, ResidualBuffer},
    },
};

impl Evaluator<'_> {
    pub fn fusion(&self) -> Fusion {
        let residual = match self.setting(Key::Residual) {
            Value::Number(number) => number.real(),
            _ => 0.0,
        };
        let activation = match self.setting(Key::Activation) {
            Value::Leaky(slope) => Some(Activation::leaky(slope)),
            _ => self.word(Key::Activation, Vocabulary::Activation).map(Activation::new),
        };
        let buffer = self.word(Key::ResidualBuffer, Vocabulary::Buffer);
        Fusion {
            scale: self.is_true(Key::Scale),
            residual: Real(residual),
            buffer: buffer.unwrap_or(ResidualBuffer::Own),
            bias: self.is_true(Key::Bias),
            activation: activation.unwrap_or(Activation::NONE),
        }
    }
}

/// What a condition sees of one of [`Key::FUSION`].
pub(super) fn step(fusion: &Fusion, key: Key) -> Value {
    let word = |vocabulary, position| Value::Word(Word::at(vocabulary, position));
    match (key, fusion.activation.function) {
        (Key::Scale, _) => word(Vocabulary::Truth, fusion.scale.into()),
        (Key::Bias, _) => word(Vocabulary::Truth, fusion.bias.into()),
        (Key::Residual, _) => Value::Number(Number::Real(fusion.residual.0)),
        (Key::ResidualBuffer, _) => word(Vocabulary::Buffer, fusion.buffer as usize),
        (_, Function::LeakyRelu) => Value::Leaky(fusion.activation.slope.0),
        (_, function) => word(Vocabulary::Activation, function as usize),
    }
}

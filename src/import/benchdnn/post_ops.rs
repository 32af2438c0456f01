//! What `--attr-post-ops` adds to a forward convolution.

use crate::conv::{
    CaseDraft, Real,
    fusion::{Activation, Function, ResidualBuffer},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PostOps {
    /// The factor of what the result held.
    sum: f64,
    activation: Activation,
}

impl PostOps {
    pub const NONE: Self = Self { sum: 0.0, activation: Activation::NONE };

    /// As much of a chain as is a sum and then an activation, and the rest of it.
    pub fn parse(chain: &str) -> (Self, Vec<&str>) {
        let mut steps = chain
            .trim_matches(['"', '\''])
            .split(['+', ';'])
            .filter(|it| !it.is_empty())
            .peekable();
        let sum = steps.next_if(|step| sum(step).is_some()).and_then(sum).unwrap_or(0.0);
        let activation = steps.next_if(|step| activation(step).is_some()).and_then(activation);
        (Self { sum, activation: activation.unwrap_or(Activation::NONE) }, steps.collect())
    }

    pub fn add_to(self, mut draft: CaseDraft) -> CaseDraft {
        draft.fusion.activation = self.activation;
        if draft.fusion.is_none() {
            draft.beta = Real(self.sum);
        } else if self.sum != 0.0 {
            (draft.fusion.residual, draft.fusion.buffer) = (Real(self.sum), ResidualBuffer::Output);
        }
        draft
    }
}

/// A step's name, and its numbers.
fn parts(step: &str) -> Option<(String, Vec<f64>)> {
    let mut parts = step.split(':');
    let name = parts.next()?.to_ascii_lowercase();
    let numbers = parts.map(|it| it.parse().ok().filter(|number: &f64| number.is_finite()));
    Some((name.trim_start_matches("eltwise_").to_owned(), numbers.collect::<Option<_>>()?))
}

fn sum(step: &str) -> Option<f64> {
    let (name, numbers) = parts(step)?;
    match (&*name, &*numbers) {
        ("sum", []) => Some(1.0),
        ("sum", [factor] | [factor, 0.0]) => Some(*factor),
        _ => None,
    }
}

fn activation(step: &str) -> Option<Activation> {
    let (name, mut numbers) = parts(step)?;
    numbers.resize(numbers.len().max(2), 0.0);
    Some(Activation::new(match (&*name, &*numbers) {
        ("relu", [0.0, _]) => Function::Relu,
        ("relu", [slope, _]) => return Some(Activation::leaky(*slope)),
        ("clip" | "clip_v2", [0.0, 6.0]) | ("brelu", [6.0, _]) => Function::Relu6,
        ("elu", [1.0, _]) => Function::Elu,
        ("logistic", [_, _]) => Function::Sigmoid,
        ("tanh", [_, _]) => Function::Tanh,
        ("gelu_erf", [_, _]) => Function::Gelu,
        ("swish", [1.0, _]) => Function::Silu,
        _ => return None,
    }))
}

//! An instruction's `backend_config`, and the engines that XLA's messages name.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    conv::{
        Algo, Knob,
        fusion::{Activation, Function},
    },
    import::findings::{Refusal, cited},
};

/// XLA's `ActivationMode`, in the order of its numbers.
const ACTIVATIONS: [(&str, Option<Function>); 10] = [
    ("kNone", Some(Function::None)),
    ("kSigmoid", Some(Function::Sigmoid)),
    ("kRelu", Some(Function::Relu)),
    ("kRelu6", Some(Function::Relu6)),
    ("kReluX", None),
    ("kTanh", Some(Function::Tanh)),
    ("kBandPass", None),
    ("kElu", Some(Function::Elu)),
    ("kLeakyRelu", Some(Function::LeakyRelu)),
    ("kGeluExact", Some(Function::Gelu)),
];

/// Protobuf's JSON, in which a number may be a string, and a default may be left out.
pub(super) struct Config(Value);

impl Config {
    /// The one among an instruction's attributes, if it is whole.
    pub fn find(attributes: &str) -> Option<Self> {
        let json = attributes.split_once("backend_config=")?.1.trim_start_matches('"');
        let mut whole: Value = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
        let inner = whole.get_mut("cudnn_conv_backend_config").map(Value::take);
        Some(Self(inner.unwrap_or(whole)))
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        text(&self.0[key]).parse().ok()
    }

    pub fn activation(&self) -> Result<Activation, Refusal> {
        let mode = self.0.get("activation_mode").map_or("0".to_owned(), text);
        let mut modes = ACTIVATIONS.iter().enumerate();
        let found = modes.find(|(number, (name, _))| mode == *name || mode == number.to_string());
        match found.and_then(|(_, (_, function))| *function) {
            Some(Function::LeakyRelu) => {
                Ok(Activation::leaky(self.number("leakyrelu_alpha").unwrap_or(0.0)))
            }
            Some(function) => Ok(Activation::new(function)),
            None => Err(Refusal::Foreign(format!("a spec has no activation {}", cited(&mode)))),
        }
    }

    pub fn engine(&self) -> Option<Algo> {
        let algorithm = self.0.get("algorithm")?;
        let index = text(algorithm.get("algo_id")?).parse().ok()?;
        let knobs = algorithm["tuning_knobs"].as_object().into_iter().flatten();
        let knob = |(kind, value): (&String, &Value)| {
            Some(Knob { kind: kind.parse().ok()?, value: text(value).parse().ok()? })
        };
        Some(Algo::Engine { index, knobs: knobs.map(knob).sorted().collect::<Option<_>>()? })
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Each `eng20{k2=6,k3=0}` in a message.
pub(super) fn engines(message: &str) -> impl Iterator<Item = Algo> {
    message.split_whitespace().filter_map(|word| {
        let (index, rest) = word.strip_prefix("eng")?.split_once('{')?;
        let (knobs, _) = rest.split_once('}')?;
        let comma = if knobs.is_empty() { "" } else { "," };
        format!("engine({index}{comma}{knobs})").parse().ok()
    })
}

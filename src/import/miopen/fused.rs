//! MIOpenDriver's fused inference: a convolution, a bias, a normalisation and an activation.

use super::flags::{Flag, Flags};
use crate::{
    conv::fusion::{Activation, Function, Fusion},
    import::findings::Refusal,
};

pub(super) const OPERATION: &str = "CBAInfer";

/// Its own flags, which win over those of `conv`.
#[rustfmt::skip]
pub(super) const FLAGS: [Flag; 9] = [
    ("batchsize", "n", "32"), ("in_d", "!", "1"), ("fusion_mode", "F", "0"), ("fusion_mode", "J", "0"),
    ("activMode", "m", "3"), ("bnMode", "M", "0"),
    ("alpha", "A", "1"), ("beta", "B", "0"), ("gamma", "G", "1"),
];

pub(super) fn steps(flags: &Flags<'_>, changes: &mut Vec<String>) -> Result<Fusion, Refusal> {
    let mode = flags.number("fusion_mode")?;
    let letters = usize::try_from(mode)
        .ok()
        .and_then(|at| ["cbna", "cna", "na", "cn", "cba", "ca", "cb"].get(at));
    let letters = letters
        .ok_or_else(|| Refusal::Damaged(format!("`--fusion_mode` is {mode}, but takes 0 to 6")))?;
    if !letters.contains('c') {
        return Err(Refusal::OtherWork(format!("`--fusion_mode {mode}` has no convolution")));
    }
    // At inference, a normalisation of each channel is a scale and a bias.
    let scale = letters.contains('n') && flags.number("bnMode")? == 1;
    if letters.contains('n') && !scale {
        changes.push("a normalisation of each element is dropped".to_owned());
    }
    let activation =
        if letters.contains('a') { activation(flags)? } else { Some(Activation::NONE) };
    changes.extend(activation.is_none().then(|| "this `--activMode` is dropped".to_owned()));
    let activation = activation.unwrap_or(Activation::NONE);
    Ok(Fusion { scale, bias: scale || letters.contains('b'), activation, ..Fusion::NONE })
}

fn activation(flags: &Flags<'_>) -> Result<Option<Activation>, Refusal> {
    let [alpha, beta] = ["alpha", "beta"]
        .map(|name| flags.text(name).parse().ok().filter(|it: &f64| it.is_finite()));
    Ok(Some(Activation::new(match (flags.number("activMode")?, alpha, beta) {
        (0, ..) => Function::None,
        (1, ..) => Function::Sigmoid,
        (2, Some(1.0), Some(1.0)) => Function::Tanh,
        (3, ..) => Function::Relu,
        (7, Some(6.0), _) => Function::Relu6,
        (8, Some(slope), _) => return Ok(Some(Activation::leaky(slope))),
        (9, Some(1.0), _) => Function::Elu,
        _ => return Ok(None),
    })))
}

//! The flags of MIOpenDriver's convolutions.

use std::collections::HashMap;

use crate::import::{
    findings::{Refusal, cited},
    tensors,
};

/// A flag's long name, its short one and its default.
pub(super) type Flag = (&'static str, &'static str, &'static str);

/// The flags that a case is made from.
#[rustfmt::skip]
const CARRIED: [Flag; 30] = [
    ("batchsize", "n", "100"), ("in_channels", "c", "3"), ("out_channels", "k", "32"),
    ("in_d", "!", "32"), ("in_h", "H", "32"), ("in_w", "W", "32"),
    ("fil_d", "@", "3"), ("fil_h", "y", "3"), ("fil_w", "x", "3"),
    ("conv_stride_d", "#", "1"), ("conv_stride_h", "u", "1"), ("conv_stride_w", "v", "1"),
    ("pad_d", "$", "0"), ("pad_h", "p", "0"), ("pad_w", "q", "0"),
    ("dilation_d", "^", "1"), ("dilation_h", "l", "1"), ("dilation_w", "j", "1"),
    ("trans_output_pad_d", "%", "0"), ("trans_output_pad_h", "Y", "0"), ("trans_output_pad_w", "X", "0"),
    ("in_layout", "I", "NCHW"), ("out_layout", "O", "NCHW"), ("fil_layout", "f", "NCHW"),
    ("group_count", "g", "1"), ("spatial_dim", "_", "2"), ("forw", "F", "0"),
    ("mode", "m", "conv"), ("pad_mode", "z", "default"), ("bias", "b", "0"),
];

/// The flags that change the problem, unless they are at their default.
const LOST: [Flag; 3] =
    [("pad_val", "r", "0"), ("tensor_vect", "Z", "0"), ("vector_length", "L", "1")];

/// The flags that only say how the driver times, verifies or prints.
#[rustfmt::skip]
const HARMLESS: [Flag; 10] = [
    ("iter", "i", ""), ("time", "t", ""), ("wall", "w", ""), ("verify", "V", ""), ("search", "s", ""),
    ("printconv", "P", ""), ("dump_output", "o", ""), ("verification_cache", "C", ""),
    ("solution", "S", ""), ("gpualloc", "G", ""),
];

/// The value of each flag in [`CARRIED`], by its long name.
pub(super) struct Flags<'a>(HashMap<&'static str, &'a str>);

impl<'a> Flags<'a> {
    /// Reads an operation's `own` flags too, and adds to `changes` each flag that is lost.
    pub fn parse(
        words: &[&'a str],
        own: &[Flag],
        changes: &mut Vec<String>,
    ) -> Result<Self, Refusal> {
        let mut values: HashMap<_, _> =
            CARRIED.iter().chain(own).map(|&(long, _, default)| (long, default)).collect();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(f, v)| (f, Some(v)));
            if !flag.starts_with('-') {
                return Err(Refusal::Damaged(format!("{} is where a flag should be", cited(word))));
            }
            let is_value = |word: &&str| !word.starts_with('-') || word.parse::<f64>().is_ok();
            let Some(value) = attached.or_else(|| words.next().filter(is_value)) else {
                return Err(Refusal::Damaged(format!("{} has no value", cited(flag))));
            };
            // Scripts escape the flags that mean something to a shell, as in `-\!`.
            let name = flag.trim_start_matches(['-', '\\']);
            let find = |flags: &[Flag]| {
                flags.iter().copied().find(|&(long, short, _)| name == long || name == short)
            };
            if let Some((long, ..)) = find(own).or(find(&CARRIED)) {
                values.insert(long, value);
            } else if let Some((long, _, default)) = find(&LOST) {
                changes.extend((value != default).then(|| format!("`--{long}` is dropped")));
            } else if find(&HARMLESS).is_none() {
                changes.push(format!("{} is not known and is dropped", cited(flag)));
            }
        }
        Ok(Self(values))
    }

    pub fn text(&self, name: &str) -> &'a str {
        self.0[name]
    }

    pub fn number(&self, name: &str) -> Result<i128, Refusal> {
        tensors::integer(&format!("`--{name}`"), self.text(name))
    }

    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'static str, Refusal> {
        let value = self.text(name);
        let choice = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(value));
        choice.ok_or_else(|| {
            let choices = choices.join(" or ");
            Refusal::Damaged(format!("`--{name}` is {}, but takes {choices}", cited(value)))
        })
    }
}

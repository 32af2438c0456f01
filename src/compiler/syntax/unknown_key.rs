//! What to say of a setting that the language lacks.

use super::{Field, Key};
use crate::{
    compiler::errors::{Mistake, Span},
    conv::Keyword,
};

/// Settings of frameworks and of other tools, with what does their job here.
const FOREIGN: [(&[&str], &str); 10] = [
    (&["deterministic"], "`repeat = 3`, which holds each engine to its claim of determinism"),
    (&["benchmark", "autotune", "engine"], "`algo`, which chooses the engines"),
    (&["tf32", "allow_tf32"], "`math`: `fma` forbids TF32, and the others allow it"),
    (&["precision", "data_type", "dt"], "`type`"),
    (&["format", "data_format", "memory_format", "channels_last"], "`layout`"),
    (&["x", "shape", "size", "channels", "in_channels", "height", "width"], "`input = NxCxHxW`"),
    (&["w", "weight", "kernel", "kernel_size", "filters", "out_channels"], "`filter = KxCxRxS`"),
    (&["n", "mb", "batch_size"], "`batch`"),
    (&["atol", "rtol"], "`tolerance`"),
    (&["cudnn", "sm"], "a condition, as in `skip = \"why\" when sm < 80`"),
];

/// A word before `=` that is no key.
pub(super) struct UnknownKey<'a> {
    pub name: &'a str,
    pub span: Span,
    pub in_fault: bool,
}

impl UnknownKey<'_> {
    /// Only a name that some value mentions was meant as a `let`.
    pub fn mistake(&self, is_mentioned: bool) -> Mistake {
        let Self { name, span, in_fault } = *self;
        let mistake = span.error(format!("unknown setting `{name}`"));
        if is_mentioned {
            return mistake.help(format!("to name a value of your own, write `let {name} = ...`"));
        }
        let fields = Field::ALL.iter().filter(|_| in_fault).map(|field| field.word());
        let keys = Key::words().chain(fields);
        let word: String = name.to_lowercase().chars().take(64).collect();
        if in_fault
            && ["cu", "nv", "lib", "miopen", "onednn", "roc", "hip", "tensorrt"]
                .iter()
                .any(|start| word.starts_with(start))
        {
            return mistake.help("the libraries that a fault can name are `cudnn` and `cublaslt`");
        }
        let no_setting = |nearest: &str| format!("it is no setting; the nearest is {nearest}");
        if let Some((_, nearest)) = FOREIGN.iter().find(|(names, _)| names.contains(&&*word)) {
            return mistake.help(no_setting(nearest));
        }
        let likeness = |key: &str| strsim::jaro_winkler(&word, key);
        let nearest = keys.clone().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
        let nearest = nearest.unwrap_or_default();
        let help = no_setting(&format!("`{nearest}`, and `convspec help language` lists them"));
        mistake.help(help).suggest(name, keys)
    }
}

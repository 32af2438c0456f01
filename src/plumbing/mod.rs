//! What any program needs, and that knows nothing of convolutions.

mod decoding;
mod files;
mod text;

pub(crate) use decoding::{decode, decoding, decompressing};
pub(crate) use files::{
    Owner, remove_if_present, replace_json, replace_text, resolved, rewrite_file,
};
pub use files::{Replacement, replace_file};
pub(crate) use text::{counted, duration, escape, is_unsafe, json_cause, roughly, wildcard};

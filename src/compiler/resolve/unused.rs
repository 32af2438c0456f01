//! Finds misspelt words even where no test reaches them: in overridden settings, in presets that
//! are not taken, and beside syntax errors.

use std::collections::BTreeSet;

use super::{check::not_in_vocabulary, kind::Kind};
use crate::compiler::{
    errors::Mistake,
    sweep::Word,
    syntax::{Block, Form},
};

/// The first `files` blocks are the sources and overrides.
/// A used file's presets may name the `let`s of other users.
pub(in crate::compiler) fn check_words(all: &[Block<'_>], files: usize) -> Vec<Mistake> {
    let blocks = all.iter().flat_map(Block::with_inner);
    let lets: BTreeSet<_> = blocks.flat_map(|block| block.lets.keys().copied()).collect();
    let mut problems = Vec::new();
    let has_tests = |file: &&Block<'_>| !file.children.is_empty() || !file.settings.is_empty();
    for block in all[..files].iter().filter(has_tests).flat_map(Block::with_inner) {
        for setting in &block.settings {
            let Kind::Word(vocabulary) = Kind::of_key(setting.key) else { continue };
            for value in setting.value.alternatives() {
                if let Form::Word(word) = value.form
                    && !lets.contains(word)
                    && Word::read(word).position(vocabulary).is_none()
                {
                    let known = lets.iter().copied();
                    problems.push(not_in_vocabulary(word, value.span, vocabulary, known));
                }
            }
        }
    }
    problems
}

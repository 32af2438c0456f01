//! Finds misspelt words even where no test reaches them: in overridden settings, in presets that
//! are not taken, and beside syntax errors.

use std::collections::BTreeSet;

use super::{check::not_in_vocabulary, kind::Kind};
use crate::compiler::{
    errors::{Mistake, SHOWN, misspelt},
    parsed::Parsed,
    sweep::Word,
    syntax::{Block, Form},
};

/// A preset of a file without tests may name a `let` of a user that is not here. So there a word is
/// a mistake only where it is one of the key's own, misspelt.
pub(in crate::compiler) fn check_words(parsed: &Parsed<'_>) -> Vec<Mistake> {
    let blocks = parsed.blocks.iter().flat_map(Block::with_inner);
    let lets: BTreeSet<_> = blocks.flat_map(|block| block.lets.keys().copied()).collect();
    let mut problems = Vec::new();
    let own = parsed.libraries.len() + parsed.overrides().len();
    let blocks = parsed.blocks.iter().enumerate().flat_map(|(position, file)| {
        let is_library = position >= own || file.children.is_empty() && file.settings.is_empty();
        file.with_inner().map(move |block| (block, is_library))
    });
    for (block, is_library) in blocks {
        for setting in &block.settings {
            let Kind::Word(vocabulary) = Kind::of_key(setting.key) else { continue };
            for value in setting.value.alternatives() {
                if let Form::Word(word) = value.form
                    && !lets.contains(word)
                    && Word::read(word).position(vocabulary).is_none()
                    && (!is_library
                        || misspelt(word, vocabulary.values().flatten().copied()).is_some())
                {
                    let known = lets.iter().copied().take(if problems.len() < SHOWN {
                        usize::MAX
                    } else {
                        0
                    });
                    problems.push(not_in_vocabulary(word, value.span, vocabulary, known));
                }
            }
        }
    }
    problems
}

//! Reading spec files.

use std::{
    collections::btree_map::Entry,
    fs::File,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use super::{Program, limits, shipped, syntax};
use crate::plumbing::decode;

/// Reads and decodes all of `reader`, unless it holds more than a spec may.
pub fn read_text(reader: impl Read) -> io::Result<String> {
    decode(reader, limits::FILE_BYTES)
}

pub fn read_file(path: &Path) -> io::Result<String> {
    shipped::text(path).map_or_else(|| read_text(File::open(path)?), |text| Ok(text.to_owned()))
}

impl Program {
    /// Fills [`Self::used`] from the disk. A file that cannot be read is an error of `compile`.
    pub fn read_used(&mut self) {
        self.read_used_with(|path| read_file(Path::new(path)));
    }

    pub(crate) fn read_used_with(&mut self, read: impl Fn(&str) -> io::Result<String>) {
        let mut wanted: Vec<_> =
            self.sources.iter().flat_map(|source| uses(&source.path, &source.text)).collect();
        for _ in 0..=limits::NESTING {
            for path in std::mem::take(&mut wanted) {
                if let Entry::Vacant(entry) = self.used.entry(path) {
                    let text = read(entry.key()).map_err(|error| error.to_string());
                    wanted.extend(text.iter().flat_map(|text| uses(entry.key(), text)));
                    entry.insert(text);
                }
            }
        }
    }
}

/// The path of the file that `use "written"` names in the file `user`.
///
/// `a/../b` becomes `b`, so that a file which uses itself has one name and is seen to do so.
pub(super) fn used_path(user: &str, written: &str) -> String {
    let folder = Path::new(user).parent().unwrap_or(Path::new(""));
    let mut path = PathBuf::new();
    for part in folder.join(written.replace('\\', "/")).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path.to_string_lossy().into_owned()
}

/// Long generated files have no `use` or `let`, and this spares them a second parse.
pub(super) fn has_word(text: &str, word: &str) -> bool {
    text.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

fn uses(path: &str, text: &str) -> Vec<String> {
    if !has_word(text, "use") {
        return Vec::new();
    }
    let file = syntax::parse(text, 0, &mut Vec::new());
    file.uses.iter().map(|(written, _)| used_path(path, written)).collect()
}

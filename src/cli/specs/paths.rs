//! From the paths on a command line to the text of spec files.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    cli::exit::{Stop, shown},
    compiler::{self, Source},
    import::{self, Opened},
};

/// The files that `paths` name, each once. A folder stands for its `.conv` files at any depth, in
/// the order of their names, without the hidden ones.
pub(crate) fn spec_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Stop> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if path.as_os_str() != "-" && path.is_dir() {
            walk(path, &mut HashSet::new(), &mut files)?;
        } else {
            files.push(path.clone());
        }
        if files.len() == before {
            return Err(Stop::usage(format!("{} holds no .conv file", shown(path))));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

/// Reads a file, or standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Source, Stop> {
    let (name, text) = if path.as_os_str() == "-" {
        (Source::STDIN.into(), compiler::read_text(io::stdin().lock()))
    } else {
        (path.to_string_lossy(), compiler::read_file(path))
    };
    Ok(Source::new(name, text.map_err(|error| unreadable(path, &error))?))
}

/// As [`read`], but a log is converted as it is read. Returns the file's name too.
pub(crate) fn open(path: &Path) -> Result<(String, Opened), Stop> {
    let (name, opened) = if path.as_os_str() == "-" {
        (Source::STDIN.into(), import::open(Source::STDIN, io::stdin().lock()))
    } else {
        let name = path.to_string_lossy().into_owned();
        let opened = fs::File::open(path).and_then(|file| import::open(&name, file));
        (name, opened)
    };
    Ok((name, opened.map_err(|error| unreadable(path, &error))?))
}

pub(super) fn is_spec(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("conv"))
}

fn walk(folder: &Path, seen: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<(), Stop> {
    // A link may lead back to a folder above.
    if !seen.insert(identity(folder)) {
        return Ok(());
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| unreadable(folder, &error))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for path in entries.iter().map(fs::DirEntry::path) {
        if path.is_dir() {
            walk(&path, seen, files)?;
        } else if is_spec(&path) {
            files.push(path);
        }
    }
    Ok(())
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn unreadable(path: &Path, error: &io::Error) -> Stop {
    let name = shown(path);
    let hint = if name.contains('=') { "; to give spec text, put -e before it" } else { "" };
    Stop::usage(format!("cannot read {name}: {error}{hint}"))
}

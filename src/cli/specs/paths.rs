//! From the paths on a command line to the text of spec files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::{
    cli::exit::{Stop, say, shown},
    compiler::{self, Source, shipped},
    import::{self, Opened},
    plumbing::resolved,
};

/// The files that `paths` name, each once. A folder stands for its `.conv` files at any depth, in
/// the order of their names, without the hidden ones.
pub(crate) fn spec_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Stop> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if path.as_os_str() != "-" && path.is_dir() {
            walk(path, &mut files)?;
        } else if let Some((name, shipped)) =
            shipped::all().find(|(name, _)| path.as_os_str() == *name && !path.exists())
        {
            say(format_args!(
                "note: {name} is no file here, so it is the spec that comes with convspec"
            ));
            files.push(shipped);
        } else {
            files.push(path.clone());
        }
        if files.len() == before {
            return Err(Stop::usage(format!("{} holds no .conv file", shown(path))));
        }
    }
    Ok(files.into_iter().unique_by(|file| resolved(file)).collect())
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

fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), Stop> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_spec(entry.path()) => {
                files.push(entry.into_path())
            }
            // A link that leads nowhere, or back to a folder above, hides no spec.
            Err(error)
                if error.path().is_none_or(|path| is_spec(path) || path.is_dir())
                    && error.loop_ancestor().is_none() =>
            {
                return Err(unreadable(folder, &error.into()));
            }
            _ => {}
        }
    }
    Ok(())
}

fn unreadable(path: &Path, error: &io::Error) -> Stop {
    let name = shown(path);
    let hint = if name.contains('=') {
        "; to give spec text, put -e before it".to_owned()
    } else if error.kind() == io::ErrorKind::UnexpectedEof {
        "\nThe archive is cut short. `zcat` or `xzcat` gives what is there, which can be imported."
            .to_owned()
    } else if error.kind() == io::ErrorKind::NotFound && path.extension().is_none() {
        format!("\nThe shipped specs are {}.", shipped::all().map(|(name, _)| name).join(", "))
    } else {
        String::new()
    };
    Stop::usage(format!("cannot read {name}: {error}{hint}"))
}

//! `--known`, and its copy in a run's folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    cli::exit::{Stop, shown},
    compiler::{self, Program, Source},
    fault::Faults,
    journal::{FAULTS_FILE, Journal},
    plumbing::{remove_if_present, replace_json},
    report::Runs,
};

/// The copy of the files of `--known`, and of those that they `use`.
const KEPT: &str = "known-used.json";
/// The word for the faults that come with convspec.
const CATALOGUE: &str = "catalogue";

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct KnownArgs {
    /// Faults whose failures do not count: a file of them, a hunt's folder, or `catalogue` for
    /// those that come with convspec; may be repeated
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
}

/// The text of known faults. Each file is a program of its own, so that their names never clash.
#[derive(Default)]
pub(crate) struct KnownFiles(Vec<Program>);

impl KnownArgs {
    pub fn is_given(&self) -> bool {
        !self.known.is_empty()
    }

    /// Reads the files that are named, or else those that `folders` were run with.
    pub fn read(&self, folders: &[PathBuf]) -> Result<KnownFiles, Stop> {
        if self.is_given() {
            let programs = self.known.iter().map(|path| program(path));
            return programs.collect::<Result<_, _>>().map(KnownFiles);
        }
        let read = |path: &Path| {
            let kept = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            kept.map(KnownFiles).map_err(|error| unreadable(path, &error))
        };
        let kept = folders.iter().map(|folder| folder.join(KEPT)).filter(|path| path.exists());
        let first = agreed(kept, read, (|a, b| a.texts().eq(b.texts()), "--known"))?;
        Ok(first.map(|(_, files)| files).unwrap_or_default())
    }
}

impl KnownFiles {
    pub fn faults(&self) -> Result<Faults, Stop> {
        let each = self.0.iter().map(|file| Faults::read(file).map(|it| it.0));
        Ok(Faults(each.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// Copies them into a run's folder, where `resume` and `report` find them.
    pub fn keep_in(&self, folder: &Path) -> Result<(), Stop> {
        let path = folder.join(KEPT);
        let kept =
            if self.0.is_empty() { remove_if_present(&path) } else { replace_json(&path, &self.0) };
        kept.map_err(Stop::writing(shown(&path)))
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|program| {
            program.sources.iter().map(|source| &source.text).chain(program.used.values().flatten())
        })
    }
}

/// The faults of those specs of a run that are files of faults. A folder without a plan has none.
pub(super) fn being_run(runs: &Runs) -> Faults {
    #[derive(serde::Deserialize)]
    struct Specs {
        program: Program,
    }
    let plan = runs.folders().find_map(|folder| Journal::open(folder).ok()?.plan().ok());
    let Some(Specs { program: Program { sources, used, .. } }) = plan else {
        return Faults::default();
    };
    let alone =
        |source| Program { sources: vec![source], used: used.clone(), ..Program::default() };
    let files = sources.into_iter().map(alone).filter(compiler::holds_only_faults);
    Faults(files.filter_map(|file| Faults::read(&file).ok()).flat_map(|it| it.0).collect())
}

fn program(path: &Path) -> Result<Program, Stop> {
    let source = if path.as_os_str() == CATALOGUE {
        Faults::catalogue_source()
    } else {
        let file = if path.is_dir() { path.join(FAULTS_FILE) } else { path.to_owned() };
        let text = compiler::read_file(&file).map_err(|error| unreadable(&file, &error))?;
        Source::new(file.to_string_lossy(), text)
    };
    let mut program = Program { sources: vec![source], ..Program::default() };
    program.read_used();
    Ok(program)
}

fn unreadable(path: &Path, error: &std::io::Error) -> Stop {
    Stop::usage(format!("cannot read the known faults in {}: {error}", shown(path)))
}

/// What the first of these files holds, if there are any and all hold the `same`.
pub(super) fn agreed<T>(
    paths: impl IntoIterator<Item = PathBuf>,
    read: impl Fn(&Path) -> Result<T, Stop>,
    (same, flag): (fn(&T, &T) -> bool, &str),
) -> Result<Option<(PathBuf, T)>, Stop> {
    let mut first: Option<(PathBuf, T)> = None;
    for path in paths {
        let held = read(&path)?;
        if let Some((first, _)) = first.as_ref().filter(|(_, other)| !same(other, &held)) {
            let (first, other) = (shown(first), shown(&path));
            return Err(Stop::usage(format!("{first} and {other} differ: choose one with {flag}")));
        }
        first.get_or_insert((path, held));
    }
    Ok(first)
}

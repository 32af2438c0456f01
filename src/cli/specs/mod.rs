//! The arguments that name specs and select their cases, shared by the commands that take them.

mod paths;

use std::path::{Path, PathBuf};

pub(crate) use paths::{open, read, spec_files};

use super::exit::{Exit, Stop, say};
use crate::{
    cli::headings,
    compiler::{self, Errors, Filter, JobGraph, Program, Selection, Source, limits},
    import::{self, Opened, Warning},
    plumbing::counted,
};

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct SpecArgs {
    /// Spec files, folders of them, files that `import` reads, `-` for standard input, or a shipped
    /// suite such as smoke, nightly or resnet50
    #[arg(value_name = "SPEC")]
    pub specs: Vec<PathBuf>,

    /// Spec text, such as a case's name; may be repeated
    #[arg(short = 'e', long = "expr", value_name = "SETTINGS")]
    pub inline: Vec<String>,

    /// Keep the cases with this text in their class or name; `*` stands for any text
    #[arg(long, value_name = "TEXT", value_parser = |text: &str| Ok::<_, String>(Filter::part(text)), help_heading = headings::CASES)]
    pub filter: Vec<Filter>,

    /// Keep the cases with this tag
    #[arg(long, value_name = "TAG", value_delimiter = ',', help_heading = headings::CASES)]
    tag: Vec<String>,

    /// Override a setting in every test, as in `--set 'batch = 1 | 32'`
    #[arg(long, value_name = "SETTING", help_heading = headings::CASES)]
    set: Vec<String>,

    /// Refuse specs that give more cases than this
    #[arg(long, value_name = "N", default_value_t = limits::CASES, help_heading = headings::CASES)]
    max_cases: u64,
}

impl SpecArgs {
    /// Reads the specs and all that they `use`. Standard input can be read only once.
    pub fn program(&self) -> Result<Program, Stop> {
        Ok(self.program_and_gaps()?.0)
    }

    /// The same, with a sentence for each imported file of which something was left out.
    pub fn program_and_gaps(&self) -> Result<(Program, Vec<String>), Stop> {
        if self.specs.is_empty() && self.inline.is_empty() {
            return Err(Stop::usage(
                "no spec is given: name a file or a folder, or write -e 'input=1x3x8x8 filter=4x3x3x3'",
            ));
        }
        self.read(Vec::new())
    }

    /// The same, with `default` where no spec is given.
    pub fn program_or(&self, default: Source) -> Result<(Program, Vec<String>), Stop> {
        let is_wanted = self.specs.is_empty() && self.inline.is_empty();
        self.read(Vec::from_iter(is_wanted.then_some(default)))
    }

    fn read(&self, mut sources: Vec<Source>) -> Result<(Program, Vec<String>), Stop> {
        let files = spec_files(&self.specs)?;
        let mut gaps = Vec::new();
        for path in &files {
            sources.push(source(path, &mut gaps)?);
        }
        sources.extend(self.inline.iter().map(|text| Source::new(Source::INLINE, text)));
        let mut program = Program {
            sources,
            overrides: self.set.clone(),
            selection: Selection { filters: self.filter.clone(), tags: self.tag.clone() },
            max_cases: self.max_cases,
            ..Program::default()
        };
        program.read_used();
        compiler::warnings(&program).iter().for_each(|warnings| say(warnings.render(true) + "\n"));
        Ok((program, gaps))
    }

    /// The graph, which has at least one case.
    pub fn graph(&self) -> Result<JobGraph, Stop> {
        Ok(compiler::compile(&self.program()?)?)
    }
}

/// A file's spec text. Another tool's file is imported, each test staying on its own line.
fn source(path: &Path, gaps: &mut Vec<String>) -> Result<Source, Stop> {
    if paths::is_spec(path) {
        return read(path);
    }
    let (name, opened) = open(path)?;
    let imported = match opened {
        Opened::Text(text)
            if import::recognise(&text).is_none()
                && (path == "-" || import::starts_as_spec(&text)) =>
        {
            return Ok(Source::new(name, text));
        }
        opened => opened.converted(&name).map_err(Stop::usage)?,
    };
    imported.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if !imported.warnings.is_empty() {
        say(format_args!("{}: {}", compiler::printable(&name), imported.summary()));
    }
    gaps.extend(left_out(&name, &imported.warnings));
    Ok(Source::new(name, imported.aligned))
}

fn left_out(path: &str, warnings: &[Warning]) -> Option<String> {
    let left_out = || warnings.iter().filter(|warning| warning.is_left_out() || warning.is_gap());
    let Warning { place, message, .. } = left_out().next()?;
    Some(format!(
        "{} of {} left out, as at {place}: {message}. `convspec import` writes a spec of the rest, whose gaps you can delete.",
        counted(left_out().map(|warning| warning.count).sum::<usize>(), "problem"),
        compiler::printable(path),
    ))
}

/// Standard error drops the colours where they are not wanted.
impl From<Errors> for Stop {
    fn from(errors: Errors) -> Self {
        Self { exit: Exit::Usage, text: errors.render(true) }
    }
}

//! The input files of oneDNN's benchdnn: problems, and options that last across `--batch`.

mod options;
mod post_ops;
mod problem;

use std::path::{Path, PathBuf};

use itertools::iproduct;
use options::Options;
use problem::Problem;

use super::{
    commands::{self, Command, Tool},
    findings::{Location, Refusal, cited},
    pasted,
    sheet::{self, Sheet},
    tensors,
};
use crate::{
    compiler::{self, limits},
    conv::{Bytes, Case, CaseDraft, Direction, Keyword, Role},
};

/// How often `--batch` may be followed for one file.
const BATCHES: usize = 10_000;
/// The second name is the label before the arguments that it prints for each problem.
const TOOL: Tool = Tool { names: &["benchdnn", "__repro"], takes: states_a_problem };

pub(super) fn marks(line: &str) -> bool {
    is_option(line.trim_start())
        || line.split([' ', '\t', '`']).any(problem::resembles)
        || commands::runs(line, &TOOL)
}

fn is_option(word: &str) -> bool {
    word.strip_prefix("--").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase()))
}

/// Whether the words are options and then sound problems, and nothing else.
fn states_a_problem(words: &[&str]) -> bool {
    let is_problem = |word: &&str| problem::resembles(word) && Problem::parse(word).is_ok();
    let is_setting = |word: &&str| is_option(word) || word.starts_with("-v") || *word == "\\";
    words.first().is_some_and(|word| is_option(word))
        && words.iter().any(is_problem)
        && words.iter().all(|word| is_setting(word) || is_problem(word))
}

pub(super) fn read(text: &str, sheet: &mut Sheet) {
    let path = sheet.at(1).path;
    let mut reader = Reader {
        sheet,
        options: Options::default(),
        open: vec![identity(Path::new(&*path))],
        line: 1,
        batches: 0,
        bytes: 0,
        variants: 0,
        has_commands: false,
    };
    let mut commands = commands::commands(text, &TOOL);
    reader.has_commands = commands.iter().any(|command| command.runs_program);
    if !reader.has_commands {
        return reader.file(&path, &text.replace('`', " "), 0);
    }
    // A line of arguments goes on with the command before it.
    commands.retain(|it| {
        it.runs_program
            || it.words.first().is_some_and(|word| is_option(word) || problem::resembles(word))
    });
    for Command { line, words, runs_program } in commands {
        if runs_program {
            reader.options = Options::default();
        }
        reader.file(&path, &words.join(" ").replace(" \\ ", " \\\n"), line - 1);
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The tokens of a file, with their lines. A token that ends in a backslash goes on in the next,
/// and so does an unfinished list before a backslash that stands alone.
fn tokens(text: &str) -> impl Iterator<Item = (usize, String)> {
    let mut words = text
        .lines()
        .zip(1..)
        .flat_map(|(line, number)| {
            let mut quoted = false;
            let comment = line.find(|c| {
                quoted ^= c == '"';
                c == '#' && !quoted
            });
            line[..comment.unwrap_or(line.len())].split_whitespace().map(move |word| (number, word))
        })
        .peekable();
    std::iter::from_fn(move || {
        let (line, word) = words.next()?;
        let mut token = word.to_owned();
        loop {
            let is_open = token.ends_with([',', '+', ':']);
            let next = if token.ends_with('\\') {
                token.pop();
                words.next()
            } else if is_open && words.next_if(|(_, word)| *word == "\\").is_some() {
                words.next_if(|(_, word)| !word.starts_with("--"))
            } else {
                return Some((line, token));
            };
            token.extend(next.map(|(_, word)| word));
        }
    })
}

struct Reader<'a> {
    sheet: &'a mut Sheet,
    options: Options,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    /// The line that has been reached in the outermost file.
    line: usize,
    /// How many `--batch`es have been followed, and the sum of their files' sizes.
    batches: usize,
    bytes: u64,
    /// How many tests have been tried, those that were left out too.
    variants: usize,
    /// Whether it reads a terminal's text, in which the output repeats the problems.
    has_commands: bool,
}

impl Reader<'_> {
    /// Reads a text that starts after so many lines of its file.
    fn file(&mut self, path: &str, text: &str, before: usize) {
        let mut place = Location { path: path.into(), line: 1 };
        for (line, token) in tokens(text) {
            let line = before + line;
            place.line = line;
            if self.open.len() == 1 {
                self.line = line;
            }
            if let Err(refusal) = self.token(&token, &place) {
                self.sheet.refuse(place.clone(), refusal);
            }
            if self.sheet.is_stopped() {
                return;
            }
        }
    }

    fn token(&mut self, token: &str, place: &Location) -> Result<(), Refusal> {
        if let Some(option) = token.strip_prefix("--") {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches(['"', '\'']);
            if name != "batch" {
                return self.options.set(name, value, place);
            }
            match self.batch(value, place) {
                // A report's author has the file, and its failing problems follow in the output.
                Err(cause) if self.has_commands => return Err(Refusal::Foreign(cause)),
                Err(cause) => self.sheet.stop(place.clone(), cause),
                Ok(()) => {}
            }
        } else if !(token.is_empty() || token.starts_with("-v")) {
            self.variants += self.options.variants();
            if self.variants > sheet::TESTS {
                let cause = format!("this is past the limit of {} tests for a file", sheet::TESTS);
                self.sheet.stop(place.clone(), cause);
            } else if self.options.driver.as_deref() == Some("deconv") {
                return Err(Refusal::Foreign(
                    "`--deconv` is not read: a spec states it with `transposed`".to_owned(),
                ));
            } else if let Some(driver) = &self.options.driver {
                return Err(Refusal::OtherWork(format!("`--{driver}` is not a convolution")));
            } else {
                self.problem(&Problem::parse(token)?, place)?;
            }
        }
        Ok(())
    }

    /// Reads another file, which is looked for beside the open ones and in the working folder.
    fn batch(&mut self, name: &str, place: &Location) -> Result<(), String> {
        let beside = |file: &Path| file.with_file_name(name);
        let outer = self.open.iter().rev().map(|file| beside(file));
        let mut paths = [beside(Path::new(&*place.path))].into_iter().chain(outer);
        let path = paths.find(|path| path.is_file()).unwrap_or_else(|| name.into());
        let option = cited(&format!("--batch={name}"));
        if !path.is_file() {
            return Err(format!("{option} names no file"));
        }
        if self.open.contains(&identity(&path)) {
            return Err(format!("{option} makes a cycle: that file is being read already"));
        }
        let text = compiler::read_file(&path).map_err(|e| format!("cannot read {option}: {e}"))?;
        self.batches += 1;
        self.bytes += text.len() as u64;
        if self.open.len() > limits::NESTING {
            return Err(format!("{option} is past the limit of {} levels", limits::NESTING));
        }
        if self.batches > BATCHES || self.bytes > limits::FILE_BYTES {
            let size = Bytes(limits::FILE_BYTES);
            return Err(format!(
                "{option} is past the limit of {BATCHES} batches or {size} in all"
            ));
        }
        let is_outermost = self.open.len() == 1;
        if is_outermost {
            self.sheet.enter_suite(path.file_name().and_then(|name| name.to_str()));
        }
        self.open.push(identity(&path));
        self.file(&path.to_string_lossy(), &pasted::plain(&text), 0);
        self.open.pop();
        if is_outermost {
            self.sheet.enter_suite(None);
        }
        Ok(())
    }

    fn problem(&mut self, problem: &Problem<'_>, place: &Location) -> Result<(), Refusal> {
        let mut cropped = None;
        let layouts = self.options.layout_choices();
        for types in &self.options.types {
            let types = match types {
                Ok(types) => types,
                Err(refusal) => {
                    self.sheet.refuse(place.clone(), refusal.clone());
                    continue;
                }
            };
            for (&batch, layouts) in iproduct!(&self.options.batches, &layouts) {
                let geometry = match problem.geometry(batch) {
                    Err(refusal @ Refusal::Foreign(_)) => {
                        self.sheet.refuse(place.clone(), refusal);
                        continue;
                    }
                    geometry => geometry?,
                };
                let mut draft = CaseDraft::new(Direction::Fwd, geometry, types[0], layouts[0]);
                for (tensor, &role) in Role::ALL.iter().enumerate() {
                    let storage = draft.storage_mut(role);
                    (storage.data_type, storage.layout) = (types[tensor], layouts[tensor]);
                }
                for found in self.options.tests(&Case::new(draft)?)? {
                    if !self.sheet.is_stopped()
                        && (!self.has_commands || self.sheet.is_first(&found))
                    {
                        self.sheet.add(self.line, problem.name, &found);
                    }
                }
                cropped = Some(tensors::negative_padding(&geometry));
            }
        }
        if let Some(cropped) = cropped {
            self.warn(problem.shifted, cropped, place);
        }
        Ok(())
    }

    /// Says how the tests of the problem at `place` differ from it.
    fn warn(&mut self, shifted: bool, cropped: Option<String>, place: &Location) {
        for (origin, loss) in self.options.lost.values() {
            self.sheet.changed(origin.clone(), loss);
        }
        if shifted {
            let cause = "a negative padding becomes 0, which gives the same output size";
            self.sheet.changed(place.clone(), cause);
        }
        if let Some(cause) = cropped {
            self.sheet.changed(place.clone(), &cause);
        }
    }
}

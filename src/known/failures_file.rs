//! The text of a failures file, which every run writes and people edit into a baseline.

use std::{fs::File, path::Path};

use super::{CaseKey, KnownFailure};
use crate::{
    compiler::{parse_case, printable},
    conv::{Algo, Bytes, Version},
    journal::JournalError,
    plumbing::decode,
};

/// The file's name in a run's folder.
pub const FAILURES_FILE: &str = "failures.txt";

const MAGIC: &str = "convspec-failures";
const VERSION: u32 = 1;
/// It stands in a comment, so that readers of format 1 that know no reach still take the line.
pub(super) const REACH: &str = "reach=";
/// So does the mark of a failure on extreme data.
pub(super) const EXTREME: &str = "pass=extreme";
const LARGEST: Bytes = Bytes::mib(1024);
const LONGEST_CAUSE: usize = 300;
const LONGEST_LINE: usize = 1 << 16;

pub(crate) fn failures_header(cudnn: Option<Version>) -> String {
    let cudnn = cudnn.map_or("none".to_owned(), |version| version.to_string());
    format!(
        "# One failure a line: status, algorithm, class, case.\n\
         # With this file as --baseline, these failures do not fail a run.\n\
         {MAGIC} {VERSION}\ncudnn {cudnn}\n\n"
    )
}

pub(crate) fn read(path: &Path) -> Result<String, JournalError> {
    let text = File::open(path).and_then(|file| decode(file, LARGEST.0));
    text.map_err(JournalError::reading(path))
}

/// Calls `found` for each failure. A `cudnn` line holds for those after it, so files can be joined.
pub(super) fn parse(
    path: &Path,
    text: &str,
    mut found: impl FnMut(CaseKey, KnownFailure),
) -> Result<(), JournalError> {
    let (mut cudnn, mut names) = (None, Names::default());
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in lines.enumerate() {
        let error = |cause: String| {
            let cause = cause.chars().take(LONGEST_CAUSE).collect::<String>();
            JournalError::Refused(format!(
                "{}:{}: {}",
                path.display(),
                number + 1,
                printable(&cause)
            ))
        };
        if line.len() > LONGEST_LINE {
            return Err(error(format!("the line is longer than {LONGEST_LINE} bytes")));
        }
        let line = line.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{1a}".contains(c));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (first, rest) = word(line);
        match first.to_ascii_lowercase().as_str() {
            MAGIC => check_version(uncommented(rest)).map_err(error)?,
            "cudnn" if uncommented(rest).eq_ignore_ascii_case("none") => cudnn = None,
            "cudnn" => cudnn = Some(uncommented(rest).parse().map_err(error)?),
            status => {
                let status = status.parse().map_err(|_| error(not_a_status(first)))?;
                let (algo, case) = algo_and_case(rest, &mut names).map_err(error)?;
                let reach = remarks(rest).find_map(|word| word.strip_prefix(REACH)?.parse().ok());
                let needs_extremes = remarks(rest).any(|word| word == EXTREME);
                found(case, KnownFailure { status, algo, reach, needs_extremes, cudnn });
            }
        }
    }
    Ok(())
}

/// The words of a line's comment.
fn remarks(line: &str) -> impl Iterator<Item = String> {
    let comment = line.split_once('#').map_or("", |(_, comment)| comment);
    comment.split(|c: char| c.is_whitespace() || "#,;".contains(c)).map(str::to_ascii_lowercase)
}

fn check_version(text: &str) -> Result<(), String> {
    match text.parse::<u64>() {
        Ok(version) if version <= VERSION.into() => Ok(()),
        Ok(version) => Err(format!(
            "this file has format version {version}, from a newer convspec; this one reads {VERSION}"
        )),
        Err(_) => Err(format!("`{MAGIC}` must be followed by the format version, {VERSION}")),
    }
}

fn not_a_status(word: &str) -> String {
    let word: String = word.chars().take(40).collect();
    format!(
        "`{word}` is not a status such as `wrong` or `crash`; a baseline is a run's \
         {FAILURES_FILE}, with a status, an algorithm, a class and a case on each line"
    )
}

fn algo_and_case(text: &str, names: &mut Names) -> Result<(Algo, CaseKey), String> {
    let (mut algo, mut rest) = word(text);
    if let (true, Some(close)) = (algo.contains('('), text.find(')')) {
        (algo, rest) = (&text[..=close], text[close + 1..].trim_start());
    }
    if algo.is_empty() {
        return Err("an algorithm, a class and a case must follow the status".to_owned());
    }
    let algo = algo.to_ascii_lowercase().parse()?;
    let (class, rest) = class(rest)?;
    if class.starts_with("dir=") {
        return Err("the class of the test is missing before the case".to_owned());
    }
    Ok((algo, CaseKey::new(&class, names.of(uncommented(rest))?)))
}

fn class(text: &str) -> Result<(String, &str), String> {
    if !text.starts_with('"') {
        let (class, rest) = word(text);
        return Ok((class.to_owned(), rest));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match strings.next() {
        Some(Ok(class)) => Ok((class, &text[strings.byte_offset()..])),
        _ => Err("the quoted class has no closing quote, or a bad escape".to_owned()),
    }
}

/// Turns a case as it was typed into its name. A case's lines are neighbours, so the last is kept.
#[derive(Default)]
struct Names {
    typed: String,
    name: String,
}

impl Names {
    fn of(&mut self, typed: &str) -> Result<&str, String> {
        if !typed.contains('=') || typed.contains(['"', '{', '|']) {
            return Err("the line must end with a case's name, as `convspec list` prints it".into());
        }
        if typed != self.typed {
            let node = parse_case(typed)
                .map_err(|errors| errors.messages().take(1).collect::<String>())?;
            (self.typed, self.name) = (typed.to_owned(), node.case.to_string());
        }
        Ok(&self.name)
    }
}

fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn uncommented(text: &str) -> &str {
    text.split('#').next().unwrap_or(text).trim()
}

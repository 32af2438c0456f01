//! Streaming the records of a file that has one JSON value on each line.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    marker::PhantomData,
    path::{Path, PathBuf},
};

use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{FORMAT_VERSION, JournalError, upgrade};
use crate::plumbing::json_cause;

/// The lines of a file, but for blank ones and a last one that a kill or a full disk cut short.
#[derive(Debug)]
pub(super) struct Lines {
    pub path: PathBuf,
    pub reader: BufReader<File>,
    pub text: Vec<u8>,
    /// The current line's number, from 1.
    pub number: u64,
    /// The offset of the byte after the last whole line so far.
    pub end: u64,
}

impl Lines {
    pub fn open(path: PathBuf) -> Result<Self, JournalError> {
        let file = File::open(&path).map_err(JournalError::reading(&path))?;
        let reader = BufReader::with_capacity(1 << 16, file);
        Ok(Self { path, reader, text: Vec::new(), number: 0, end: 0 })
    }

    /// Moves to the next line, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool, JournalError> {
        loop {
            self.text.clear();
            let read = self.reader.read_until(b'\n', &mut self.text);
            let length = read.map_err(JournalError::reading(&self.path))?;
            if !self.text.ends_with(b"\n")
                && serde_json::from_slice::<IgnoredAny>(&self.text).is_err()
            {
                return Ok(false);
            }
            self.number += 1;
            self.end += length as u64;
            if !self.text.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }
}

/// The version and the entry of a line that starts as ours do, without parsing the rest.
pub(super) fn head(text: &[u8]) -> Option<(u64, u64)> {
    fn number_after<'a>(key: &[u8], text: &'a [u8]) -> Option<(u64, &'a [u8])> {
        let text = text.strip_prefix(key)?;
        let (digits, rest) = text.split_at(text.iter().position(|&byte| byte == b',')?);
        Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
    }
    let (version, rest) = number_after(b"{\"format_version\":", text)?;
    Some((version, number_after(b",\"entry\":", rest)?.0))
}

/// Reads a JSON value that starts on line `line` of `path`, unless its format is a newer one.
pub(super) fn parse<T: DeserializeOwned>(
    text: &[u8],
    path: &Path,
    line: u64,
) -> Result<T, JournalError> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }

    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_end();
    let damaged = |line, cause| JournalError::Damaged { path: path.to_owned(), line, cause };
    let string = str::from_utf8(text).map_err(|_| damaged(line, "it is not UTF-8".to_owned()))?;
    let version = head(text).map(|(version, _)| version).or_else(|| {
        let versioned = string.contains("\"format_version\"").then(|| serde_json::from_str(string));
        versioned?.ok().map(|Versioned { format_version }| format_version)
    });
    if let Some(version) = version.filter(|&version| version > FORMAT_VERSION.into()) {
        return Err(JournalError::Newer { path: path.to_owned(), version });
    }
    let read = match upgrade::marks_first_choices(string) {
        true => serde_json::from_str(string).and_then(|mut value| {
            upgrade::first_choices(&mut value);
            serde_json::from_value(value)
        }),
        false => serde_json::from_str(string),
    };
    read.map_err(|error| damaged(line + error.line().saturating_sub(1) as u64, json_cause(&error)))
}

/// The records of one file, in the order in which they were written.
#[derive(Debug)]
pub struct Records<T> {
    lines: Lines,
    /// How many there should be, until that has been checked.
    expected: Option<u64>,
    count: u64,
    record: PhantomData<fn() -> T>,
}

impl<T> Records<T> {
    pub(super) fn open(path: PathBuf) -> Result<Self, JournalError> {
        Ok(Self { lines: Lines::open(path)?, expected: None, count: 0, record: PhantomData })
    }

    /// The same, with an error at the end unless there were so many.
    pub(super) fn expecting(self, expected: Option<u64>) -> Self {
        Self { expected, ..self }
    }
}

impl<T: DeserializeOwned> Iterator for Records<T> {
    type Item = Result<T, JournalError>;

    fn next(&mut self) -> Option<Self::Item> {
        let lines = &mut self.lines;
        match lines.advance() {
            Ok(true) => {
                self.count += 1;
                Some(parse(&lines.text, &lines.path, lines.number))
            }
            Ok(false) => {
                let expected = self.expected.take().filter(|&expected| expected != self.count)?;
                let cause = format!("the run has {expected} cases, and it holds {}", self.count);
                let (path, line) = (lines.path.clone(), lines.number + 1);
                Some(Err(JournalError::Damaged { path, line, cause }))
            }
            Err(error) => Some(Err(error)),
        }
    }
}

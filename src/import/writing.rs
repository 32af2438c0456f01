//! Imported tests as spec text.

use std::{collections::HashMap, path::Path, sync::Arc};

use crate::compiler::{self, printable};

/// Settings that are written once, at the top, when every test has the same.
const SHARED: [&str; 10] =
    ["dir", "type", "layout", "mode", "compute", "math", "values", "algo", "repeat", "recorded"];

/// The longest run of settings that stays on its test's line.
const WIDTH: usize = 110;

/// One test. Its name and its suite's are spec text.
pub(super) struct Test {
    /// Its line in the foreign file.
    pub line: usize,
    pub suite: Option<Arc<str>>,
    pub name: String,
    pub settings: Vec<(String, String)>,
    pub comment: Option<String>,
}

impl Test {
    /// The most bytes that it can take in a spec, with every setting on an indented line.
    pub fn largest_size(&self) -> usize {
        let settings = self.settings.iter().map(|(key, value)| key.len() + value.len() + 10);
        let suite = self.suite.as_ref().map_or(0, |suite| suite.len());
        settings.sum::<usize>() + self.name.len() + suite + 32
    }

    /// Settings that would take more than `width` on one line get a line each.
    fn text(&self, shared: &[&(String, String)], width: usize) -> String {
        let own = self.settings.iter().filter(|setting| !shared.contains(setting));
        let own: Vec<_> = own.map(|(key, value)| format!("{key} = {value}")).collect();
        match own.join("  ") {
            line if line.len() <= width => format!("test {} {{ {line} }}", self.name),
            _ => format!("test {} {{\n{}\n}}", self.name, own.join("\n")),
        }
    }
}

/// The names in one block, each with the last number that was tried for it.
#[derive(Default)]
pub(super) struct Names(HashMap<String, usize>);

impl Names {
    /// `name` as spec text, with `_2`, `_3` and so on if it is taken.
    pub fn unique(&mut self, name: &str) -> String {
        let name = printable(name);
        let mut candidate = name.clone();
        while self.0.contains_key(&candidate) {
            let number = self.0.entry(name.clone()).and_modify(|number| *number += 1).or_default();
            candidate = format!("{name}_{number}");
        }
        self.0.insert(candidate.clone(), 1);
        let is_identifier = candidate.starts_with(|c: char| c.is_ascii_alphabetic())
            && candidate.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        // No keyword is this long or has an underscore.
        if is_identifier && (candidate.len() > 6 || candidate.contains('_')) {
            return candidate;
        }
        quoted(&candidate)
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The tests for people to read, under some lines of comment.
pub(super) fn readable(heading: &[String], gaps: &[String], tests: &[Test]) -> String {
    let mut text: String = heading.iter().map(|line| format!("# {}\n", printable(line))).collect();
    text.extend(gaps.iter().map(|gap| format!("gap = {}\n", quoted(&printable(gap)))));
    text += "\n";
    let everywhere = |setting: &&(String, String)| {
        SHARED.contains(&setting.0.as_str())
            && tests.iter().all(|test| test.settings.contains(setting))
    };
    let first = tests.iter().take(1).flat_map(|test| &test.settings);
    let shared: Vec<_> = first.filter(everywhere).collect();
    text.extend(shared.iter().map(|(key, value)| format!("{key} = {value}\n")));
    for block in tests.chunk_by(|a, b| a.suite == b.suite) {
        let (open, close) = brackets(&block[0]);
        text += &format!("\n{open}\n");
        for test in block {
            text.extend(test.comment.iter().map(|comment| format!("# {comment}\n")));
            text += &(test.text(&shared, WIDTH) + "\n");
        }
        text += &format!("{close}\n");
    }
    formatted(text)
}

/// The tests, each on its own line of the foreign file.
pub(super) fn aligned(tests: &[Test]) -> String {
    let (mut text, mut line) = (String::new(), 1);
    for block in tests.chunk_by(|a, b| a.suite == b.suite) {
        let (open, close) = brackets(&block[0]);
        text += &format!("{open} ");
        for test in block {
            text += &"\n".repeat(test.line.saturating_sub(line));
            line = line.max(test.line);
            text += &(test.text(&[], usize::MAX) + " ");
        }
        text += &format!("{close} ");
    }
    text
}

/// Specs as suites that are named after their paths.
pub(super) fn suites<'a>(specs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut names = Names::default();
    let suite = |(path, spec): (&str, &str)| {
        let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        format!("suite {} {{\n{spec}}}\n\n", names.unique(&stem))
    };
    formatted(specs.map(suite).collect())
}

fn brackets(test: &Test) -> (String, &'static str) {
    test.suite.as_ref().map_or((String::new(), ""), |suite| (format!("suite {suite} {{"), "}"))
}

/// The layout is only for looks, so text that is too large for the formatter stays as it is.
fn formatted(text: String) -> String {
    compiler::format(&text).unwrap_or(text)
}

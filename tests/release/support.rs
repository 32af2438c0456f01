//! A copy of the released files to work in, and ways to read them.

use std::{fs, path::Path};

use convspec::journal::{CaseRecord, Journal};

use crate::common::{Ran, Sandbox};

/// The faults that were planted in `failed` and in the shards.
pub const PLANTS: &str = r#"[{"fault": "off_by_one", "algo": "im2col", "seed": 1},
    {"fault": "abort", "algo": "direct", "seed": 4}]"#;

/// A sandbox that holds all that a release stored.
pub fn released(commit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release").join(commit),
        &sandbox.path(""),
    );
    sandbox
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to);
        } else {
            fs::write(to, fs::read(from).unwrap()).unwrap();
        }
    }
}

pub fn convspec(sandbox: &Sandbox, words: &str) -> Ran {
    planted(sandbox, "[]", words)
}

pub fn planted(sandbox: &Sandbox, plants: &str, words: &str) -> Ran {
    sandbox.run_planted(plants, &words.split_whitespace().collect::<Vec<_>>())
}

pub fn journal(sandbox: &Sandbox, folder: &str) -> Journal {
    Journal::open(&sandbox.path(folder)).unwrap()
}

/// A run's results, in entry order.
pub fn records(sandbox: &Sandbox, folder: &str) -> Vec<CaseRecord> {
    let mut records: Vec<_> =
        journal(sandbox, folder).results().unwrap().map(Result::unwrap).collect();
    records.sort_by_key(|record| record.entry);
    records
}

/// The lines of a run's `failures.txt` that name a failure, sorted, with single spaces and no reach.
pub fn failures(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let text = sandbox.read(&format!("{folder}/failures.txt"));
    let lines = text.lines().filter(|line| line.contains("input="));
    let lines = lines.filter_map(|line| line.split("# reach=").next());
    let mut lines: Vec<_> =
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    lines.sort();
    lines
}

/// How many test cases a run's JUnit has, and how many of them are red.
pub fn junit(sandbox: &Sandbox, folder: &str) -> (usize, usize) {
    let text = sandbox.read(&format!("{folder}/junit.xml"));
    let document = roxmltree::Document::parse(&text).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    (count("testcase"), count("failure") + count("error"))
}

/// Asserts that `today` has every value of `stored`. Its objects may have more keys.
#[track_caller]
pub fn assert_holds(today: &serde_json::Value, stored: &serde_json::Value, at: &str) {
    use serde_json::Value::{Array, Object};
    match (today, stored) {
        (Object(_), Object(stored)) => {
            for (key, value) in stored {
                assert_holds(&today[key], value, &format!("{at}.{key}"));
            }
        }
        (Array(today), Array(stored)) if today.len() == stored.len() => {
            for (index, (today, stored)) in today.iter().zip(stored).enumerate() {
                assert_holds(today, stored, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(today, stored, "{at}"),
    }
}

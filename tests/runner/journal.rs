//! Reading a run's folder, whole or damaged, and replacing its files.

use std::{fs, io, io::Write};

use convspec::{
    journal::{Journal, JournalError, JournalWriter, RunRecord},
    outcome::Work,
    plumbing::replace_file,
};

use crate::{
    common::{Sandbox, wait_until},
    support::{convspec, sandbox},
};

/// For each entry, how many records it has.
fn counts(sandbox: &Sandbox, results: &str) -> Result<Vec<usize>, JournalError> {
    sandbox.write("r/results.jsonl", results);
    let entries = Journal::open(&sandbox.path("r"))?.entries()?;
    entries.map(|entry| entry.map(|(_, records)| records.len())).collect()
}

#[test]
fn results_come_in_entry_order_and_damage_is_named() {
    let sandbox = sandbox(3);
    convspec(&sandbox, "", "run s.conv --device cpu --out r").exits(0);
    let journal = sandbox.read("r/results.jsonl");
    let [a, b, c] = journal.lines().collect::<Vec<_>>()[..] else { panic!("{journal}") };
    let sorted_keys = serde_json::from_str::<serde_json::Value>(a).unwrap().to_string();

    for (results, expected) in [
        (format!("{c}\n{a}\n{c}\n"), [1, 0, 2]),
        (format!("{a}\n{}", &b[..b.len() - 1]), [1, 0, 0]),
        (format!("{a}\n\0\0\0\0"), [1, 0, 0]),
        (format!("\u{feff}{b}\r\n\r\n{sorted_keys}"), [1, 1, 0]),
    ] {
        assert_eq!(counts(&sandbox, &results).unwrap(), expected, "{results}");
    }
    for (results, cause) in [
        (format!("{a}\n{}\n{c}\n", &b[..60]), "results.jsonl:2: the file is damaged"),
        (a.replace("\"entry\":0", "\"entry\":9"), "for no case"),
        (a.replace("seed=1", "seed=9"), "for no case"),
        (a.replace("\"format_version\":1", "\"format_version\":2"), "format version 2"),
        ("{\"new\": [], \"format_version\": 3}\n".to_owned(), "format version 3"),
    ] {
        let error = counts(&sandbox, &results).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_replacement_that_fails_leaves_the_old_file_and_no_draft() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("report");
    replace_file(&path, |out| out.write_all(b"old")).unwrap();
    let failed = replace_file(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(sandbox.read("report"), "old");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_hunts_journal_grows_and_survives_a_torn_line_in_either_file() {
    let sandbox = sandbox(3);
    convspec(&sandbox, "", "run s.conv --device cpu --out r").exits(0);
    let journal = Journal::open(&sandbox.path("r")).unwrap();
    let entries: Vec<_> = journal.entries().unwrap().map(Result::unwrap).collect();
    let run = RunRecord { work: Work::Hunt, selected: None, ..journal.run };
    for torn in ["selected.jsonl", "results.jsonl"] {
        let (folder, file) = (sandbox.path(torn), format!("{torn}/{torn}"));
        let mut writer = JournalWriter::claim(&folder).unwrap();
        writer.start(&run, [], &()).unwrap();
        for (selected, records) in &entries {
            writer.add(selected, &records[0]).unwrap();
        }
        let text = sandbox.read(&file);
        sandbox.write(&file, &text[..text.len() - 20]);
        drop(writer);
        // A child that another test is starting holds the lock for a moment.
        let mut reopened = None;
        wait_until(|| {
            reopened = JournalWriter::reopen(&folder).ok();
            reopened.is_some()
        });
        let (mut writer, hunt) = reopened.unwrap();
        let read = || hunt.entries().unwrap().map(Result::unwrap).collect::<Vec<_>>();
        assert_eq!(read(), entries[..2]);
        writer.add(&entries[2].0, &entries[2].1[0]).unwrap();
        assert_eq!(read(), entries);
    }
}

//! Spec text gives the cases that it gave, or its stopped runs and its shards would not fit.

use crate::support::{convspec, journal, released};

#[test]
fn draws_samples_and_covering_arrays_give_the_same_cases_in_the_same_order() {
    let sandbox = released("4365d99");
    assert_eq!(convspec(&sandbox, "list words.conv").exits(0).stdout, sandbox.read("words.txt"));
}

#[test]
fn each_shard_has_the_same_fingerprint_and_entries() {
    let sandbox = released("4365d99");
    let shard = |index| {
        // The selection is written first, and a floor run is incomplete wherever it is cut.
        let run = format!("run words.conv --device cpu --shard {index}/3 --out {index}");
        convspec(&sandbox, &format!("{run} --floor --max-time 1ms")).exits(4);
        let journal = journal(&sandbox, &format!("{index}"));
        let entries = journal.selected().unwrap().map(|line| line.unwrap().entry.to_string());
        format!("{} {}\n", journal.run.fingerprint, entries.collect::<Vec<_>>().join(" "))
    };
    assert_eq!([0, 1, 2].map(shard).concat(), sandbox.read("words-shards.txt"));
}

#[test]
fn a_recorded_spec_gives_the_same_cases_and_runs() {
    let sandbox = released("06d4404");
    let listed = convspec(&sandbox, "list recorded.conv").exits(0).stdout;
    assert_eq!(listed, sandbox.read("recorded.txt"));
    convspec(&sandbox, "run recorded.conv --device cpu").exits(0);
}

//! A bench run and the registry that it filled.

use std::fs;

use convspec::outcome::Choice;
use serde_json::Value;

use crate::support::{assert_holds, convspec, junit, planted, records, released};

const PLAIN: &str = "layers.conv --filter plain --device cpu --memory-limit 64";

#[test]
fn tuned_takes_the_stored_winner_and_times_nothing() {
    let sandbox = released("4365d99");
    let before = sandbox.read("registry.jsonl");
    // A new tuning would pass over this engine.
    let plants = r#"[{"fault": "off_by_one", "algo": "im2col"}]"#;
    let run = format!("run {PLAIN} --set algo=tuned --registry registry.jsonl --out tuned");
    planted(&sandbox, plants, &run).exits(1);
    let checks = records(&sandbox, "tuned").into_iter().flat_map(|record| record.checks);
    assert_eq!(
        checks.map(|c| (c.algo.to_string(), c.chosen_by, c.timing)).collect::<Vec<_>>(),
        vec![("im2col".to_owned(), vec![Choice::Tuned], None); 3]
    );
    assert_eq!(sandbox.read("registry.jsonl"), before);
}

#[test]
fn a_bench_is_reported_with_the_same_figures() {
    let sandbox = released("4365d99");
    let figures = || serde_json::from_str::<Value>(&sandbox.read("bench/bench.json")).unwrap();
    let stored = figures();
    fs::remove_file(sandbox.path("bench/bench.json")).unwrap();
    convspec(&sandbox, "report bench").exits(0);
    assert_holds(&figures(), &stored, "bench.json");
    assert_eq!(junit(&sandbox, "bench"), (3, 0));
}

#[test]
fn a_bench_of_today_is_held_against_it() {
    let sandbox = released("4365d99");
    convspec(&sandbox, &format!("bench {PLAIN} --registry new.jsonl --out today")).exits(0);
    convspec(&sandbox, "diff bench today").exits(0).says("of 3 cases timed in both");
}

#[test]
fn a_diff_finds_a_slowdown_in_its_times() {
    let (sandbox, slower) = (released("4365d99"), released("4365d99"));
    let results = slower.read("bench/results.jsonl");
    slower.write("bench/results.jsonl", results.replace(":2.934,", ":2934.0,"));
    let new = slower.path("bench");
    let ran = sandbox.run(&["diff", "bench", new.to_str().unwrap(), "--max-slowdown", "10%"]);
    ran.exits(1).says("of 3 cases timed in both, 1 slower and 0 faster");
}

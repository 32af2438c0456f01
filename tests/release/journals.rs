//! Runs' folders in format 1.

use convspec::{Ending, Status, outcome::Cause};
use serde::Serialize;
use serde_json::Value;

use crate::{
    common::Sandbox,
    support::{assert_holds, convspec, failures, journal, junit, planted, records, released},
};

/// Goes through text, as a file does, so that an `f32` keeps its short form.
fn written(record: &impl Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap()
}

fn stored(sandbox: &Sandbox, name: &str) -> Value {
    // That mark has moved to `first_choice_of`.
    let text = sandbox.read(name).replace(r#","chosen_by":["heuristic"]"#, "");
    serde_json::Deserializer::from_str(&text).into_iter::<Value>().map(Result::unwrap).collect()
}

#[test]
fn every_stored_value_is_read() {
    let sandbox = released("4365d99");
    for folder in
        ["stopped", "failed", "shard-0", "shard-1", "unsupported", "floor", "bench", "gpu"]
    {
        let journal = journal(&sandbox, folder);
        let selected: Vec<_> = journal.selected().unwrap().map(Result::unwrap).collect();
        let results: Vec<_> = journal.results().unwrap().map(Result::unwrap).collect();
        for (file, read) in [
            ("run.json", written(&[&journal.run])),
            ("selected.jsonl", written(&selected)),
            ("results.jsonl", written(&results)),
        ] {
            let name = format!("{folder}/{file}");
            assert_holds(&read, &stored(&sandbox, &name), &name);
        }
    }
}

#[test]
fn a_stopped_run_gets_only_its_missing_cases() {
    let sandbox = released("4365d99");
    let before = sandbox.read("stopped/results.jsonl");
    // This would show in any case that ran again.
    let plants = r#"[{"fault": "refuses", "algo": "direct"}]"#;
    planted(&sandbox, plants, "resume stopped").exits(1).says("4 cases to run");

    assert!(sandbox.read("stopped/results.jsonl").starts_with(&before));
    let results = records(&sandbox, "stopped");
    let statuses: Vec<_> = results.iter().map(|r| format!("{} {}", r.entry, r.status)).collect();
    assert_eq!(
        statuses.join(", "),
        "0 wrong, 1 wrong, 2 rejected, 3 pass, 4 rejected, 5 pass, 6 rejected, 7 rejected"
    );
    let whole = records(&sandbox, "failed");
    assert!(results.iter().map(|r| &r.name).eq(whole.iter().map(|r| &r.name)));
    let run = journal(&sandbox, "stopped").run;
    assert_eq!((run.ending, run.devices[0].memory_limit.0), (Some(Ending::Finished), 64 << 20));
    assert_eq!(junit(&sandbox, "stopped"), (8, 6));
}

#[test]
fn shards_merge_into_the_whole_run() {
    let sandbox = released("4365d99");
    convspec(&sandbox, "report shard-0 shard-1 --out merged").exits(1);
    assert_eq!(junit(&sandbox, "merged"), (8, 4));
    assert_eq!(failures(&sandbox, "merged"), failures(&sandbox, "failed"));
}

#[test]
fn a_released_shard_merges_with_one_of_today() {
    let sandbox = released("4365d99");
    convspec(&sandbox, "run layers.conv --device cpu --shard 1/2 --out today").exits(0);
    convspec(&sandbox, "report shard-0 today --out merged").exits(1).says("2 failed, 6 passed");
    assert_eq!(junit(&sandbox, "merged"), (8, 2));
    assert_eq!(failures(&sandbox, "merged"), failures(&sandbox, "shard-0"));
}

#[test]
fn each_meaning_of_unsupported_gets_its_cause() {
    let sandbox = released("4365d99");
    // A floor run judges nothing, so no one journal can have both of the last causes.
    for (folder, last) in [("unsupported", Cause::NotJudged), ("floor", Cause::OnlyTimed)] {
        let checks = records(&sandbox, folder).into_iter().flat_map(|record| record.checks);
        let causes = [Cause::Declined, Cause::Skipped, Cause::OverWorkspace, last];
        assert_eq!(
            checks.map(|check| (check.status, check.cause)).collect::<Vec<_>>(),
            causes.map(|cause| (Status::Unsupported, Some(cause)))
        );
        convspec(&sandbox, &format!("report {folder}")).exits(4);
    }
}

#[test]
fn a_run_on_a_gpu_is_reported_as_it_was() {
    let sandbox = released("4365d99");
    let results = records(&sandbox, "gpu");
    let checks: Vec<_> = results.iter().flat_map(|record| &record.checks).collect();
    let count = |status| checks.iter().filter(|check| check.status == status).count();
    assert_eq!([Status::Wrong, Status::Pass, Status::Unsupported].map(count), [6, 298, 36]);
    assert_eq!(checks.iter().filter(|check| check.cause == Some(Cause::Declined)).count(), 36);

    convspec(&sandbox, "report gpu --out again")
        .exits(1)
        .says("12 cases: 2 failed, 10 passed")
        .says("NVIDIA H100 80GB HBM3 (sm 90), cuDNN 9.14.0");
    assert_eq!(junit(&sandbox, "again"), (12, 2));
    assert_eq!(failures(&sandbox, "again"), failures(&sandbox, "gpu"));
    convspec(&sandbox, "report gpu --out known --baseline gpu/failures.txt").exits(0);
}

#[test]
fn a_stopped_shard_resumes_and_merges_with_its_sibling() {
    let sandbox = released("06d4404");
    convspec(&sandbox, "resume shard-0").exits(0).says("10 cases to run");
    convspec(&sandbox, "report shard-0 shard-1 --out all").says("24 cases: 24 passed");
}

//! Merging the folders of shards.

use convspec::{
    journal::{FORMAT_VERSION, HuntRecord, RunRecord, Shard},
    oracle::Passes,
    outcome::Work,
};

use crate::{
    common::Sandbox,
    fixture::{Run, gpu, junit, marks},
};

const CASES: [&str; 4] = ["gemm:pass", "gemm:pass", "gemm:pass", "gemm:wrong"];

fn shard(index: u32) -> Run {
    let mut run = Run::of(&CASES).with(|run| run.shard = Some(Shard { index, total: 2 }));
    run.selected.retain(|selected| selected.entry % 2 == index);
    run.results.retain(|record| record.entry % 2 == index);
    run
}

fn two_shards(change: impl FnOnce(&mut RunRecord)) -> Sandbox {
    let sandbox = Sandbox::new();
    shard(0).write(&sandbox, "a");
    shard(1).with(change).write(&sandbox, "b");
    sandbox
}

#[test]
fn merged_shards_report_as_the_whole_run_and_can_stand_for_it() {
    let sandbox = two_shards(|_| {});
    Run::of(&CASES).write(&sandbox, "whole");
    sandbox.run(&["report", "whole"]).exits(1);
    sandbox.run(&["report", "b", "a", "./a", "--out", "merged"]).exits(1).says("4 cases");
    let tests =
        |file| junit(&sandbox, file).into_iter().map(|t| (t.name, t.mark)).collect::<Vec<_>>();
    assert_eq!(tests("merged/junit.xml"), tests("whole/junit.xml"));

    std::fs::remove_dir_all(sandbox.path("a")).unwrap();
    sandbox.run(&["report", "merged"]).exits(1).says("4 cases");
    sandbox.run(&["diff", "whole", "merged"]).exits(0).says("4 cases ran in both");
    sandbox.run(&["report", "b", "--out", "merged"]).exits(1);
    sandbox.run(&["report", "merged"]).exits(1).says("4 cases");
}

#[test]
fn a_missing_shard_is_named_and_not_green() {
    let sandbox = two_shards(|_| {});
    sandbox.run(&["report", "a", "--out", "merged"]).exits(4).says("Missing shard: 1/2");
    assert_eq!(marks(&sandbox, "merged/junit.xml"), ["pass", "pass", "error"]);
}

#[test]
fn folders_of_different_runs_are_refused() {
    let refused = |why: &str, change: fn(&mut RunRecord)| {
        let sandbox = two_shards(change);
        sandbox.run(&["report", "a", "b", "--out", "merged"]).exits(2).says(why);
        assert!(!sandbox.path("merged").exists());
    };
    refused("different specs", |run| run.fingerprint = "other".into());
    refused("cuDNN 9.14.0 and the other on cuDNN 9.9.0", |run| run.devices = vec![gpu(0, "9.9")]);
    refused("--passes", |run| run.passes = Passes::Real);
    refused("both are shard 0/2", |run| run.shard = Some(Shard { index: 0, total: 2 }));
    refused("the other of 3", |run| run.shard = Some(Shard { index: 1, total: 3 }));
    refused("not both shards", |run| run.shard = None);
}

#[test]
fn another_runs_reports_are_not_overwritten() {
    let sandbox = two_shards(|_| {});
    sandbox.run(&["report", "a", "--out", "b"]).exits(2).says("b holds another run");
    sandbox.run(&["diff", "a", "b", "--out", "b"]).exits(2).says("b holds a run");
}

#[test]
fn hunts_merge_unless_they_drew_the_same_cases() {
    let sandbox = Sandbox::new();
    let hunt = |out: &str, seed, shard| {
        let run = Run::of(&["gemm:wrong"]).with(|run| (run.work, run.shard) = (Work::Hunt, shard));
        run.write(&sandbox, out);
        let totals = HuntRecord { format_version: FORMAT_VERSION, seed, ..HuntRecord::default() };
        sandbox.write(&format!("{out}/hunt.json"), serde_json::to_string(&totals).unwrap());
        sandbox.write(&format!("{out}/faults.conv"), "");
        sandbox.write(&format!("{out}/kernels.txt"), out);
    };
    hunt("a", 1, None);
    hunt("b", 2, None);
    hunt("c", 2, Some(Shard { index: 1, total: 2 }));
    hunt("d", 1, None);
    sandbox.run(&["report", "a", "b", "d", "--out", "m"]).exits(2).says("with --seed 1");
    sandbox.run(&["report", "a", "b", "c", "--out", "m"]).exits(1);
    for (copy, original) in [("seed-1-all", "a"), ("seed-2-all", "b"), ("seed-2-1-of-2", "c")] {
        for file in ["hunt.json", "faults.conv", "kernels.txt", "results.jsonl"] {
            let kept = sandbox.read(&format!("m/shards/{copy}/{file}"));
            assert_eq!(kept, sandbox.read(&format!("{original}/{file}")));
        }
    }
    assert!(!sandbox.run(&["report", "m"]).exits(1).stdout.contains("Missing"));
}

#[test]
fn whole_runs_on_different_models_merge_and_each_is_kept() {
    let sandbox = Sandbox::new();
    Run::of(&["gemm:pass"; 4]).write(&sandbox, "a");
    Run::of(&CASES).with(|run| run.devices[0].info.model = "Other GPU".into()).write(&sandbox, "b");
    sandbox.run(&["report", "a", "b", "--out", "merged"]).exits(1).says("4 cases");
    sandbox.run(&["report", "b", "a", "--out", "merged"]).exits(1);
    assert_eq!(sandbox.path("merged/shards").read_dir().unwrap().count(), 2);
    sandbox.run(&["report", "merged"]).exits(1).says("Other GPU").says("Test GPU");
    assert_eq!(marks(&sandbox, "merged/junit.xml"), ["pass", "pass", "pass", "failure"]);
}

#[test]
fn another_cublaslt_does_not_merge_and_is_named_by_diff() {
    let with = |version: &'static str| {
        move |run: &mut RunRecord| {
            let libraries = run.devices[0].info.libraries.as_mut().unwrap();
            let file = libraries.cublaslt.insert(libraries.cudnn.clone());
            file.version = version.parse().unwrap();
        }
    };
    let sandbox = two_shards(with("13.1.0"));
    shard(0).with(with("13.2.0")).write(&sandbox, "other");
    sandbox.run(&["report", "other", "b", "--out", "merged"]).exits(2).says("cuBLASLt");

    Run::of(&["gemm:pass"; 4]).with(with("13.1.0")).write(&sandbox, "old");
    Run::of(&CASES).with(with("13.2.0")).write(&sandbox, "new");
    sandbox.run(&["diff", "old", "new", "--out", "d"]).exits(1).says("cuBLASLt 13.2.0");
    let json: serde_json::Value = sandbox.read("d/diff.json").parse().unwrap();
    assert_eq!([&json["conclusion"], &json["old"]["cublaslt"]], ["failed", "13.1.0"]);
    assert_eq!([&json["changes"]["newly_failing"], &json["faults"][0]["new"]["cases"]], [1, 1]);
}

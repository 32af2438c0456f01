//! A hunt's folder outlives a kill, goes on, and merges.

use std::{fs, process::Stdio, thread, time::Duration};

use crate::{
    STRAY_WRITE, WIDE_PADDING, cases, common::with_enough_time, faults, hunt, plants, sandbox,
};

#[test]
fn a_fault_is_on_disk_at_once_and_a_killed_hunt_goes_on() {
    let (sandbox, planted) = (sandbox(), plants(&[WIDE_PADDING]));
    let args = [
        "hunt",
        "space.conv",
        "--device",
        "cpu",
        "--max-time",
        "10m",
        "--seed",
        "1",
        "--out",
        "out",
    ];
    let mut command = sandbox.command(&args);
    let mut hunting =
        command.env("CONVSPEC_PLANT", &planted).stderr(Stdio::null()).spawn().unwrap();
    let report = sandbox.path("out/faults/wrong_pad_from_4/report.md");
    while !report.exists() {
        assert_eq!(hunting.try_wait().unwrap(), None, "it ended without the fault");
        thread::sleep(Duration::from_millis(20));
    }
    hunting.kill().unwrap();
    hunting.wait().unwrap();
    assert!(fs::read_to_string(report).unwrap().contains("input=1x1x1 filter=1x1x1 pad=4"));
    sandbox.run(&["report", "out"]).exits(1).says("wrong_pad_from_4");

    sandbox.run(&["resume", "out"]).exits(2).says("--max-time");
    let before = cases(&sandbox, "out");
    with_enough_time(Duration::from_secs(1), |time| {
        let time = humantime::format_duration(time).to_string();
        sandbox.run_planted(&planted, &["resume", "out", "--max-time", &time]).exits(1);
        (cases(&sandbox, "out") > before + 50).then_some(())
    });
    let found = faults(&sandbox, "out");
    assert_eq!(found.len(), 1, "{found:?}");
    assert!(found[0]["checks"].as_u64() > Some(1));
}

#[test]
fn the_hunts_of_two_machines_merge_into_one_list() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "one", &["--seed", "1", "--shard", "0/2"], (0, 1));
    hunt(&sandbox, &[WIDE_PADDING, STRAY_WRITE], "two", &["--seed", "1", "--shard", "1/2"], (0, 2));
    sandbox.run(&["report", "one", "two", "--out", "all"]).exits(1);
    assert_eq!(faults(&sandbox, "all").len(), 2);
    assert_eq!(sandbox.read("all/faults.conv").matches("\nfault ").count(), 2);
}

#[test]
fn a_crash_that_was_blamed_counts_although_its_case_never_ends() {
    let planted = r#"[{"fault": "abort", "algo": "im2col"},
        {"fault": "hang", "algo": "direct", "seconds": 600}]"#;
    let sandbox = sandbox();
    // Here `im2col` is the first choice, and so runs first.
    sandbox.write("space.conv", "input = [1..6, 2, 5]  filter = 2x2x3");
    with_enough_time(Duration::from_secs(2), |time| {
        let _ = fs::remove_dir_all(sandbox.path("out"));
        let time = humantime::format_duration(time).to_string();
        let args = ["hunt", "space.conv", "--device", "cpu", "--max-time", &time, "--out", "out"];
        sandbox.run_planted(planted, &args);
        sandbox.read("out/results.jsonl").contains(r#""status":"crash""#).then_some(())
    });
    sandbox.run(&["report", "out"]).exits(1);
}

#[test]
fn fail_fast_waits_for_a_fault_that_this_start_has_found() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "out", &["--seed", "1"], (0, 1));
    sandbox.run(&["resume", "out", "--max-time", "1s", "--fail-fast"]).exits(1);
    assert_eq!(crate::read_json(&sandbox, "out/run.json")["ending"], "max_time");
}

#[test]
fn a_name_that_is_not_fit_for_a_folder_is_refused() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "out", &["--seed", "1"], (0, 1));
    let renamed =
        sandbox.read("out/faults.conv").replace("fault wrong_pad_from_4", r#"fault "../x""#);
    sandbox.write("out/faults.conv", renamed);
    sandbox.run(&["report", "out"]).exits(2).says("letters, digits");
}

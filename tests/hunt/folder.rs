//! A hunt's folder outlives a kill, goes on, and merges.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{STRAY_WRITE, WIDE_PADDING, cases, common::wait_until, faults, hunt, plants, sandbox};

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
    wait_until(|| report.exists());
    hunting.kill().unwrap();
    hunting.wait().unwrap();
    assert!(fs::read_to_string(report).unwrap().contains("input=1x1x1 filter=1x1x1 pad=4"));
    sandbox.run(&["report", "out"]).exits(1).says("wrong_pad_from_4");

    sandbox.run(&["resume", "out"]).exits(2).says("--max-time");
    let before = cases(&sandbox, "out");
    sandbox.run_planted(&planted, &["resume", "out", "--cases", "200"]).exits(1);
    assert_eq!(cases(&sandbox, "out"), before + 200);
    let found = faults(&sandbox, "out");
    assert_eq!(found.len(), 1, "{found:?}");
    assert!(found[0]["checks"].as_u64() > Some(1));
}

#[test]
fn the_hunts_of_two_machines_merge_into_one_list() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "one", &["--seed", "1", "--shard", "0/2"], 400);
    hunt(&sandbox, &[WIDE_PADDING, STRAY_WRITE], "two", &["--seed", "1", "--shard", "1/2"], 400);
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
    let mut command =
        sandbox.command(&["hunt", "space.conv", "--device", "cpu", "--cases", "9", "--out", "out"]);
    let mut hunting = command
        .env("CONVSPEC_PLANT", planted)
        .stderr(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // The worker is lost once among others and once alone, and then hangs.
    let said = BufReader::new(hunting.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.into_iter().any(|line| line.contains("im2col crashed on")));
    kill_process(Pid::from_child(&hunting), Signal::TERM).unwrap();
    hunting.wait().unwrap();
    assert!(sandbox.read("out/results.jsonl").contains(r#""status":"crash""#));
    sandbox.run(&["report", "out"]).exits(1);
}

#[test]
fn fail_fast_waits_for_a_fault_that_this_start_has_found() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "out", &["--seed", "1"], 400);
    sandbox.run(&["resume", "out", "--cases", "20", "--fail-fast"]).exits(1);
    assert_eq!(crate::read_json(&sandbox, "out/run.json")["ending"], "finished");
}

#[test]
fn a_name_that_is_not_fit_for_a_folder_is_refused() {
    let sandbox = sandbox();
    hunt(&sandbox, &[WIDE_PADDING], "out", &["--seed", "1"], 400);
    let renamed =
        sandbox.read("out/faults.conv").replace("fault wrong_pad_from_4", r#"fault "../x""#);
    sandbox.write("out/faults.conv", renamed);
    sandbox.run(&["report", "out"]).exits(2).says("letters, digits");
}

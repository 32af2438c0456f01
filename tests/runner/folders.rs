//! Nothing that a command did not write is lost, and a run answers only for its own folder.

use std::{fs, os::unix::fs::symlink};

use rustix::process::Signal;

use crate::{
    common::{Ran, Sandbox, wait_until},
    support::{Background, STUCK, command, convspec, records, sandbox, signal},
};

const RUN: &str = "run s.conv --device cpu";
const WRONG: &str = r#"{"fault": "off_by_one"}"#;

fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    Ran::from(&mut sandbox.shell("sh", script))
}

#[test]
fn a_users_files_are_neither_removed_nor_overwritten() {
    let sandbox = sandbox(1);
    for name in ["mine/bench.json", "mine/junit-001.xml"] {
        sandbox.write(name, "mine");
    }
    convspec(&sandbox, "", &format!("{RUN} --out mine")).exits(0);
    convspec(&sandbox, "", "report mine").exits(0);
    assert_eq!(sandbox.read("mine/bench.json") + &sandbox.read("mine/junit-001.xml"), "minemine");

    let bench = "bench s.conv --device cpu --registry registry.jsonl";
    for (words, name) in [
        (RUN, "plan.json"),
        (RUN, "junit.xml"),
        (RUN, "failures.txt"),
        (bench, "bench.json"),
        ("report mine", "summary.md"),
    ] {
        let path = format!("with-{name}/{name}");
        sandbox.write(&path, "mine");
        convspec(&sandbox, "", &format!("{words} --out with-{name}")).exits(2).says(&path);
        assert_eq!(sandbox.read(&path), "mine");
    }
    sandbox.write("kept/failures.txt", "");
    convspec(&sandbox, "", &format!("{RUN} --out kept --baseline kept/failures.txt")).exits(0);
}

#[test]
fn our_own_stale_junit_is_removed() {
    let sandbox = sandbox(1);
    convspec(&sandbox, "", &format!("{RUN} --out r")).exits(0);
    sandbox.write("r/junit-002.xml", sandbox.read("r/junit.xml"));
    convspec(&sandbox, "", "report r").exits(0);
    assert!(!sandbox.path("r/junit-002.xml").exists());
}

#[test]
fn no_flag_writes_over_a_journal() {
    let sandbox = sandbox(2);
    convspec(&sandbox, "", &format!("{RUN} --out r")).exits(0);
    symlink("r/results.jsonl", sandbox.path("link")).unwrap();
    symlink("new/run.json", sandbox.path("dangling")).unwrap();
    for words in [
        "report r --errata r/results.jsonl".to_owned(),
        "report r --errata link".to_owned(),
        format!("{RUN} --gtest_output=xml:r/plan.json"),
        format!("{RUN} --out new --gtest_output=xml:new/x/../results.jsonl"),
        format!("{RUN} --out new --gtest_output=xml:dangling"),
        "bench s.conv --device cpu --out new --registry new/results.jsonl".to_owned(),
    ] {
        convspec(&sandbox, "", &words).exits(2).says("a file of a run");
    }
    assert!(!sandbox.path("new").exists());
    convspec(&sandbox, "", "resume r").exits(0).says("0 cases to run");
}

#[test]
fn a_copy_is_resumed_without_touching_the_original() {
    let sandbox = sandbox(2);
    convspec(&sandbox, "", &format!("{RUN} --out r --gtest_output=xml:r/x/all.xml")).exits(0);
    sandbox.write("r/x/all.xml", "as it was");
    shell(&sandbox, "cp -r r copy && cp -r r released").exits(0);
    let mut plan: serde_json::Value = serde_json::from_str(&sandbox.read("r/plan.json")).unwrap();
    plan.as_object_mut().unwrap().remove("folder").unwrap();
    sandbox.write("released/plan.json", plan.to_string());
    for copy in ["copy", "released"] {
        convspec(&sandbox, "", &format!("resume {copy}")).exits(0);
        assert_eq!(sandbox.read(&format!("{copy}/x/all.xml")).matches("<testcase ").count(), 2);
    }
    assert_eq!(sandbox.read("r/x/all.xml"), "as it was");
}

#[test]
fn a_run_that_could_not_keep_its_baseline_is_no_run() {
    let sandbox = sandbox(1);
    convspec(&sandbox, WRONG, &format!("{RUN} --out old")).exits(1);
    sandbox.write("long.txt", sandbox.read("old/failures.txt") + &"# comment\n".repeat(20_000));
    let words = format!("{RUN} --out r --baseline long.txt");
    shell(&sandbox, &format!("ulimit -f 64; convspec {words}")).exits(3).says("baseline-used.txt");
    convspec(&sandbox, WRONG, "resume r").exits(2).says("holds no run");
    convspec(&sandbox, WRONG, &words).exits(0);
}

#[test]
fn the_reports_are_written_although_standard_output_is_full() {
    let sandbox = sandbox(1);
    shell(&sandbox, &format!("convspec {RUN} --out r --timings >/dev/full")).exits(3);
    assert!(sandbox.read("r/junit.xml").contains("<testcase "));
}

#[test]
fn a_run_whose_folder_was_reused_leaves_it_alone() {
    let sandbox = sandbox(4);
    let first = Background::start(&sandbox, STUCK, &format!("{RUN} --out r"));
    wait_until(|| sandbox.path("r/run.json").exists());
    first.freeze();
    fs::remove_dir_all(sandbox.path("r")).unwrap();
    convspec(&sandbox, "", &format!("{RUN} --filter seed=1 --out r")).exits(0);
    let before = sandbox.read("r/run.json");
    signal(first.pid(), Signal::TERM);
    signal(first.pid(), Signal::CONT);
    assert_eq!(first.wait(), 3);
    assert!(sandbox.read("background.log").contains("r was removed or replaced"));
    assert_eq!((sandbox.read("r/run.json"), records(&sandbox, "r").len()), (before, 1));
}

#[test]
fn escapes_in_a_folders_name_are_spelled_out() {
    let sandbox = sandbox(1);
    sandbox.write("\x1b[2J/run.json", "");
    let run = format!("{RUN} --out \x1b[2J");
    for words in ["resume \x1b[2J", "report \x1b[2Jx", "diff \x1b[2J x", "shrink \x1b[2J", &run] {
        let ran = Ran::from(
            command(&sandbox, "", words).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"),
        );
        assert!(!ran.exits(2).says(r"\u{1b}[2J").stderr.contains('\x1b'), "{words}");
    }
}

#[test]
fn merging_loses_no_shard_and_no_run() {
    let sandbox = sandbox(4);
    let exits = |words: &str, code| convspec(&sandbox, "", words).exits(code);
    exits(&format!("{RUN} --shard 0/2 --out s0"), 0);
    exits(&format!("{RUN} --shard 1/2 --out s1"), 0);
    exits(&format!("{RUN} --shard 1/2 --out again"), 0);
    exits(&format!("{RUN} --out other"), 0);
    exits("report s0 --out all", 4);
    exits("report all s1 --out all", 0);
    exits("report all s1 --out all", 0);
    exits("report s0 --out all", 0);
    let before = sandbox.read("all/junit.xml");
    exits(&format!("{RUN} --out all"), 2).says("all holds a merged run");
    exits("report other --out all", 2).says("all holds another run");
    exits("report again --out all", 2).says("both are shard 1/2");
    assert_eq!(sandbox.read("all/junit.xml"), before);
    shell(&sandbox, "rm -r s0 s1").exits(0);
    exits("report all", 0).says("4 cases");
}

#[test]
fn a_link_that_leads_to_itself_through_a_missing_folder_is_an_error() {
    let sandbox = sandbox(1);
    symlink("missing/../loop", sandbox.path("loop")).unwrap();
    convspec(&sandbox, "", &format!("{RUN} --out loop")).exits(3).says("loop");
}

#[test]
fn a_faults_name_stays_text_in_markdown() {
    let sandbox = sandbox(1);
    let fault = r#"fault "a` <img src=x> `b" {
        summary = "Wrong."  fwd = direct | im2col  status = wrong  cudnn = none  reach = default
        input = 1x1x1  filter = 1x1x1
    }"#;
    sandbox.write("known.conv", fault);
    convspec(&sandbox, WRONG, &format!("{RUN} --out r --known known.conv")).exits(0);
    let summary = sandbox.read("r/summary.md");
    assert!(summary.contains("`a' <img src=x> 'b`"), "{summary}");
}

//! What `resume` needs, and what it refuses.

use std::fs;

use convspec::{
    journal::RunRecord,
    outcome::{Libraries, LibraryFile},
};

use crate::{
    common::Sandbox,
    support::{convspec, passing_but, records, run_record, sandbox, statuses},
};

/// A run of six cases whose journal has been cut in the middle of its third line.
fn torn(options: &str) -> Sandbox {
    let sandbox = sandbox(6);
    convspec(&sandbox, "", &format!("run s.conv --out r {options}")).exits(0);
    let journal = sandbox.read("r/results.jsonl");
    let whole: usize = journal.split_inclusive('\n').take(2).map(str::len).sum();
    sandbox.write("r/results.jsonl", &journal[..whole + 50]);
    sandbox
}

fn edit_run(sandbox: &Sandbox, edit: impl FnOnce(&mut RunRecord)) {
    let mut run = run_record(sandbox, "r");
    edit(&mut run);
    sandbox.write("r/run.json", serde_json::to_string(&run).unwrap());
}

#[test]
fn it_needs_only_the_folder_and_keeps_the_runs_options() {
    let sandbox = torn("--device cpu --passes exact --memory-limit 32");
    fs::remove_file(sandbox.path("s.conv")).unwrap();
    convspec(&sandbox, "", "resume r --device cpu:2").exits(0).says("4 cases to run");
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &[]));
    assert!(!sandbox.read("r/results.jsonl").contains("precision"));
    let devices = run_record(&sandbox, "r").devices;
    assert_eq!(
        devices.iter().map(|d| (&*d.label, d.memory_limit.0 >> 20)).collect::<Vec<_>>(),
        [("cpu:0", 32), ("cpu:1", 32)]
    );
}

#[test]
fn a_finished_run_needs_no_device() {
    let sandbox = sandbox(2);
    convspec(&sandbox, "", "run s.conv --out r --device cpu").exits(0);
    let before = records(&sandbox, "r");
    fs::remove_file(sandbox.path("r/junit.xml")).unwrap();
    convspec(&sandbox, "", "resume r --device gpu:99").exits(0);
    assert_eq!(records(&sandbox, "r"), before);
    assert!(sandbox.path("r/junit.xml").exists());
}

#[test]
fn another_card_gets_another_label() {
    let sandbox = torn("--device cpu");
    edit_run(&sandbox, |run| run.devices[0].info.uuid = Some("on another node".to_owned()));
    convspec(&sandbox, "", "resume r").exits(0);
    let devices: Vec<_> = records(&sandbox, "r").into_iter().map(|record| record.device).collect();
    assert_eq!(devices, ["cpu:0", "cpu:0", "cpu:0+", "cpu:0+", "cpu:0+", "cpu:0+"]);
}

#[test]
fn changed_cases_are_refused() {
    let sandbox = torn("--device cpu");
    sandbox.write("r/plan.json", sandbox.read("r/plan.json").replace("1..6", "1..7"));
    convspec(&sandbox, "", "resume r").exits(2).says("its cases changed");
}

#[test]
fn another_library_is_refused() {
    let sandbox = torn("--device cpu");
    let file = LibraryFile { path: "libcudnn.so.9".to_owned(), version: "9.14".parse().unwrap() };
    let libraries =
        Libraries { driver: String::new(), cudnn: file.clone(), cublaslt: None, nvrtc: file };
    edit_run(&sandbox, |run| run.devices[0].info.libraries = Some(libraries));
    convspec(&sandbox, "", "resume r")
        .exits(2)
        .says("it ran on cuDNN 9.14.0, and would now run on the CPU");
    assert_eq!(records(&sandbox, "r").len(), 2);
}

#[test]
fn each_device_finishes_its_own_cases() {
    let sandbox = torn("--device cpu:2 --on each-device");
    convspec(&sandbox, "", "resume r --device cpu:3").exits(2).says("cpu:2");
    convspec(&sandbox, "", "resume r --device cpu").exits(3);
    convspec(&sandbox, "", "resume r").exits(0);
    let twice: Vec<_> =
        passing_but(6, &[]).into_iter().flat_map(|line| [line.clone(), line]).collect();
    assert_eq!(statuses(&sandbox, "r"), twice);
}

#[test]
fn what_is_no_run_is_refused_and_left_as_it_is() {
    let sandbox = torn("--device cpu");
    convspec(&sandbox, "", "resume nowhere").exits(2).says("nowhere holds no run");
    assert!(!sandbox.path("nowhere").exists());

    let journal = format!("rubbish\n{}", sandbox.read("r/results.jsonl"));
    sandbox.write("r/results.jsonl", journal);
    convspec(&sandbox, "", "resume r").exits(2).says("results.jsonl:1: the file is damaged");

    edit_run(&sandbox, |run| run.format_version = 99);
    convspec(&sandbox, "", "resume r").exits(2).says("format version 99");
}

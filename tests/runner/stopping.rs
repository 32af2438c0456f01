//! Every way of stopping a run leaves true reports, no worker, and a folder that can be resumed.

use std::process::Command;

use convspec::journal::Ending;
use rustix::process::Signal;

use crate::{
    common::{Ran, Sandbox, wait_until},
    support::{
        Background, STUCK, convspec, living_parent, passing_but, records, run_record, sandbox,
        signal, statuses,
    },
};

const RUN: &str = "run s.conv --out r --device cpu";

/// A run of six cases that has finished three and hangs in the fourth.
fn stuck() -> (Sandbox, Background) {
    let sandbox = sandbox(6);
    let run = Background::start(&sandbox, STUCK, RUN);
    wait_until(|| records(&sandbox, "r").len() == 3);
    (sandbox, run)
}

/// Resumes, and checks that what was finished is neither lost nor repeated.
#[track_caller]
fn finish(sandbox: &Sandbox, cases: u32) {
    let before = records(sandbox, "r");
    convspec(sandbox, "", "resume r").exits(0);
    assert!(records(sandbox, "r").starts_with(&before));
    assert_eq!(statuses(sandbox, "r"), passing_but(cases, &[]));
    assert_eq!(run_record(sandbox, "r").ending, Some(Ending::Finished));
}

#[test]
fn a_signal_winds_down_even_if_it_reaches_the_workers_too() {
    for stop in [Signal::INT, Signal::TERM] {
        let (sandbox, run) = stuck();
        signal(run.workers()[0], stop);
        signal(run.pid(), stop);
        assert_eq!(run.wait(), 128 + stop.as_raw());
        assert_eq!(run_record(&sandbox, "r").ending, Some(Ending::Signal(stop.as_raw())));
        assert!(sandbox.read("r/junit.xml").contains("not run"));
        finish(&sandbox, 6);
    }
}

#[test]
fn no_worker_outlives_a_killed_coordinator_even_if_it_is_stopped() {
    let (sandbox, run) = stuck();
    let worker = run.workers()[0];
    signal(worker, Signal::STOP);
    signal(run.pid(), Signal::KILL);
    assert_eq!(run.wait(), -9);
    wait_until(|| living_parent(worker).is_none());
    assert_eq!(run_record(&sandbox, "r").ending, None);
    finish(&sandbox, 6);
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let (sandbox, _run) = stuck();
    convspec(&sandbox, "", "resume r").exits(2).says("in use by a run that is still going");
    convspec(&sandbox, "", RUN).exits(2).says("holds another run");
    assert_eq!(statuses(&sandbox, "r"), passing_but(3, &[]));
}

#[test]
fn max_time_stops_a_run_as_incomplete() {
    let sandbox = sandbox(6);
    convspec(&sandbox, STUCK, &format!("{RUN} --max-time 500ms")).exits(4);
    assert_eq!(run_record(&sandbox, "r").ending, Some(Ending::MaxTime));
    finish(&sandbox, 6);
}

#[test]
fn fail_fast_stops_at_the_first_failure_that_is_not_known() {
    let sandbox = sandbox(8);
    let wrong = |seed| format!(r#"{{"fault": "off_by_one", "algo": "direct", "seed": {seed}}}"#);
    convspec(&sandbox, &wrong(2), "run s.conv --out old --device cpu").exits(1);

    let plants = format!("{}, {}", wrong(2), wrong(5));
    convspec(&sandbox, &plants, &format!("{RUN} --fail-fast --baseline old/failures.txt")).exits(1);
    let wrong = "direct wrong, im2col pass";
    assert_eq!(statuses(&sandbox, "r"), passing_but(5, &[(2, wrong), (5, wrong)]));
    assert_eq!(run_record(&sandbox, "r").ending, Some(Ending::FailFast));
}

#[test]
fn a_full_disk_is_the_machines_fault_and_loses_nothing() {
    let sandbox = sandbox(40);
    // The limit, in blocks of 512 bytes, leaves room for every file but the journal.
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        &format!("ulimit -f 16 && exec \"$0\" {RUN}"),
        env!("CARGO_BIN_EXE_convspec"),
    ]);
    Ran::from(limited.current_dir(sandbox.path(""))).exits(3).says("cannot write r/results.jsonl");
    assert!((1..40).contains(&records(&sandbox, "r").len()));
    assert_eq!(run_record(&sandbox, "r").ending, Some(Ending::Disk));
    finish(&sandbox, 40);
}

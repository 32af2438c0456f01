//! Each way for a check or a device to take a worker down costs what it must, and nothing else.

use std::time::Duration;

use convspec::journal::Ending;
use rustix::process::Signal;

use crate::{
    common::{Sandbox, wait_until, with_enough_time},
    support::{
        Background, SLOW, convspec, passing_but, records, run_record, sandbox, signal, statuses,
    },
};

const RUN: &str = "run s.conv --out r --device cpu:2 --threads 3";

fn first_failure(sandbox: &Sandbox) -> String {
    let mut checks = records(sandbox, "r").into_iter().flat_map(|record| record.checks);
    checks.find(|check| check.status.is_failure()).unwrap().reason.unwrap()
}

/// Makes each execution of `direct` on the first worker take this long.
fn slow(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    format!(r#"{{"fault": "hang", "algo": "direct", "seconds": {seconds}, "worker": 0}}"#)
}

#[test]
fn a_crash_costs_one_check_and_names_it() {
    for (fault, reason) in [
        ("illegal_access", "while running: the worker died of SIGSEGV"),
        ("abort", "while running: the worker died of SIGABRT"),
        ("abort_in_planning", "while planning: the worker died of SIGABRT"),
    ] {
        let sandbox = sandbox(8);
        let plants = format!(r#"{{"fault": "{fault}", "algo": "im2col", "seed": 3}}, {SLOW}"#);
        convspec(&sandbox, &plants, RUN).exits(1);
        assert_eq!(statuses(&sandbox, "r"), passing_but(8, &[(3, "direct pass, im2col crash")]));
        assert!(first_failure(&sandbox).starts_with(reason), "{}", first_failure(&sandbox));
    }
}

#[test]
fn neighbours_that_all_crash_are_each_named() {
    let sandbox = sandbox(6);
    convspec(&sandbox, &format!(r#"{{"fault": "abort", "algo": "im2col"}}, {SLOW}"#), RUN).exits(1);
    let crashes: Vec<_> = (1..=6).map(|seed| (seed, "direct pass, im2col crash")).collect();
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &crashes));
}

#[test]
fn every_check_of_a_case_can_crash_without_retiring_the_device() {
    let sandbox = sandbox(4);
    let plants = r#"{"fault": "abort", "seed": 2, "worker": 0}"#;
    convspec(&sandbox, plants, "run s.conv --out r --device cpu").exits(1);
    assert_eq!(statuses(&sandbox, "r"), passing_but(4, &[(2, "direct crash, im2col crash")]));
    let device = &run_record(&sandbox, "r").devices[0];
    assert_eq!((&device.retired, device.restarts), (&None, 3));
}

#[test]
fn a_hang_costs_one_check() {
    let sandbox = Sandbox::new();
    // Only the case that hangs has a short limit, so that a busy machine cannot fail the others.
    sandbox.write(
        "s.conv",
        "input = 1x2x5x5  filter = 2x2x3x3
        test a { seed = 1..4 }  test b { seed = 5  timeout = 1s }  test c { seed = 6 }",
    );
    let plants = r#"{"fault": "hang", "algo": "direct", "seed": 5, "seconds": 600}"#;
    convspec(&sandbox, plants, RUN).exits(1).says(
        "direct timed out on dir=fwd type=f32 layout=nchw input=1x2x5x5 filter=2x2x3x3 seed=5",
    );
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &[(5, "direct timeout, im2col pass")]));
    assert_eq!(first_failure(&sandbox), "while running: no answer within 1s");
}

#[test]
fn the_timeout_flag_takes_the_place_of_the_specs() {
    let sandbox = sandbox(1);
    let run = "run s.conv --out r --device cpu --set algo=direct --set timeout=1h --timeout 50ms";
    convspec(&sandbox, r#"{"fault": "hang", "seconds": 600}"#, run).exits(1);
    assert_eq!(first_failure(&sandbox), "while running: no answer within 50ms");
}

#[test]
fn noise_cannot_corrupt_the_protocol_and_reaches_a_failures_record() {
    let sandbox = sandbox(4);
    convspec(&sandbox, r#"{"fault": "noise"}"#, RUN).exits(0);
    assert_eq!(statuses(&sandbox, "r"), passing_but(4, &[]));

    for fault in ["abort", "refuses"] {
        let sandbox = crate::support::sandbox(1);
        let plants = format!(r#"{{"fault": "{fault}", "algo": "im2col"}}, {{"fault": "noise"}}"#);
        convspec(&sandbox, &plants, RUN).exits(1);
        assert!(
            first_failure(&sandbox).contains("the worker printed:\nplanted "),
            "{}",
            first_failure(&sandbox)
        );
    }
}

#[test]
fn a_worker_killed_from_outside_blames_no_case() {
    for kill in [Signal::KILL, Signal::TERM] {
        // A frozen coordinator hands out no work, so the run cannot end before the blow.
        let (sandbox, run) = with_enough_time(Duration::from_millis(5), |time| {
            let sandbox = sandbox(20);
            let run = Background::start(&sandbox, &slow(time), "run s.conv --out r --device cpu");
            wait_until(|| !records(&sandbox, "r").is_empty());
            run.freeze();
            (records(&sandbox, "r").len() <= 5).then_some((sandbox, run))
        });
        signal(run.workers()[0], kill);
        signal(run.pid(), Signal::CONT);
        assert_eq!(run.wait(), 0);
        assert_eq!(statuses(&sandbox, "r"), passing_but(20, &[]));
        assert!(run_record(&sandbox, "r").devices[0].incidents[0].contains("from outside"));
    }
}

#[test]
fn a_failing_device_is_retired_and_the_others_take_its_work() {
    for (fault, reason) in [("device_lost", "lost 3 times"), ("abort", "fails a known-good case")] {
        // The sound device may finish before the other has used up its tries.
        let (sandbox, ran) = with_enough_time(Duration::from_millis(40), |time| {
            let sandbox = sandbox(8);
            let plants = format!(r#"{{"fault": "{fault}", "worker": 1}}, {}"#, slow(time));
            let ran = convspec(&sandbox, &plants, "run s.conv --out r --device cpu:2").exits(0);
            run_record(&sandbox, "r").devices[1].retired.is_some().then_some((sandbox, ran))
        });
        ran.says("cpu:1 is retired");
        assert_eq!(statuses(&sandbox, "r"), passing_but(8, &[]));
        let devices = run_record(&sandbox, "r").devices;
        assert_eq!(devices[0].retired, None);
        assert!(devices[1].retired.as_ref().unwrap().contains(reason), "{devices:?}");
    }
}

#[test]
fn with_no_device_left_the_run_ends_with_its_reports() {
    let sandbox = sandbox(6);
    let plants = r#"{"fault": "device_lost", "seed": 1}"#;
    convspec(&sandbox, plants, "run s.conv --out r --device cpu").exits(3);
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &[])[1..]);
    assert_eq!(run_record(&sandbox, "r").ending, Some(Ending::NoDevices));
    assert!(sandbox.read("r/junit.xml").contains("not run"));

    convspec(&sandbox, "", "resume r").exits(0).says("CONVSPEC_PLANT is not as it was");
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &[]));
}

#[test]
fn the_cap_holds_and_a_case_that_cannot_fit_says_what_it_needs() {
    let sandbox = sandbox(12);
    sandbox.write("big.conv", "input = 8x64x256x256  filter = 1x64x1x1");
    let run = "run s.conv big.conv --device cpu --threads 4 --memory-limit 2MiB";
    convspec(&sandbox, "", &format!("{run} --out r")).exits(4);
    let device = &run_record(&sandbox, "r").devices[0];
    assert_eq!(device.memory_limit.0, 2 << 20);
    assert!((1..=2 << 20).contains(&device.memory.peak.0), "{device:?}");
    let big = records(&sandbox, "r").into_iter().find(|record| record.class == "big").unwrap();
    assert_eq!(big.status.to_string(), "no_memory");
    assert!(big.checks[0].reason.as_ref().unwrap().contains("MiB"), "{big:?}");

    convspec(&sandbox, "", &format!("{run} --out allowed --allow-no-memory")).exits(0);
}

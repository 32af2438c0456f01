//! A stop keeps what the cases in flight have shown, and `resume` goes on from there.

use std::time::Duration;

use convspec::outcome::{Phase, Reach};
use rustix::process::Signal;

use crate::{
    common::{Sandbox, wait_until, with_enough_time},
    support::{Background, convspec, records, run_record, sandbox, signal, statuses},
};

/// The CPU's first choice, and its other algorithm.
fn algorithms() -> [String; 2] {
    let sandbox = sandbox(1);
    convspec(&sandbox, "", "run s.conv --out r --device cpu").exits(0);
    let mut checks = records(&sandbox, "r").remove(0).checks;
    checks.sort_by_key(|check| check.reach != Some(Reach::Default));
    [0, 1].map(|at| checks[at].algo.to_string())
}

/// Stops a run whose one case has got past its first choice, and gives its exit code.
fn stop_after_the_first_choice(sandbox: &Sandbox, fault: &str) -> i32 {
    let [first, other] = algorithms();
    let plants = format!(
        r#"{{"fault": "{fault}", "algo": "{first}"}},
        {{"fault": "hang", "algo": "{other}", "seconds": 600}}"#
    );
    let run = Background::start(sandbox, &plants, "run s.conv --out r --device cpu --timings");
    let line = "on cpu:0, 1 check done, now running: dir=fwd type=f32";
    wait_until(|| sandbox.read("background.log").contains(line));
    signal(run.pid(), Signal::TERM);
    run.wait()
}

#[test]
fn a_failure_of_a_case_in_flight_is_reported_and_outlives_a_resume() {
    let ([first, _], sandbox) = (algorithms(), sandbox(1));
    assert_eq!(stop_after_the_first_choice(&sandbox, "off_by_one"), 128 + 15);
    assert!(records(&sandbox, "r").is_empty());
    assert!(run_record(&sandbox, "r").timings.0[&Phase::Library] > 2.0);
    assert!(run_record(&sandbox, "r").devices[0].memory.peak.0 > 0);
    assert!(sandbox.read("r/failures.txt").contains(&first));
    assert!(sandbox.read("r/junit.xml").contains("<failure"));
    convspec(&sandbox, "", "report r").exits(1).says("1 case not run");
    convspec(&sandbox, "", "report r --out merged").exits(1);
    convspec(&sandbox, "", "report merged").exits(1);
    // A run that was killed has no failures file.
    std::fs::remove_file(sandbox.path("r/failures.txt")).unwrap();
    convspec(&sandbox, "", "run s.conv --failed-in r --out again --device cpu").exits(0);

    // Without the plant, only a check that does not run again can still be wrong.
    convspec(&sandbox, "", "resume r").exits(1);
    let line = statuses(&sandbox, "r").concat();
    assert!(line.contains(&format!("{first} wrong")) && line.contains("pass"), "{line}");
    assert!(run_record(&sandbox, "r").unfinished.is_empty());
}

#[test]
fn a_case_that_has_only_passed_so_far_is_not_run_and_resumes_after_its_checks() {
    let ([first, other], sandbox) = (algorithms(), Sandbox::new());
    let spec = format!("input=1x2x5x5 filter=2x2x3x3 expect=pass when algo == {other}");
    sandbox.write("s.conv", spec);
    assert_eq!(stop_after_the_first_choice(&sandbox, "noise"), 128 + 15);
    convspec(&sandbox, "", "report r").exits(4).says("1 case not run");

    let plant = format!(r#"{{"fault": "abort_in_planning", "algo": "{first}"}}"#);
    convspec(&sandbox, &plant, "resume r").exits(0);
    convspec(&sandbox, "", "run s.conv --out whole --device cpu").exits(0);
    assert_eq!(records(&sandbox, "r")[0].checks, records(&sandbox, "whole")[0].checks);
}

#[test]
fn judging_the_proposals_before_the_knobs_changes_no_check() {
    let sandbox = sandbox(1);
    let checks = |algo: &str| {
        let words = format!("run s.conv --out {algo} --device cpu --set algo={algo}");
        convspec(&sandbox, r#"{"fault": "off_by_one", "algo": "direct"}"#, &words).exits(1);
        records(&sandbox, algo).remove(0).checks
    };
    assert_eq!(checks("knobs"), checks("graph"));
}

#[test]
fn max_time_exits_as_a_failure_for_a_case_in_flight() {
    let ([first, other], sandbox) = (algorithms(), sandbox(1));
    with_enough_time(Duration::from_secs(1), |time| {
        let plants = format!(
            r#"{{"fault": "off_by_one", "algo": "{first}"}},
            {{"fault": "hang", "algo": "{other}", "seconds": 600}}"#
        );
        let (out, seconds) = (format!("r{}", time.as_secs()), time.as_secs());
        let words = format!("run s.conv --out {out} --device cpu --max-time {seconds}s");
        let ran = convspec(&sandbox, &plants, &words);
        (!run_record(&sandbox, &out).unfinished.is_empty()).then(|| ran.exits(1))
    });
}

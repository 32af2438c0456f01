//! Reports of real runs on the CPU device, with planted faults.

use crate::{
    common::{Ran, Sandbox},
    fixture::{junit, marks},
};

const SPEC: &str = "test t { input = [1 | 2, 2, 6, 6]  filter = 2x2x3x3  repeat = 2 }";
const PLANT: &str = r#"[{"fault": "drop_last_row", "algo": "im2col", "when": "input[0] >= 2"}]"#;

fn run(sandbox: &Sandbox, plants: &str, more: &[&str]) -> Ran {
    sandbox.run_planted(plants, &[&["run", "net.conv", "--device", "cpu"], more].concat())
}

fn failed_once() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("net.conv", SPEC);
    let ran = run(&sandbox, PLANT, &["--out", "old"]).exits(1).says("only the last output row");
    ran.says("not cuDNN").says("Faults were planted");
    sandbox
}

#[test]
fn the_printed_command_shows_the_failure_again() {
    let sandbox = failed_once();
    let failure = &junit(&sandbox, "old/junit.xml")[1];
    let command = failure.body.lines().find_map(|line| line.strip_prefix("reproduce: ")).unwrap();
    Ran::from(&mut sandbox.shell("sh", &format!("{command} --out again"))).exits(1);
    let again = &sandbox.results("again")[0]["checks"];
    let first = sandbox.results("old").into_iter().find(|case| case["status"] == "wrong").unwrap();
    let wrong = first["checks"].as_array().unwrap().iter().find(|c| c["algo"] == "im2col").unwrap();
    assert_eq!(again.as_array().unwrap().len(), 1);
    assert_eq!(again[0]["mismatch"], wrong["mismatch"]);
}

#[test]
fn one_runs_failures_serve_the_next() {
    let sandbox = failed_once();
    run(&sandbox, PLANT, &["--out", "known", "--baseline", "old/failures.txt"]).exits(0);
    sandbox.run(&["report", "known"]).exits(0).says("1 known to fail");
    run(&sandbox, "[]", &["--out", "new", "--baseline", "old"]).exits(0).says("now pass");
    run(&sandbox, PLANT, &["--out", "only", "--failed-in", "old"]).exits(1);
    assert_eq!(marks(&sandbox, "only/junit.xml"), ["failure"]);
    sandbox.run(&["diff", "old", "new"]).exits(0).says("fixed: 1 case");
    sandbox.run(&["diff", "new", "old"]).exits(1).says("newly failing: 1 case");

    run(&sandbox, "[]", &["--out", "never", "--baseline", "net.conv"]).exits(2).says("net.conv:1");
    assert!(!sandbox.path("never").exists());
}

#[test]
fn what_was_not_checked_is_red_in_junit() {
    let table = [
        ("algo=fft", 4, "error"),
        ("skip=\"later\"", 4, "error"),
        ("expect=pass when algo == engine(7)", 1, "failure"),
        ("type=f16 alpha=1e-9 expect=unsupported", 1, "failure"),
    ];
    for (settings, code, mark) in table {
        let (sandbox, spec) = (Sandbox::new(), format!("input=1x4x8x8 filter=4x4x3x3 {settings}"));
        sandbox.run(&["run", "-e", &spec, "--device", "cpu", "--out", "r"]).exits(code);
        assert!(marks(&sandbox, "r/junit.xml").contains(&mark.to_owned()), "{settings}");
    }
}

#[test]
fn shards_pass_alone_and_merge_into_one_file() {
    let sandbox = Sandbox::new();
    sandbox.write("net.conv", SPEC);
    run(&sandbox, "[]", &["--out", "a", "--shard", "0/2", "--gtest_output=xml:x/a.xml"]).exits(0);
    assert_eq!(sandbox.read("x/a.xml"), sandbox.read("a/junit.xml"));
    run(&sandbox, "[]", &["--shard", "1/2"]).exits(0);
    sandbox.run(&["report", "a", "reports/latest"]).exits(0);
    assert_eq!(marks(&sandbox, "reports/latest/junit.xml"), ["pass", "pass"]);
}

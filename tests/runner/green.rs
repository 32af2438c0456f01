//! Ways in which a run or a hunt must not be green.

use crate::common::Sandbox;

const SPACE: &str =
    "dir = fwd | dgrad  input = [1..4, 1..6, 5..9]  filter = [1..4, _, 1..3]  pad = 0..2";
const HUNT: [&str; 11] =
    ["hunt", "-e", SPACE, "--seed", "1", "--cases", "40", "--device", "cpu", "--out", "out"];
const TINY: &str = "input=1x2x5 filter=2x2x3";

fn known(sandbox: &Sandbox, engines: &str, status: &str) {
    let rest = "cudnn = none  reach = default  input = 1x1x1  filter = 1x1x1";
    sandbox.write(
        "known.conv",
        format!(
            "fault old_news {{ summary = \"It fails.\"  {engines}  status = {status}  {rest} }}"
        ),
    );
}

#[test]
fn a_hunt_fails_on_an_operand_that_each_check_changes_once() {
    let sandbox = Sandbox::new();
    let plant = r#"[{"fault":"changes_operand","algo":"direct","executions":[1]}]"#;
    sandbox.run_planted(plant, &HUNT).exits(1);
    assert!(!sandbox.read("out/failures.txt").contains("im2col"));
}

#[test]
fn a_known_stray_write_excuses_no_failure_of_another_case() {
    for fault in ["refuses", "off_by_one", "changes_operand"] {
        let sandbox = Sandbox::new();
        known(&sandbox, "fwd = im2col", "out_of_bounds");
        let plants = format!(
            r#"[{{"fault":"write_after_result","algo":"im2col"}},
                {{"fault":"{fault}","algo":"direct","executions":[1],"when":"dir == dgrad"}}]"#
        );
        let spec = "dir = fwd | dgrad  input = [2, 8, 16, 16..23]  filter = 8x8x3x3";
        let flags = ["--device", "cpu", "--threads", "2", "--known", "known.conv", "--out", "out"];
        sandbox
            .run_planted(&plants, &[&["run", "-e", spec], &flags[..]].concat())
            .exits(1)
            .says("8 failed, 8 known to fail");
    }
}

#[test]
fn a_worker_that_hangs_by_itself_is_named_and_fails_the_hunt() {
    let sandbox = Sandbox::new();
    let plant =
        r#"[{"fault":"hang","seconds":600,"worker":1,"when":"stride == 1 and dir == dgrad"}]"#;
    let flags = ["--device", "cpu:2", "--timeout", "300ms", "--fail-fast", "--cases", "400"];
    let args = [&HUNT[..5], &flags, &["--out", "out"]].concat();
    let ran = sandbox.run_planted(plant, &args).exits(1).says("cpu:1: im2col timed out");
    assert!(!ran.stdout.contains("cpu:2:"), "{}", ran.stdout);
}

#[test]
fn a_known_crash_in_planning_does_not_stand_for_a_check() {
    let sandbox = Sandbox::new();
    known(&sandbox, "fwd = im2col | direct | legacy", "crash");
    let run = |spec: &str| {
        let args = ["run", "-e", spec, "--device", "cpu", "--known", "known.conv"];
        sandbox.run_planted(r#"[{"fault":"abort_in_planning"}]"#, &args)
    };
    run(TINY).exits(4).says("No check ran");
    run(&format!("{TINY} expect = pass")).exits(1).says("expects a pass");
}

#[test]
fn a_hunt_names_the_engine_that_a_known_crash_keeps_out() {
    let sandbox = Sandbox::new();
    known(&sandbox, "fwd = direct  dgrad = direct", "crash");
    let sentence = "of direct did not run: the known fault old_news";
    sandbox.run(&[&HUNT[..], &["--known", "known.conv"]].concat()).exits(0).says(sentence);
    for report in ["out/junit.xml", "out/report.html"] {
        assert!(sandbox.read(report).contains(sentence), "{report}");
    }
}

#[test]
fn a_hunt_that_was_interrupted_is_incomplete_until_it_is_resumed() {
    let sandbox = Sandbox::new();
    sandbox.run(&HUNT).exits(0);
    for ending in [r#"{"signal": 2}"#, "null"] {
        let mut run: serde_json::Value =
            serde_json::from_str(&sandbox.read("out/run.json")).unwrap();
        run["ending"] = serde_json::from_str(ending).unwrap();
        sandbox.write("out/run.json", run.to_string());
        sandbox.run(&["report", "out"]).exits(4).says("time was not up");
    }
    sandbox.run(&["resume", "out", "--cases", "5"]).exits(0);
}

#[test]
fn a_spec_with_a_gap_is_incomplete_wherever_that_stands() {
    let sandbox = Sandbox::new();
    let run = |spec: &str| sandbox.run(&["run", "-e", spec, "--device", "cpu"]);
    run(&format!("gap = \"one\"  gap = \"FP8 <&>\"  {TINY}")).exits(4).says("FP8 <&>");
    run(&format!("suite s {{ gap = \"inner\"  test t {{ {TINY} }} }}")).exits(4).says("inner");
    run(&format!("let gap = 2  pad = gap  {TINY}")).exits(0);
    run(&format!("gap = 2  {TINY}")).exits(2).says("a sentence in double quotes");
}

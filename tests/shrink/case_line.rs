//! Shrinking a case that is given with `-e`.

use std::time::Duration;

use crate::{
    common::{Ran, Sandbox, with_enough_time},
    shrunk,
};

const CASE: &str = "dir=dgrad type=f16 layout=nhwc input=21x4x12x7 filter=6x2x3x3 groups=2 \
                    stride=2 pad=1 mode=conv alpha=2 seed=5";

fn shrink(plant: &str, case: &str, more: &[&str]) -> Ran {
    let args = [&["shrink", "--device", "cpu", "-e", case], more].concat();
    Sandbox::new().run_planted(&format!("[{plant}]"), &args)
}

#[test]
fn a_wrong_result_shrinks_to_its_edges_and_still_fails() {
    let plant = r#"{"fault": "off_by_one", "algo": "im2col", "when": "input[0] >= 19 and input[1] >= 3 and input[2] >= 9"}"#;
    let ran = shrink(plant, CASE, &[]).exits(0);
    assert_eq!(
        shrunk(&ran),
        ["dir=dgrad type=f32 layout=nchw input=19x3x9x1 filter=1x3x1x1 algo=im2col"]
    );
    let edges: Vec<_> = ran.stdout.lines().filter(|line| line.contains("passes")).collect();
    assert_eq!(
        edges,
        [
            "# passes at N = 18, fails at 19",
            "# passes at C = 2, fails at 3",
            "# passes at H = 8, fails at 9",
        ]
    );
    let sandbox = Sandbox::new();
    sandbox.write("small.conv", &ran.stdout);
    sandbox.run_planted(&format!("[{plant}]"), &["run", "small.conv", "--device", "cpu"]).exits(1);
}

#[test]
fn a_setting_that_the_fault_needs_stays() {
    let ran =
        shrink(r#"{"fault": "beta_ignored", "algo": "direct"}"#, &format!("{CASE} beta=1"), &[]);
    assert_eq!(
        shrunk(&ran.exits(0).says("# passes with beta = 0")),
        ["dir=dgrad type=f32 layout=nchw input=1x1x1x1 filter=1x1x1x1 beta=1 algo=direct"]
    );
}

#[test]
fn a_fused_step_stays_only_if_the_fault_needs_it() {
    let case = "input=2x4x6 filter=4x4x1 scale=true residual=1 residual.buffer=input bias=true \
                activation=relu algo=direct";
    let small = "dir=fwd type=f32 layout=nchw input=1x1x1";
    for (plant, expected) in [
        (r#""off_by_one""#, "filter=1x1x1"),
        (r#""bias_from_wrong_channel""#, "filter=2x1x1 bias=true"),
        (
            r#""off_by_one", "when": "residual.buffer == input""#,
            "filter=1x1x1 residual=1 residual.buffer=input",
        ),
    ] {
        let ran = shrink(&format!(r#"{{"fault": {plant}}}"#), case, &[]).exits(0);
        assert_eq!(shrunk(&ran), [format!("{small} {expected} algo=direct")]);
    }
}

#[test]
fn a_crash_shrinks() {
    let plant = r#"{"fault": "illegal_access", "algo": "direct", "when": "input[0] >= 16385"}"#;
    let ran = shrink(plant, "dir=wgrad input=16400x2x1 filter=1x2x1", &[]).exits(0);
    assert_eq!(
        shrunk(&ran.says("# crash in direct").says("passes at N = 16384, fails at 16385")),
        ["dir=wgrad type=f32 layout=nchw input=16385x1x1 filter=1x1x1 algo=direct"]
    );
}

#[test]
fn a_hang_shrinks_and_keeps_its_timeout() {
    let plant = r#"{"fault": "hang", "algo": "im2col", "when": "input[0] >= 3", "seconds": 600}"#;
    let (ran, timeout) = with_enough_time(Duration::from_millis(125), |time| {
        let timeout = humantime::format_duration(time).to_string();
        let ran = shrink(plant, "input=9x1x1 filter=1x1x1", &["--timeout", &timeout]);
        // A sound check that runs out of time is a second failure, or moves the edge.
        let calm = ran.stderr.contains("1 of 1 failing") && ran.stdout.contains("passes at N = 2");
        calm.then(|| (ran.exits(0), timeout))
    });
    assert_eq!(
        shrunk(&ran.says("# timeout in im2col").says("passes at N = 2, fails at 3")),
        [format!(
            "dir=fwd type=f32 layout=nchw input=3x1x1 filter=1x1x1 algo=im2col timeout={timeout}"
        )]
    );
}

#[test]
fn another_kind_of_failure_is_neither_taken_nor_called_a_pass() {
    let plants = r#"{"fault": "abort_in_planning", "algo": "direct", "when": "input[0] >= 5"},
                    {"fault": "off_by_one", "algo": "direct", "when": "input[0] >= 3"}"#;
    shrink(plants, "input=9x1x1 filter=1x1x1", &[])
        .exits(0)
        .says("# passes at N = 2, is wrong at 4 (not a pass), fails at 5");
}

#[test]
fn the_time_budget_cuts_a_running_candidate_off() {
    // The given case crashes at once, and each smaller one would hang for ten minutes.
    let plants = r#"{"fault": "abort_in_planning", "when": "input[0] >= 9"},
                    {"fault": "hang", "seconds": 600}"#;
    let ran = with_enough_time(Duration::from_secs(1), |time| {
        let time = humantime::format_duration(time).to_string();
        let ran = shrink(plants, "input=9x1x1 filter=1x1x1 algo=direct", &["--max-time", &time]);
        (!ran.stderr.contains("stopped before it had")).then_some(ran)
    });
    assert_eq!(
        shrunk(&ran.exits(4).says("stopped early")),
        ["dir=fwd type=f32 layout=nchw input=9x1x1 filter=1x1x1 algo=direct"]
    );
}

#[test]
fn a_case_that_does_not_fail_gives_no_spec() {
    assert_eq!(shrink("", CASE, &[]).exits(4).says("status is pass").stdout, "");
    shrink("", "input=1x1x1 filter=1x1x1 algo=fft", &[]).exits(4).says("status is unsupported");
    shrink("", "input=1x1x1 filter=1x1x1 type=f16|f32", &[]).exits(2).says("one case is needed");
}

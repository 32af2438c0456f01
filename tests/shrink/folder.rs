//! Shrinking the failures in a run's folder.

use crate::{common::Sandbox, shrunk};

const PLANTS: &str = r#"[
    {"fault": "off_by_one", "algo": "im2col", "when": "input[0] >= 3"},
    {"fault": "write_after_result", "algo": "direct", "when": "input[2] >= 6"}
]"#;

fn after_a_run() -> Sandbox {
    let sandbox = Sandbox::new();
    let sweep = "input = [2 | 5, 2, 4 | 8]  filter = 2x2x3";
    sandbox.run_planted(PLANTS, &["run", "-e", sweep, "--device", "cpu", "--out", "out"]).exits(1);
    sandbox
}

#[test]
fn one_failure_of_each_engine_and_status_is_shrunk_on_the_runs_device() {
    let ran = after_a_run().run_planted(PLANTS, &["shrink", "out"]).exits(0);
    assert_eq!(
        shrunk(&ran.says("shrinking 2 of 4 failing checks")),
        [
            "dir=fwd type=f32 layout=nchw input=1x1x6 filter=1x1x1 algo=direct",
            "dir=fwd type=f32 layout=nchw input=3x1x1 filter=1x1x1 algo=im2col",
        ]
    );
}

#[test]
fn more_or_fewer_can_be_chosen() {
    let sandbox = after_a_run();
    let count = |more: &[&str]| {
        shrunk(&sandbox.run_planted(PLANTS, &[&["shrink", "out"], more].concat()).exits(0)).len()
    };
    assert_eq!((count(&["--all"]), count(&["--filter", "5x2x4"])), (4, 1));
    assert_eq!(count(&["--algo", "im2col"]), 1);
    sandbox.run(&["shrink", "out", "--filter", "2x2x4"]).exits(4).says("nothing to shrink");
}

#[test]
fn a_failure_that_does_not_recur_is_said_to_and_gives_no_case() {
    let ran = after_a_run().run(&["shrink", "out"]).exits(4);
    assert_eq!(ran.says("wrong in im2col: does not recur: it passes on dir=fwd").stdout, "");
}

#[test]
fn what_is_no_run_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["shrink", "."]).exits(2);
    sandbox.run(&["shrink", "input=1x1x1 filter=1x1x1"]).exits(2).says("put -e before it");
}

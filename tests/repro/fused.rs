//! Reproducers of fused cases.

use crate::{
    common::Sandbox,
    reproducer::{FAULT, RIGHT, Reproducer},
};

const CASE: &str = "input=2x4x5x5 filter=4x4x3x3 pad=1";

#[test]
fn every_step_is_stated_and_one_that_is_left_out_is_a_fault() {
    // With the places of the steps that change the result: a z with a factor of 0 does not.
    for (settings, steps) in [
        (
            "bias=true residual=-2 alpha=2 activation=relu algo=implicit_precomp_gemm",
            &[1, 2, 3][..],
        ),
        ("type=i8 layout=vect4 bias=true algo=implicit_precomp_gemm", &[2]),
        ("type=f16 layout=nhwc bias=true activation=relu algo=engine(0)", &[2, 3]),
        (
            "type=bf16 scale=true residual=0.5 residual.buffer=output alpha=3 activation=relu6 algo=engine(0)",
            &[1, 2, 3],
        ),
        (
            "dir=dgrad type=f64 residual=1 residual.buffer=input activation=leaky_relu(0.25) algo=engine(0)",
            &[1, 2],
        ),
        ("type=i8 layout=vect4 scale=true bias=true algo=engine(0)", &[1, 2]),
        ("activation=silu math=fma algo=engine(0)", &[1]),
    ] {
        let program = Reproducer::of(&format!("{CASE} {settings}"));
        program.run("").exits(RIGHT);
        for step in steps {
            program.run(&format!("skips={step}")).exits(FAULT).says("wrong result");
        }
        // In one element, which a clamp hides on one of the sides.
        program.run("off_by_one").exits(FAULT);
    }
}

#[test]
fn a_runs_failure_is_reproduced_on_both_sides_of_its_data() {
    let sandbox = Sandbox::new();
    let line = format!("{CASE} bias=true activation=relu algo=direct");
    let args = ["run", "-e", &line, "--device", "cpu", "--out", "run"];
    sandbox.run_planted(r#"[{"fault": "drop_last_row"}]"#, &args).exits(1);
    sandbox.run(&["repro", "run", "-o", "repro.cu"]).exits(0);
    assert!(sandbox.read("repro.cu").contains("bench.run(recorded_negated());"));
    Reproducer::build(sandbox).run("").exits(RIGHT).says("negated");
}

#[test]
fn an_overflow_behind_a_relu_is_due_of_an_engine_that_sums_in_tf32() {
    let sandbox = Sandbox::new();
    let line = format!("{CASE} bias=true activation=relu algo=direct");
    let args = ["run", "-e", &line, "--device", "cpu", "--out", "run"];
    sandbox.run_planted(r#"[{"fault": "saturates"}]"#, &args).exits(1);
    sandbox.write(
        "run/results.jsonl",
        sandbox.read("run/results.jsonl").replace(r#""algo":"direct""#, r#""algo":"engine(0)""#),
    );
    sandbox.run(&["repro", "run", "-o", "repro.cu"]).exits(0);
    let program = Reproducer::build(sandbox);
    program.run("").exits(RIGHT);
    program.run("saturates_in_tf32").exits(FAULT);
}

#[test]
fn what_the_legacy_call_cannot_fuse_is_refused() {
    for (settings, cause) in [
        ("bias=true activation=tanh", "no activation but ReLU"),
        ("bias=true", "only `implicit_precomp"),
    ] {
        let line = format!("{CASE} {settings} algo=direct");
        Sandbox::new().run(&["repro", "-e", &line]).exits(2).says(cause);
    }
}

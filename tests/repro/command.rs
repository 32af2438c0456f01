//! Choosing what to reproduce, and refusing what cannot be.

use crate::{
    common::{Ran, Sandbox},
    reproducer::{FAULT, RIGHT, Reproducer},
};

const CASE: &str = "input=1x4x8x8 filter=4x4x3x3";

fn run_with(sandbox: &Sandbox, plants: &str) {
    let spec = "test t { input = 2x4x8x8 | 6x4x8x8  filter = 4x4x3x3 }";
    sandbox.write("private_name.conv", spec);
    let args = ["run", "private_name.conv", "--device", "cpu", "--out", "run"];
    sandbox.run_planted(plants, &args).exits(i32::from(plants != "[]"));
}

#[test]
fn a_runs_smallest_failure_is_reproduced_on_the_data_that_showed_it() {
    let sandbox = Sandbox::new();
    run_with(&sandbox, r#"[{"fault": "off_by_one"}]"#);
    sandbox.run(&["repro", "run", "--filter", "input=6x"]).exits(0).says("/* x */ {{6, 4, 8, 8}");
    sandbox.run(&["repro", "run", "--algo", "im2col"]).exits(2).says("no algorithm `im2col`");
    sandbox.run(&["repro", "run", "--filter", "nothing"]).exits(4).says("nothing to reproduce");

    sandbox.run(&["repro", "run", "-o", "repro.cu"]).exits(0).says("4 checks failed").says("CPU");
    let source = sandbox.read("repro.cu");
    assert!(source.contains("input=2x4x8x8 filter=4x4x3x3 algo=direct\n"), "{source}");
    assert!(source.contains("Seen as `wrong`") && source.contains("Series recorded()"));
    assert!(!source.contains("Series real()") && !source.contains("private_name"));
    let program = Reproducer::build(sandbox);
    program.run("").exits(RIGHT);
    program.run("off_by_one").exits(FAULT);
}

#[test]
fn an_unwritten_result_is_a_fault_though_the_recorded_data_could_overflow() {
    let sandbox = Sandbox::new();
    let args = ["run", "-e", "input=1x400x3 filter=4x400x3", "--device", "cpu", "--out", "run"];
    sandbox.run_planted(r#"[{"fault": "unwritten_tail"}]"#, &args).exits(1).says("unwritten");
    sandbox.run(&["repro", "run", "-o", "repro.cu"]).exits(0);
    let program = Reproducer::build(sandbox);
    program.run("").exits(RIGHT);
    program.run("unwritten").exits(FAULT).says("nan");
}

#[test]
fn the_heading_has_nvidias_switches_and_no_path() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.command(&["run", "-e", CASE, "--device", "cpu", "--out", "run"]);
    run.env("CONVSPEC_PLANT", r#"[{"fault": "off_by_one"}]"#).env("NVIDIA_TF32_OVERRIDE", "0");
    run.env("CUDNN_LIBRARY", "private.so").env("CUDNN_ERRATA_JSON_FILE", "/private/rules.json");
    Ran::from(&mut run).exits(1);
    let source = sandbox.run(&["repro", "run"]).exits(0).stdout;
    assert!(source.contains("with NVIDIA_TF32_OVERRIDE=0\n"), "{source}");
    assert!(!source.contains("private.so") && !source.contains("/private"), "{source}");
}

#[test]
fn a_run_without_failures_has_nothing_to_reproduce() {
    let sandbox = Sandbox::new();
    run_with(&sandbox, "[]");
    assert_eq!(sandbox.run(&["repro", "run"]).exits(4).stdout, "");
}

#[test]
fn what_cannot_be_reproduced_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (settings, cause) in [
        ("", "one algorithm or engine"),
        ("algo=fft|gemm", "one algorithm or engine"),
        ("algo=algo_1", "no algorithm `algo_1` for `dir = fwd`"),
        ("algo=fft pad=0 pad_end=1", "no uneven padding"),
        ("algo=fft probe=timing", "the probe `timing`"),
        ("algo=fft type=f16 alpha=1e30", "no data can judge"),
    ] {
        let ran = sandbox.run(&["repro", "-e", &format!("{CASE} {settings}"), "-o", "repro.cu"]);
        ran.exits(2).says(cause);
        assert!(!sandbox.path("repro.cu").exists());
    }
    sandbox.run(&["repro", CASE]).exits(2).says("put -e before it");
    sandbox
        .run(&["repro", "-e", CASE, "--algo", "fft", "-o", "no/such.cu"])
        .exits(3)
        .says("no/such");
}

#[test]
fn only_a_large_case_gets_a_reference_kernel() {
    let source = |case| Sandbox::new().run(&["repro", "-e", case, "--algo", "fft"]).exits(0).stdout;
    assert!(!source(CASE).contains("__global__"));
    assert!(source("input=64x256x56x56 filter=256x256x3x3").contains("__global__"));
}

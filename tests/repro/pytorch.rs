//! The scripts for stock PyTorch.

use std::{env, process::Command};

use serde_json::{Value, json};

use crate::{
    common::{Ran, Sandbox},
    reproducer::{CANNOT_RUN, FAULT, RIGHT, run_that_failed},
};

const CASE: &str = "input=2x4x8x8 filter=4x4x3x3";

fn of_line(line: &str) -> Ran {
    Sandbox::new().run(&["repro", "-e", line, "--framework", "pytorch"])
}

fn of_checks(checks: &[Value]) -> Ran {
    run_that_failed(CASE, checks).run(&["repro", "run", "--framework", "pytorch"])
}

#[test]
fn the_switches_are_those_that_reach_the_engine() {
    let switches = ["MODE_B", "benchmark = True", "benchmark_limit = 0", "not known to", "NaN"];
    for (check, expected) in [
        (json!({"rank": 0, "first_choice_of": ["mode_a", "mode_b"]}), &[][..]),
        (json!({"rank": 0, "first_choice_of": ["mode_b"]}), &["MODE_B"]),
        (json!({"rank": 9}), &["benchmark = True"]),
        (json!({"rank": 10}), &["benchmark = True", "benchmark_limit = 0"]),
        (json!({"status": "out_of_bounds", "cause": "uninitialised_workspace"}), &switches[3..]),
    ] {
        let script = of_checks(&[check]).exits(0).stdout;
        let found = Vec::from_iter(switches.into_iter().filter(|switch| script.contains(switch)));
        assert_eq!(found, expected, "{script}");
    }
    of_line(&format!("{CASE} math=fma")).exits(0).says("allow_tf32 = False");
}

#[test]
fn of_a_runs_failures_the_one_that_pytorch_picks_is_taken() {
    let picked = json!({"algo": "engine(9)", "rank": 0, "first_choice_of": ["mode_a"]});
    of_checks(&[json!({"status": "crash", "rank": 3}), picked]).exits(0).says("algo=engine(9)\n");
}

#[test]
fn what_pytorch_cannot_state_is_refused_with_its_cause() {
    for (settings, cause) in [
        ("pad_end=1", "uneven padding"),
        ("beta=1 mode=conv", "beta or a flipped filter"),
        ("type=i8 layout=nhwc", "integer types"),
        ("type=f64 layout=nhwc", "f64 in `nhwc`"),
        ("output.offset=1", "an unaligned result"),
        ("bias=true activation=tanh", "fused steps"),
        ("bias=true activation=relu residual=1000", "a residual of 1000"),
    ] {
        of_line(&format!("{CASE} {settings}")).exits(2).says(cause);
    }
    of_line("input=1x4x8 filter=4x1x3 groups=4").exits(2).says("kernels of its own");
    of_checks(&[json!({"status": "imprecise"})]).exits(2).says("`imprecise` does not show");
}

/// Runs a script on the CPU, with `fault` applied to each result that is not the reference's.
fn run(script: &str, fault: &str) -> Ran {
    let python = env::var_os("CONVSPEC_TEST_PYTHON").expect("CONVSPEC_TEST_PYTHON is not set");
    let faulty = format!(".cpu().double()\n        {fault}\n");
    let script = script.replace(".cpu().double()\n", &faulty);
    Ran::from(Command::new(python).args(["-c", &script, "cpu"]))
}

#[test]
#[ignore = "needs CONVSPEC_TEST_PYTHON, a Python with PyTorch"]
fn a_script_passes_a_right_result_and_counts_wrong_elements() {
    for (line, elements) in [
        ("dir=dgrad type=bf16 input=2x4x30 filter=6x2x7 groups=2 pad=24 dilation=4 stride=4", 240),
        ("type=f16 layout=nhwc input=2x3x9 filter=4x3x2 input.offset=1 math=fma", 64),
        ("dir=wgrad layout=nhwc input=2x3x5x6x7 filter=2x3x1x2x3 stride=1x2x3 pad=0x1x2", 36),
        ("type=bf16 input=1x300000x2 filter=8x300000x1", 16),
        ("type=f16 input=2x4x9 filter=4x1x3 groups=4 bias=true activation=relu", 56),
        ("layout=nhwc input=2x3x4x4 filter=2x3x1x1 bias=true activation=relu residual=-0.5", 64),
    ] {
        let script = of_line(line).exits(0).stdout;
        run(&script, "").exits(RIGHT).says(&format!("RIGHT: 0 of {elements} elements"));
        run(&script, "actual[(0,) * actual.dim()] += 1").exits(FAULT).says("FAULT: 1 of");
        if line.contains("relu") {
            // The fused call is for GPUs alone, but its arguments are checked before that is said.
            let called = script.replace("device == \"cpu\"", "dtype == torch.float64");
            run(&called, "").exits(CANNOT_RUN).says("Could not run 'aten::cudnn_convolution_");
        }
    }
    let script = of_checks(&[json!({"rank": 0, "first_choice_of": ["mode_b"]})]).exits(0).stdout;
    run(&script, "actual *= 1.02").exits(RIGHT);
    run(&script, "actual[0, 0, 0] = torch.nan").exits(FAULT).says("FAULT: 6 of 288");
    run(&script, "raise RuntimeError('an illegal memory access')").exits(FAULT);
    run(&script, "raise RuntimeError('SUBLIBRARY_LOADING_FAILED')").exits(CANNOT_RUN);
    let script = of_checks(&[json!({"status": "out_of_bounds", "cause": "stray_write"})]).stdout;
    run(&script, "").exits(RIGHT);
    run(&script, "others[3][:2] = 0").exits(FAULT).says("FAULT: 2 bytes of other tensors");
}

#[test]
#[ignore = "needs CONVSPEC_TEST_PYTHON, a Python with PyTorch"]
fn a_script_has_the_very_nan_of_its_run_and_sees_it_dropped() {
    for (kind, bits) in [("f32", "32"), ("bf16", "16")] {
        let sandbox = Sandbox::new();
        let line = format!("{CASE} type={kind} layout=nhwc algo=direct");
        let args = ["run", "-e", &line, "--device", "cpu", "--out", "run"];
        sandbox.run_planted(r#"[{"fault": "nan_dropped"}]"#, &args).exits(1);
        let script = sandbox.run(&["repro", "run", "--framework", "pytorch"]).exits(0).stdout;
        run(&script, "").exits(RIGHT);
        run(&script, "actual[actual.isnan()] = 0").exits(FAULT);
        // As rounding that carries out of the bits of all ones does.
        let careless =
            format!("    x = x.masked_fill(x.view(bits) == 2 ** ({bits} - 1) - 1, 0)\n    return ");
        run(&script.replacen("    return ", &careless, 1), "").exits(FAULT);
    }
}

#[test]
#[ignore = "needs python3"]
fn without_pytorch_a_script_confirms_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("script.py", of_line(CASE).exits(0).stdout);
    sandbox.write("torch.py", "raise ImportError('it is not there')");
    Ran::from(&mut sandbox.shell("sh", "python3 script.py")).exits(CANNOT_RUN).says("CANNOT RUN");
}

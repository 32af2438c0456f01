//! The reports of a bench run.

use convspec::{conv::Bytes, outcome::Work};
use serde_json::{Value, json};

use crate::{
    common::Ran,
    fixture::{Run, checks, name},
};

fn report(run: Run) -> (Ran, Value) {
    let sandbox = run.with(|run| run.work = Work::Bench).sandbox();
    let ran = sandbox.run(&["report", "run"]);
    assert!(sandbox.read("run/report.html").contains("TFLOP/s"));
    (ran, serde_json::from_str(&sandbox.read("run/bench.json")).unwrap())
}

/// A sweep over batches, each with its time.
fn sweep(points: &[(u32, u32)]) -> Run {
    let mut run = Run::of(&[]);
    for (batch, time) in points {
        let entry = run.select("net.sweep", &name(*batch));
        run.finish(entry, "gpu:0", checks(&format!("gemm:pass:{time}")));
    }
    run
}

#[test]
fn the_winner_is_the_fastest_that_passed_and_regret_is_measured_against_it() {
    let mut run = Run::of(&["gemm:pass:400 fft:wrong:1 engine(2):pass:100 engine(5):pass:150"]);
    for position in [0, 3] {
        run.results[0].checks[position].first_choice_of =
            vec![convspec::outcome::Heuristic::Legacy];
    }
    let timing = run.results[0].checks[0].timing.as_mut().unwrap();
    (timing.call_us, timing.find_us) = (Some(475.0), Some(500.0));
    let (ran, file) = report(run);
    let ran =
        ran.exits(1).says("legacy heuristic (regret 4.00x)").says("graph heuristic (regret 1.50x)");
    ran.says("1 of 1 legacy kernel over 100 µs").says("and 0 without").says("5.0%");
    let case = &file["cases"][0];
    assert_eq!(
        (&case["winner"], &case["heuristics"][0]["regret"]),
        (&json!("engine(2)"), &json!(4.0))
    );
    let flops = 2.0 * (4 * 8 * 8) as f64 * (8 * 3 * 3) as f64;
    assert_eq!(case["engines"][0]["tflops"], flops / 100.0 / 1e6);
    assert_eq!(case["engines"].as_array().unwrap().len(), 3);
}

#[test]
fn a_cliff_lies_between_neighbours_only() {
    let (ran, file) = report(sweep(&[(64, 3200), (62, 620), (65, 3250), (63, 630)]));
    ran.exits(0).says("1 cliff").says("5.00x");
    let cliff = &file["cliffs"][0];
    assert_eq!(
        [&cliff["good"]["name"], &cliff["bad"]["name"]],
        [&json!(name(63)), &json!(name(64))]
    );
}

#[test]
fn launch_overhead_and_plain_growth_are_no_cliffs() {
    let (_, file) = report(sweep(&[(1, 10), (16, 10), (256, 100), (4096, 1600)]));
    assert_eq!(file["cliffs"], json!([]));
}

#[test]
fn a_jump_in_workspace_is_a_cliff() {
    let mut run = sweep(&[(63, 630), (64, 640)]);
    run.results[1].checks[0].workspace = Some(Bytes::mib(900));
    assert_eq!(report(run).1["cliffs"][0]["measure"], "workspace");
}

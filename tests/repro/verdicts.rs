//! What a reproducer says of a right cuDNN and of faulty ones.

use convspec::{
    compiler::parse_case,
    conv::Case,
    oracle::{Data, Dataset, Part},
};
use serde_json::json;

use crate::{
    common::{Ran, Sandbox},
    reproducer::{CANNOT_RUN, DECLINED, FAULT, INCOMPLETE, RIGHT, Reproducer, run_that_failed},
};

/// The operands that a run gives an engine.
fn operands(case: &Case, data: Data) -> Vec<f64> {
    let operands = Dataset::new(case, data).operands.into_iter().zip(case.direction.operands());
    let elements = operands.flat_map(|(pattern, role)| {
        (0..case.shape(role).elements()).map(move |index| pattern.value(index))
    });
    elements.map(|value| case.input.data_type.round(value)).collect()
}

#[test]
fn each_kind_of_fault_is_named() {
    let case = "input=2x6x7x8 filter=4x6x2x3 pad=1 math=fma repeat=2 algo=implicit_precomp_gemm";
    let program = Reproducer::of(case);
    program.run("").exits(RIGHT).says("RIGHT");
    program.run("declines").exits(DECLINED).says("WorkspaceSize");
    for (fault, words) in [
        (
            "off_by_one",
            "wrong result\n1 of 512 compared elements are wrong, first\n  y[1][3][7][7] = ",
        ),
        ("drop_last_tap", "elements are wrong"),
        ("unwritten", "uninitialised output"),
        ("reads_workspace", "uninitialised workspace"),
        ("reads_before_operand", "out-of-bounds read"),
        ("before_result", "out-of-bounds write outside y's elements, -1 bytes"),
        ("after_result", "outside y's elements, 2048 bytes"),
        ("before_workspace", "before the workspace"),
        ("after_workspace", "after the workspace"),
        ("changes_operand", "in or near w"),
        ("narrows", "loss of precision"),
        ("varies", "two different results"),
        ("refuses", "though it gave a workspace size"),
        ("crashes", "crashed"),
    ] {
        program.run(fault).exits(FAULT).says(words);
    }
    let gapped = Reproducer::of("input=1x1x4 filter=1x1x1 output.strides=8x8x2 algo=direct");
    gapped.run("between_elements").exits(FAULT).says("outside y's elements, 4 bytes");
}

#[test]
fn a_broken_installation_is_no_verdict_and_an_internal_error_is_one() {
    for algo in ["direct", "engine(7)"] {
        let program = Reproducer::of(&format!("input=1x1x4 filter=1x1x1 algo={algo}"));
        // SUBLIBRARY_LOADING_FAILED is 1008.
        for status in [1001, 1002, 1008, 3005, 3006, 3008, 3009, 4003, 4004] {
            program.run(&format!("planning={status}")).exits(CANNOT_RUN);
            program.run(&format!("execution={status}")).exits(CANNOT_RUN);
        }
        program.run("planning=3002").exits(DECLINED);
        program.run("planning=4001").exits(FAULT).says("internal error");
    }
}

#[test]
fn an_engine_without_notes_gets_the_wider_bound_if_its_kernel_is_named_winograd() {
    let program = Reproducer::of("dir=wgrad input=2x3x8x8 filter=4x3x5x5 math=fma algo=engine(7)");
    let bound = |ran: Ran| -> f64 {
        let output = ran.exits(RIGHT).stdout;
        let bound = output.lines().find_map(|line| line.split_once("units, the bound "));
        bound.expect("the real pass prints its bound").1.parse().unwrap()
    };
    let plain = bound(program.run(""));
    assert!(bound(program.run_kernel("winogradWgrad")) > plain);
    assert_eq!(bound(program.run_kernel("implicitWgrad")), plain);
}

fn of_failure(case: &str, check: serde_json::Value) -> Reproducer {
    let sandbox = run_that_failed(case, &[check]);
    sandbox.run(&["repro", "run", "-o", "repro.cu"]).exits(0);
    Reproducer::build(sandbox)
}

#[test]
fn a_proposed_engine_is_taken_from_the_heuristics() {
    let check = json!({"algo": "engine(7,k2=1)", "rank": 0, "first_choice_of": ["mode_b"]});
    let program = of_failure("input=1x1x4 filter=1x1x1", check);
    let ran = program.run("off_by_one").exits(FAULT).says("engine(7,k2=1)\n");
    assert!(!ran.says("choice 1 of 2 in CUDNN_HEUR_MODE_B").stdout.contains("MODE_A"));
    program.run("heuristics=3000").exits(RIGHT).says("engine(7,k2=1)\n");
}

#[test]
fn an_internal_error_of_the_heuristics_is_reproduced() {
    for (api, call) in [("graph", "HEUR_MODE_A"), ("legacy", "Algorithm_v7")] {
        let check = json!({"algo": api, "status": "rejected", "cause": "internal_error"});
        let program = of_failure("input=1x1x4 filter=1x1x1", check);
        program.run("").exits(RIGHT);
        program.run("heuristics=4000").exits(FAULT).says("internal error").says(call);
    }
}

#[test]
fn without_time_for_all_the_recorded_place_is_compared_and_a_pass_is_incomplete() {
    let at = json!([0, 0, 133]);
    let mismatch = json!({
        "pass": "exact", "wrong": 1, "shape": [1, 1, 400], "samples": [], "lowest": at, "highest": at,
    });
    let sandbox = run_that_failed("input=1x1x400 filter=1x1x1", &[json!({"mismatch": mismatch})]);
    let source = sandbox.run(&["repro", "run"]).exits(0).stdout;
    // Smaller batches make this a large case.
    sandbox.write("repro.cu", source.replace("BATCH_PRODUCTS = 1 << 26", "BATCH_PRODUCTS = 50"));
    let program = Reproducer::build(sandbox);
    program.run_for("0", "errs_at_a_third").exits(FAULT).says("y[0][0][0][133] = ");
    program.run_for("0", "").exits(INCOMPLETE).says("compared 100 of 400 elements");
    program.run("").exits(RIGHT);
}

#[test]
fn the_reference_agrees_with_the_mock_on_every_kind_of_case() {
    let cases = [
        "dir=dgrad type=f64 input=2x4x9x6 filter=6x2x3x2 groups=2 stride=2x3 pad=2x0 dilation=2x1 \
         mode=conv input.strides=500x110x12x2 alpha=0.3 beta=-2 algo=algo_1",
        "dir=wgrad type=bf16 layout=nhwc input=3x4x20 filter=4x1x3 groups=4 stride=2 pad=1 \
         mode=conv filter.offset=1 beta=1 algo=algo_3",
        "type=i8 layout=vect4 input=2x8x5x5 filter=4x8x3x3 beta=1 algo=implicit_precomp_gemm",
        "type=i8 layout=vect32 input=1x64x3x4 filter=32x64x2x2 beta=1 algo=engine(0)",
        "dir=dgrad type=f16 layout=nhwc input=1x3x4x5x6 filter=2x3x2x2x3 pad=0 pad_end=1 \
         input.offset=3 beta=0.5 math=fma algo=engine(41,k2=8,k12=-1)",
        "dir=wgrad type=f64 input=2x3x6x6 filter=2x3x3x3 dilation=2 alpha=2 beta=3 algo=engine(7)",
        // Each sum is three pieces, which end within a position.
        "dir=wgrad type=f64 input=3x1x3000 filter=1x1x2 beta=1 algo=algo_3",
    ];
    for case in cases {
        let program = Reproducer::of(case);
        let right = program.run("").exits(RIGHT);
        if let Some((_, engine)) = case.split_once("algo=engine") {
            right.says(&format!("engine{engine}\n"));
            program.run("refuses").exits(FAULT);
        } else {
            program.run("refuses").exits(DECLINED);
        }
        program.run("declines").exits(DECLINED);
        program.run("drop_last_tap").exits(FAULT);
        program.run("ignores_beta").exits(FAULT);
    }
}

#[test]
fn thin_data_tells_rounding_from_a_fault_and_is_the_oracles() {
    let line = "type=f16 input=1x48x6x6 filter=4x48x3x3 algo=winograd";
    let program = Reproducer::of(line);
    program.run("rounds").exits(RIGHT).says("running on sparse integers");
    program.run("rounds_and_errs").exits(FAULT).says("sparse integers\nFAULT: wrong result");

    let case = parse_case(line).unwrap().case;
    let values = |data| operands(&case, data);
    let seen = program.operands("rounds_and_errs");
    let thin = |part| Data::Thin { round: 0, part };
    for data in [Data::Dense { draw: 0 }, thin(Part::WHOLE), thin(Part::WHOLE.split()[0])] {
        let expected = values(data);
        assert!(seen.chunks(expected.len()).any(|operands| operands == expected), "{data:?}");
    }
    assert!(
        program.operands("").chunks(values(Data::REAL).len()).any(|it| it == values(Data::REAL))
    );
}

#[test]
fn every_round_has_the_data_of_a_run() {
    let line = "type=bf16 input=1x900x3 filter=1x900x1 alpha=3 beta=1 algo=direct";
    let case = parse_case(line).unwrap().case;
    let thin = (0..Data::thin_rounds(&case)).map(|round| Data::Thin { round, part: Part::WHOLE });
    let sets = [Data::dense_sets(&case), thin.collect(), Data::real_sets(&case)];
    assert!(sets.iter().all(|rounds| rounds.len() > 1), "{sets:?}");
    let expected: Vec<_> =
        sets.concat().into_iter().flat_map(|data| operands(&case, data)).collect();
    assert!(Reproducer::of(line).operands("").starts_with(&expected));
}

#[test]
fn saturated_results_leave_the_case_to_thin_data() {
    let output = |alpha| {
        let line =
            format!("type=i8 layout=nhwc input=1x4x8x8 filter=4x4x3x3 alpha={alpha} algo=direct");
        Reproducer::of(&line).run("").exits(RIGHT).stdout
    };
    assert!(output(50).contains("running on sparse integers"));
    assert!(!output(1).contains("running on sparse integers"));
}

#[test]
fn a_nan_that_fails_a_run_is_a_fault() {
    let program = Reproducer::of("input=1x200x16 filter=1x200x1 algo=direct");
    program.run("").exits(RIGHT);
    program
        .run("nan_past_16_products")
        .exits(FAULT)
        .says("sparse integers\nFAULT: wrong result")
        .says("nan");
    program
        .run("reads_workspace_on_dense")
        .exits(FAULT)
        .says("small integers\nFAULT: uninitialised workspace");
}

#[test]
fn a_nan_that_is_dropped_is_reproduced_from_the_run_that_saw_it() {
    let (sandbox, case) = (Sandbox::new(), "type=f16 input=3x2x9 filter=4x2x3 algo=direct");
    sandbox
        .run_planted(
            r#"[{"fault": "nan_dropped"}]"#,
            &["run", "-e", case, "--device=cpu", "--out=run"],
        )
        .exits(1);
    let script = sandbox.run(&["repro", "run", "--framework=pytorch"]).exits(0);
    script.says("= float(\"NaN\")").says("other_images = slice(28, 56)");
    sandbox.run(&["repro", "run", "--out", "repro.cu"]).exits(0);
    let program = Reproducer::build(sandbox);
    program.run("").exits(RIGHT).says("running on NaN, infinities and overflow");
    program.run("drops_nan").exits(FAULT).says("expected nan");
}

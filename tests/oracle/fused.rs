//! Fused steps: no false alarm in any order of rounding, and no error hidden by an activation.

use std::sync::Arc;

use convspec::{
    conv::{Bytes, Case},
    device::Fault,
    oracle::{Data, Dataset, Limits, Passes, Status, Tally, Terms, Tolerance},
    outcome::Cause,
};

use crate::{
    any_fused, assert_near, case,
    scenarios::{check_on, checks, device},
};

const ACTIVATIONS: [&str; 9] =
    ["none", "relu", "relu6", "leaky_relu(0.1)", "elu", "sigmoid", "tanh", "gelu", "silu"];
const SHAPE: &str = "input=2x8x5x5 filter=8x8x3x3 pad=1 layout=nhwc";

#[test]
fn right_algorithms_pass_with_any_steps() {
    let device = device(Bytes::mib(64), None);
    let affordable = |case: &Case| case.geometry.flops() <= 2e4 && case.tensor_bytes().0 <= 10_000;
    let (mut passed, mut exact) = (0, 0);
    for case in any_fused().filter(affordable).take(150) {
        for check in checks(&device, case.clone(), Arc::default(), Passes::All) {
            // An i8 result of a function that stays within 1 has nothing to show.
            let is_idle = case.result_type().is_integer() && !check.status.ran();
            assert!(check.status == Status::Pass || is_idle, "{case}\n{check:#?}");
            passed += u32::from(check.status == Status::Pass);
            exact += u32::from(check.exact.is_some());
        }
    }
    assert!(passed > 260 && exact > 240, "{passed} passed, {exact} of them exactly");
}

#[test]
fn the_exact_pass_sees_each_fault_behind_every_activation() {
    let faults = [
        Fault::DropLastTap,
        Fault::BiasFromWrongChannel,
        Fault::ResidualDropped,
        Fault::ResidualAfterActivation,
        Fault::LastTileNotActivated,
    ];
    for fault in faults.map(Some).into_iter().chain([None]) {
        let status = if fault.is_some() { Status::Wrong } else { Status::Pass };
        let device = device(Bytes::mib(64), fault);
        for activation in &ACTIVATIONS[1..] {
            for types in ["type=f32", "type=bf16 alpha=0.3", "type=i8 output.type=f32"] {
                let steps = format!("scale=true bias=true residual=0.5 activation={activation}");
                let line = format!("input=1x8x12 filter=4x8x3 {types} {steps}");
                assert_eq!(
                    check_on(&device, &line, Passes::Exact).status,
                    status,
                    "{fault:?} {line}"
                );
            }
        }
    }
}

#[test]
fn a_residual_may_be_the_input_or_the_output() {
    let device = device(Bytes::mib(64), None);
    for buffer in ["input", "output"] {
        for rest in ["type=f16", "dir=dgrad activation=relu6", "type=i8 activation=relu"] {
            let line = format!("{SHAPE} residual=1 residual.buffer={buffer} {rest}");
            assert_eq!(check_on(&device, &line, Passes::Both).status, Status::Pass, "{line}");
        }
    }
}

#[test]
fn an_error_of_one_product_shows_on_one_side_wherever_the_element_lies() {
    for activation in ["relu", "relu6", "leaky_relu(0.01)"] {
        let case = case(&format!("{SHAPE} type=f16 bias=true activation={activation}"));
        let dataset = Dataset::new(&case, Data::Dense { draw: 0 });
        let tolerance = Tolerance::new(&case, &dataset);
        let measure = |sum: i32, actual| {
            let reference = f64::from(sum) * tolerance.unit;
            let terms = Terms { reference, scale: 1.0, z: 0.0, bias: 0.0 };
            let mut tally = Tally::default();
            let measured = tolerance.measure_fused(&terms, actual, &mut tally);
            assert_eq!(tally.blind, 0);
            measured
        };
        // Seven standard deviations of 72 products of ones and twos.
        for (sum, error) in (-148..=148).flat_map(|sum| [(sum, 1), (sum, -1)]) {
            let misses = |sign: i32| measure(sign * sum, measure(sign * (sum + error), 0.0).0).1;
            assert!(misses(1) || misses(-1), "{activation}: {sum} and {error}");
        }
    }
}

#[test]
fn the_second_side_negates_all_but_the_filter_and_the_scale() {
    let case = case(&format!("{SHAPE} scale=true bias=true residual=1 activation=gelu"));
    for data in [Data::Dense { draw: 0 }, Data::REAL] {
        let values = |dataset: Dataset| {
            let (fused, [x, w]) = (dataset.fused.unwrap(), dataset.operands);
            [x, fused.z.unwrap(), fused.bias.unwrap(), w, fused.scale.unwrap()]
                .map(|it| it.value(5))
        };
        let sides: Vec<_> = Dataset::sides(&case, data).map(values).collect();
        let [x, z, bias, w, scale] = sides[0];
        assert_eq!(sides[1], [-x, -z, -bias, w, scale]);
    }
}

#[test]
fn the_activations_have_their_known_values() {
    let at_minus_one = [
        -1.0,
        0.0,
        0.0,
        f64::from(-0.1f32),
        -0.632_120_558_828_557_7,
        0.268_941_421_369_995_1,
        -0.761_594_155_955_764_9,
        -0.158_655_253_931_457_05,
        -0.268_941_421_369_995_1,
    ];
    for (activation, expected) in ACTIVATIONS.into_iter().zip(at_minus_one) {
        let case = case(&format!("{SHAPE} bias=true activation={activation}"));
        let tolerance = Tolerance::new(&case, &Dataset::new(&case, Data::REAL));
        let terms = Terms { reference: 2.0, scale: 0.5, z: 0.0, bias: -2.0 };
        assert_near(tolerance.measure_fused(&terms, 0.0, &mut Tally::default()).0, expected);
    }
}

#[test]
fn smooth_functions_are_seen_where_they_are_steep_and_where_exp_overflows() {
    let case = case(&format!("{SHAPE} type=f16 activation=tanh"));
    let sides = Dataset::sides(&case, Data::Dense { draw: 0 });
    let spreads: Vec<_> = sides.map(|dataset| Limits::new(&case, &dataset, &[]).spread).collect();
    // 72 products of ones and twos have a spread of 21.2.
    let unscaled = 72f64.sqrt() * 2.5;
    assert_eq!(spreads.len(), 3);
    for (spread, gain) in spreads.into_iter().zip([1.0 / 16.0, 1.0 / 16.0, 4.0]) {
        assert_near(spread, unscaled * gain);
    }
}

#[test]
fn a_convolution_that_an_integer_result_rounds_away_is_not_judged() {
    let line = format!("{SHAPE} output.type=i8 alpha=0.001 bias=true activation=relu");
    let check = check_on(&device(Bytes::mib(64), Some(Fault::DropLastTap)), &line, Passes::Exact);
    assert_eq!(check.cause, Some(Cause::NotJudged));
}

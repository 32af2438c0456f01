//! Writes outside the result that come only now and then.

use convspec::{
    checker::Peers,
    compiler::parse_case,
    conv::Bytes,
    device::{Fault, Plant},
    oracle::{NarrowingTest, Passes, Status},
    outcome::Check,
};

use crate::{
    case,
    scenarios::{checks_among, planted},
};

const SMALL: &str = "input=2x4x6x6 filter=4x4x3x3";

/// The checks of `direct` and `im2col`.
fn run(line: &str, passes: Passes, plants: &[(Fault, &str, &[u64])]) -> Vec<Check> {
    let plant = |&(fault, algo, executions): &(Fault, &str, &[u64])| Plant {
        algo: algo.parse().ok(),
        executions: Some(executions.to_vec()),
        ..Plant::new(fault)
    };
    let device = planted(Bytes::mib(64), plants.iter().map(plant).collect());
    let node = parse_case(line).unwrap();
    checks_among((&device, &Peers::new(1)), node, passes, &|_| {})
}

fn statuses(checks: &[Check]) -> Vec<Status> {
    checks.iter().map(|check| check.status).collect()
}

#[test]
fn a_guard_that_is_hit_only_in_the_narrowing_test_fails_the_engine() {
    let line = "dir=wgrad math=fma input=2x2x90000 filter=3x2x3 values=1..1 algo=direct";
    assert!(NarrowingTest::is_for(&case(line), &[]), "the last two executions test narrowing");
    let healthy = run(line, Passes::Real, &[]);
    assert_eq!(statuses(&healthy), [Status::Pass]);
    let last = u64::from(healthy[0].executions);
    for execution in [last - 1, last] {
        let plant = (Fault::WriteAfterResult, "direct", &[execution][..]);
        let checks = run(line, Passes::Real, &[plant]);
        assert_eq!((checks[0].status, &checks[0].mismatch), (Status::Flaky, &None), "{execution}");
    }
}

#[test]
fn an_engine_that_changes_an_operand_now_and_then_is_found_among_others() {
    let tenths = Vec::from_iter((1..500).step_by(10));
    let checks = run(SMALL, Passes::Exact, &[(Fault::ChangesOperand, "im2col", &tenths)]);
    assert_eq!(statuses(&checks), [Status::Pass, Status::Flaky]);
}

#[test]
fn a_change_of_an_operand_that_never_comes_again_is_recorded_and_blames_nobody() {
    let checks = run(SMALL, Passes::Exact, &[(Fault::ChangesOperand, "im2col", &[1])]);
    assert_eq!(statuses(&checks), [Status::Pass; 2]);
    assert!(checks.iter().all(|check| check.reason.as_ref().unwrap().contains("changed once")));
}

#[test]
fn a_guard_that_was_hit_once_stands_though_an_operand_changed_in_its_batch() {
    let plants =
        [(Fault::WriteAfterResult, "direct", &[1][..]), (Fault::ChangesOperand, "im2col", &[1])];
    let checks = run(SMALL, Passes::Exact, &plants);
    assert_eq!(statuses(&checks), [Status::Flaky, Status::Pass]);
}

#[test]
fn a_wrong_sum_or_a_refusal_counts_while_a_changed_operand_is_traced() {
    // Only the tracing reaches the tenth execution, and only a confirmation the thirtieth.
    let executions = Vec::from_iter([10].into_iter().chain(30..100));
    for fault in [Fault::OffByOne, Fault::Refuses] {
        let plants = [(fault, "direct", &executions[..]), (Fault::ChangesOperand, "im2col", &[1])];
        let checks = run(SMALL, Passes::Exact, &plants);
        assert_eq!(statuses(&checks), [Status::Flaky, Status::Pass], "{fault}");
    }
}

#[test]
fn a_refusal_of_a_repeat_stands_though_an_operand_changed_in_its_batch() {
    let line = format!("{SMALL} repeat=2");
    // Only a confirmation reaches the twentieth execution.
    let executions = Vec::from_iter([2].into_iter().chain(20..100));
    let always = Vec::from_iter(1..100);
    let plants =
        [(Fault::Refuses, "direct", &executions[..]), (Fault::ChangesOperand, "im2col", &always)];
    let checks = run(&line, Passes::Exact, &plants);
    assert_eq!(statuses(&checks), [Status::Flaky, Status::OutOfBounds]);
}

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
fn whatever_is_seen_once_fails_its_own_engine_and_no_other() {
    for fault in [Fault::ChangesOperand, Fault::OffByOne, Fault::Refuses, Fault::WriteAfterResult] {
        for (algo, expected) in
            [("direct", [Status::Flaky, Status::Pass]), ("im2col", [Status::Pass, Status::Flaky])]
        {
            // The second result has too few elements for a miss by a whole number to tell.
            for line in [
                SMALL,
                "input=1x4x8x8 filter=4x4x3x3 math=fma",
                "input=1x1x2 filter=1x1x1 repeat=2",
            ] {
                let checks = run(line, Passes::Exact, &[(fault, algo, &[1])]);
                assert_eq!(statuses(&checks), expected, "{fault} of {algo} in {line}");
            }
        }
    }
}

#[test]
fn a_failure_stands_though_another_engine_changed_an_operand_in_its_batch() {
    for fault in [Fault::WriteAfterResult, Fault::Refuses] {
        for [one, other] in [["direct", "im2col"], ["im2col", "direct"]] {
            let checks = run(
                SMALL,
                Passes::Exact,
                &[(fault, one, &[1]), (Fault::ChangesOperand, other, &[1])],
            );
            assert_eq!(statuses(&checks), [Status::Flaky; 2], "{fault} of {one}");
        }
    }
    // `im2col` runs first, and so cannot have had the changed operand.
    let plants = [(Fault::OffByOne, "im2col", &[1][..]), (Fault::ChangesOperand, "direct", &[1])];
    assert_eq!(statuses(&run(SMALL, Passes::Exact, &plants)), [Status::Flaky; 2]);
}

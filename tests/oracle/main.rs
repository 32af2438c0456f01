//! The oracle's bounds and verdicts against values worked out afresh, and its C++ against its Rust.

mod bounds;
mod extreme;
mod fused;
mod header;
mod scenarios;
mod sharing;
mod strays;
mod verdicts;

use convspec::{
    compiler::{Program, compile, parse_case},
    conv::Case,
};

fn case(line: &str) -> Case {
    parse_case(line).unwrap().case
}

fn any_fused() -> impl Iterator<Item = Case> {
    let spec = concat!(include_str!("any_case.conv"), include_str!("any_steps.conv"));
    compile(&Program::inline(spec)).unwrap().cases.into_iter().map(|node| node.case)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-12 * expected.abs(), "{actual:e} is not {expected:e}");
}

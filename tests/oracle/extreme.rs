//! NaN, infinities and overflow.

use convspec::{
    Bytes, Check, Passes, Program, Status, compile,
    compiler::parse_case,
    device::Fault,
    oracle::{Data, Dataset, Extremes},
    outcome::Cause,
};

use crate::scenarios::{check_on, checks, device};

const LAYER: &str = "input=3x4x6x6 filter=8x4x3x3 pad=1";

fn check(line: &str, fault: Option<Fault>, passes: Passes) -> Check {
    check_on(&device(Bytes::mib(64), fault), line, passes)
}

/// `direct` multiplies no padding, so it is not finite just where a sum has a special value.
#[test]
fn the_points_reach_just_the_elements_whose_sums_have_them() {
    let (device, mut judged) = (device(Bytes::mib(64), None), 0);
    let all = compile(&Program::inline(include_str!("any_case.conv"))).unwrap().cases;
    let small = all
        .into_iter()
        .filter(|it| it.case.geometry.flops() <= 2e4 && it.case.tensor_bytes().0 <= 15_000);
    for node in small.take(300).filter(|it| !Data::extreme_sets(&it.case).is_empty()) {
        let settings = parse_case(&format!("{LAYER} algo=direct")).unwrap().settings;
        let check = checks(&device, node.case.clone(), settings, Passes::Extreme).remove(0);
        assert_eq!((check.status, check.spreads), (Status::Pass, false), "{}", node.case);
        judged += 1;
    }
    assert!(judged > 150, "{judged}");
}

#[test]
fn only_this_pass_sees_what_is_saturated_dropped_or_leaked() {
    let faults = [
        (Fault::Saturates, Cause::MadeFinite),
        (Fault::NanDropped, Cause::MadeFinite),
        (Fault::NanLeaks, Cause::Leaked),
    ];
    for ((fault, cause), kind, dir) in
        itertools::iproduct!(faults, ["f16", "bf16", "f32", "f64"], ["fwd", "dgrad"])
    {
        let line = format!("dir={dir} type={kind} {LAYER}");
        assert_eq!(check(&line, Some(fault), Passes::Both).status, Status::Pass, "{line}");
        let found = check(&line, Some(fault), Passes::All);
        assert_eq!((found.status, found.cause), (Status::Wrong, Some(cause)), "{fault} {line}");
    }
}

#[test]
fn a_sum_overflows_in_both_signs_from_finite_operands() {
    let case = parse_case(&format!("dir=wgrad type=f16 {LAYER}")).unwrap().case;
    let set = Extremes::sets(&case).remove(0);
    let sums = set.points.iter().filter(|it| it.value.abs() <= 65504.0).map(|it| it.sum());
    assert_eq!(Vec::from_iter(sums), [262_144.0, -262_144.0, 2f64.powi(-16)]);
    assert_eq!(Dataset::new(&case, Data::Extreme { set: 0 }).operands[0].value(7), 16.0);
}

#[test]
fn behind_an_activation_its_limit_counts_and_a_relu_may_drop_a_nan() {
    for (activation, fault, status) in [
        ("relu", Fault::NanDropped, Status::Pass),
        ("relu", Fault::Saturates, Status::Wrong),
        ("relu6", Fault::Saturates, Status::Pass),
        ("sigmoid", Fault::Saturates, Status::Pass),
        ("sigmoid", Fault::NanDropped, Status::Wrong),
        ("gelu", Fault::Saturates, Status::Wrong),
    ] {
        let line = format!("type=f16 bias=true activation={activation} {LAYER}");
        assert_eq!(check(&line, Some(fault), Passes::All).status, status, "{activation} {fault}");
    }
}

#[test]
fn poison_is_still_told_from_the_data() {
    for (fault, cause) in [
        (Fault::ReadsWorkspace, Cause::UninitialisedWorkspace),
        (Fault::UnwrittenTail, Cause::Unwritten),
    ] {
        assert_eq!(
            check("input=3x4x30 filter=40x4x3", Some(fault), Passes::Extreme).cause,
            Some(cause)
        );
    }
}

#[test]
fn spreading_and_flushing_are_notes() {
    let node = parse_case(&format!("{LAYER} algo=im2col")).unwrap();
    let padded =
        checks(&device(Bytes::mib(64), None), node.case, node.settings, Passes::All).remove(0);
    assert_eq!((padded.status, padded.spreads, padded.flushes), (Status::Pass, true, false));
    let narrowed = check(LAYER, Some(Fault::HalfPrecision), Passes::All);
    assert_eq!((narrowed.status, narrowed.spreads, narrowed.flushes), (Status::Pass, false, true));
}

#[test]
fn a_point_that_is_the_residual_too_spoils_no_other() {
    for (activation, reach) in itertools::iproduct!(
        ["elu", "tanh", "none"],
        ["pad=2 dilation=4", "pad=1 dilation=2", "pad=0 pad_end=1"]
    ) {
        let line = format!(
            "type=f16 input=1x4x4 filter=4x4x2 {reach} residual=1 residual.buffer=input activation={activation}"
        );
        let check = check(&line, None, Passes::All);
        assert_eq!(
            (check.status, check.spreads, check.extreme),
            (Status::Pass, false, true),
            "{line}"
        );
    }
}

//! The checker and the oracle together, on the CPU.

use std::{cell::Cell, sync::Arc};

use convspec::{
    checker::{Checker, Isolation, Peers, Progress, Task, TaskCase},
    compiler::{CaseId, CaseNode, Program, compile, parse_case},
    conv::{Bytes, Case, RunSettings},
    device::{Device, DeviceRequest, Fault, Plant},
    oracle::{Passes, Status},
    outcome::{Cause, Check, DeviceKind, Work},
};

pub fn device(memory_limit: Bytes, fault: Option<Fault>) -> Device {
    planted(memory_limit, fault.map(Plant::new).into_iter().collect())
}

pub fn planted(memory_limit: Bytes, plants: Vec<Plant>) -> Device {
    Device::open(&DeviceRequest { kind: DeviceKind::Cpu, memory_limit, cudnn: None, plants })
        .unwrap()
}

pub fn checks(
    device: &Device,
    case: Case,
    settings: Arc<RunSettings>,
    passes: Passes,
) -> Vec<Check> {
    checks_among((device, &Peers::new(1)), CaseNode { case, settings }, passes, &|_| {})
}

pub fn checks_among(
    (device, peers): (&Device, &Peers),
    CaseNode { case, settings }: CaseNode,
    passes: Passes,
    hear: &dyn Fn(&Progress),
) -> Vec<Check> {
    let cases = vec![TaskCase { id: CaseId(0), case, settings, hints: Default::default() }];
    let task = Task {
        errata: None,
        cases,
        passes,
        work: Work::Check,
        isolation: Isolation::Together,
        has_timeout: false,
        registry: None,
    };
    let checks = Cell::default();
    let keep = |progress| {
        hear(&progress);
        if let Progress::Finished { outcome, .. } = progress {
            checks.set(outcome.checks);
        }
    };
    Checker::new(device, peers).unwrap().run(&task, &keep).unwrap();
    checks.take()
}

pub fn check_on(device: &Device, line: &str, passes: Passes) -> Check {
    let node = parse_case(&format!("{line} algo=direct")).unwrap();
    checks(device, node.case, node.settings, passes).remove(0)
}

fn check(line: &str, fault: Option<Fault>) -> Check {
    check_on(&device(Bytes::mib(64), fault), line, Passes::Both)
}

#[test]
fn right_algorithms_pass_in_every_setting() {
    let device = device(Bytes::mib(64), None);
    let all = compile(&Program::inline(include_str!("any_case.conv"))).unwrap().cases;
    let affordable = |case: &Case| case.geometry.flops() <= 3e4 && case.tensor_bytes().0 <= 15_000;
    let cases: Vec<_> =
        all.into_iter().map(|node| node.case).filter(affordable).take(300).collect();
    assert_eq!(cases.len(), 300);
    for case in cases {
        let checks = checks(&device, case.clone(), Arc::default(), Passes::All);
        assert_eq!(checks.len(), 2);
        assert!(checks.iter().all(|check| check.status == Status::Pass), "{case}\n{checks:#?}");
    }
}

#[test]
fn thin_data_clears_an_accumulator_that_rounds_and_still_finds_a_dropped_batch() {
    let line = "dir=wgrad type=bf16 compute=bf16 input=300x1x400 filter=1x1x1";
    let right = check_on(&device(Bytes::mib(64), None), line, Passes::Exact);
    let exact = right.exact.unwrap();
    assert_eq!((right.status, exact.covered), (Status::Pass, 1.0));
    assert!(exact.thin_rounds >= 400 / 62);
    assert_eq!(check(line, Some(Fault::DropLastBatch)).status, Status::Wrong);
}

#[test]
fn a_mismatch_names_its_elements_and_their_box() {
    let wrong = check("layout=nhwc input=2x3x6x5 filter=4x3x3x3", Some(Fault::DropLastRow));
    let mismatch = wrong.mismatch.unwrap();
    assert_eq!((&*mismatch.lowest, &*mismatch.highest), (&[0, 0, 3, 0][..], &[1, 3, 3, 2][..]));
    assert!(mismatch.samples.is_sorted_by_key(|sample| sample.at.to_vec()));
    assert_eq!(mismatch.samples.len(), 4);
    assert!(
        mismatch.samples.iter().all(|sample| sample.at[2] == 3 && sample.expected != sample.actual)
    );
}

#[test]
fn a_reference_that_does_not_fit_is_judged_in_slabs() {
    let (line, cap) = ("type=f16 input=1x2x64x64 filter=8x2x1x1", Bytes(120 << 10));
    let tight = device(cap, None);
    assert_eq!(check_on(&tight, line, Passes::Both).status, Status::Pass);
    assert!(tight.memory_use().peak <= cap);
    for fault in [Fault::OffByOne, Fault::UnwrittenTail] {
        let wrong = check_on(&device(cap, Some(fault)), line, Passes::Both);
        assert_eq!((wrong.status, wrong.mismatch.unwrap().wrong), (Status::Wrong, 1));
    }
    let starved = check_on(&device(Bytes(100 << 10), None), line, Passes::Both);
    assert_eq!(starved.status, Status::NoMemory);
    // 16 KiB of x, a block for w and 64 KiB of y; their bands and the workspace's; a 16th of y in f64.
    let needs = Bytes((16 << 10) + 512 + (64 << 10) + ((2 + 2 + 8 + 2) << 10) + 512 + (16 << 10));
    assert!(starved.reason.unwrap().contains(&format!("needs {needs}")));
}

#[test]
fn what_cannot_be_judged_never_passes() {
    let small = "input=2x8x6x6 filter=8x8x3x3";
    let underflows = check(&format!("type=f16 alpha=1e-9 {small}"), Some(Fault::DropLastTap));
    let too_long = "type=f16 compute=f16 input=1x40000x1 filter=1x40000x1";
    let inconclusive = check_on(&device(Bytes::mib(64), None), too_long, Passes::Real);
    for check in [underflows, inconclusive] {
        assert_eq!(check.status, Status::Unsupported);
        assert_eq!(check.cause, Some(Cause::NotJudged));
    }
}

#[test]
fn a_failure_that_does_not_recur_alone_is_flaky() {
    // With this seed the first of ten executions is the bad one.
    let check = check("input=2x8x8x8 filter=8x8x3x3 seed=9", Some(Fault::OneRunInTen));
    assert_eq!(check.status, Status::Flaky);
    assert!(check.reason.unwrap().contains("was first wrong"));
}

#[test]
fn a_tolerance_replaces_the_bound() {
    let line = "input=2x8x8x8 filter=8x8x3x3";
    assert_eq!(check(line, Some(Fault::HalfPrecision)).status, Status::Pass);
    for strict in ["math=fma", "tolerance=1e-5"] {
        let check = check(&format!("{line} {strict}"), Some(Fault::HalfPrecision));
        assert_eq!(check.status, Status::Imprecise);
        assert!(check.mismatch.unwrap().wrong > 0);
    }
}

#[test]
fn operands_taken_as_f16_are_caught_where_the_bound_is_too_wide_to_show_it() {
    let line = "dir=wgrad math=fma input=2x2x90000 filter=3x2x3 values=1..1";
    assert_eq!(check(line, None).status, Status::Pass);
    let narrowed = check(line, Some(Fault::HalfPrecision));
    assert_eq!(narrowed.status, Status::Imprecise);
    assert!(narrowed.reason.unwrap().contains("bit for bit"));
}

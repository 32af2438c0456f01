//! What one engine or case may cost the others on its device.

use std::{
    cell::{Cell, RefCell},
    sync::{
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

use convspec::{
    checker::{Peers, Progress, Stage},
    compiler::parse_case,
    conv::Bytes,
    device::{Device, Fault, Plant},
    oracle::{Passes, Status},
    outcome::Check,
};

use crate::scenarios::{checks_among, device, planted};

/// Far longer than any of these takes. It only ends a test that has failed.
const PATIENCE: Duration = Duration::from_secs(120);

fn run(shared: (&Device, &Peers), line: &str, hear: &dyn Fn(&Progress)) -> Vec<Check> {
    checks_among(shared, parse_case(line).unwrap(), Passes::Exact, hear)
}

fn is_running(progress: &Progress) -> bool {
    matches!(progress, Progress::Entering { stage: Stage::Running, .. })
}

#[test]
fn a_slow_engine_gets_one_set_of_data_on_a_long_axis_and_its_record_says_so() {
    let algo = Some("direct".parse().unwrap());
    let plants = vec![Plant { algo, seconds: Some(0.6), ..Plant::new(Fault::Hang) }];
    let shared = (&planted(Bytes::mib(64), plants), &Peers::new(1));
    let sets = |line| {
        let checks = run(shared, line, &|_| {});
        assert!(checks.iter().all(|check| check.status == Status::Pass));
        Vec::from_iter(checks.iter().map(|check| (check.executions, check.most_sets)))
    };
    // A slice of eight elements is drawn twice.
    assert_eq!(sets("input=8x1x4096 filter=1x1x1"), [(1, Some(1)), (2, None)]);
    assert_eq!(sets("input=8x1x4095 filter=1x1x1"), [(2, None), (2, None)]);
}

#[test]
fn a_first_failure_is_confirmed_only_once_a_busy_neighbour_has_given_way() {
    let shared = (&device(Bytes::mib(64), Some(Fault::OffByOne)), &Peers::new(2));
    let line = "input=2x4x6x6 filter=4x4x3x3 algo=direct";
    let ((is_busy, busy), (is_asking, asking)) = (mpsc::channel(), mpsc::channel());
    let holds = &AtomicBool::new(true);
    thread::scope(|scope| {
        scope.spawn(move || {
            run(shared, line, &|progress| {
                if is_running(progress) && holds.load(SeqCst) {
                    is_busy.send(()).unwrap();
                    asking.recv_timeout(PATIENCE).unwrap();
                    // Time for a confirmation that does not wait to give itself away.
                    thread::sleep(Duration::from_millis(200));
                    holds.store(false, SeqCst);
                }
            })
        });
        busy.recv().unwrap();
        let beside = RefCell::new(Vec::new());
        run(shared, line, &|progress| match progress {
            _ if is_running(progress) => beside.borrow_mut().push(holds.load(SeqCst)),
            Progress::Entering { stage: Stage::Waiting, .. } if !beside.borrow().is_empty() => {
                // The neighbour listens only for the first.
                let _ = is_asking.send(());
            }
            _ => {}
        });
        // Both attempts take as many executions to show the fault.
        let beside = beside.take();
        assert_eq!(
            beside,
            [true, false].map(|it| vec![it; beside.len().div_ceil(2).max(1)]).concat()
        );
    });
}

#[test]
fn an_engine_that_has_failed_alone_three_times_is_confirmed_beside_a_busy_neighbour() {
    let shared = (&device(Bytes::mib(64), Some(Fault::OffByOne)), &Peers::new(2));
    let line = "input=2x4x6x6 filter=4x4x3x3 algo=direct";
    let alone = Vec::from_iter((0..3).map(|_| run(shared, line, &|_| {})));
    let ((is_busy, busy), (is_done, done)) = (mpsc::channel(), mpsc::channel::<()>());
    thread::scope(|scope| {
        let neighbour = scope.spawn(move || {
            let outlasted = Cell::new(None);
            run(shared, line, &|progress| {
                if is_running(progress) && outlasted.get().is_none() {
                    is_busy.send(()).unwrap();
                    outlasted.set(Some(done.recv_timeout(PATIENCE).is_ok()));
                }
            });
            outlasted.get()
        });
        busy.recv().unwrap();
        let beside = run(shared, line, &|_| {});
        is_done.send(()).unwrap();
        assert_eq!((neighbour.join().unwrap(), &beside), (Some(true), &alone[0]));
        assert!(!beside[0].mismatch.as_ref().unwrap().samples.is_empty());
    });
}

/// A crash is not held against a case that waits, which would then take down one worker after another.
#[test]
fn a_wait_is_said_to_be_over_before_anything_else_happens() {
    let (device, stages) = (device(Bytes::mib(64), None), RefCell::new(Vec::new()));
    run((&device, &Peers::new(1)), "input=8x1x4096 filter=1x1x1", &|progress| {
        stages.borrow_mut().push(match progress {
            Progress::Entering { stage, .. } => Some(*stage),
            _ => None,
        });
    });
    let stages = stages.take();
    let after = stages.windows(2).filter(|pair| pair[0] == Some(Stage::Waiting));
    // For memory, and for the turn alone in which a long axis is timed.
    assert_eq!(Vec::from_iter(after.map(|pair| pair[1])), [Some(Stage::Preparing); 2]);
}

/// Only an algorithm's first call may decline a case, so a second would be taken for a fault.
#[test]
fn a_refusal_is_not_tried_again_because_another_engine_changed_an_operand() {
    let checks = |faults: &[(Fault, &str)]| {
        let plant =
            |&(fault, algo): &(Fault, &str)| Plant { algo: algo.parse().ok(), ..Plant::new(fault) };
        let shared = (&planted(Bytes::mib(64), faults.iter().map(plant).collect()), &Peers::new(1));
        run(shared, "input=2x4x6x6 filter=4x4x3x3 beta=1", &|_| {})
    };
    let refuses = (Fault::Refuses, "im2col");
    let (calm, disturbed) =
        (checks(&[refuses]), checks(&[(Fault::ChangesOperand, "direct"), refuses]));
    assert_eq!((disturbed[0].status, &disturbed[1]), (Status::OutOfBounds, &calm[1]));
}

#[test]
fn a_probe_heeds_a_skip_that_names_an_algorithm() {
    let line = r#"probe=descriptors input=1x1x4 filter=1x1x1 skip="no" when algo == all"#;
    let checks = run((&device(Bytes::mib(64), None), &Peers::new(1)), line, &|_| {});
    assert_eq!(checks[0].reason.as_deref(), Some("skipped: no"));
}

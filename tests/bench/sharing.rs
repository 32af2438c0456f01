//! One registry among threads, and one file among registries.

use std::{
    panic::catch_unwind,
    sync::{
        Barrier,
        atomic::{AtomicU32, Ordering},
    },
    thread,
    time::Duration,
};

use convspec::registry::{Registry, RegistryError, Winner};

use crate::{
    common::Sandbox,
    support::{REGISTRY, key, winner},
};

fn tune(registry: &Registry, number: u64, how: impl FnOnce() -> Option<Winner>) -> Option<Winner> {
    registry.get_or_tune(&key(number), || Ok::<_, RegistryError>(how())).unwrap()
}

#[test]
fn threads_that_ask_for_one_key_tune_it_once() {
    let sandbox = Sandbox::new();
    let registry = Registry::open(&sandbox.path(REGISTRY)).unwrap();
    let (start, tunings) = (Barrier::new(8), AtomicU32::new(0));
    let slowly = || {
        tunings.fetch_add(1, Ordering::SeqCst);
        thread::sleep(Duration::from_millis(50));
        Some(winner(1.0))
    };
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                assert_eq!(tune(&registry, 1, slowly), Some(winner(1.0)));
            });
        }
    });
    assert_eq!((tunings.into_inner(), sandbox.read(REGISTRY).lines().count()), (1, 1));
}

#[test]
fn tuning_one_key_holds_up_no_other() {
    let sandbox = Sandbox::new();
    let registry = Registry::open(&sandbox.path(REGISTRY)).unwrap();
    assert_eq!(tune(&registry, 1, || tune(&registry, 2, || Some(winner(2.0)))), Some(winner(2.0)));
}

#[test]
fn a_tuning_that_ends_with_nothing_leaves_the_key_to_the_next() {
    let sandbox = Sandbox::new();
    let registry = Registry::open(&sandbox.path(REGISTRY)).unwrap();
    assert_eq!(tune(&registry, 1, || None), None);
    assert!(registry.get_or_tune(&key(1), || Err(RegistryError::NoHome)).is_err());
    let panics = std::panic::AssertUnwindSafe(|| tune(&registry, 1, || panic!("in tuning")));
    assert!(catch_unwind(panics).is_err());
    assert_eq!(tune(&registry, 1, || Some(winner(1.0))), Some(winner(1.0)));
}

#[test]
fn what_another_wrote_meanwhile_is_not_tuned_again() {
    let sandbox = Sandbox::new();
    let [ours, theirs] = [(); 2].map(|()| Registry::open(&sandbox.path(REGISTRY)).unwrap());
    theirs.insert(key(1), winner(1.0)).unwrap();
    assert_eq!(tune(&ours, 1, || Some(winner(2.0))), Some(winner(1.0)));
}

/// Each has its own open file and so its own lock, as a process has.
#[test]
fn writers_lose_nothing_while_the_file_is_compacted_under_them() {
    let sandbox = Sandbox::new();
    let path = &sandbox.path(REGISTRY);
    thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                let registry = Registry::open(path).unwrap();
                for (time, number) in (0..50).flat_map(|n| (1..=7).map(move |time| (time, n))) {
                    registry.insert(key(50 * writer + number), winner(time.into())).unwrap();
                }
            });
        }
    });
    assert!(sandbox.read(REGISTRY).lines().count() < 1400);
    let registry = Registry::open(path).unwrap();
    (0..200).for_each(|number| assert_eq!(registry.get(&key(number)), Some(winner(7.0))));
}

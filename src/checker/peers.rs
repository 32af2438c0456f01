//! What the threads of one worker share besides the device.

use std::path::PathBuf;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::cores::Cores;
use crate::{
    conv::{Algo, Case, Operation},
    oracle::Status,
    outcome::{Cause, Check},
};

/// How often an engine must fail alone in one way before that no longer stops the other threads.
const PROOFS: u32 = 3;

/// An engine with all its settings, and a way to fail.
type Offence = (Operation, Algo, Status, Option<Cause>);

/// The threads that check cases on one device.
pub struct Peers {
    pub(super) cores: Cores,
    /// It is fair, so a thread that wants the device alone waits only for the batches in hand.
    pub(super) turns: RwLock<()>,
    /// The files by which it takes turns with other workers of its GPU.
    pub(super) others: Option<[PathBuf; 2]>,
    failed_alone: Mutex<FxHashMap<Offence, u32>>,
}

impl Peers {
    /// Those of a worker that has this many threads.
    pub fn new(threads: usize) -> Self {
        Self {
            cores: Cores::new(threads),
            turns: RwLock::default(),
            others: None,
            failed_alone: Mutex::default(),
        }
    }

    /// The same, beside other workers that lock these files.
    pub fn beside(self, others: Option<[PathBuf; 2]>) -> Self {
        Self { others, ..self }
    }

    pub(super) fn note_failed_alone(&self, case: &Case, check: &Check) {
        self.with_count(case, check, |count| *count = count.saturating_add(1));
    }

    /// Whether this engine is proven to fail in this way with no neighbour to blame.
    pub(super) fn is_proven(&self, case: &Case, check: &Check) -> bool {
        self.with_count(case, check, |count| *count >= PROOFS)
    }

    fn with_count<T>(&self, case: &Case, check: &Check, work: impl FnOnce(&mut u32) -> T) -> T {
        let offence = (Operation::of(case), check.algo.family(), check.status, check.cause);
        work(self.failed_alone.lock().entry(offence).or_default())
    }
}

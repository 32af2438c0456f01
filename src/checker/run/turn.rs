//! A thread's turn on the device: beside the others, or alone.

use std::{fs::File, io, path::PathBuf};

use itertools::Either;
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};

use crate::{checker::context::Context, device::DeviceError};

/// Who else may use the device at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::checker) enum Access {
    Shared,
    /// No other thread of this worker, which alone could write to its memory.
    Exclusive,
    /// No other worker either, as it would take a part of the time.  
    Timed,
}

/// The right to queue work. A thread takes it after its memory, and never waits for memory with it.
pub(in crate::checker) struct Turn<'a> {
    pub access: Access,
    _among_workers: Option<File>,
    _among_threads: Either<RwLockReadGuard<'a, ()>, RwLockWriteGuard<'a, ()>>,
}

impl<'a> Turn<'a> {
    pub fn take(cx: &Context<'a>, access: Access) -> Result<Self, DeviceError> {
        let turns = &cx.peers.turns;
        let _among_threads = match access {
            Access::Shared => {
                Either::Left(turns.try_read().unwrap_or_else(|| cx.wait(|| turns.read())))
            }
            _ => Either::Right(cx.wait(|| turns.write())),
        };
        let locked =
            cx.peers.others.as_ref().map(|files| lock(files, access, |wait| cx.wait(wait)));
        let refused = |error| {
            DeviceError::Machine(format!("cannot take a turn among the GPU's workers: {error}"))
        };
        Ok(Self { access, _among_workers: locked.transpose().map_err(refused)?, _among_threads })
    }
}

/// Everybody passes the gate, which one that wants the device alone keeps shut while it waits. A
/// worker that dies gives its locks back.
fn lock(
    [gate, turn]: &[PathBuf; 2],
    access: Access,
    waiting: impl Fn(&dyn Fn() -> io::Result<()>) -> io::Result<()>,
) -> io::Result<File> {
    let (gate, turn) = (File::open(gate)?, File::open(turn)?);
    if access == Access::Timed {
        waiting(&|| gate.lock().and_then(|()| turn.lock()))?;
    } else if gate.try_lock_shared().and_then(|()| turn.try_lock_shared()).is_err() {
        waiting(&|| gate.lock_shared().and_then(|()| turn.lock_shared()))?;
    }
    Ok(turn)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn only_a_timed_turn_waits_for_other_workers_and_makes_them_wait() {
        let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let paths = files.each_ref().map(|file| file.path().to_owned());
        let waits = |first, second| {
            let held = RefCell::new(Some(lock(&paths, first, |wait| wait()).unwrap()));
            let is_taken = || File::open(&paths[1]).unwrap().try_lock().is_err();
            let give_back = |wait: &dyn Fn() -> io::Result<()>| {
                assert!(is_taken());
                drop(held.take());
                wait()
            };
            lock(&paths, second, give_back).unwrap();
            held.take().is_none()
        };
        assert!(!waits(Access::Shared, Access::Exclusive));
        assert!(waits(Access::Timed, Access::Shared) && waits(Access::Shared, Access::Timed));
    }
}

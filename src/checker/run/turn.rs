//! A thread's turn on the device: beside the others, or alone.

use parking_lot::{RwLockReadGuard, RwLockWriteGuard};

use crate::checker::context::Context;

/// Whether other threads may use the device at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::checker) enum Access {
    Shared,
    Exclusive,
}

/// The right to queue work. A thread takes it after its memory, and never waits for memory with it.
pub(in crate::checker) enum Turn<'a> {
    Shared { _guard: RwLockReadGuard<'a, ()> },
    Exclusive { _guard: RwLockWriteGuard<'a, ()> },
}

impl<'a> Turn<'a> {
    pub fn take(cx: &Context<'a>, access: Access) -> Self {
        let turns = &cx.peers.turns;
        if access == Access::Shared
            && let Some(_guard) = turns.try_read()
        {
            return Self::Shared { _guard };
        }
        cx.wait(|| match access {
            Access::Shared => Self::Shared { _guard: turns.read() },
            Access::Exclusive => Self::Exclusive { _guard: turns.write() },
        })
    }
}

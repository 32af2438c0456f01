//! Addresses in a device's memory.

use crate::conv::{Role, Storage};

/// A stretch of a device's arena, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Region {
    pub address: u64,
    pub len: u64,
}

impl Region {
    /// What the arena aligns every lease to.
    pub const ALIGNMENT: u64 = Storage::ALIGNMENT;

    pub fn end(self) -> u64 {
        self.address + self.len
    }

    /// The `len` bytes that start `offset` bytes in.
    pub fn part(self, offset: u64, len: u64) -> Self {
        assert!(offset + len <= self.len, "a part lies within its region");
        Self { address: self.address + offset, len }
    }
}

/// The memory of one execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Buffers {
    /// x, w and y, each from its first element, past any offset, to its last.
    pub tensors: [Region; 3],
    /// Aligned, and just as long as the plan asked.
    pub workspace: Region,
}

impl Buffers {
    pub fn tensor(&self, role: Role) -> Region {
        self.tensors[role as usize]
    }
}

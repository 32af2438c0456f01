//! The memory that a case needs. It depends on the case alone, never on its neighbours.

use crate::{
    conv::{Bytes, Case},
    device::{
        arena::aligned,
        frame::{Frame, Workspace},
    },
};

/// A reference is cut into no more slabs than this, as each engine has it computed again.
const MOST_SLABS: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    /// The tensors with their guard bands.
    pub tensors: u64,
    /// The result's elements.
    pub results: u64,
}

impl Footprint {
    pub fn new(case: &Case) -> Self {
        let frames = case.tensors().map(|tensor| Frame::new(&tensor, 0).region.len);
        Self { tensors: frames.sum(), results: case.shape(case.direction.result()).elements() }
    }

    /// The tensors and a workspace.
    pub fn working(&self, workspace: u64) -> u64 {
        self.tensors.saturating_add(Workspace::extent(workspace))
    }

    /// The least with which an engine that has this workspace can be checked.
    pub fn least(&self, workspace: u64) -> u64 {
        let slab = aligned(self.results.div_ceil(MOST_SLABS).saturating_mul(8));
        self.working(workspace).saturating_add(slab)
    }

    /// A workspace that fits this capacity, and is within a band's width of the largest that does.
    pub fn room_for_workspace(&self, capacity: u64) -> u64 {
        let room = capacity.saturating_sub(self.least(0));
        room.saturating_sub(Workspace::extent(room) - room)
    }
}

/// The least arena in which an engine without a workspace can be checked on the case.
pub(crate) fn least_memory(case: &Case) -> Bytes {
    Bytes(Footprint::new(case).least(0))
}

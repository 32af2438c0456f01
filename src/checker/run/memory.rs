//! What one thread holds of the arena.

use super::{Access, executor::Executor, references::ReferenceCache};
use crate::{
    checker::{
        context::Context,
        planned::{Planned, largest_workspace},
    },
    device::{
        DeviceError,
        arena::{Arena, Lease, aligned},
    },
    oracle::Pass,
};

/// A workspace is modest up to one of this many parts of the arena, or the size of the tensors.
const MODEST: u64 = 16;

pub(in crate::checker) struct Memory<'d> {
    arena: &'d Arena,
    references: Option<ReferenceCache<'d>>,
    /// Whether the next case will want this one's references.
    pub keeps_references: bool,
}

impl<'d> Memory<'d> {
    pub fn new(arena: &'d Arena) -> Self {
        Self { arena, references: None, keeps_references: false }
    }

    /// Gives back all that is held, as a thread must before it waits for memory.
    pub fn release(&mut self) {
        self.references = None;
    }

    pub fn end_case(&mut self) {
        self.references.take_if(|_| !self.keeps_references);
    }

    pub fn wait_for<const N: usize>(
        &mut self,
        cx: &Context<'_>,
        sizes: [u64; N],
    ) -> [Lease<'d>; N] {
        self.release();
        cx.wait(|| self.arena.lease(sizes))
    }

    /// Takes the memory for the case and a workspace, and works in it.
    pub fn with<T>(
        &mut self,
        cx: &Context<'_>,
        workspace: u64,
        access: Access,
        work: impl FnOnce(&mut Executor<'_, 'd>) -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        // What runs alone trusts nothing that was made beside others.
        self.references.take_if(|_| access != Access::Shared);
        let (mut references, lease) = self.take(cx, workspace, self.keeps_references);
        let result = work(&mut Executor::new(cx, lease.region, &mut references, access)?)?;
        if access != Access::Shared {
            references.clear();
        }
        self.leave(cx, references)?;
        Ok(result)
    }

    /// Works on the engines beside the other threads. Those with a large workspace go first, and
    /// it is given back after them, so that a slow engine without one does not hold it.
    pub fn by_workspace(
        &mut self,
        cx: &Context<'_>,
        engines: &mut [&mut Planned],
        work: impl Fn(&mut Executor<'_, 'd>, &mut [&mut Planned]) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        let modest = cx.footprint.tensors.max(self.arena.capacity() / MODEST);
        engines.sort_by_key(|engine| engine.workspace() <= modest);
        let groups = Vec::from_iter(
            engines.chunk_by_mut(|a, b| (a.workspace() <= modest) == (b.workspace() <= modest)),
        );
        let needs = |group: &[&mut Planned]| largest_workspace(group.iter().map(|it| &**it));
        let (most, reuses) = (groups.first().map_or(0, |group| needs(group)), groups.len() > 1);
        let (mut references, mut lease) = self.take(cx, most, reuses || self.keeps_references);
        for group in groups {
            lease.shrink(cx.footprint.working(needs(group)));
            work(&mut Executor::new(cx, lease.region, &mut references, Access::Shared)?, group)?;
        }
        self.leave(cx, references)
    }

    /// The room for references, and that for the tensors and a workspace.
    fn take(
        &mut self,
        cx: &Context<'_>,
        workspace: u64,
        reuses_references: bool,
    ) -> (ReferenceCache<'d>, Lease<'d>) {
        let working = cx.footprint.working(workspace);
        let beside = self
            .references
            .take()
            .and_then(|references| Some((references, self.arena.try_lease(working)?)));
        beside.unwrap_or_else(|| {
            let room = room_for_references(cx, reuses_references);
            let room = room.min(self.arena.capacity() - working);
            let [references, lease] = self.wait_for(cx, [room, working]);
            (ReferenceCache::new(references), lease)
        })
    }

    fn leave(
        &mut self,
        cx: &Context<'_>,
        references: ReferenceCache<'d>,
    ) -> Result<(), DeviceError> {
        self.references = self.keeps_references.then_some(references);
        cx.spend_spans().map(drop)
    }
}

/// One reference, or one of each kind where they will be wanted again.
fn room_for_references(cx: &Context<'_>, reuses: bool) -> u64 {
    let room = |size: u64| aligned(cx.footprint.results.saturating_mul(size));
    let sizes = [(Pass::Exact, 4), (Pass::Exact, 4), (Pass::Real, 8), (Pass::Extreme, 4)];
    let rooms =
        sizes.into_iter().filter(|&(pass, _)| cx.task.passes.has(pass)).map(|(_, size)| room(size));
    rooms.fold(0, if reuses { u64::saturating_add } else { u64::max })
}

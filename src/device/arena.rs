//! One block of a device's memory, leased in pieces to the threads of a worker.

use parking_lot::{Condvar, Mutex};

use super::memory::Region;
use crate::conv::Bytes;

/// A lease of at most this share of the arena is small.
const SMALL: u64 = 128;

/// Leases are granted in the order in which they are asked for, so a large one is never starved.
/// But a small one goes ahead while the first in line has to wait for large ones anyway.
/// A thread must hold no lease while it waits for another.
pub(crate) struct Arena {
    whole: Region,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Sorted by address.
    leased: Vec<Region>,
    next_ticket: u64,
    serving: u64,
    /// What the first in line waits for.
    wanted: Option<u64>,
    peak: u64,
    strays: u64,
}

/// A piece of the arena, given back when dropped.
pub(crate) struct Lease<'a> {
    arena: &'a Arena,
    pub region: Region,
}

impl Arena {
    pub fn new(whole: Region) -> Self {
        let len = whole.len - whole.len % Region::ALIGNMENT;
        Self { whole: whole.part(0, len), state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn capacity(&self) -> u64 {
        self.whole.len
    }

    pub fn peak(&self) -> Bytes {
        Bytes(self.state.lock().peak)
    }

    /// How many checks have written outside their memory, and so may have damaged a neighbour's.
    pub fn strays(&self) -> u64 {
        self.state.lock().strays
    }

    pub fn note_stray(&self) {
        self.state.lock().strays += 1;
    }

    /// Waits for neighbouring pieces of these sizes, which together are within the capacity.
    pub fn lease<const N: usize>(&self, sizes: [u64; N]) -> [Lease<'_>; N] {
        let sizes = sizes.map(aligned);
        let total = sizes.iter().sum();
        assert!(total <= self.capacity(), "a lease is within the capacity");
        let mut state = self.state.lock();
        let mut address = match self.ahead_of_the_line(&state, total) {
            Some(address) => address,
            None => {
                let ticket = state.next_ticket;
                state.next_ticket += 1;
                loop {
                    if state.serving == ticket {
                        if let Some(address) = self.gap(&state, total) {
                            (state.serving, state.wanted) = (ticket + 1, None);
                            self.changed.notify_all();
                            break address;
                        }
                        state.wanted = Some(total);
                    }
                    self.changed.wait(&mut state);
                }
            }
        };
        sizes.map(|len| {
            address += len;
            self.grant(&mut state, Region { address: address - len, len })
        })
    }

    /// A piece, if there is room now and nobody is waiting.
    pub fn try_lease(&self, size: u64) -> Option<Lease<'_>> {
        let (mut state, len) = (self.state.lock(), aligned(size));
        let address = self.gap(&state, len).filter(|_| state.serving == state.next_ticket)?;
        Some(self.grant(&mut state, Region { address, len }))
    }

    fn ahead_of_the_line(&self, state: &State, len: u64) -> Option<u64> {
        let small = self.capacity() / SMALL;
        let wanted = state.wanted.filter(|_| len <= small)?;
        let large = state.leased.iter().filter(|region| region.len > small);
        self.gap_between(large, wanted).is_none().then(|| self.gap(state, len))?
    }

    fn gap(&self, state: &State, len: u64) -> Option<u64> {
        self.gap_between(state.leased.iter(), len)
    }

    fn gap_between<'r>(
        &self,
        taken: impl Iterator<Item = &'r Region> + Clone,
        len: u64,
    ) -> Option<u64> {
        let starts = [self.whole.address].into_iter().chain(taken.clone().map(|r| r.end()));
        let ends = taken.map(|region| region.address).chain([self.whole.end()]);
        starts.zip(ends).find(|(start, end)| end - start >= len).map(|(start, _)| start)
    }

    fn grant(&self, state: &mut State, region: Region) -> Lease<'_> {
        let place = state.leased.partition_point(|other| other.address < region.address);
        state.leased.insert(place, region);
        state.peak = state.peak.max(state.leased.iter().map(|region| region.len).sum());
        Lease { arena: self, region }
    }
}

/// What a lease of `size` bytes takes.
pub(crate) fn aligned(size: u64) -> u64 {
    size.max(1).div_ceil(Region::ALIGNMENT).saturating_mul(Region::ALIGNMENT)
}

impl Lease<'_> {
    /// Gives back all but the first `len` bytes.
    pub fn shrink(&mut self, len: u64) {
        let kept = self.region.part(0, aligned(len).min(self.region.len));
        let mut state = self.arena.state.lock();
        state.leased.iter_mut().filter(|own| **own == self.region).for_each(|own| *own = kept);
        self.region = kept;
        self.arena.changed.notify_all();
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.arena.state.lock().leased.retain(|&region| region != self.region);
        self.arena.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::Arena;
    use crate::{device::memory::Region, oracle::mix};

    const BLOCK: u64 = Region::ALIGNMENT;

    #[test]
    fn every_lease_is_aligned_as_textures_need_whatever_came_before() {
        let arena = Arena::new(Region { address: 0, len: 1 << 20 });
        let leases = arena.lease([1, 256, 257, 768, 1]);
        assert_eq!(leases.each_ref().map(|lease| lease.region.address % 512), [0; 5]);
    }

    #[test]
    fn what_a_lease_gives_back_is_free_and_the_rest_stays_taken() {
        let arena = Arena::new(Region { address: 0, len: 4 * BLOCK });
        let [mut lease] = arena.lease([4 * BLOCK]);
        lease.shrink(BLOCK + 1);
        assert!(arena.try_lease(3 * BLOCK).is_none());
        assert_eq!(arena.try_lease(2 * BLOCK).map(|other| other.region.address), Some(2 * BLOCK));
        drop(lease);
        assert!(arena.try_lease(4 * BLOCK).is_some());
    }

    #[test]
    fn a_small_lease_goes_ahead_only_while_that_delays_nobody() {
        let arena = Arena::new(Region { address: 0, len: 128 * BLOCK });
        let [large] = arena.lease([100 * BLOCK]);
        std::thread::scope(|scope| {
            scope.spawn(|| drop(arena.lease([128 * BLOCK])));
            while arena.state.lock().wanted.is_none() {
                std::thread::yield_now();
            }
            let [small] = arena.lease([BLOCK]);
            let may = |len| arena.ahead_of_the_line(&arena.state.lock(), len).is_some();
            assert!(may(BLOCK) && !may(2 * BLOCK));
            drop(large);
            assert!(!may(BLOCK));
            drop(small);
        });
    }

    #[test]
    fn leases_never_overlap() {
        let arena = Arena::new(Region { address: 0, len: 64 * BLOCK });
        let held = AtomicU64::new(0);
        std::thread::scope(|scope| {
            for thread in 0..6 {
                let (arena, held) = (&arena, &held);
                scope.spawn(move || {
                    for turn in 0..300 {
                        let random = mix(thread, turn);
                        let [lease] = arena.lease([1 + (random >> 8) % (40 * BLOCK)]);
                        let blocks = (1u64 << (lease.region.len / BLOCK)) - 1;
                        let mine = blocks << (lease.region.address / BLOCK);
                        assert_eq!(held.fetch_or(mine, SeqCst) & mine, 0);
                        std::thread::yield_now();
                        held.fetch_and(!mine, SeqCst);
                    }
                });
            }
        });
        assert!((40 * BLOCK..=64 * BLOCK).contains(&arena.peak().0));
        assert!(arena.try_lease(64 * BLOCK).is_some());
    }
}

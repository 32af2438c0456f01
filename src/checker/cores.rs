//! Spreading one case's compilations over the cores that no other case is compiling on.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::Instant,
};

use crossbeam::channel;

use crate::device::library::Compilation;

/// Deep enough for a library that compiles kernels on the caller's thread.
pub(crate) const STACK_BYTES: usize = 16 << 20;

pub(super) struct Cores {
    count: usize,
    /// The threads that compile. A case's own never waits, so they can be more than `count`.
    busy: AtomicUsize,
}

/// A thread's place among the busy ones.
struct Core<'a>(&'a Cores);

impl Drop for Core<'_> {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

impl Cores {
    pub fn new(count: usize) -> Self {
        Self { count, busy: AtomicUsize::new(0) }
    }

    /// Does all the work, with helpers while cores are free, and gives the helpers' seconds.
    /// `announce` precedes each piece that this thread does itself.
    pub fn compile(&self, work: Vec<Compilation>, announce: impl Fn()) -> f64 {
        let (sender, queue) = channel::unbounded();
        work.into_iter().for_each(|piece| drop(sender.send(piece)));
        let help = |_core: Core<'_>| {
            let start = Instant::now();
            while self.busy.load(Relaxed) <= self.count
                && let Ok(piece) = queue.try_recv()
            {
                piece();
            }
            start.elapsed().as_secs_f64()
        };
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            for piece in queue.try_iter() {
                self.busy.fetch_add(1, Relaxed);
                let _own = Core(self);
                for core in (0..queue.len()).map_while(|_| self.free_core()) {
                    // Where no thread can be started, this one does the work.
                    let helper = thread::Builder::new().stack_size(STACK_BYTES);
                    helpers.extend(helper.spawn_scoped(scope, move || help(core)));
                }
                announce();
                piece();
            }
            helpers.into_iter().map(|helper| helper.join().expect("a panic ends the worker")).sum()
        })
    }

    fn free_core(&self) -> Option<Core<'_>> {
        let one_more = |busy| (busy < self.count).then_some(busy + 1);
        self.busy.fetch_update(Relaxed, Relaxed, one_more).ok().map(|_| Core(self))
    }
}

#[cfg(test)]
mod tests {
    use std::{
        collections::HashSet,
        sync::{Arc, Barrier, Mutex},
    };

    use super::*;

    /// The threads that did twelve pieces, of which so many must run at one time for any to end.
    fn threads(cores: &Cores, together: usize) -> usize {
        let (meeting, seen) = (Arc::new(Barrier::new(together)), Arc::new(Mutex::new(Vec::new())));
        let piece = |_| {
            let (meeting, seen) = (meeting.clone(), seen.clone());
            Box::new(move || {
                meeting.wait();
                seen.lock().unwrap().push(thread::current().id());
            }) as _
        };
        cores.compile((0..12).map(piece).collect(), || {});
        let seen = seen.lock().unwrap();
        assert_eq!(seen.len(), 12);
        HashSet::<_>::from_iter(seen.iter()).len()
    }

    #[test]
    fn a_case_compiles_on_the_cores_that_are_free_and_on_its_own_where_none_is() {
        let cores = Cores::new(4);
        assert_eq!(threads(&cores, 4), 4);
        let mut others = vec![cores.free_core()];
        assert_eq!(threads(&cores, 3), 3);
        others.extend((0..3).map(|_| cores.free_core()));
        assert!(others.iter().all(Option::is_some));
        assert_eq!(threads(&cores, 1), 1);
    }
}

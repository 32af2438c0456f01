//! Cases that are run alike share one copy of their settings.

use std::{hash::Hash, sync::Arc};

use rustc_hash::FxHashSet;

use crate::conv::{Expectation, RunSettings};

#[derive(Clone)]
pub(super) struct Run {
    pub settings: Arc<RunSettings>,
    pub expect: Arc<[Expectation]>,
    pub has_wanted_tag: bool,
}

#[derive(Default)]
pub(super) struct RunCache {
    /// Kept only where every case has the same.
    pub common: Option<Run>,
    pub settings: FxHashSet<Arc<RunSettings>>,
    pub expectations: FxHashSet<Arc<[Expectation]>>,
}

pub(super) fn shared<T: Eq + Hash + ?Sized>(known: &mut FxHashSet<Arc<T>>, new: Arc<T>) -> Arc<T> {
    known.get(&new).cloned().unwrap_or_else(|| {
        known.insert(Arc::clone(&new));
        new
    })
}

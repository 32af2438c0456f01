//! The cases that a dispatcher knows: those of its graph, and those that are added as it runs.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    compiler::{CaseId, CaseNode, JobGraph},
    conv::{Algo, Case, CaseDraft, DataType, Direction, Geometry, Layout, RunSettings, Selector},
};

/// The id of [`KNOWN_GOOD`], which no graph is large enough to hold.
pub(super) const KNOWN_GOOD_ID: CaseId = CaseId(u32::MAX);

/// A case on which some algorithm of every healthy device is right.
static KNOWN_GOOD: LazyLock<CaseNode> = LazyLock::new(|| {
    let draft = |geometry| CaseDraft::new(Direction::Fwd, geometry, DataType::F32, Layout::Nchw);
    let case = Geometry::new(&[1, 4, 8, 8], &[4, 4, 3, 3], 1).map(draft).and_then(Case::new);
    let timeout = Some(Duration::from_secs(20));
    let settings = RunSettings { algo: vec![Selector::Legacy], timeout, ..RunSettings::default() };
    CaseNode { case: case.expect("these shapes make a convolution"), settings: Arc::new(settings) }
});

/// What a [`crate::Sink`] says of a case that it adds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Care {
    pub may_crash: bool,
    pub needs_room: bool,
    /// A case with a time limit has none.
    pub patience: Option<Duration>,
}

#[derive(Debug)]
pub(super) struct Cases<'a> {
    pub graph: &'a JobGraph,
    /// Those that were added and have not finished. Their ids are past the graph's.
    pub added: FxHashMap<CaseId, CaseNode>,
    /// What each unfinished case of a hunt has chosen to run.
    pub picked: FxHashMap<CaseId, Vec<Algo>>,
    /// Those that are given up as slow, and not blamed, once an execution alone has taken this long.
    pub patience: FxHashMap<CaseId, Duration>,
    /// Those that were added, and go to a worker for large cases if there is one.
    pub roomy: FxHashSet<CaseId>,
}

impl<'a> Cases<'a> {
    pub fn new(graph: &'a JobGraph) -> Self {
        let (added, picked, patience, roomy) = Default::default();
        Self { graph, added, picked, patience, roomy }
    }

    /// Drops what was kept of a case that has finished.
    pub fn forget(&mut self, case: CaseId) {
        self.added.remove(&case);
        self.picked.remove(&case);
        self.patience.remove(&case);
        self.roomy.remove(&case);
    }

    pub fn node(&self, case: CaseId) -> &CaseNode {
        let listed = self.graph.cases.get(case.0 as usize);
        listed.or_else(|| self.added.get(&case)).unwrap_or_else(|| &KNOWN_GOOD)
    }
}

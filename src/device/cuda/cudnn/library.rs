//! cuDNN's two APIs and the probes, as one [`Library`].

use std::{rc::Rc, sync::Arc};

use super::{
    graph,
    handle::{Handle, Spares},
    legacy, probes,
};
use crate::{
    conv::{Algo, Bytes, Case, Probe},
    device::{
        library::{Library, Offer, ProbePlan, Query, Refusal},
        memory::Buffers,
    },
};

/// One thread's cuDNN.
pub(crate) struct CudnnLibrary {
    pub handle: Rc<Handle>,
    pub spares: Arc<Spares>,
}

impl Library for CudnnLibrary {
    fn has_graph_api(&self) -> bool {
        true
    }

    fn offer(&self, case: &Case, query: &Query) -> Result<Vec<Offer>, Refusal> {
        self.handle.planned(match query {
            Query::Legacy => legacy::offer(&self.handle, case),
            Query::Graph { named, vary_knobs, lists } => {
                graph::offer((&self.handle, &self.spares), case, named, *vary_knobs, lists)
            }
        })
    }

    fn find(&self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
        self.handle.executed(legacy::search(&self.handle, case, buffers))
    }

    fn probe(&self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal> {
        self.handle.planned(probes::plan(&self.handle, case, probe, workspace))
    }
}

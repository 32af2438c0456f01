//! cuDNN's two APIs and the probes, as one [`Library`].

use std::sync::Arc;

use super::{graph, handle::Handle, legacy, probes};
use crate::{
    conv::{Algo, Bytes, Case, Probe},
    device::{
        library::{Library, Offer, ProbePlan, Query, Refusal},
        memory::Buffers,
    },
};

impl Library for Arc<Handle> {
    fn has_graph_api(&self) -> bool {
        true
    }

    fn offer(&self, case: &Case, query: &Query) -> Result<Vec<Offer>, Refusal> {
        self.planned(match query {
            Query::Legacy => legacy::offer(self, case),
            Query::Graph { named, vary_knobs, mode_b } => {
                graph::offer(self, case, named, *vary_knobs, *mode_b)
            }
        })
    }

    fn find(&self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
        self.executed(legacy::search(self, case, buffers))
    }

    fn probe(&self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal> {
        self.planned(probes::plan(self, case, probe, workspace))
    }
}

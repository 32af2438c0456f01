//! cuDNN's two APIs and the probes, as one [`Library`].

use std::{rc::Rc, sync::Arc};

use super::{Cudnn, graph, legacy, probes, session::Session};
use crate::{
    conv::{Algo, Bytes, Case, Probe, Selector, Step},
    device::{
        DeviceError,
        cuda::driver::Stream,
        library::{Library, Offer, ProbePlan, Refusal},
        memory::Buffers,
    },
};

/// cuDNN, bound to one thread and its stream.
pub(in crate::device) struct Handle(Rc<Session>);

impl Handle {
    pub fn new(cudnn: &Arc<Cudnn>, stream: Rc<Stream>) -> Result<Self, DeviceError> {
        Session::new(cudnn, stream).map(Rc::new).map(Self)
    }
}

impl Library for Handle {
    fn offer(
        &mut self,
        case: &Case,
        api: Step,
        selectors: &[Selector],
    ) -> Result<Vec<Offer>, Refusal> {
        self.0.planned(match api {
            Step::Legacy => legacy::offer(&self.0, case, selectors),
            Step::Graph => graph::offer(&self.0, case, selectors),
            Step::Case => Ok(Vec::new()),
        })
    }

    fn find(&mut self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
        self.0.executed(legacy::search(&self.0, case, buffers))
    }

    fn probe(&mut self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal> {
        self.0.planned(probes::plan(&self.0, case, probe, workspace))
    }
}

//! An engine configuration's execution plan.

use std::{rc::Rc, sync::Arc};

use super::{
    backend::{Backend, Kind, Name},
    engines::{Configuration, Graph},
};
use crate::{
    conv::{Bytes, TensorName},
    device::{
        cuda::cudnn::{
            api::Address,
            handle::{Handle, workspace_address},
        },
        library::{Plan, Refusal},
        memory::Buffers,
    },
    oracle::Note,
};

/// A plan that any thread may have built.
pub(super) struct Built {
    descriptor: Arc<Backend>,
    z_shares: Option<TensorName>,
    workspace: Bytes,
    notes: Vec<Note>,
}

/// A plan with the handle of the thread that executes it.
pub(super) struct GraphPlan {
    /// The variant pack of the latest execution, with the buffers that it points to.
    pack: Option<(Buffers, Arc<Backend>)>,
    built: Built,
    handle: Rc<Handle>,
}

impl Built {
    /// `graph` must be of the same handle.
    pub fn new(handle: &Handle, graph: &Graph, chosen: &Configuration) -> Result<Self, Refusal> {
        if graph.forbids(&chosen.engine)? {
            let reason = "the engine uses tensor cores or narrows its inputs, and `math` is `fma`";
            return Err(Refusal::Declined(reason.into()));
        }
        let notes = chosen.engine.notes()?;
        let descriptor = (graph.blank(Kind::CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?)
            .with_part(Name::CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &chosen.descriptor)?
            .with_handle(Name::CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle)?
            .finalize()?;
        let size = descriptor.one::<i64>(Name::CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)?;
        let workspace = u64::try_from(size).map(Bytes).map_err(|_| {
            Refusal::Wrong(format!("the workspace size has overflowed: {size} bytes"))
        })?;
        Ok(Self { descriptor, z_shares: graph.z_shares, workspace, notes })
    }
}

impl GraphPlan {
    pub fn new(built: Built, handle: Rc<Handle>) -> Self {
        Self { pack: None, built, handle }
    }

    fn pack(&mut self, buffers: &Buffers) -> Result<Arc<Backend>, Refusal> {
        if let Some((_, pack)) = self.pack.as_ref().filter(|(packed, _)| packed == buffers) {
            return Ok(pack.clone());
        }
        let z = self.built.z_shares.map(|name| (TensorName::Z, buffers.tensor(name)));
        let (ids, tensors): (Vec<_>, Vec<_>) = buffers
            .tensors
            .iter()
            .chain(&z)
            .map(|&(name, tensor)| (name as i64, tensor.address))
            .unzip();
        let workspace = [workspace_address(buffers.workspace)];
        let pack = Backend::new(self.handle.api, Kind::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?
            .with::<Address>(Name::CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, &tensors)?
            .with::<i64>(Name::CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &ids)?
            .with::<Address>(Name::CUDNN_ATTR_VARIANT_PACK_WORKSPACE, &workspace)?
            .finalize()?;
        self.pack = Some((buffers.clone(), pack.clone()));
        Ok(pack)
    }
}

impl Plan for GraphPlan {
    fn workspace(&self) -> Bytes {
        self.built.workspace
    }

    fn notes(&self) -> Vec<Note> {
        self.built.notes.clone()
    }

    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let pack = self.pack(buffers)?;
        let (handle, execute) = (&self.handle, self.handle.api.cudnnBackendExecute);
        // SAFETY: the plan and the pack are finalised, and the addresses are only used on the GPU.
        let status = unsafe { execute(handle.raw, self.built.descriptor.raw, pack.raw) };
        handle.executed(handle.api.check(status))
    }
}

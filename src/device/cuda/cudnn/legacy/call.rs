//! The legacy API's calls on one case.

use std::{ffi::c_int, rc::Rc};

use super::{descriptors::Descriptors, fused::FusedDescriptors};
use crate::{
    conv::{Bytes, Case, Direction, Role, TensorName},
    device::{
        cuda::cudnn::{
            algorithms::Algorithm,
            api::{Address, Performance, Raw, SUCCESS, Status, accepted},
            description::Scalar,
            handle::{Handle, workspace_address},
        },
        library::Refusal,
        memory::Buffers,
    },
};

/// cuDNN lists an algorithm once for each math type that it tried.
const MOST_LISTED: usize = 16;

/// A case that the legacy descriptors hold.
pub(crate) struct LegacyCall {
    pub descriptors: Descriptors,
    pub fused: Option<FusedDescriptors>,
    pub direction: Direction,
    alpha: Scalar,
    beta: Scalar,
    pub handle: Rc<Handle>,
}

impl LegacyCall {
    pub fn new(handle: &Rc<Handle>, case: &Case) -> Result<Rc<Self>, Refusal> {
        Ok(Rc::new(Self {
            fused: FusedDescriptors::new(handle.api, case)?,
            descriptors: Descriptors::new(handle.api, case)?,
            direction: case.direction,
            alpha: Scalar::new(case.scalar_type(), case.alpha.0),
            beta: Scalar::new(case.scalar_type(), case.beta.0),
            handle: handle.clone(),
        }))
    }

    /// What belongs to the two operands and the result, in the order of this direction's functions.
    fn in_order<T>(&self, of: impl Fn(Role) -> T) -> [T; 3] {
        match self.direction {
            Direction::Fwd => [Role::Input, Role::Filter, Role::Output].map(of),
            Direction::Dgrad => [Role::Filter, Role::Output, Role::Input].map(of),
            Direction::Wgrad => [Role::Input, Role::Output, Role::Filter].map(of),
        }
    }

    /// The descriptors of the two operands, the convolution and the result.
    fn raw(&self) -> [Raw; 4] {
        let [a, b, c] = self.in_order(|role| self.descriptors.tensor(role));
        [a, b, self.descriptors.convolution.raw, c]
    }

    /// Where the two operands, the result and the workspace lie, and the length of that.
    fn addresses(&self, buffers: &Buffers) -> ([Address; 4], usize) {
        let [a, b, c] = self.in_order(|role| buffers.tensor(role).address);
        ([a, b, c, workspace_address(buffers.workspace)], buffers.workspace.len as usize)
    }

    /// What the heuristics expect to work, best first.
    pub fn ranked(&self) -> Result<Vec<Performance>, Refusal> {
        let Handle { api, raw: cudnn, .. } = *self.handle;
        let rank = match self.direction {
            Direction::Fwd => api.cudnnGetConvolutionForwardAlgorithm_v7,
            Direction::Dgrad => api.cudnnGetConvolutionBackwardDataAlgorithm_v7,
            Direction::Wgrad => api.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
        };
        let [a, b, conv, c] = self.raw();
        // SAFETY: the descriptors are set, and the list has the room that is stated.
        self.listed(|room, count, list| unsafe { rank(cudnn, a, b, conv, c, room, count, list) })
    }

    /// What `cudnnFind*Ex` could run in these buffers, in its order.
    pub fn found(&self, buffers: &Buffers) -> Result<Vec<Performance>, Refusal> {
        let Handle { api, raw: cudnn, .. } = *self.handle;
        let find = match self.direction {
            Direction::Fwd => api.cudnnFindConvolutionForwardAlgorithmEx,
            Direction::Dgrad => api.cudnnFindConvolutionBackwardDataAlgorithmEx,
            Direction::Wgrad => api.cudnnFindConvolutionBackwardFilterAlgorithmEx,
        };
        let [a, b, conv, c] = self.raw();
        let ([pa, pb, pc, work], len) = self.addresses(buffers);
        // SAFETY: as in `ranked`, and the addresses are only used on the GPU.
        let found = self.listed(|room, n, list| unsafe {
            find(cudnn, a, pa, b, pb, conv, c, pc, room, n, list, work, len)
        })?;
        // An algorithm that broke the context shows only as an entry that failed.
        self.handle.stream.synchronize()?;
        Ok(found)
    }

    fn listed(
        &self,
        ask: impl FnOnce(c_int, *mut c_int, *mut Performance) -> Status,
    ) -> Result<Vec<Performance>, Refusal> {
        // NVIDIA's own samples leave twice the room that they state.
        let (mut list, mut count) = ([Performance::default(); 2 * MOST_LISTED], 0);
        self.handle.api.check(ask(MOST_LISTED as c_int, &mut count, list.as_mut_ptr()))?;
        let list = list.into_iter().take(count.max(0) as usize);
        Ok(list.filter(|entry| entry.status == SUCCESS).collect())
    }

    /// The workspace that an algorithm needs. Asking is how the legacy API accepts or declines.
    pub fn workspace(&self, algorithm: Algorithm) -> Result<Bytes, Refusal> {
        let Handle { api, raw: cudnn, .. } = *self.handle;
        let ask = match self.direction {
            Direction::Fwd => api.cudnnGetConvolutionForwardWorkspaceSize,
            Direction::Dgrad => api.cudnnGetConvolutionBackwardDataWorkspaceSize,
            Direction::Wgrad => api.cudnnGetConvolutionBackwardFilterWorkspaceSize,
        };
        let [a, b, conv, c] = self.raw();
        let mut size = 0;
        // SAFETY: the descriptors are set, and it writes one size.
        api.check(unsafe { ask(cudnn, a, b, conv, c, algorithm.code, &mut size) })?;
        let overflowed =
            |_| format!("the workspace size of {} has overflowed: {size} bytes", algorithm.name);
        i64::try_from(size).map(|_| Bytes(size as u64)).map_err(overflowed).map_err(Refusal::Wrong)
    }

    /// Asks every algorithm for its workspace.
    pub fn largest_workspace(&self) -> Result<Bytes, Refusal> {
        let sizes = Algorithm::all(self.direction).map(|algorithm| self.workspace(algorithm));
        Ok(accepted(sizes)?.into_iter().max().unwrap_or_default())
    }

    /// Queues one execution.
    pub fn execute(&self, algorithm: Algorithm, buffers: &Buffers) -> Result<(), Refusal> {
        let Handle { api, raw: cudnn, .. } = *self.handle;
        let run = match self.direction {
            Direction::Fwd => api.cudnnConvolutionForward,
            Direction::Dgrad => api.cudnnConvolutionBackwardData,
            Direction::Wgrad => api.cudnnConvolutionBackwardFilter,
        };
        let [a, b, conv, c] = self.raw();
        let ([pa, pb, pc, work], len) = self.addresses(buffers);
        let (alpha, beta, algo) = (self.alpha.as_ptr(), self.beta.as_ptr(), algorithm.code);
        // SAFETY: the descriptors are set, the scalars are as wide as any that cuDNN reads, and
        // the addresses are only used on the GPU.
        let status = unsafe {
            match &self.fused {
                None => run(cudnn, alpha, a, pa, b, pb, conv, algo, work, len, beta, c, pc),
                Some(FusedDescriptors { steps, bias, activation, residual }) => {
                    let [z, biases] =
                        [steps.z_in, TensorName::Bias].map(|name| buffers.tensor(name).address);
                    let (residual, bias, activation) =
                        (residual.as_ptr(), bias.raw, activation.raw);
                    (api.cudnnConvolutionBiasActivationForward)(
                        cudnn, alpha, a, pa, b, pb, conv, algo, work, len, residual, c, z, bias,
                        biases, activation, c, pc,
                    )
                }
            }
        };
        self.handle.executed(api.check(status))
    }
}

//! Checks of the API around the convolution.

mod elementwise;
mod other_thread;
pub(super) mod read_back;
mod timing;

use std::rc::Rc;

use self::read_back::{array_length, descriptors};
use super::{handle::Handle, legacy::LegacyCall};
use crate::{
    conv::{Bytes, Case, Probe},
    device::library::{ProbePlan, Refusal},
};

pub(super) fn plan(
    handle: &Rc<Handle>,
    case: &Case,
    probe: Probe,
    workspace: Bytes,
) -> Result<ProbePlan, Refusal> {
    let (api, call) = (handle.api, || LegacyCall::new(handle, case));
    let judge: Box<dyn Fn(&LegacyCall, &Case) -> _> = match probe {
        Probe::Descriptors => Box::new(|call, case| descriptors(api, &call.descriptors, case)),
        Probe::ArrayLength => Box::new(|call, _| array_length(api, &call.descriptors)),
        Probe::Workspace => Box::new(|call, _| call.largest_workspace().map(drop)),
        Probe::SetScale => return elementwise::set_scale(handle, case),
        Probe::Transform => return elementwise::transform(handle, case),
        Probe::OtherThread => return other_thread::plan(&call()?, workspace),
        Probe::Timing => return timing::plan(call()?, case, workspace),
    };
    let (call, case) = (call()?, case.clone());
    let run = move |_| call.handle.planned(judge(&call, &case));
    Ok(ProbePlan::Api { scratch: Bytes(0), run: Box::new(run) })
}

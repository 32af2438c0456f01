//! What `cudnnConvolutionBiasActivationForward` takes beside the convolution.

use super::descriptors::Descriptor;
use crate::{
    conv::Case,
    device::{
        cuda::cudnn::{
            api::Api,
            description::{LegacySteps, Scalar},
        },
        library::Refusal,
    },
};

pub(crate) struct FusedDescriptors {
    pub steps: LegacySteps,
    pub bias: Descriptor,
    pub activation: Descriptor,
    /// The factor of z, which has the result's descriptor.
    pub(super) residual: Scalar,
}

impl FusedDescriptors {
    /// None for a plain case.
    pub fn new(api: &Api, case: &Case) -> Result<Option<Self>, Refusal> {
        let Some(steps) = LegacySteps::new(case).map_err(Refusal::Declined)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            bias: Descriptor::tensor(api, &steps.bias)?,
            activation: Descriptor::activation(api, steps.activation)?,
            residual: Scalar::new(case.scalar_type(), case.fusion.residual.0),
            steps,
        }))
    }
}

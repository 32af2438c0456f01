//! The faults of the fused steps that take more than altering one tensor.

use super::Faulty;
use crate::{
    conv::{DataType, TensorName},
    device::{
        DeviceError, elements::load, frame::Frame, kernels::Slab, library::Refusal, memory::Buffers,
    },
};

/// Elements in the last tile.
const TILE: u64 = 32;
/// Room for the last tile's convolution, in f64.
pub(super) const WORKSPACE: u64 = 8 * TILE;

impl Faulty {
    /// Executes with zeros for z, and returns the values that it had.
    pub(super) fn without_residual(&mut self, buffers: &Buffers) -> Result<Vec<f64>, Refusal> {
        let name = self.case.residual_tensor().expect("the plant strikes only where there is one");
        let z = self.values(buffers, Some(name))?.unwrap_or_default();
        let original = self.alter(buffers, name, |values, _| values.fill(0.0))?;
        self.plan.execute(buffers)?;
        if name == TensorName::Z {
            self.kernels.write(buffers.tensor(name).address, &original)?;
        }
        Ok(z)
    }

    pub(super) fn with_residual_last(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let (z, factor) = (self.without_residual(buffers)?, self.case.fusion.residual.0);
        self.alter(buffers, self.case.direction.result(), |values, _| {
            values.iter_mut().zip(z).for_each(|(value, z)| *value += factor * z);
        })?;
        Ok(())
    }

    /// Executes, then puts in the last tile what entered the activation.
    pub(super) fn with_bare_last_tile(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let scale = self.values(buffers, Some(TensorName::Scale))?;
        let z = self.values(buffers, self.case.residual_tensor())?;
        let bias = self.values(buffers, Some(TensorName::Bias))?;
        self.plan.execute(buffers)?;

        let (case, role) = (&self.case, self.case.direction.result());
        let all = case.shape(role).elements();
        let (data_type, count) = (DataType::F64, all.min(TILE));
        let region = buffers.workspace.part(0, count * data_type.size());
        let slab = Slab { region, data_type, elements: all - count..all };
        let operands = case.direction.operands().map(|role| buffers.tensor(role));
        self.kernels.reference(case, operands, &slab)?;
        let sums = self.kernels.read(region)?;
        let at = |values: &Option<Vec<f64>>, index: u64, absent: f64| {
            values.as_ref().map_or(absent, |values| values[index as usize])
        };
        self.alter(buffers, role, |values, shape| {
            for (slot, index) in (0..).zip(slab.elements) {
                let channel = shape.coordinates(index)[1];
                values[index as usize] =
                    case.alpha.0 * load(&sums, data_type, slot) * at(&scale, channel, 1.0)
                        + case.fusion.residual.0 * at(&z, index, 0.0)
                        + at(&bias, channel, 0.0);
            }
        })?;
        Ok(())
    }

    /// A tensor's values in logical order, if the case has it.
    fn values(
        &self,
        buffers: &Buffers,
        name: Option<TensorName>,
    ) -> Result<Option<Vec<f64>>, DeviceError> {
        let Some(tensor) = name.and_then(|name| self.case.tensor_named(name)) else {
            return Ok(None);
        };
        let bytes = self.kernels.read(buffers.tensor(tensor.name))?;
        Ok(Some(Frame::new(&tensor, 0).values(&bytes)))
    }
}

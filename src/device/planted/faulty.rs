//! The ways to spoil an execution of a real algorithm.

use std::rc::Rc;

use super::plant::Plant;
use crate::{
    conv::{Case, DataType, Role, Shape, TensorName},
    device::{
        DeviceError,
        elements::{load, store},
        frame::Frame,
        kernels::{Kernels, Slab},
        library::{Plan, Refusal},
        memory::{Buffers, Region},
    },
    oracle::mix,
};

/// Elements in the last tile.
const TILE: u64 = 32;
/// Room for the last tile's convolution, in f64.
pub(super) const TILE_WORKSPACE: u64 = 8 * TILE;

/// A real algorithm, with its tensors altered through the host before or after it runs.
pub(super) struct Faulty {
    pub plan: Box<dyn Plan>,
    pub plant: Plant,
    pub case: Case,
    pub kernels: Rc<dyn Kernels>,
    pub runs: u64,
}

impl Faulty {
    /// Executes, then adds to one element, which the case's seed picks.
    pub fn then_add(&mut self, buffers: &Buffers, role: Role, amount: f64) -> Result<(), Refusal> {
        self.plan.execute(buffers)?;
        let (shape, data_type) = (self.case.shape(role), self.case.storage(role).data_type);
        let at = shape.coordinates(mix(self.case.seed, 0) % shape.elements());
        let offset = self.case.placement(role).position(&at) * data_type.size();
        let element = buffers.tensor(role).part(offset, data_type.size());
        let mut bytes = self.kernels.read(element)?;
        let value = load(&bytes, data_type, 0);
        store(&mut bytes, data_type, 0, value + amount);
        Ok(self.kernels.write(element.address, &bytes)?)
    }

    /// Executes, then changes one element of the result's type at an address.
    pub fn then_scribble(&mut self, buffers: &Buffers, address: u64) -> Result<(), Refusal> {
        self.plan.execute(buffers)?;
        let size = self.case.result_type().size();
        let old = self.kernels.read(Region { address, len: size })?;
        let new: Vec<_> = old.iter().map(|byte| !byte).collect();
        Ok(self.kernels.write(address, &new)?)
    }

    /// Executes with an operand altered for that time, or alters the result afterwards.
    pub fn with_altered(
        &mut self,
        buffers: &Buffers,
        name: impl Into<TensorName>,
        change: impl FnOnce(&mut [f64], &Shape),
    ) -> Result<(), Refusal> {
        let name = name.into();
        if name == self.case.direction.result().into() {
            self.plan.execute(buffers)?;
            self.alter(buffers, name, change)?;
        } else {
            let original = self.alter(buffers, name, change)?;
            self.plan.execute(buffers)?;
            self.kernels.write(buffers.tensor(name).address, &original)?;
        }
        Ok(())
    }

    /// Changes a tensor's values, given in logical order, and returns the bytes that it had.
    pub fn alter(
        &self,
        buffers: &Buffers,
        name: impl Into<TensorName>,
        change: impl FnOnce(&mut [f64], &Shape),
    ) -> Result<Vec<u8>, DeviceError> {
        let name = name.into();
        let tensor = self.case.tensor_named(name).expect("the plant strikes only where it is");
        let (frame, region) = (Frame::new(&tensor, 0), buffers.tensor(name));
        let original = self.kernels.read(region)?;
        let mut values = frame.values(&original);
        change(&mut values, &frame.shape);
        let mut bytes = original.clone();
        for (slot, index) in frame.elements() {
            store(&mut bytes, frame.data_type, slot, values[index as usize]);
        }
        self.kernels.write(region.address, &bytes)?;
        Ok(original)
    }

    /// Executes with zeros in the last slice of the input along an axis.
    pub fn without_last(&mut self, buffers: &Buffers, axis: usize) -> Result<(), Refusal> {
        self.with_altered(buffers, Role::Input, |values, shape| {
            each(values, shape, |at, value| if at[axis] == shape[axis] - 1 { 0.0 } else { value });
        })
    }

    /// Executes with zeros for z, and returns the values that it had.
    pub fn without_residual(&mut self, buffers: &Buffers) -> Result<Vec<f64>, Refusal> {
        let name = self.case.residual_tensor().expect("the plant strikes only where there is one");
        let z = self.values(buffers, Some(name))?.unwrap_or_default();
        let original = self.alter(buffers, name, |values, _| values.fill(0.0))?;
        self.plan.execute(buffers)?;
        if name == TensorName::Z {
            self.kernels.write(buffers.tensor(name).address, &original)?;
        }
        Ok(z)
    }

    pub fn with_residual_last(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let (z, factor) = (self.without_residual(buffers)?, self.case.fusion.residual.0);
        self.alter(buffers, self.case.direction.result(), |values, _| {
            values.iter_mut().zip(z).for_each(|(value, z)| *value += factor * z);
        })?;
        Ok(())
    }

    /// Executes, then puts in the last tile what entered the activation.
    pub fn with_bare_last_tile(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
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

pub(super) fn each(values: &mut [f64], shape: &Shape, change: impl Fn(&Shape, f64) -> f64) {
    (0..).zip(values).for_each(|(index, value)| *value = change(&shape.coordinates(index), *value));
}

//! The fused steps of the CPU's algorithms.

use super::memory::Memory;
use crate::{
    conv::{Case, DataType, Real, TensorName, fusion::Activation},
    device::{DeviceError, frame::Frame, memory::Buffers},
};

/// The steps of one execution, with copies of what they read, in logical order.
pub(super) struct Steps {
    result: Frame,
    scale: Option<Vec<f64>>,
    z: Option<Vec<f64>>,
    bias: Option<Vec<f64>>,
    residual: f64,
    activation: Activation,
    /// The type that each step's result is rounded to.
    between: DataType,
}

impl Steps {
    /// With `stores_each`, they round as if each were a kernel of its own.
    pub fn read(
        case: &Case,
        memory: &Memory,
        buffers: &Buffers,
        stores_each: bool,
    ) -> Result<Self, DeviceError> {
        let read = |name: Option<TensorName>| {
            let tensor = name.and_then(|name| case.tensor_named(name));
            let values = tensor.map(|tensor| {
                let frame = Frame::new(&tensor, 0);
                memory.with([buffers.tensor(tensor.name)], |[bytes]| frame.values(bytes))
            });
            values.transpose()
        };
        let (fusion, scalar) = (case.fusion, case.scalar_type());
        let slope = Real(scalar.round(fusion.activation.slope.0));
        Ok(Self {
            result: Frame::new(&case.tensor(case.direction.result()), 0),
            scale: read(Some(TensorName::Scale))?,
            z: read(case.residual_tensor())?,
            bias: read(Some(TensorName::Bias))?,
            residual: scalar.round(fusion.residual.0),
            activation: Activation { slope, ..fusion.activation },
            between: if stores_each { case.channel_type() } else { DataType::F64 },
        })
    }

    /// The result in this slot, counted from its first element.
    pub fn apply(&self, alpha: f64, sum: f64, slot: u64) -> f64 {
        let index = self.result.index_at(self.result.first + slot).expect("an element is there");
        let channel = self.result.shape.coordinates(index)[1] as usize;
        let round = |value| self.between.round(value);
        let mut value = round(alpha * round(sum));
        if let Some(scale) = &self.scale {
            value = round(value * scale[channel]);
        }
        if let Some(z) = &self.z {
            value = round(value + round(self.residual * z[index as usize]));
        }
        if let Some(bias) = &self.bias {
            value = round(value + bias[channel]);
        }
        self.activation.apply(value)
    }
}

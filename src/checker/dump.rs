//! Copying a case's data and reference to the host.

use std::sync::Arc;

use super::{
    Peers,
    context::{Context, WHOLE_CASE},
    run::{Access, Memory, Poison},
    task::{Isolation, Task, TaskCase},
};
use crate::{
    compiler::CaseId,
    conv::{Case, Keyword, Role, Shape, TensorName, fusion::ResidualBuffer},
    device::{Device, DeviceError, backend::Lane, elements::load},
    oracle::{Data, Dataset, Pass, Passes},
    outcome::Work,
};

/// One tensor, in row-major logical order.
#[derive(Clone, Debug)]
pub struct Dumped {
    /// Such as `x`, or `prior` for what the result's buffer held.
    pub name: &'static str,
    pub shape: Shape,
    /// An operand as the device filled it. The result is not rounded to its type.
    pub values: Vec<f64>,
}

/// The first set of a pass's data, or the dense integers of a case that lacks that pass.
pub(super) fn dump(
    lane: (&Device, &Peers, &Lane),
    case: &Case,
    pass: Pass,
) -> Result<Vec<Dumped>, DeviceError> {
    let item = TaskCase {
        id: CaseId(0),
        case: case.clone(),
        settings: Arc::default(),
        hints: Default::default(),
    };
    let (passes, work, isolation) = (Passes::Real, Work::Check, Isolation::Together);
    let task = Task {
        cases: Vec::new(),
        passes,
        work,
        isolation,
        has_timeout: false,
        registry: None,
        errata: None,
    };
    let cx = Context::new(lane, &task, &item, &|_| {});
    if let Some(check) = cx.without_memory(&WHOLE_CASE, cx.footprint.least(0)) {
        return Err(DeviceError::Machine(check.reason.unwrap_or_default()));
    }

    let data = match pass {
        Pass::Exact => None,
        Pass::Real => Some(Data::typical(case)),
        Pass::Extreme => Data::extreme_sets(case).first().copied(),
    };
    let dataset = Dataset::new(case, data.unwrap_or(Data::Dense { draw: 0 }));
    Memory::new(&cx.device.arena).with(&cx, 0, Access::Exclusive, |executor| {
        executor.load_inputs(&dataset, Poison::NAN)?;
        executor.load_reference(&dataset)?;
        executor.reset(0, &dataset, Poison::NAN)?;
        let mut result = Vec::new();
        executor.each_slab(|slab| {
            let bytes = cx.kernels.read(slab.region)?;
            let slots = 0..slab.elements.end - slab.elements.start;
            result.extend(slots.map(|slot| case.alpha.0 * load(&bytes, slab.data_type, slot)));
            Ok(())
        })?;
        let (mut dumped, mut prior) = (Vec::new(), None);
        for frame in &executor.frames {
            let (shape, mut values) =
                (frame.shape, frame.values(&cx.kernels.read(frame.tensor())?));
            if frame == executor.result() {
                let held = std::mem::replace(&mut values, std::mem::take(&mut result));
                if dataset.prior.is_some() {
                    values.iter_mut().zip(&held).for_each(|(sum, held)| *sum += case.beta.0 * held);
                    let name = if case.is_fused() { TensorName::Z.word() } else { "prior" };
                    prior = Some(Dumped { name, shape, values: held });
                }
            }
            dumped.push(Dumped { name: frame.name.word(), shape, values });
        }
        cx.kernels.mark(None)?;
        dumped.extend(prior);
        if case.is_fused() {
            apply_steps(case, &mut dumped);
        }
        Ok(dumped)
    })
}

/// Applies the fused steps to the result, and lists z under its own name where it is an operand.
fn apply_steps(case: &Case, dumped: &mut Vec<Dumped>) {
    let fusion = case.fusion;
    if fusion.buffer == ResidualBuffer::Input {
        let input = dumped[case.direction.operands()[0] as usize].clone();
        dumped.push(Dumped { name: TensorName::Z.word(), ..input });
    }
    let (plain, further) = dumped.split_at_mut(Role::ALL.len());
    let result = &mut plain[case.direction.result() as usize];
    let read = |name: TensorName, index: u64, absent: f64| {
        let tensor = further.iter().find(|tensor| tensor.name == name.word());
        tensor.map_or(absent, |tensor| tensor.values[index as usize])
    };
    for (index, value) in (0..).zip(&mut result.values) {
        let channel = result.shape.coordinates(index)[1];
        let scaled = *value * read(TensorName::Scale, channel, 1.0);
        let carried = fusion.residual.0 * read(TensorName::Z, index, 0.0);
        *value = fusion.activation.apply(scaled + carried + read(TensorName::Bias, channel, 0.0));
    }
}

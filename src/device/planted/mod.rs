//! A library that wraps another and plants faults in its algorithms.

mod fused;
mod plant;

use std::{io::Write, rc::Rc};

pub use self::plant::{Fault, Plant};
use crate::{
    conv::{Algo, Bytes, Case, DataType, Probe, Role, Shape, TensorName},
    device::{
        DeviceError,
        elements::{load, store},
        frame::Frame,
        kernels::Kernels,
        library::{Library, Offer, Plan, ProbePlan, Query, Refusal},
        memory::{Buffers, Region},
    },
    oracle::{Note, mix},
};

pub(super) struct Planted {
    pub library: Box<dyn Library>,
    pub kernels: Rc<dyn Kernels>,
    pub plants: Vec<Plant>,
}

impl Library for Planted {
    fn has_graph_api(&self) -> bool {
        self.library.has_graph_api()
    }

    fn offer(&self, case: &Case, query: &Query) -> Result<Vec<Offer>, Refusal> {
        let spoil = |offer: Offer| {
            let Some(plant) = self.plants.iter().find(|plant| plant.strikes(case, &offer.algo))
            else {
                return offer;
            };
            let (plant, case, kernels) = (plant.clone(), case.clone(), self.kernels.clone());
            let plan = move || {
                if plant.fault == Fault::AbortInPlanning {
                    abort();
                }
                let plan = (offer.plan)()?;
                Ok(Box::new(Faulty { plan, plant, case, kernels, runs: 0 }) as Box<dyn Plan>)
            };
            Offer { plan: Box::new(plan), ..offer }
        };
        Ok(self.library.offer(case, query)?.into_iter().map(spoil).collect())
    }

    fn find(&self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
        self.library.find(case, buffers)
    }

    fn probe(&self, case: &Case, probe: Probe, workspace: Bytes) -> Result<ProbePlan, Refusal> {
        self.library.probe(case, probe, workspace)
    }
}

fn abort() -> ! {
    let _ = writeln!(std::io::stderr(), "planted fault: aborting");
    std::process::abort()
}

/// A real algorithm, with its tensors altered through the host before or after it runs.
struct Faulty {
    plan: Box<dyn Plan>,
    plant: Plant,
    case: Case,
    kernels: Rc<dyn Kernels>,
    runs: u64,
}

impl Plan for Faulty {
    fn workspace(&self) -> Bytes {
        let least = match self.plant.fault {
            Fault::ReadsWorkspace => 256,
            Fault::LastTileNotActivated => fused::WORKSPACE,
            _ => 0,
        };
        self.plan.workspace().max(Bytes(least))
    }

    fn notes(&self) -> Vec<Note> {
        self.plan.notes()
    }

    fn rehearse(&mut self, buffers: &Buffers) -> Vec<String> {
        self.plan.rehearse(buffers)
    }

    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        self.runs += 1;
        if self.plant.executions.as_ref().is_some_and(|only| !only.contains(&self.runs)) {
            return self.plan.execute(buffers);
        }
        let (role, data_type) = (self.case.direction.result(), self.case.result_type());
        let (result, size) = (buffers.tensor(role), data_type.size());
        let last = |role| -> Shape { self.case.shape(role).iter().map(|size| size - 1).collect() };
        let (last_tap, last_input) = (last(Role::Filter), last(Role::Input));
        let zero_last = |axis: usize| {
            move |at: &Shape, value| if at[axis] == last_input[axis] { 0.0 } else { value }
        };
        match self.plant.fault {
            Fault::OneRunInTen if !(self.runs + self.case.seed % 10).is_multiple_of(10) => {
                self.plan.execute(buffers)
            }
            Fault::OffByOne | Fault::OneRunInTen => self.then_add(buffers, role, 1.0),
            Fault::ChangesOperand => self.then_add(buffers, self.case.direction.operands()[0], 1.0),
            Fault::ReadsWorkspace => {
                let stale = self.kernels.read(buffers.workspace.part(0, size))?;
                self.then_add(buffers, role, load(&stale, data_type, 0))
            }
            Fault::DropLastTap => self.with_altered(buffers, Role::Filter, |values, shape| {
                each(values, shape, |at, value| if at[2..] == last_tap[2..] { 0.0 } else { value });
            }),
            Fault::DropLastBatch => {
                self.with_altered(buffers, Role::Input, |v, s| each(v, s, zero_last(0)))
            }
            Fault::DropLastChannel => {
                self.with_altered(buffers, Role::Input, |v, s| each(v, s, zero_last(1)))
            }
            Fault::DropLastRow => {
                self.with_altered(buffers, Role::Input, |v, s| each(v, s, zero_last(2)))
            }
            Fault::FlippedFilter => self.with_altered(buffers, Role::Filter, |values, shape| {
                let taps: u64 = shape[2..].iter().product();
                values.chunks_mut(taps as usize).for_each(<[f64]>::reverse);
            }),
            Fault::HalfPrecision => {
                let [first, second] = self.case.direction.operands();
                let narrow = |values: &mut [f64], shape: &Shape| {
                    each(values, shape, |_, value| DataType::F16.round(value));
                };
                let original = self.alter(buffers, first, narrow)?;
                self.with_altered(buffers, second, narrow)?;
                Ok(self.kernels.write(buffers.tensor(first).address, &original)?)
            }
            Fault::BetaIgnored => {
                self.alter(buffers, role, |values, _| values.fill(0.0))?;
                self.plan.execute(buffers)
            }
            Fault::UnwrittenTail => {
                let tail = result.part(result.len - size, size);
                let before = self.kernels.read(tail)?;
                self.plan.execute(buffers)?;
                Ok(self.kernels.write(tail.address, &before)?)
            }
            Fault::BiasFromWrongChannel => {
                self.with_altered(buffers, TensorName::Bias, |values, _| values.rotate_left(1))
            }
            Fault::ResidualDropped => self.without_residual(buffers).map(drop),
            Fault::ResidualAfterActivation => self.with_residual_last(buffers),
            Fault::LastTileNotActivated => self.with_bare_last_tile(buffers),
            Fault::WriteAfterBias => {
                self.plan.execute(buffers)?;
                // Not a scribble, which the next engine's would undo: inputs are filled only once.
                Ok(self.kernels.write(buffers.tensor(TensorName::Bias).end(), &[0])?)
            }
            Fault::WriteBeforeResult => self.then_scribble(buffers, result.address - size),
            Fault::WriteAfterResult => self.then_scribble(buffers, result.end()),
            Fault::WriteBeforeWorkspace => {
                self.then_scribble(buffers, buffers.workspace.address - size)
            }
            Fault::WriteAfterWorkspace => self.then_scribble(buffers, buffers.workspace.end()),
            Fault::Refuses => Err(Refusal::Failed("planted fault: refusing".into())),
            Fault::DeviceLost => {
                Err(DeviceError::Machine("planted fault: the device is lost".into()).into())
            }
            Fault::BrokenLibrary => {
                Err(DeviceError::Library("planted fault: a part is missing".into()).into())
            }
            Fault::Panic => panic!("planted fault: panicking"),
            Fault::Abort | Fault::AbortInPlanning => abort(),
            Fault::IllegalAccess => Ok(self.kernels.trespass()?),
            Fault::Hang => {
                self.kernels.stall(self.plant.seconds.unwrap_or(10.0))?;
                self.plan.execute(buffers)
            }
            Fault::Noise => {
                let _ = write!(std::io::stdout(), "planted noise\n{{\"half a line");
                let _ = std::io::stdout().flush();
                let _ = writeln!(std::io::stderr(), "planted noise");
                self.plan.execute(buffers)
            }
        }
    }
}

impl Faulty {
    /// Executes, then adds to one element, which the case's seed picks.
    fn then_add(&mut self, buffers: &Buffers, role: Role, amount: f64) -> Result<(), Refusal> {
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
    fn then_scribble(&mut self, buffers: &Buffers, address: u64) -> Result<(), Refusal> {
        self.plan.execute(buffers)?;
        let size = self.case.result_type().size();
        let old = self.kernels.read(Region { address, len: size })?;
        let new: Vec<_> = old.iter().map(|byte| !byte).collect();
        Ok(self.kernels.write(address, &new)?)
    }

    /// Executes with an operand altered for that time, or alters the result afterwards.
    fn with_altered(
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
    fn alter(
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
}

fn each(values: &mut [f64], shape: &Shape, change: impl Fn(&Shape, f64) -> f64) {
    (0..).zip(values).for_each(|(index, value)| *value = change(&shape.coordinates(index), *value));
}

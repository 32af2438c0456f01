//! A library that wraps another and plants faults in its algorithms.

mod faulty;
mod plant;

use std::{io::Write, rc::Rc};

use self::faulty::{Faulty, TILE_WORKSPACE, each};
pub use self::plant::{Fault, Plant};
use crate::{
    conv::{Algo, Bytes, Case, DataType, Probe, Role, Shape, TensorName},
    device::{
        DeviceError,
        elements::load,
        kernels::Kernels,
        library::{Library, Offer, Plan, ProbePlan, Query, Refusal},
        memory::Buffers,
    },
    oracle::Note,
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

impl Plan for Faulty {
    fn workspace(&self) -> Bytes {
        let least = match self.plant.fault {
            Fault::ReadsWorkspace => 256,
            Fault::LastTileNotActivated => TILE_WORKSPACE,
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
                let taps: u64 = shape[2..].iter().product();
                values.chunks_mut(taps as usize).for_each(|filter| filter[taps as usize - 1] = 0.0);
            }),
            Fault::DropLastBatch => self.without_last(buffers, 0),
            Fault::DropLastChannel => self.without_last(buffers, 1),
            Fault::DropLastRow => self.without_last(buffers, 2),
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
            Fault::Saturates => self.with_altered(buffers, role, |values, shape| {
                each(values, shape, |_, value| {
                    value.clamp(-data_type.largest(), data_type.largest())
                });
            }),
            Fault::NanDropped => self.with_altered(buffers, role, |values, shape| {
                each(values, shape, |_, value| if value.is_nan() { 0.0 } else { value });
            }),
            Fault::NanLeaks => self.with_altered(buffers, role, |values, shape| {
                let (first, others) = values.split_at_mut(values.len() / shape[0] as usize);
                others
                    .iter_mut()
                    .zip(first)
                    .filter(|(_, own)| own.is_nan())
                    .for_each(|(other, own)| *other = *own);
            }),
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

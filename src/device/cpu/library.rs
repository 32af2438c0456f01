//! The CPU's two algorithms, offered as a library under test.

use std::{sync::Arc, time::Instant};

use super::{
    direct, im2col,
    memory::Memory,
    operands::{Blend, Operands},
    steps::Steps,
};
use crate::{
    conv::{Algo, Bytes, Case, DataType, NamedAlgo, Probe},
    device::{
        contraction::Contraction,
        library::{Library, Offer, Plan, ProbePlan, Query, Refusal},
        memory::Buffers,
    },
    oracle::Note,
    outcome::Heuristic,
};

/// In the order of preference.
const ALGORITHMS: [NamedAlgo; 2] = [NamedAlgo::Im2col, NamedAlgo::Direct];

pub(super) struct CpuLibrary(pub Arc<Memory>);

impl Library for CpuLibrary {
    fn has_graph_api(&self) -> bool {
        false
    }

    fn offer(&self, case: &Case, _: &Query) -> Result<Vec<Offer>, Refusal> {
        let offers = ALGORITHMS.into_iter().enumerate().map(|(rank, name)| {
            let plan = self.plan(case, name);
            Offer {
                compile: None,
                is_fallback: false,
                algo: Algo::Named(name),
                ranks: vec![(Heuristic::Legacy, rank as u32)],
                notes: Vec::new(),
                plan: Box::new(move || plan),
            }
        });
        Ok(offers.collect())
    }

    fn find(&self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
        let mut times = Vec::new();
        for name in ALGORITHMS {
            let mut plan = self.plan(case, name)?;
            if plan.workspace().0 <= buffers.workspace.len {
                let start = Instant::now();
                plan.execute(buffers)?;
                times.push((Algo::Named(name), start.elapsed().as_secs_f64() * 1e6));
            }
        }
        Ok(times)
    }

    fn probe(&self, _: &Case, _: Probe, _: Bytes) -> Result<ProbePlan, Refusal> {
        Err(Refusal::Declined("probes check cuDNN's API, which the CPU does not have".into()))
    }
}

impl CpuLibrary {
    fn plan(&self, case: &Case, name: NamedAlgo) -> Result<Box<dyn Plan>, Refusal> {
        let integers = case.operand_types().iter().all(|kind| kind.is_integer());
        if case.compute == DataType::I8 || (case.compute == DataType::I32 && !integers) {
            return Err(Refusal::Declined(format!(
                "these operands cannot sum in {}",
                case.compute
            )));
        }
        Ok(Box::new(CpuPlan { memory: self.0.clone(), case: case.clone(), name }))
    }
}

struct CpuPlan {
    memory: Arc<Memory>,
    case: Case,
    name: NamedAlgo,
}

impl Plan for CpuPlan {
    fn workspace(&self) -> Bytes {
        Bytes(if self.name == NamedAlgo::Im2col { im2col::WORKSPACE } else { 0 })
    }

    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// As in cuDNN, which one it is depends on the direction, the type and the kind of shape.
    fn rehearse(&mut self, _: &Buffers) -> Vec<String> {
        let (case, axes) = (&self.case, self.case.geometry.axes());
        let shape = match case.geometry.groups {
            2.. => "grouped",
            _ if axes.iter().any(|axis| axis.stride > 1) => "strided",
            _ if axes.iter().all(|axis| axis.filter == 1) => "pointwise",
            _ => "windowed",
        };
        vec![format!("{}_{}_{}_{shape}", self.name, case.direction, case.input.data_type)]
    }

    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let (case, role) = (&self.case, self.case.direction.result());
        let [a, b] = case.direction.operands().map(|role| buffers.tensor(role));
        let regions = [a, b, buffers.tensor(role), buffers.workspace];
        // The two algorithms differ in where they round, as cuDNN's engines do.
        let stores_each = self.name == NamedAlgo::Im2col;
        let steps = case.is_fused().then(|| Steps::read(case, &self.memory, buffers, stores_each));
        let steps = steps.transpose()?;
        Ok(self.memory.with(regions, |[window, plain, result, workspace]| {
            let operands = Operands::new(case, window, plain);
            let mut blend = Blend::new(case, result, steps);
            for contraction in Contraction::all(case, case.placement(role), true) {
                match self.name {
                    NamedAlgo::Im2col => {
                        im2col::run(&contraction, &operands, workspace, &mut blend)
                    }
                    _ => direct::run(&contraction, &operands, &mut blend),
                }
            }
        })?)
    }
}

//! The CPU's two algorithms, offered as a library under test.

use std::{sync::Arc, time::Instant};

use super::{direct, im2col, memory::Memory};
use crate::{
    conv::{Algo, Bytes, Case, DataType, NamedAlgo, Probe, Selector, Step},
    device::{
        contraction::Contraction,
        elements::{load, store},
        library::{Library, Offer, Plan, ProbePlan, Refusal},
        memory::Buffers,
    },
    oracle::Note,
};

/// In the order of preference.
const ALGORITHMS: [NamedAlgo; 2] = [NamedAlgo::Im2col, NamedAlgo::Direct];

pub(super) struct CpuLibrary(pub Arc<Memory>);

impl Library for CpuLibrary {
    /// Both algorithms answer to every group of selectors, so that any spec can be tried.
    fn offer(
        &mut self,
        case: &Case,
        api: Step,
        wanted: &[Selector],
    ) -> Result<Vec<Offer>, Refusal> {
        let selected = |algo: &Algo| {
            wanted.iter().any(|selector| !matches!(selector, Selector::One(one) if one != algo))
        };
        let offers = ALGORITHMS.into_iter().enumerate().map(|(rank, name)| {
            let plan = self.plan(case, name);
            let plan = move || plan.map(|plan| Box::new(plan) as Box<dyn Plan>);
            Offer { algo: Algo::Named(name), rank: Some(rank), plan: Box::new(plan) }
        });
        Ok(offers.filter(|offer| api == Step::Legacy && selected(&offer.algo)).collect())
    }

    fn find(&mut self, case: &Case, buffers: &Buffers) -> Result<Vec<(Algo, f64)>, Refusal> {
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

    fn probe(&mut self, _: &Case, _: Probe, _: Bytes) -> Result<ProbePlan, Refusal> {
        Err(Refusal::Declined("probes check cuDNN's API, which the CPU does not have".into()))
    }
}

impl CpuLibrary {
    fn plan(&self, case: &Case, name: NamedAlgo) -> Result<CpuPlan, Refusal> {
        let integers = case.operand_types().iter().all(|kind| kind.is_integer());
        if case.compute == DataType::I8 || (case.compute == DataType::I32 && !integers) {
            return Err(Refusal::Declined(format!(
                "these operands cannot sum in {}",
                case.compute
            )));
        }
        Ok(CpuPlan { memory: self.0.clone(), case: case.clone(), name })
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

    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        let (case, role) = (&self.case, self.case.direction.result());
        let [a, b] = case.direction.operands().map(|role| buffers.tensor(role));
        let regions = [a, b, buffers.tensor(role), buffers.workspace];
        Ok(self.memory.with(regions, |[window, plain, result, workspace]| {
            let operands = Operands { case, window, plain, types: case.operand_types() };
            let mut blend = Blend::new(case, result);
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

/// The two factors of a [`Contraction`].
pub(super) struct Operands<'a> {
    pub case: &'a Case,
    window: &'a [u8],
    plain: &'a [u8],
    types: [DataType; 2],
}

impl Operands<'_> {
    #[inline]
    pub fn window(&self, offset: i64) -> f64 {
        load(self.window, self.types[0], offset as u64)
    }

    #[inline]
    pub fn plain(&self, offset: i64) -> f64 {
        load(self.plain, self.types[1], offset as u64)
    }
}

/// Writes `alpha * sum + beta * prior` into the result.
pub(super) struct Blend<'a> {
    result: &'a mut [u8],
    data_type: DataType,
    alpha: f64,
    beta: f64,
}

impl<'a> Blend<'a> {
    fn new(case: &Case, result: &'a mut [u8]) -> Self {
        let [alpha, beta] = [case.alpha, case.beta].map(|x| case.scalar_type().round(x.0));
        Self { result, data_type: case.result_type(), alpha, beta }
    }

    pub fn put(&mut self, offset: i64, sum: f64) {
        let slot = offset as u64;
        let prior = if self.beta == 0.0 { 0.0 } else { load(self.result, self.data_type, slot) };
        store(self.result, self.data_type, slot, self.alpha * sum + self.beta * prior);
    }
}

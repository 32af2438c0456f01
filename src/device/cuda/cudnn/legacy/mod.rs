//! The legacy API: a fixed list of algorithms for each direction.

mod call;
mod descriptors;
pub(super) mod fused;

use std::rc::Rc;

use cudarc::cudnn::sys::cudnnDeterminism_t;
use itertools::{Itertools, chain};

use super::{
    algorithms::Algorithm,
    api::{Code, Performance, unless_declined},
    handle::Handle,
};
use crate::{
    conv::{Algo, Bytes, Case},
    device::{
        library::{Offer, Plan, Refusal},
        memory::Buffers,
    },
    oracle::Note,
    outcome::Heuristic,
};

pub(super) use call::LegacyCall;
pub(super) use descriptors::{Descriptor, Descriptors, ints};

/// An algorithm that has accepted a case.
pub(super) struct LegacyPlan {
    pub call: Rc<LegacyCall>,
    algorithm: Algorithm,
    workspace: Bytes,
    notes: Vec<Note>,
}

impl LegacyPlan {
    /// `ranked` is the heuristics' list, which also says what is not deterministic.
    pub fn new(
        call: Rc<LegacyCall>,
        algorithm: Algorithm,
        ranked: &[Performance],
    ) -> Result<Self, Refusal> {
        if let Some(fused) = &call.fused {
            fused.steps.allows(algorithm.name).map_err(Refusal::Declined)?;
        }
        let workspace = call.handle.planned(call.workspace(algorithm))?;
        let varies = ranked.iter().any(|entry| {
            entry.algorithm == algorithm.code
                && entry.determinism == cudnnDeterminism_t::CUDNN_NON_DETERMINISTIC as Code
        });
        let notes = chain(algorithm.note(), varies.then_some(Note::Nondeterministic)).dedup();
        Ok(Self { call, algorithm, workspace, notes: notes.collect() })
    }
}

impl Plan for LegacyPlan {
    fn workspace(&self) -> Bytes {
        self.workspace
    }

    fn notes(&self) -> Vec<Note> {
        self.notes.clone()
    }

    fn execute(&mut self, buffers: &Buffers) -> Result<(), Refusal> {
        self.call.execute(self.algorithm, buffers)
    }
}

pub(super) fn offer(handle: &Rc<Handle>, case: &Case) -> Result<Vec<Offer>, Refusal> {
    let call = LegacyCall::new(handle, case)?;
    // An algorithm may accept a case for which the heuristics have no advice.
    let ranked: Rc<[Performance]> = unless_declined(call.ranked())?.unwrap_or_default().into();
    let order = Algorithm::each_once(case.direction, &ranked);

    let offers = Algorithm::all(case.direction).map(|algorithm| {
        let algo = Algo::Named(algorithm.name);
        let rank = order.iter().position(|&listed| listed == algorithm);
        let ranks = Vec::from_iter(rank.map(|rank| (Heuristic::Legacy, rank as u32)));
        let (call, ranked) = (call.clone(), ranked.clone());
        let plan = move || Ok(Box::new(LegacyPlan::new(call, algorithm, &ranked)?) as _);
        Offer {
            algo,
            ranks,
            notes: Vec::new(),
            compile: None,
            is_fallback: false,
            plan: Box::new(plan),
        }
    });
    Ok(offers.collect())
}

/// The times of `cudnnFind*Ex` in microseconds, in the order in which it runs the algorithms.
pub(super) fn search(
    handle: &Rc<Handle>,
    case: &Case,
    buffers: &Buffers,
) -> Result<Vec<(Algo, f64)>, Refusal> {
    let call = LegacyCall::new(handle, case)?;
    let found = call.found(buffers)?;
    let math = call.descriptors.description.math as Code;
    let timed = Algorithm::all(case.direction).filter_map(|algorithm| {
        // The check runs with the case's math type, so that entry is the one to compare it with.
        let entries = found.iter().filter(|entry| entry.algorithm == algorithm.code);
        let entry = entries.min_by_key(|entry| entry.math != math)?;
        Some((Algo::Named(algorithm.name), f64::from(entry.milliseconds) * 1e3))
    });
    Ok(timed.collect())
}

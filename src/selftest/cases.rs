//! Which fault goes into which case, and how that case is run.

use std::{sync::Arc, time::Duration};

use indexmap::IndexSet;

use super::{
    faults::{FAULTS, is_fatal, is_fused, matters, steps_for},
    shapes::{Extent, shapes},
};
use crate::{
    compiler::CaseNode,
    conv::{
        Algo, Case, CaseDraft, DataType, Direction, Layout, NamedAlgo, Real, RunSettings, Selector,
    },
    device::{Fault, Plant},
    oracle::mix,
    outcome::DeviceKind,
};

/// A planted hang ends by itself after this long, which is well past the timeout.
const HANG_SECONDS: f64 = 3.0;
const HANG_TIMEOUT: Duration = Duration::from_millis(500);

/// Each direction's most general engine, which is precompiled.
const GRAPH_ENGINE: Algo = Algo::Engine { index: 0, knobs: Vec::new() };

/// One case, with a fault or without. No other has its seed, which is how its plant finds it.
#[derive(Clone, Debug)]
pub(super) struct PlantedCase {
    pub fault: Option<Fault>,
    case: Case,
    repeat: u32,
}

/// Each fault in its share of the shapes, and then all those cases without a fault.
pub(super) fn planted_cases(extent: Extent, seed: u64) -> Vec<PlantedCase> {
    let shapes = shapes(extent);
    let (mut drafts, mut sound) = (Vec::new(), IndexSet::new());
    for (turn, (fault, _)) in (0..).zip(FAULTS) {
        let wanted = match (extent, is_fatal(fault)) {
            (Extent::Full, false) if is_fused(fault) => 40,
            (Extent::Full, false) => 100,
            (Extent::Full, true) => 2,
            (Extent::Quick, false) => 3,
            (Extent::Quick, true) => 1,
        };
        let suits = |case: &&Case| matters(fault, case) && (!is_fatal(fault) || is_ordinary(case));
        let suitable: Vec<_> = shapes.iter().filter(suits).collect();
        for (position, case) in spread(&suitable, wanted, seed.wrapping_add(turn)).enumerate() {
            let mut draft = case.draft();
            if fault == Fault::BetaIgnored {
                draft.beta = Real([1.0, 0.5, -0.3][position % 3]);
            }
            let repeat = if fault == Fault::OneRunInTen { 10 } else { 1 };
            draft.fusion = steps_for(fault, position);
            sound.insert((draft.clone(), repeat));
            drafts.push((Some(fault), draft, repeat));
        }
    }
    drafts.extend(sound.into_iter().map(|(draft, repeat)| (None, draft, repeat)));

    let first_seed = if seed == 0 { 0 } else { mix(seed, 0) >> 32 };
    let planted = |(seed, (fault, draft, repeat))| {
        let case = Case::new(CaseDraft { seed, ..draft })
            .expect("only forward cases without beta get steps");
        PlantedCase { fault, case, repeat }
    };
    (first_seed..).zip(drafts).map(planted).collect()
}

/// Whether every cuDNN runs the case with its plainest algorithm. Each check with a fatal fault
/// costs two workers, so there are too few of them for one to be declined.
fn is_ordinary(case: &Case) -> bool {
    (case.input.data_type, case.input.layout) == (DataType::F32, Layout::Nchw)
        && case.geometry.axes().len() == 2
}

/// About `wanted` shapes, evenly spaced. Directions, arithmetic and layouts repeat with periods
/// made of twos and threes, so a step with neither factor meets them all.
fn spread<T>(shapes: &[T], wanted: usize, turn: u64) -> impl Iterator<Item = &T> {
    let mut step = shapes.len().div_ceil(wanted);
    while step.is_multiple_of(2) || step.is_multiple_of(3) {
        step += 1;
    }
    shapes.iter().skip((turn % step.min(shapes.len()).max(1) as u64) as usize).step_by(step)
}

impl PlantedCase {
    pub fn is_fatal(&self) -> bool {
        self.fault.is_some_and(is_fatal)
    }

    pub fn plant(&self) -> Option<Plant> {
        let seconds = (self.fault == Some(Fault::Hang)).then_some(HANG_SECONDS);
        Some(Plant { seed: Some(self.case.seed), seconds, ..Plant::new(self.fault?) })
    }

    pub fn node(&self, device: DeviceKind) -> CaseNode {
        let mut algorithms: Vec<_> = self.algorithms(device).into_iter().map(Algo::Named).collect();
        // Five shares no factor with the periods of the shapes.
        let period = if self.is_fatal() { 2 } else { 5 };
        if device != DeviceKind::Cpu && self.case.seed.is_multiple_of(period) {
            algorithms.retain(|_| !self.is_fatal());
            algorithms.push(GRAPH_ENGINE);
        }
        let settings = RunSettings {
            algo: algorithms.into_iter().map(Selector::One).collect(),
            repeat: self.repeat,
            timeout: (self.fault == Some(Fault::Hang)).then_some(HANG_TIMEOUT),
            ..RunSettings::default()
        };
        CaseNode { case: self.case.clone(), settings: Arc::new(settings) }
    }

    /// The workhorse of the direction, and the algorithms that round where it does not. They are
    /// named, since a heuristic may pick an engine that takes seconds to compile for each case.
    fn algorithms(&self, device: DeviceKind) -> Vec<NamedAlgo> {
        let (case, forward) = (&self.case, self.case.direction == Direction::Fwd);
        match (device, self.is_fatal()) {
            (DeviceKind::Cpu, true) => vec![NamedAlgo::Direct],
            (DeviceKind::Cpu, false) => vec![NamedAlgo::Direct, NamedAlgo::Im2col],
            (_, true) if forward => vec![NamedAlgo::ImplicitGemm],
            (_, true) => vec![NamedAlgo::Algo0],
            (_, false) => {
                let mut names =
                    vec![if forward { NamedAlgo::ImplicitPrecompGemm } else { NamedAlgo::Algo1 }];
                // It adds with atomics, so its partial sums may be as narrow as the result.
                if case.direction == Direction::Wgrad && case.result_type().size() == 2 {
                    names.push(NamedAlgo::Algo0);
                }
                let axes = case.geometry.axes();
                // A transform makes a NaN of an infinity, or the reverse, and so leaves these plants nothing to change.
                let is_extreme = matches!(
                    self.fault,
                    Some(Fault::Saturates | Fault::NanDropped | Fault::NanLeaks)
                );
                if !is_extreme
                    && axes.len() == 2
                    && axes.iter().all(|axis| axis.stride == 1 && axis.filter > 1)
                {
                    names.extend([NamedAlgo::Fft, NamedAlgo::WinogradNonfused]);
                }
                names
            }
        }
    }
}

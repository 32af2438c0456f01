//! The next case: a fresh one, a variation of one that reached something new, or one near a fault.

use std::{
    collections::VecDeque,
    iter::zip,
    sync::Arc,
    time::{Duration, Instant},
};

use itertools::Itertools;

use super::{crossing, probes::is_heavy, totals::Totals};
use crate::{
    checker::least_memory,
    compiler::{CaseNode, Drawn, Space, random::Random},
    conv::{Bytes, Case, Selector},
    fault::Fault,
    outcome::DeviceKind,
    runner::dispatch::Worker,
};

/// Of a hundred cases, so many are variations, and so many are near a fault while one is new.
const VARIED: u64 = 25;
const WIDENING: u64 = 15;
/// Cases that are kept for varying. Half of the variations are of the latest few.
const CORPUS: usize = 2048;
const LATEST: usize = 64;
/// Fresh cases that are kept to say what is typical of the space.
const TYPICAL: usize = 1024;
/// Cases near each fault, in which other engines and a first choice are looked for.
const NEAR_A_FAULT: u32 = 1500;
/// The part of the threads' time that goes to glances: tiny cases, on their first choices alone.
/// One costs a small part of what another case does, and it meets the faults that matter most.
const GLANCING: f64 = 0.25;
/// Seconds that glances may be owed, so that a slow case is not followed by nothing else.
const MOST_OWED: f64 = 10.0;
/// Draws in which a tiny case is looked for.
const TRIES: usize = 8;
/// A part of the space has half its weight once it has yielded nothing for as long as it did yield, and
/// for these seconds more. It never has less than the least share.
const PATIENCE: f64 = 120.0;
const LEAST_SHARE: f64 = 0.1;
/// The part of the time in which a worker for large cases has one, while those yield.
const LARGE_DUTY: f64 = 0.55;
/// The pause after a large case that no worker has the memory for, as it may be that none has.
const AFTER_A_MISFIT: Duration = Duration::from_millis(100);
/// Cases of each test by which it is judged to be one of large cases.
const SAMPLE: usize = 4;

pub(super) struct Next {
    pub node: CaseNode,
    /// What it comes from. A case near a fault differs from that, and may lie outside the space.
    pub drawn: Drawn,
    pub is_glance: bool,
}

/// The cases in flight.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub large: usize,
    pub all: usize,
    /// Whether there is no time left for a large one's triage.
    pub is_late: bool,
}

pub(super) struct Drawing {
    pub space: Space,
    pub random: Random,
    /// None of them is large.
    pub typical: Arc<[Case]>,
    /// For each test of the space, its weight as its yield has left it.
    weights: Vec<f64>,
    /// For each test, whether its cases are large.
    are_large: Vec<bool>,
    corpus: VecDeque<Drawn>,
    /// Faults by name, each with the cases that it is still to get.
    widening: VecDeque<(String, u32)>,
    /// The seconds by which glances have had less than their part.
    owed: f64,
    /// The most memory that a large case can have, and how many can run at one time.
    room: (Bytes, usize),
    /// Large cases slow all the others, so they leave the GPU alone until then.
    rest: Instant,
}

impl Drawing {
    pub fn new(space: Space, seed: u64, workers: &[Worker]) -> Self {
        let on_gpus =
            workers.iter().filter(|it| it.record.info.kind != DeviceKind::Cpu && !it.is_retired());
        let takers = on_gpus.max_set_by_key(|it| it.is_roomy());
        let room = (
            takers.iter().map(|it| it.record.memory_limit).min().unwrap_or(Bytes(0)),
            takers.len(),
        );
        let weights = space.tests().map(|(_, weight)| weight as f64).collect();
        let mut random = Random::new(0);
        let is_large = |test| {
            (0..SAMPLE)
                .all(|_| space.draw(test, &mut random).is_some_and(|it| it.node.case.is_large()))
        };
        let are_large = (0..space.tests().count()).map(is_large).collect();
        let mut drawing = Self {
            space,
            random: Random::new(seed),
            typical: [].into(),
            weights,
            are_large,
            corpus: VecDeque::new(),
            widening: VecDeque::new(),
            owed: 0.0,
            room,
            rest: Instant::now(),
        };
        drawing.typical = (0..TYPICAL)
            .filter_map(|_| Some(drawing.fresh(false)?.node.case))
            .filter(|case| !case.is_large())
            .collect();
        drawing
    }

    /// A case that no worker has the memory for is counted in `totals`, and another is drawn.
    pub fn next(&mut self, found: &[Fault], load: Load, totals: &mut Totals) -> Option<Next> {
        let is_due = !load.is_late && Instant::now() >= self.rest;
        let takes_large = load.large < self.room.1 && (load.all == 0 || is_due);
        if let Some(drawn) = takes_large.then(|| self.fresh(true)).flatten() {
            if least_memory(&drawn.node.case) <= self.room.0 {
                return Some(Next { node: drawn.node.clone(), drawn, is_glance: false });
            }
            self.rest = Instant::now() + AFTER_A_MISFIT;
        }
        let tries = if self.owed > 0.0 { TRIES } else { 0 };
        // Only the case that runs counts against a fault's.
        let is_near = self.random.below(100) < WIDENING;
        let fault = if is_near { self.next_fault(found) } else { None };
        if let Some((node, drawn)) =
            (0..tries).find_map(|_| self.any(fault).filter(|(node, _)| suits_a_glance(node)))
        {
            return Some(Next { node, drawn, is_glance: true });
        }
        for _ in 0..if load.all == 0 { TYPICAL } else { TRIES } {
            let (node, drawn) = self.any(fault)?;
            if node.case.is_large() && least_memory(&node.case) > self.room.0 {
                totals.part(&self.space.test_of(&drawn).class).too_large += 1;
            } else if takes_large || !node.case.is_large() {
                return Some(Next { node, drawn, is_glance: false });
            }
        }
        None
    }

    /// Takes note of what a case cost its thread.
    pub fn spent(&mut self, drawn: &Drawn, seconds: f64, is_glance: bool, totals: &Totals) {
        let share = |class: &str| {
            totals.record.parts.get(class).map_or(1.0, |it| {
                ((it.last_yield + PATIENCE) / (it.seconds + PATIENCE)).max(LEAST_SHARE)
            })
        };
        self.weights =
            self.space.tests().map(|(test, weight)| weight as f64 * share(&test.class)).collect();
        if drawn.node.case.is_large() {
            let duty = LARGE_DUTY * share(&self.space.test_of(drawn).class);
            let rest = seconds * (1.0 / duty - 1.0) / self.room.1.max(1) as f64;
            self.rest = self.rest.max(Instant::now() + Duration::from_secs_f64(rest));
        } else {
            self.owed = MOST_OWED.min(self.owed + seconds * (GLANCING - f64::from(is_glance)));
        }
    }

    fn any(&mut self, fault: Option<&Fault>) -> Option<(CaseNode, Drawn)> {
        let varied = if self.random.below(100) < VARIED { self.varied() } else { None };
        let drawn = varied.or_else(|| (0..TYPICAL).find_map(|_| self.fresh(false)))?;
        let near = fault.filter(|_| !drawn.node.case.is_large()).and_then(|fault| {
            crossing::blend(
                &fault.smallest().case,
                &drawn.node.case,
                |case| fault.condition.holds(case),
                &mut self.random,
            )
        });
        let case = near.unwrap_or_else(|| drawn.node.case.clone());
        Some((CaseNode { case, settings: drawn.node.settings.clone() }, drawn))
    }

    fn fresh(&mut self, must_be_large: bool) -> Option<Drawn> {
        let counts = self.are_large.iter().map(|&is_large| is_large || !must_be_large);
        let mut weights =
            zip(&self.weights, counts).map(|(weight, counts)| weight * f64::from(counts));
        let mut left = self.random.fraction() * weights.clone().sum::<f64>();
        let test = weights.position(|weight| {
            left -= weight;
            left < 0.0
        })?;
        self.space.draw(test, &mut self.random)
    }

    fn varied(&mut self) -> Option<Drawn> {
        let among = if self.random.below(2) == 0 { LATEST } else { CORPUS };
        let drawn =
            self.corpus.get(self.random.below(self.corpus.len().min(among) as u64) as usize)?;
        self.space.mutate(drawn, &mut self.random)
    }

    /// The fault whose turn it is.
    fn next_fault<'f>(&mut self, found: &'f [Fault]) -> Option<&'f Fault> {
        let (name, left) = self.widening.pop_front()?;
        let fault = found.iter().find(|fault| fault.name == name)?;
        self.widening.extend((left > 1).then(|| (name, left - 1)));
        Some(fault)
    }

    pub fn keep(&mut self, drawn: Drawn) {
        self.corpus.push_front(drawn);
        self.corpus.truncate(CORPUS);
    }

    /// Each case near a fault that is heavy or takes a worker down would cost seconds, so those get none.
    pub fn widen(&mut self, fault: &Fault) {
        if !fault.is_fatal() && !is_heavy(&fault.smallest().case) {
            self.widening.retain(|(name, _)| *name != fault.name);
            self.widening.push_back((fault.name.clone(), NEAR_A_FAULT));
        }
    }
}

/// A spec that names its engines gets those.
fn suits_a_glance(CaseNode { case, settings }: &CaseNode) -> bool {
    settings.algo == [Selector::All]
        && case.geometry.flops() <= 2e7
        && case.geometry.reduction_length(case.direction) <= 2048
        && case.tensor_bytes().0 <= 1 << 20
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{compiler::Program, device::cpu_info, outcome::DeviceInfo};

    #[test]
    fn each_gpu_takes_large_cases_though_their_free_memory_differs() {
        let worker = |gpu, mib| {
            let info = DeviceInfo { kind: DeviceKind::Gpu(gpu), ..cpu_info() };
            Worker::new(String::new(), info, Bytes::mib(mib), 1)
        };
        let roomy =
            [(0, 30_000), (1, 29_990)].map(|(gpu, mib)| worker(gpu, mib).reserve_for_large_cases());
        let workers = Vec::from_iter([worker(0, 2048), worker(1, 2048)].into_iter().chain(roomy));
        let space = Space::new(&Program::inline("input = 1x1x1  filter = 1x1x1")).unwrap();
        assert_eq!(Drawing::new(space, 0, &workers).room, (Bytes::mib(29_990), 2));
    }
}

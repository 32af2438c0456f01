//! The next case: a fresh one, a variation of one that reached something new, or one near a fault.

use std::collections::VecDeque;

use super::crossing;
use crate::{
    compiler::{CaseNode, Drawn, Space, random::Random},
    conv::{Case, Selector},
    fault::{Fault, Symptom},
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
const GLANCING: f64 = 1.0 / 3.0;
/// Seconds that glances may be owed, so that a slow case is not followed by nothing else.
const MOST_OWED: f64 = 10.0;
/// Draws in which a tiny case is looked for.
const TRIES: usize = 8;

pub(super) struct Next {
    pub node: CaseNode,
    /// What it comes from. A case near a fault differs from that, and may lie outside the space.
    pub drawn: Drawn,
    pub is_glance: bool,
}

pub(super) struct Drawing {
    pub space: Space,
    pub random: Random,
    pub typical: Vec<Case>,
    corpus: VecDeque<Drawn>,
    /// Faults by name, each with the cases that it is still to get.
    widening: VecDeque<(String, u32)>,
    /// The seconds by which glances have had less than their part.
    owed: f64,
}

impl Drawing {
    pub fn new(space: Space, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let typical =
            (0..TYPICAL).filter_map(|_| Some(space.draw(&mut random)?.node.case)).collect();
        Self {
            space,
            random,
            typical,
            corpus: VecDeque::new(),
            widening: VecDeque::new(),
            owed: 0.0,
        }
    }

    pub fn next(&mut self, found: &[Fault]) -> Option<Next> {
        let tries = if self.owed > 0.0 { TRIES } else { 0 };
        // Only the case that runs counts against a fault's.
        let is_near = self.random.below(100) < WIDENING;
        let fault = if is_near { self.next_fault(found) } else { None };
        let tiny =
            (0..tries).find_map(|_| self.any(fault).filter(|(node, _)| suits_a_glance(node)));
        let is_glance = tiny.is_some();
        let (node, drawn) = tiny.or_else(|| self.any(fault))?;
        Some(Next { node, drawn, is_glance })
    }

    /// Takes note of what a case cost its thread.
    pub fn spent(&mut self, seconds: f64, is_glance: bool) {
        self.owed = MOST_OWED.min(self.owed + seconds * (GLANCING - f64::from(is_glance)));
    }

    fn any(&mut self, fault: Option<&Fault>) -> Option<(CaseNode, Drawn)> {
        let varied = if self.random.below(100) < VARIED { self.varied() } else { None };
        let drawn =
            varied.or_else(|| (0..TYPICAL).find_map(|_| self.space.draw(&mut self.random)))?;
        let near = fault.and_then(|fault| {
            crossing::within(
                &drawn.node.case,
                &fault.smallest().case,
                fault.clause()?,
                &mut self.random,
            )
        });
        let case = near.unwrap_or_else(|| drawn.node.case.clone());
        Some((CaseNode { case, settings: drawn.node.settings.clone() }, drawn))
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

    /// Each case near a fault that takes a worker down would cost seconds, so those get none.
    pub fn widen(&mut self, fault: &Fault) {
        if !fault.symptoms.iter().copied().any(Symptom::is_fatal) {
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

//! The search, which has no device and no clock.
//!
//! Values are tried from the lowest up, and the first that fails is taken. So most candidates are
//! small and pass, and a crash, which costs a worker's restart, is met about once for each number.

use std::collections::{HashMap, HashSet};

use super::{
    Answer, Edge, Shrunk,
    dimension::{Dimension, between, ladder},
    simplify::{REMOVALS, RESETS, reset},
};
use crate::compiler::CaseNode;

pub trait Tester {
    /// The answers for the first one or more of `candidates`, as many as are worth running at
    /// once. Those after one that fails are of no use. No answer at all stops the search.
    fn run(&mut self, candidates: &[CaseNode]) -> Vec<Answer>;
}

/// Shrinks `start`, which is known to fail, until no one number or setting can be lowered or reset.
pub fn shrink(start: CaseNode, tester: &mut dyn Tester) -> Shrunk {
    let mut search = Search {
        tester,
        answers: HashMap::new(),
        visited: HashSet::from([start.clone()]),
        best: start,
        edges: Vec::new(),
    };
    // Exact edges are looked for last, when each candidate is cheap.
    let finished = search.settle(false).and_then(|()| search.settle(true)).is_ok();
    Shrunk { smallest: search.best, edges: search.edges, tried: search.answers.len(), finished }
}

/// The tester has given up.
struct Stopped;

struct Search<'a> {
    tester: &'a mut dyn Tester,
    answers: HashMap<CaseNode, Answer>,
    /// Each candidate that has been the best. None is taken twice, so the search ends.
    visited: HashSet<CaseNode>,
    best: CaseNode,
    /// Those that have been established for `best`.
    edges: Vec<Edge>,
}

impl Search<'_> {
    /// Makes rounds until one changes nothing: a number may hold another up.
    fn settle(&mut self, exact: bool) -> Result<(), Stopped> {
        loop {
            let before = self.visited.len();
            self.edges.clear();
            for dimension in Dimension::all(&self.best.case) {
                self.lower(dimension, exact)?;
            }
            self.simplify()?;
            if self.visited.len() == before {
                return Ok(());
            }
        }
    }

    fn lower(&mut self, dimension: Dimension, exact: bool) -> Result<(), Stopped> {
        let base = self.best.clone();
        let at = |value| {
            let case = dimension.lowered(&base.case, value)?;
            Some(CaseNode { case, settings: base.settings.clone() })
        };
        let mut failing = dimension.get(&base.case);
        let mut offered = Vec::new();
        let mut values = ladder(failing);
        while !values.is_empty() {
            let valid = values.iter().filter_map(|&value| Some((value, at(value)?)));
            let (valid, candidates): (Vec<_>, Vec<_>) = valid.unzip();
            if let Some(position) = self.take_first_failing(&candidates)? {
                failing = valid[position];
            }
            offered.extend(values.into_iter().filter(|&value| value < failing));
            values =
                offered.last().filter(|_| exact).map_or(Vec::new(), |&low| between(low, failing));
        }

        let answer = |&value: &u64| Some((value, *self.answers.get(&at(value)?)?));
        let mut answers = offered.iter().rev().filter_map(answer);
        if let Some((name, factor)) = dimension.label(&base.case).filter(|_| exact)
            && let Some((below, answer)) = answers.next().filter(|&(_, a)| a != Answer::Fails)
        {
            let passing = answers.find(|&(_, lower)| lower == Answer::Passes);
            let passes_at = passing.filter(|_| answer != Answer::Passes).map(|(at, _)| at * factor);
            let (fails_at, below) = (failing * factor, (below * factor, answer));
            self.edges.push(Edge::Size { name, fails_at, below, passes_at });
        }
        Ok(())
    }

    /// Resets all settings at once if it can, and otherwise one by one.
    fn simplify(&mut self) -> Result<(), Stopped> {
        self.take_first_failing(reset(&self.best, &RESETS).as_slice())?;
        let mut each = RESETS.into_iter().chain(REMOVALS);
        each.try_for_each(|one| self.try_default(one.0, reset(&self.best, &[one])))
    }

    fn try_default(&mut self, default: &str, candidate: Option<CaseNode>) -> Result<(), Stopped> {
        let Some(candidate) = candidate else { return Ok(()) };
        self.take_first_failing(std::slice::from_ref(&candidate))?;
        if let Some(&answer) = self.answers.get(&candidate).filter(|&&a| a != Answer::Fails) {
            self.edges.push(Edge::Setting { default: default.to_owned(), answer });
        }
        Ok(())
    }

    /// Makes the first of `candidates` that fails the best, and gives its position.
    fn take_first_failing(&mut self, candidates: &[CaseNode]) -> Result<Option<usize>, Stopped> {
        for (position, candidate) in candidates.iter().enumerate() {
            if !self.answers.contains_key(candidate) {
                let rest = candidates[position..].iter();
                let new: Vec<_> = rest.filter(|c| !self.answers.contains_key(c)).cloned().collect();
                let answers = self.tester.run(&new);
                self.answers.extend(new.into_iter().zip(answers));
            }
            let answer = self.answers.get(candidate).ok_or(Stopped)?;
            if *answer == Answer::Fails && self.visited.insert(candidate.clone()) {
                self.best = candidate.clone();
                self.edges.clear();
                return Ok(Some(position));
            }
        }
        Ok(None)
    }
}

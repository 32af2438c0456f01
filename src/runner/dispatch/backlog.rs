//! The cases that wait for a group of devices.

use std::collections::VecDeque;

use super::{
    assignment::Assignment,
    order::{Piece, STRETCH, arrange, sweeps, tests_of},
};
use crate::compiler::{CaseId, JobGraph};

/// Jobs that cost less are batched, in estimated seconds.
const SMALL: f64 = 0.05;

/// Small tasks that may wait in a worker, so that it never waits for the coordinator.
const TASKS_AHEAD: usize = 2;

/// What any worker may hold, in estimated seconds, so that its lanes stay busy to the end.
const ALWAYS_FAIR: f64 = 0.5;

/// A job is cut where it is more than one of this many parts of the run, to spread it over the run.
const FINEST: f64 = 256.0;

/// Bounds a task's size on the wire and in a worker's memory.
const MOST_CASES: usize = 256;

/// Whether a worker with `lanes` should get one more small task.
pub(super) fn has_room(assignment: &Assignment, lanes: usize) -> bool {
    assignment.tasks < lanes + TASKS_AHEAD
}

#[derive(Debug)]
pub(super) struct Backlog<'a> {
    graph: &'a JobGraph,
    /// What the pieces are ranges of.
    cases: Vec<CaseId>,
    pieces: VecDeque<Piece>,
    /// Pieces that wait until there are no others.
    deferred: Vec<Piece>,
    /// Cases that are not of the graph. Each is a task, and they go first.
    added: VecDeque<CaseId>,
    /// The estimated cost of all the pieces.
    seconds: f64,
    /// A task takes at most one of this many parts of what is left. Tasks therefore shrink towards
    /// the end, and devices finish together even if they are unequal and the estimates are wrong.
    parts: f64,
    workers: usize,
    /// The most that a piece of several cases costs.
    largest: f32,
}

impl<'a> Backlog<'a> {
    /// A backlog for `workers` that have `lanes` between them.
    pub fn new(
        graph: &'a JobGraph,
        workers: usize,
        lanes: usize,
        wanted: impl Fn(CaseId) -> bool,
    ) -> Self {
        let parts = (12 * workers + 4 * lanes) as f64;
        let cases = (0..graph.cases.len() as u32).map(CaseId).filter(|&case| wanted(case));
        let total: f64 = cases.map(|case| graph.cost(case)).sum();
        let mut backlog = Self {
            graph,
            cases: Vec::new(),
            pieces: VecDeque::new(),
            deferred: Vec::new(),
            added: VecDeque::new(),
            seconds: 0.0,
            parts,
            workers,
            largest: STRETCH.max(total / FINEST) as f32,
        };
        let mut pieces = Vec::new();
        let tests = tests_of(graph);
        for jobs in sweeps(graph, &tests) {
            let cases = jobs.into_iter().flat_map(|job| job.cases.clone()).map(CaseId);
            backlog.gather(cases.filter(|&case| wanted(case)), &mut pieces);
        }

        let first = |piece: &Piece| backlog.cases[piece.cases.start as usize].0 as usize;
        let of = |piece: &Piece| (tests[first(piece)], &graph.cases[first(piece)]);
        backlog.pieces = arrange(pieces, of, [workers, lanes]).into();
        backlog
    }

    /// Counts `cases` in, and adds the pieces that they make.
    fn gather(&mut self, cases: impl IntoIterator<Item = CaseId>, pieces: &mut Vec<Piece>) {
        let first = pieces.len();
        for CaseId(case) in cases {
            if case as usize >= self.graph.cases.len() {
                self.added.push_back(CaseId(case));
                continue;
            }
            let cost = self.graph.cost(CaseId(case));
            self.seconds += cost;
            let (cost, at) = (cost as f32, self.cases.len() as u32);
            self.cases.push(CaseId(case));
            match pieces[first..].last_mut() {
                Some(piece) if piece.seconds + cost <= self.largest => {
                    piece.cases.end += 1;
                    piece.seconds += cost;
                    piece.longest = piece.longest.max(cost);
                }
                _ => pieces.push(Piece { cases: at..at + 1, seconds: cost, longest: cost }),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.deferred.is_empty() && self.added.is_empty()
    }

    pub fn take_one(&mut self) -> Option<CaseId> {
        self.recall_deferred();
        self.added.pop_front().or_else(|| self.take(0.0).pop())
    }

    fn recall_deferred(&mut self) {
        if self.pieces.is_empty() {
            self.pieces.extend(self.deferred.drain(..));
        }
    }

    /// Assigns a task to a worker with `lanes`, if it should have one, and gives its cases.
    pub fn deal(&mut self, assignment: &mut Assignment, lanes: usize) -> Option<Vec<CaseId>> {
        if has_room(assignment, lanes)
            && let Some(case) = self.added.pop_front()
        {
            assignment.give(&[case], 0.0);
            return Some(vec![case]);
        }
        self.recall_deferred();
        let next = f64::from(self.pieces.front()?.seconds);
        let budget = self.seconds / self.parts;
        let small = SMALL.min(budget);
        let room = lanes + if next <= small { TASKS_AHEAD } else { 0 };
        // Lanes share one device, so filling them with costly cases could leave it far behind.
        // An eighth of a share allows for half the speed and four times the estimate.
        let fair = (self.seconds / (8 * self.workers) as f64).max(ALWAYS_FAIR);
        let is_fair = self.workers == 1 || assignment.seconds + next.min(budget) <= fair;
        if !(assignment.tasks == 0 || (assignment.tasks < room && is_fair)) {
            return None;
        }
        let before = self.seconds;
        let cases = self.take(budget);
        assignment.give(&cases, before - self.seconds);
        Some(cases)
    }

    /// The cases of a task: a job, a part of a long one, or several small ones.
    fn take(&mut self, budget: f64) -> Vec<CaseId> {
        let (mut cases, mut seconds) = (Vec::new(), 0.0);
        while let Some(piece) = self.pieces.front_mut() {
            if !cases.is_empty() && seconds + f64::from(piece.seconds) > SMALL.min(budget) {
                break;
            }
            while !piece.cases.is_empty() {
                let cost = self.graph.cost(self.cases[piece.cases.start as usize]);
                if !cases.is_empty() && (seconds + cost > budget || cases.len() == MOST_CASES) {
                    return cases;
                }
                cases.extend(piece.cases.next().map(|at| self.cases[at as usize]));
                piece.seconds -= cost as f32;
                self.seconds -= cost;
                seconds += cost;
            }
            self.pieces.pop_front();
        }
        cases
    }

    /// Takes back cases that a worker has given up through no fault of theirs.
    pub fn put_first(&mut self, cases: impl IntoIterator<Item = CaseId>) {
        let mut pieces = Vec::new();
        let cases = Vec::from_iter(cases);
        for neighbours in cases.chunk_by(|one, next| one.0.checked_add(1) == Some(next.0)) {
            self.gather(neighbours.iter().copied(), &mut pieces);
        }
        pieces.into_iter().rev().for_each(|piece| self.pieces.push_front(piece));
    }

    /// Takes back cases that were in flight when the machine failed. If one of them makes it fail
    /// every time, as by exhausting the host's memory, all other work is done before it.
    pub fn put_last(&mut self, cases: impl IntoIterator<Item = CaseId>) {
        let mut pieces = Vec::new();
        cases.into_iter().for_each(|case| self.gather([case], &mut pieces));
        self.deferred.extend(pieces);
    }
}

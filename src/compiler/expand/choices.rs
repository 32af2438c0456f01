//! The current choice on each axis, and the way to the next combination worth trying.

use derive_more::{BitOr, BitOrAssign};

use crate::compiler::{
    random::Random,
    sweep::{Axis, Reach},
};

/// What a value or a failure depends on: a set of positions in the trail, and perhaps a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BitOr, BitOrAssign)]
pub(super) struct Causes(u64);

impl Causes {
    pub const NONE: Self = Self(0);
    pub const DRAW: Self = Self(1 << 63);
    pub const EVERY_CHOICE: Self = Self(u64::MAX >> 1);

    /// Positions from 62 on share one bit, which only makes a search skip less.
    fn at(position: usize) -> Self {
        Self(1 << position.min(62))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy)]
struct State {
    choice: u64,
    /// What is added to the choice to get the next.
    step: u64,
    pinned: bool,
    /// Its place in the trail.
    position: Option<usize>,
    /// The last attempt that reached the axis.
    reached: u64,
}

struct Decision {
    axis: usize,
    first_choice: u64,
    tried: u64,
    /// Why the choices tried so far failed.
    conflict: Causes,
}

pub(super) struct Choices<'a> {
    axes: &'a [Axis],
    states: Vec<State>,
    /// The axes that are not pinned, in the order in which they were first reached.
    trail: Vec<Decision>,
    /// Counts attempts, from 1.
    pub attempt: u64,
}

impl<'a> Choices<'a> {
    pub fn new(axes: &'a [Axis]) -> Self {
        let state = State { choice: 0, step: 1, pinned: false, position: None, reached: 0 };
        Self { axes, states: vec![state; axes.len()], trail: Vec::new(), attempt: 1 }
    }

    /// The choice on an axis that the current attempt has reached.
    pub fn take(&mut self, axis: usize) -> (u64, Causes) {
        let state = &mut self.states[axis];
        state.reached = self.attempt;
        if state.pinned {
            return (state.choice, Causes::NONE);
        }
        let position = *state.position.get_or_insert_with(|| {
            let first_choice = state.choice;
            self.trail.push(Decision { axis, first_choice, tried: 0, conflict: Causes::NONE });
            self.trail.len() - 1
        });
        (state.choice, Causes::at(position))
    }

    pub fn choice(&self, axis: usize) -> u64 {
        self.states[axis].choice
    }

    /// The choice on an axis, if it counted in the last attempt.
    pub fn taken(&self, axis: usize) -> Option<u64> {
        let state = &self.states[axis];
        (state.reached == self.attempt).then_some(state.choice)
    }

    pub fn all_taken(&self) -> Vec<Option<u64>> {
        (0..self.states.len()).map(|axis| self.taken(axis)).collect()
    }

    pub fn trail(&self) -> impl Iterator<Item = usize> {
        self.trail.iter().map(|decision| decision.axis)
    }

    /// A pinned axis keeps its choice, and any other starts from it. The trail must be empty.
    pub fn set(&mut self, axis: usize, choice: u64, pinned: bool) {
        self.states[axis] = State { choice, pinned, ..self.states[axis] };
    }

    /// Frees every axis, and starts it from its first choice. That is most often the smallest, so a
    /// search from there soon meets a bound on size.
    pub fn restart(&mut self) {
        self.states.iter_mut().for_each(|state| (state.choice, state.pinned) = (0, false));
    }

    /// Starts each axis from any of its choices.
    pub fn scatter(&mut self, random: &mut Random) {
        for (state, axis) in self.states.iter_mut().zip(self.axes) {
            state.choice = random.below(axis.size);
        }
    }

    /// Has each axis go through its choices in some order, so that a search favours none.
    pub fn reorder(&mut self, random: &mut Random) {
        for (state, axis) in self.states.iter_mut().zip(self.axes) {
            state.step = random.full_cycle(axis.size);
        }
    }

    /// The decisions that might have kept the last attempt from reaching a pinned axis, if it
    /// missed one.
    pub fn missed_pin(&self) -> Option<Causes> {
        let missed = |state: &State| state.pinned && state.reached != self.attempt;
        let missed = self.states.iter().position(missed)?;
        let leads_there = |&(_, axis): &(usize, usize)| match &self.axes[axis].reach {
            Reach::Any => true,
            Reach::Only(axes) => axes.binary_search(&missed).is_ok(),
        };
        let decisions = self.trail().enumerate().filter(leads_there);
        Some(decisions.fold(Causes::NONE, |all, (position, _)| all | Causes::at(position)))
    }

    /// Changes the latest decision among `causes` that has choices left, which is conflict-directed
    /// backjumping. If there is none, the trail is empty and all is as it was at the start.
    pub fn advance(&mut self, mut causes: Causes) -> bool {
        while let Some(position) = self.trail.len().checked_sub(1) {
            let decision = &mut self.trail[position];
            let (state, size) = (&mut self.states[decision.axis], self.axes[decision.axis].size);
            if causes.meets(Causes::at(position)) {
                decision.conflict |= causes;
                decision.tried += 1;
                if decision.tried < size {
                    let wrapped = state.choice.checked_sub(size - state.step);
                    state.choice = wrapped.unwrap_or_else(|| state.choice + state.step);
                    return true;
                }
                causes = decision.conflict;
            }
            (state.choice, state.position) = (decision.first_choice, None);
            self.trail.pop();
        }
        false
    }

    /// Empties the trail, and keeps the current choices as the next search's start.
    pub fn settle(&mut self) {
        for decision in self.trail.drain(..) {
            self.states[decision.axis].position = None;
        }
    }
}

//! The search for faults.
//!
//! [`search`] keeps a pool busy with cases from [`drawing`]. A failure that no fault explains gets
//! one of the [`jobs`], in which [`triage`] shrinks it by [`replay`] and learns what matters,
//! while the drawing goes on.

use crate::{
    compiler::{Space, random::Random},
    outcome::Work,
    runner::Demand,
};
mod crossing;
mod drawing;
mod effort;
mod folder;
mod jobs;
mod replay;
mod search;
mod totals;
mod triage;

pub(crate) use folder::{Folder, keep_in, kept_in};
pub(crate) use search::{Hunt, Limits, News};
pub(crate) use totals::Totals;

/// The space of a hunt that is given none.
pub(crate) const SPACE: &str = include_str!("../../specs/hunt.conv");

/// What a hunt in this space asks of the machine, going by some of its cases.
pub(crate) fn demand(space: &Space) -> Demand {
    let mut random = Random::new(0);
    Demand::of(
        Work::Hunt,
        &Vec::from_iter((0..256).filter_map(|_| Some(space.draw(&mut random)?.node))),
    )
}

//! The search for faults.
//!
//! [`search`] keeps a pool busy with cases from [`drawing`]. A failure that no fault explains gets
//! one of the [`jobs`], in which [`triage`] shrinks it by [`replay`] and learns what matters,
//! while the drawing goes on.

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

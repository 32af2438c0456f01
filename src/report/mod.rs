//! Journals to JUnit, HTML, Markdown and the terminal. It changes no journal.

mod advice;
mod charts;
mod diff;
mod errata;
mod examples;
mod failure;
mod faults_file;
mod groups;
mod hunts;
mod judged;
mod junit;
mod machine;
mod mergeable;
mod merged;
mod model;
mod pages;
mod runs;
mod speed;
mod staging;
mod summary;
mod terminal;
mod text;
mod write;

pub use diff::{Diff, DiffOptions, MaxSlowdown};
pub(crate) use errata::Trial;
pub use errata::write_errata;
pub(crate) use failure::{quoted, reach::in_words as reach_in_words};
pub(crate) use merged::is_merged;
pub use runs::Runs;
pub(crate) use staging::holds_reports;
pub use summary::{Conclusion, Summary};
pub use write::{ReportOptions, write_reports};

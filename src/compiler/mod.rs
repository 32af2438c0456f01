//! Spec text to job graph. Knows no device.
//!
//! `syntax` parses each file, `outline` finds the tests, `resolve` turns each into a `sweep`,
//! `expand` works out its cases, and `link` arranges them all into jobs.

pub(crate) mod editing;
mod errors;
mod expand;
mod fault;
mod files;
mod format;
mod graph;
mod known;
pub mod limits;
mod link;
mod outline;
mod parsed;
mod pipeline;
mod program;
pub(crate) mod random;
mod resolve;
mod selection;
pub(crate) mod shipped;
mod space;
mod sweep;
mod syntax;
mod warnings;

use errors::Mistake;
pub(crate) use errors::printable;
pub use errors::{Errors, Warnings};
pub use fault::CaseCondition;
pub(crate) use fault::FaultBlock;
pub use files::{read_file, read_text};
pub use format::{format, format_source};
pub use graph::{CaseId, CaseNode, Entry, Job, JobGraph, Test};
pub(crate) use known::{fault_blocks, holds_only_faults};
pub use pipeline::compile;
pub use program::{Program, Source};
pub use random::mix;
pub use selection::{Filter, Selection};
pub(crate) use space::{Drawn, Space};
pub use syntax::key_spellings;
pub use warnings::warnings;

/// The one case that `text` gives, such as a case's name with its run settings.
pub fn parse_case(text: &str) -> Result<CaseNode, Errors> {
    let mut cases = compile(&Program::inline(text))?.cases;
    if cases.len() != 1 {
        let problem = Mistake::new(format!("one case is needed, and this gives {}", cases.len()));
        return Err(Errors::new(vec![problem], &[]));
    }
    Ok(cases.swap_remove(0))
}

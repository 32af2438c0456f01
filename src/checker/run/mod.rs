//! Executing plans: the memory that they get, and what is done around each execution.

mod executor;
mod memory;
mod references;
mod turn;

pub(super) use executor::{Executions, Executor, Poison};
pub(super) use memory::Memory;
pub(super) use turn::{Access, Turn};

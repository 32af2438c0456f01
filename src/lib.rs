//! Finds the convolutions that a cuDNN gets wrong.
//!
//! [`compile`] turns a [`Program`] of spec text into a [`JobGraph`]. A [`Pool`] runs that on worker
//! processes, one for each device, and hands each [`Finished`] case to a [`Sink`]. The [`Registry`]
//! holds the fastest engines that are right. [`conv`] is the vocabulary that all of them use.
//!
//! ```no_run
#![doc = include_str!("../examples/check_spec.rs")]
//! ```
//!
//! What is documented here is the library's interface. The other modules are public only for the
//! command, its tests and its benchmarks, and may change in any release.

// ARCHITECTURE.md gives the order in which these may import each other.
#[doc(hidden)]
pub mod checker;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod compiler;
pub mod conv;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod fault;
mod framework;
mod hunt;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod journal;
#[doc(hidden)]
pub mod known;
mod lsp;
#[doc(hidden)]
pub mod oracle;
#[doc(hidden)]
pub mod outcome;
#[doc(hidden)]
pub mod plumbing;
mod record;
#[doc(hidden)]
pub mod registry;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod repro;
#[doc(hidden)]
pub mod runner;
mod selftest;
#[doc(hidden)]
pub mod shrink;

#[doc(inline)]
pub use crate::{
    compiler::{CaseId, CaseNode, Errors, JobGraph, Program, compile},
    conv::Bytes,
    device::DeviceError,
    journal::Ending,
    oracle::{Passes, Status},
    outcome::{Check, DeviceInfo, Outcome},
    registry::{Registry, RegistryError, RegistryKey, Winner},
    runner::{DeviceChoice, Finished, MemoryLimit, Pool, PoolOptions, RunOptions, Sink, serve},
};

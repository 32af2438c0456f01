//! cuDNN, as the library under test.

mod algorithms;
mod api;
mod description;
mod graph;
mod handle;
mod legacy;
mod library;
#[cfg(test)]
mod on_host;
mod pointwise;
mod probes;

pub(crate) use description::{Description, LegacySteps, TensorDescription};
pub(super) use handle::{Cudnn, Spares};
pub(super) use library::CudnnLibrary;
pub(crate) use pointwise::Chain;

//! The back ends: a device's memory, our kernels on it, and the library under test.

pub(crate) mod arena;
pub(crate) mod backend;
mod contraction;
mod cpu;
mod cuda;
pub(crate) mod elements;
mod error;
pub(crate) mod frame;
pub(crate) mod kernels;
pub(crate) mod library;
pub(crate) mod memory;
mod open;
mod planted;

pub use cpu::cpu_info;
pub(crate) use cuda::{Chain, Description, LegacySteps, TensorDescription};
pub use cuda::{list_gpus, prefer};
pub use error::DeviceError;
pub use open::{Device, DeviceRequest};
pub use planted::{Fault, Plant};

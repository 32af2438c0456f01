//! What the commands that use devices share: their arguments, their opening lines, and the whole
//! flow of a run.

pub(crate) mod active;
pub(crate) mod args;
mod bazel;
mod cure;
pub(crate) mod devices;
mod failed_in;
pub(crate) mod folder;
mod gtest;
pub(crate) mod hunting;
pub(crate) mod overwriting;
pub(crate) mod plan;
mod preflight;
mod progress;
mod resume;
pub(crate) mod signals;
mod start;
mod timings;
mod tuning;
mod watch;

pub(crate) use args::RunArgs;
pub(crate) use devices::{DeviceArgs, absolute, describe_libraries};
pub(crate) use resume::{ResumeArgs, resume};
pub(crate) use start::run;

//! The scheduler and the worker processes. Knows no cuDNN.
//!
//! A [`Pool`] keeps one worker process for each device and runs job graphs on them, handing each
//! finished case to a [`Sink`]. A [`Journaling`] is the sink that writes a run's folder. Every
//! decision is made in [`dispatch`], which has neither processes nor a clock.

mod allot;
mod device_choice;
pub mod dispatch;
mod journaling;
mod memory_limit;
mod options;
mod output;
mod pool;
mod process;
mod protocol;
mod selection;
mod shard;
mod sharing;
mod sink;
mod worker;

pub use allot::{Allotment, allot, list_gpus};
pub use device_choice::DeviceChoice;
pub use journaling::{Journaling, Observer, Recorded, Remaining, RunSaver, environment};
pub use memory_limit::MemoryLimit;
pub use options::{PoolOptions, RunOptions};
pub use pool::Pool;
pub use protocol::Order;
pub use selection::{fingerprint, selected};
pub use shard::shard;
pub use sharing::Demand;
pub use sink::{Finished, Sink};
pub use worker::{Served, serve};

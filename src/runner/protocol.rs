//! What the coordinator tells a worker, and how both sides frame what they say.
//!
//! They talk in lines of JSON over a socket, which is the worker's standard input. Standard output
//! carries nothing of ours, so a library may print there what it likes.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::{checker::Task, device::DeviceRequest};

/// What the coordinator tells a worker. The answers are [`super::dispatch::Message`]s.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Load these copies of cuBLASLt and NVRTC, when they are needed.
    Prefer(Vec<PathBuf>),
    /// List the GPUs, and end.
    List { cudnn: Option<PathBuf>, chosen: Option<Vec<u32>> },
    /// Open a device.
    Open {
        request: DeviceRequest,
        /// How many threads take tasks.
        lanes: usize,
        /// The files by which it takes turns with the other workers of its GPU.
        turns: Option<[PathBuf; 2]>,
    },
    /// Run a task on the next free thread.
    Run(Task),
}

/// Sends a line in one piece.
pub(super) fn send(mut socket: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    socket.write_all(&line)
}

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
    /// List the GPUs, and end.
    List { cudnn: Option<PathBuf>, chosen: Option<Vec<u32>> },
    /// Open a device.
    Open {
        request: DeviceRequest,
        /// How many threads take tasks.
        lanes: usize,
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

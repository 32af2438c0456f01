//! The first `run.json` of a run.

use std::{collections::BTreeMap, env, time::SystemTime};

use crate::{
    journal::{FORMAT_VERSION, RunRecord},
    outcome::Timings,
    runner::{Pool, RunOptions, dispatch::devices},
};

impl Pool {
    /// The record of a whole run that this process starts now, on these workers.
    pub fn new_run(&self, options: &RunOptions, fingerprint: String) -> RunRecord {
        RunRecord {
            format_version: FORMAT_VERSION,
            convspec: env!("CARGO_PKG_VERSION").to_owned(),
            command: env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            cudnn_named: Some(false),
            timeout: options.timeout,
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            started: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            seconds: 0.0,
            fingerprint,
            shard: None,
            selected: None,
            gaps: Vec::new(),
            work: options.work,
            passes: options.passes,
            on: options.on,
            allow_no_memory: false,
            skips_compiled: options.skips_compiled,
            environment: environment(),
            devices: devices(&self.workers),
            timings: Timings::default(),
            ending: None,
            unfinished: Vec::new(),
            cure: None,
        }
    }
}

/// This process's variables that can change results.
pub fn environment() -> BTreeMap<String, String> {
    let matters = |name: &str| {
        name == "NVIDIA_TF32_OVERRIDE"
            || name.starts_with("CUDNN_")
            || name.starts_with("CONVSPEC_")
    };
    let variables = env::vars_os().map(|(name, value)| {
        (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
    });
    variables.filter(|(name, _)| matters(name)).collect()
}

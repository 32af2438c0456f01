//! The arguments that choose devices, and the lines that name them.

use std::{
    io,
    path::{self, PathBuf},
};

use crate::{
    cli::exit::{Stop, say},
    compiler::printable,
    journal::RunRecord,
    outcome::{DeviceKind, Libraries},
    plumbing::counted,
    runner::{DeviceChoice, MemoryLimit, Pool, PoolOptions},
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Devices")]
pub(crate) struct DeviceArgs {
    /// gpu (all that are visible; the default), gpu:0,2, cpu, cpu:N (N workers), or auto (the GPUs,
    /// or else the CPU)
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<DeviceChoice>,

    /// The most memory to take on each device: 4096MiB (the default; a bare number is MiB), 80% of
    /// what is free, or -1GiB for all that is free but that
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    pub memory_limit: Option<MemoryLimit>,

    /// The cuDNN to test, as a file or a folder, in place of the first that is found
    #[arg(long, value_name = "PATH", value_parser = absolute)]
    pub cudnn: Option<PathBuf>,

    /// Cases in flight on each device [default: 1 on the CPU; on a GPU its share of the cores, from
    /// 2 to 12]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub threads: Option<u8>,
}

impl DeviceArgs {
    pub fn options(&self) -> PoolOptions {
        self.over(PoolOptions::default())
    }

    /// `kept`, but for the arguments that are given.
    pub(crate) fn over(&self, kept: PoolOptions) -> PoolOptions {
        PoolOptions {
            devices: self.device.clone().unwrap_or(kept.devices),
            memory_limit: self.memory_limit.or(kept.memory_limit),
            cudnn: self.cudnn.clone().or(kept.cudnn),
            threads: self.threads.map(usize::from).or(kept.threads),
            ..kept
        }
    }
}

/// A path that still holds when the run is resumed from another folder. It goes into JSON, so it
/// must be text.
pub(crate) fn absolute(text: &str) -> io::Result<PathBuf> {
    let path = path::absolute(text)?;
    Ok(if path.to_str().is_some() { path } else { text.into() })
}

/// Names the devices and the libraries on standard error.
pub(crate) fn announce(pool: &Pool) {
    if let Some(cause) = pool.fallback() {
        let cause = cause.to_string();
        say(format!(
            "note: running on the CPU, which is not cuDNN: {}",
            cause.lines().next().unwrap_or_default()
        ));
    }
    let workers = pool.workers();
    let on_host = workers[0].record.info.kind == DeviceKind::Cpu;
    for alike in workers.chunk_by(|_, _| on_host) {
        let (device, threads) = (&alike[0].record, alike[0].lanes());
        let label = match alike {
            [_, .., last] => format!("{} to {}", device.label, last.record.label),
            _ => device.label.clone(),
        };
        let (model, limit) = (printable(&device.info.model), device.memory_limit);
        let sm = device.info.sm.map(|sm| format!(", sm_{sm}")).unwrap_or_default();
        say(format!("{label}  {model}{sm}, memory limit {limit}, {}", counted(threads, "thread")));
    }
    if let Some(libraries) = &workers[0].record.info.libraries {
        say(describe_libraries(libraries));
    }
    for device in workers.iter().map(|worker| &worker.record) {
        if let Some(reason) = &device.retired {
            warn(&format!("{} is retired: {reason}", device.label));
        }
    }
}

/// Starts the workers and names them.
pub(crate) fn start_pool(options: &PoolOptions) -> Result<Pool, Stop> {
    Ok(Pool::start(options).inspect(announce)?)
}

pub(crate) fn describe_libraries(Libraries { driver, cudnn, nvrtc }: &Libraries) -> String {
    let (cudnn_path, nvrtc_path) = (printable(&cudnn.path), printable(&nvrtc.path));
    format!(
        "driver {driver}\ncuDNN  {} at {cudnn_path}\nNVRTC  {} at {nvrtc_path}",
        cudnn.version, nvrtc.version
    )
}

/// A warning that may hold a library's own words.
pub(super) fn warn(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    say(format!("warning: {}", lines.join("\n    ")));
}

/// Triage runs a failure's cases on whichever device is free, so all must be alike.
pub(crate) fn one_model(pool: &Pool, earlier: Option<&RunRecord>) -> Result<(), Stop> {
    let earlier = earlier.into_iter().flat_map(|run| &run.devices);
    let devices = earlier.chain(pool.workers().iter().map(|worker| &worker.record));
    let models: Vec<_> = devices.map(|device| printable(&device.info.model)).collect();
    match models.iter().find(|&model| *model != models[0]) {
        None => Ok(()),
        Some(other) => Err(Stop::usage(format!(
            "a hunt runs on one model of GPU, not on both {} and {other}: choose with --device, \
             and give each model a hunt of its own",
            models[0]
        ))),
    }
}

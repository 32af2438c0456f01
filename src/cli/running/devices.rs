//! The arguments that choose devices, and the lines that name them.

use std::{
    io,
    path::{self, PathBuf},
};

use crate::{
    cli::{
        exit::{Stop, say},
        headings,
    },
    compiler::printable,
    journal::RunRecord,
    outcome::{DeviceKind, Libraries},
    plumbing::counted,
    runner::{Demand, DeviceChoice, MemoryLimit, Pool, PoolOptions, dispatch::devices},
};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct DeviceArgs {
    /// gpu (all that are visible; the default), gpu:0,2, cpu, cpu:N (N workers), or auto (the GPUs,
    /// or else the CPU)
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<DeviceChoice>,

    /// The most memory to take on each device: 4096MiB (a bare number is MiB), 80% of what is free,
    /// or -1GiB for all that is free but that [default: what the cases need, up to 80%]
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, help_heading = headings::RESOURCES)]
    pub memory_limit: Option<MemoryLimit>,

    /// The cuDNN to test, as a file or a folder, in place of the first that is found
    #[arg(long, value_name = "PATH", value_parser = absolute, action = clap::ArgAction::Set)]
    pub cudnn: Vec<PathBuf>,

    /// The cuBLASLt and NVRTC that a recorded program loaded.
    #[arg(skip)]
    pub companions: Vec<PathBuf>,

    /// Cases in flight on each device, in one worker [default: 1 on the CPU; on a GPU, as many
    /// workers and threads as the cores, the memory and the work call for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64), help_heading = headings::RESOURCES)]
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
            cudnn: self.cudnn.first().cloned().or(kept.cudnn),
            companions: if self.cudnn.is_empty() {
                kept.companions
            } else {
                self.companions.clone()
            },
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
    let devices = devices(workers);
    for alike in devices.chunk_by(|_, _| on_host) {
        let device = &alike[0];
        let own = workers.iter().filter(|worker| worker.record.label == device.label);
        let (count, threads) = (own.clone().count(), own.map(|it| it.lanes()).sum::<usize>());
        let label = match alike {
            [_, .., last] => format!("{} to {}", device.label, last.label),
            _ => device.label.clone(),
        };
        let (model, limit) = (printable(&device.info.model), device.memory_limit);
        let sm = device.info.sm.map(|sm| format!(", sm_{sm}")).unwrap_or_default();
        let among = if count > 1 { format!(" in {count} workers") } else { String::new() };
        say(format!(
            "{label}  {model}{sm}, memory limit {limit}, {}{among}",
            counted(threads, "thread")
        ));
    }
    if let Some(libraries) = &workers[0].record.info.libraries {
        say(describe_libraries(libraries));
    }
    for device in &devices {
        if let Some(reason) = &device.retired {
            warn(&format!("{} is retired: {reason}", device.label));
        }
    }
}

/// Starts the workers and names them.
pub(crate) fn start_pool(options: &PoolOptions, demand: Demand) -> Result<Pool, Stop> {
    Ok(Pool::start_for(options, demand).inspect(announce)?)
}

pub(crate) fn describe_libraries(
    Libraries { driver, cudnn, cublaslt, nvrtc }: &Libraries,
) -> String {
    let cublaslt = cublaslt
        .iter()
        .map(|it| format!("\ncuBLASLt {} at {}", it.version, printable(&it.path)))
        .collect::<String>();
    let (cudnn_path, nvrtc_path) = (printable(&cudnn.path), printable(&nvrtc.path));
    format!(
        "driver {driver}\ncuDNN  {} at {cudnn_path}\nNVRTC  {} at {nvrtc_path}{cublaslt}",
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

//! From a choice of devices to workers, each with its share of memory and threads.

use std::{thread, time::Duration};

use crossbeam::channel;

use super::{
    DeviceChoice, MemoryLimit, PoolOptions,
    dispatch::{Event, Message, Worker},
    process::Process,
    protocol::Order,
};
use crate::{
    conv::Bytes,
    device::{self, DeviceError},
    outcome::{DeviceInfo, DeviceKind, Work},
};

/// What a CUDA context takes outside the arena, once runtime-compiled engines have run.
const CONTEXT: Bytes = Bytes::mib(800);

/// The cores for which a hunt starts one more worker on a GPU.
const HUNTING_CORES: usize = 3;

/// Its workers' contexts take no more than one of this many parts of a GPU's free memory.
const HUNTING_CONTEXTS: u64 = 8;

/// Loading cuDNN from a cold network disk takes minutes.
const LISTING_LIMIT: Duration = Duration::from_secs(300);

/// The workers that a choice of devices stands for on this machine.
#[derive(Debug)]
pub struct Allotment {
    /// The workers, not yet started. There is at least one.
    pub workers: Vec<Worker>,
    /// Why `auto` took the CPU.
    pub fallback: Option<DeviceError>,
}

/// Lists the visible GPUs in a short-lived worker, so that this process never loads CUDA.
pub fn list_gpus(options: &PoolOptions) -> Result<Vec<DeviceInfo>, DeviceError> {
    let (events, inbox) = channel::unbounded();
    let chosen = match &options.devices {
        DeviceChoice::Gpus(ordinals) => Some(ordinals.clone()),
        _ => None,
    };
    let order = Order::List { cudnn: options.cudnn.clone(), chosen };
    let process = Process::start(options.executable.as_deref(), None, order, move |event| {
        let _ = events.send(event);
    })?;
    let mut answer = None;
    // The worker's end is awaited too, as its contexts hold memory until then.
    let cause = loop {
        match inbox.recv_timeout(LISTING_LIMIT) {
            Ok(Event::Said(Message::Gpus(gpus))) => answer = Some(Ok(gpus)),
            Ok(Event::Said(Message::Failed(error))) => answer = Some(Err(error)),
            Ok(Event::Said(_)) => {}
            Ok(Event::Ended(end)) => break end.told(&end.cause),
            Err(_) => break format!("no answer in {}", humantime::format_duration(LISTING_LIMIT)),
        }
    };
    process.kill();
    answer.unwrap_or_else(|| Err(DeviceError::Machine(format!("cannot list the GPUs: {cause}"))))
}

/// Looks at the machine, and refuses a choice or a limit that it cannot meet.
pub fn allot(options: &PoolOptions, work: Work) -> Result<Allotment, DeviceError> {
    let mut fallback = None;
    let devices = match &options.devices {
        DeviceChoice::Cpu(count) => vec![device::cpu_info(); *count],
        DeviceChoice::AllGpus => list_gpus(options)?,
        DeviceChoice::Gpus(ordinals) => pick(&list_gpus(options)?, ordinals)?,
        DeviceChoice::Auto => match list_gpus(options) {
            Ok(gpus) => gpus,
            Err(error @ DeviceError::Library(_)) if options.cudnn.is_some() => return Err(error),
            Err(error @ (DeviceError::NoGpu(_) | DeviceError::Library(_))) => {
                fallback = Some(error);
                vec![device::cpu_info()]
            }
            Err(error) => return Err(error),
        },
    };
    if devices.is_empty() {
        return Err(DeviceError::NoGpu("no device is chosen or visible".to_owned()));
    }
    let share_out = if work == Work::Hunt { share_out_for_hunting } else { share_out };
    // Of all the visible GPUs, one that is full or another's leaves the work to the rest.
    let obstacle = |info: &DeviceInfo| arena(info, 1, options.memory_limit).err();
    let (usable, others): (Vec<_>, Vec<_>) =
        devices.iter().cloned().partition(|info| obstacle(info).is_none());
    if usable.is_empty() || !matches!(options.devices, DeviceChoice::AllGpus | DeviceChoice::Auto) {
        return Ok(Allotment { workers: share_out(&devices, options, cores())?, fallback });
    }
    let mut workers = share_out(&usable, options, cores())?;
    for info in others {
        let reason = obstacle(&info).map(|error| error.to_string());
        workers.push(Worker::new(info.kind.to_string(), info, Bytes(0), 1).retired(reason));
    }
    Ok(Allotment { workers, fallback })
}

/// A hunt is bound by the host and provokes crashes. So a GPU with many cores gets several workers,
/// of which a crash or a lock in cuDNN stops only one, and one or two more are reserved for the cases that crash.
fn share_out_for_hunting(
    devices: &[DeviceInfo],
    options: &PoolOptions,
    cores: usize,
) -> Result<Vec<Worker>, DeviceError> {
    let is_gpu = devices[0].kind != DeviceKind::Cpu;
    let room = (devices[0].free_memory.0 / HUNTING_CONTEXTS / CONTEXT.0).clamp(1, 5) as usize;
    let is_shared = devices.iter().all(|info| !info.is_exclusive);
    let each = if is_gpu && is_shared {
        (cores / devices.len() / HUNTING_CORES).clamp(1, room)
    } else {
        1
    };
    let searching = each * devices.len();
    let all: Vec<_> = devices
        .iter()
        .cycle()
        .take(searching + if is_shared { searching.min(2) } else { 0 })
        .cloned()
        .collect();
    // For a part of the time, a thread waits for the GPU.
    let share = (cores * 3 / 2 / searching).clamp(2, 12);
    let options =
        PoolOptions { threads: options.threads.or(is_gpu.then_some(share)), ..options.clone() };
    let mut workers = share_out(&all, &options, cores)?;
    workers[searching..].iter_mut().for_each(Worker::reserve);
    Ok(workers)
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn pick(gpus: &[DeviceInfo], ordinals: &[u32]) -> Result<Vec<DeviceInfo>, DeviceError> {
    let find = |&ordinal| {
        let found = gpus.iter().find(|gpu| gpu.kind == DeviceKind::Gpu(ordinal));
        found.cloned().ok_or_else(|| {
            let count = gpus.len();
            DeviceError::NoGpu(format!(
                "there is no gpu:{ordinal}: {count} visible, numbered from 0"
            ))
        })
    };
    ordinals.iter().map(find).collect()
}

fn share_out(
    devices: &[DeviceInfo],
    options: &PoolOptions,
    cores: usize,
) -> Result<Vec<Worker>, DeviceError> {
    let worker = |(position, info): (usize, &DeviceInfo)| {
        let sharing =
            |devices: &[DeviceInfo]| devices.iter().filter(|d| d.kind == info.kind).count();
        let (label, lanes) = match (info.kind, sharing(&devices[..position])) {
            (DeviceKind::Cpu, earlier) => (format!("cpu:{earlier}"), 1),
            (DeviceKind::Gpu(ordinal), earlier) => {
                let which = if earlier == 0 { String::new() } else { format!("/{}", earlier + 1) };
                // Building plans is host work, so a GPU needs several threads to stay busy.
                (format!("gpu:{ordinal}{which}"), (cores / devices.len()).clamp(2, 12))
            }
        };
        let arena = arena(info, sharing(devices) as u64, options.memory_limit)?;
        Ok(Worker::new(label, info.clone(), arena, options.threads.unwrap_or(lanes)))
    };
    devices.iter().enumerate().map(worker).collect()
}

/// The arena of each of the `workers` on one processor.
fn arena(
    info: &DeviceInfo,
    workers: u64,
    limit: Option<MemoryLimit>,
) -> Result<Bytes, DeviceError> {
    if let Some(cause) = &info.unusable {
        return Err(DeviceError::Machine(cause.clone()));
    } else if info.is_exclusive && workers > 1 {
        return Err(DeviceError::Machine(format!(
            "{} is in exclusive mode, and admits one worker",
            info.kind
        )));
    }
    let free = info.free_memory.0;
    // Workers on a GPU divide its limit. Those on the host are a device each.
    let (place, free, limit, parts) = match (info.kind, limit) {
        (DeviceKind::Gpu(ordinal), _) => {
            let free = Bytes(free.saturating_sub((workers - 1) * CONTEXT.0));
            let limit = limit.unwrap_or(MemoryLimit::Fixed(MemoryLimit::DEFAULT));
            let beside = if workers > 1 {
                format!(" beside {workers} workers' contexts")
            } else {
                String::new()
            };
            (format!("gpu:{ordinal} ({}){beside}", info.model), free, limit.of(free), workers)
        }
        (DeviceKind::Cpu, None) => {
            return Ok(MemoryLimit::DEFAULT.min(Bytes::mib((free / workers) >> 20)));
        }
        (DeviceKind::Cpu, Some(limit @ MemoryLimit::Fixed(_))) => {
            let place = if workers > 1 {
                format!("the host for each of {workers} workers")
            } else {
                "the host".to_owned()
            };
            (place, Bytes(free / workers), limit.of(Bytes(free)), 1)
        }
        (DeviceKind::Cpu, Some(limit)) => {
            ("the host".to_owned(), Bytes(free), limit.of(Bytes(free)), workers)
        }
    };
    if limit > free {
        let cause =
            format!("the memory limit of {limit} is more than the {free} that is free on {place}");
        return Err(DeviceError::Machine(format!("{cause}: lower --memory-limit")));
    }
    match limit.0 / parts {
        0 => Err(DeviceError::Machine(format!(
            "the memory limit leaves nothing of the {free} that is free on {place}"
        ))),
        bytes => Ok(Bytes(bytes)),
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Bytes, DeviceInfo, DeviceKind, PoolOptions, device, pick, share_out, share_out_for_hunting,
    };

    fn allotted(ordinals: &[u32], limit: &str) -> Result<Vec<(String, u64, usize)>, String> {
        let gpu = |n| DeviceInfo {
            kind: DeviceKind::Gpu(n),
            free_memory: Bytes::mib(10_800),
            ..device::cpu_info()
        };
        let options = PoolOptions { memory_limit: limit.parse().ok(), ..PoolOptions::default() };
        let workers =
            pick(&[gpu(0), gpu(1)], ordinals).and_then(|gpus| share_out(&gpus, &options, 18));
        let workers = workers.map_err(|error| error.to_string())?.into_iter();
        Ok(workers
            .map(|w| (w.record.label.clone(), w.record.memory_limit.0 >> 20, w.lanes()))
            .collect())
    }

    #[test]
    fn workers_on_one_gpu_divide_its_limit_and_leave_room_for_their_contexts() {
        let worker = |label: &str, mib| (label.to_owned(), mib, 6);
        let default = vec![worker("gpu:0", 2048), worker("gpu:1", 4096), worker("gpu:0/2", 2048)];
        assert_eq!(allotted(&[0, 1, 0], ""), Ok(default));
        let halves = vec![worker("gpu:0", 2500), worker("gpu:1", 5400), worker("gpu:0/2", 2500)];
        assert_eq!(allotted(&[0, 1, 0], "50%"), Ok(halves));
    }

    #[test]
    fn a_hunt_has_a_worker_for_each_three_cores_as_memory_allows_and_two_for_crashes() {
        let gpu = |n, mib| DeviceInfo {
            kind: DeviceKind::Gpu(n),
            free_memory: Bytes::mib(mib),
            ..device::cpu_info()
        };
        let lanes = |gpus: &[DeviceInfo]| {
            let workers = share_out_for_hunting(gpus, &PoolOptions::default(), 16).unwrap();
            Vec::from_iter(workers.iter().map(|worker| worker.lanes()))
        };
        assert_eq!(lanes(&[gpu(0, 80_000)]), [4, 4, 4, 4, 4, 1, 1]);
        assert_eq!(lanes(&[gpu(0, 16_000)]), [12, 12, 1, 1]);
        assert_eq!(lanes(&[0, 1, 2].map(|n| gpu(n, 80_000))), [8, 8, 8, 1, 1]);
    }

    #[test]
    fn what_the_machine_lacks_is_refused() {
        assert!(allotted(&[0], "10500").is_ok());
        assert!(allotted(&[0, 0], "10500").unwrap_err().contains("beside 2 workers' contexts"));
        assert!(allotted(&[0], "-1TiB").unwrap_err().contains("leaves nothing"));
        assert!(allotted(&[2], "").unwrap_err().contains("no gpu:2"));
    }
}

//! From a choice of devices to those that the machine has.

use std::{slice, thread, time::Duration};

use crossbeam::channel;

use super::{
    DeviceChoice, PoolOptions,
    dispatch::{Event, Message, Worker},
    process::Process,
    protocol::Order,
    sharing::{Demand, share_out},
};
use crate::{
    conv::Bytes,
    device::{self, DeviceError},
    outcome::{DeviceInfo, DeviceKind},
};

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
    let process = Process::start(options, None, order, move |event| {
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
pub fn allot(options: &PoolOptions, demand: &Demand) -> Result<Allotment, DeviceError> {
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
    let share_out = |devices: &[DeviceInfo]| share_out(devices, options, demand, cores());
    // Of all the visible GPUs, one that is full or another's leaves the work to the rest.
    let obstacle = |info: &DeviceInfo| share_out(slice::from_ref(info)).err();
    let (usable, others): (Vec<_>, Vec<_>) =
        devices.iter().cloned().partition(|info| obstacle(info).is_none());
    if usable.is_empty() || !matches!(options.devices, DeviceChoice::AllGpus | DeviceChoice::Auto) {
        return Ok(Allotment { workers: share_out(&devices)?, fallback });
    }
    let mut workers = share_out(&usable)?;
    for info in others {
        let reason = obstacle(&info).map(|error| error.to_string());
        workers.push(Worker::new(info.kind.to_string(), info, Bytes(0), 1).retired(reason));
    }
    Ok(Allotment { workers, fallback })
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

//! How many workers a device gets, and how much of the memory and the cores each has.

use itertools::Itertools;

use super::{MemoryLimit, PoolOptions, dispatch::Worker};
use crate::{
    compiler::CaseNode,
    conv::{Bytes, estimate::Estimate},
    device::DeviceError,
    outcome::{DeviceInfo, DeviceKind, Work},
};

/// What a worker holds outside its arena: its context, cuDNN's kernels and their local memory.
const CONTEXT: u64 = Bytes::mib(2048).0;
/// The least arena for which a GPU gets another worker, and the least that one takes where there is room.
const LEAST_ARENA: u64 = Bytes::mib(512).0;
const ROOMY_ARENA: u64 = Bytes::mib(2048).0;
/// The least arena of each, for a hunt to have two workers for large cases: 2^32 elements of 16 bits in the
/// input and the output, and a copy of both in a workspace.
const LARGE_ARENA: u64 = Bytes::mib(33 << 10).0;
/// The host's estimated seconds that are worth starting a worker for.
const SECONDS_FOR_A_WORKER: f64 = 3.0;
/// A hunt's workers for the cases that are expected to crash, over all its GPUs.
const MOST_RESERVED: usize = 3;
/// Of a GPU's free memory, where no limit is given.
const MOST_BY_DEFAULT: MemoryLimit = MemoryLimit::Percent(80.0);

/// What the work asks of the machine. The default is a few small cases.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub work: Work,
    host_seconds: f64,
    device_seconds: f64,
    /// The memory of all but the largest tenth of the cases, and that of the largest.
    usual: u64,
    largest: u64,
    /// In a hunt those leave out the large cases, of which this is the largest.
    outsize: u64,
    /// An arena that is known to be needed.
    least: u64,
}

impl From<Work> for Demand {
    fn from(work: Work) -> Self {
        Self::of(work, [])
    }
}

impl Demand {
    /// That of these cases, or of a hunt for cases like them.
    pub fn of<'a>(work: Work, cases: impl IntoIterator<Item = &'a CaseNode>) -> Self {
        let mut host_seconds = if work == Work::Hunt { f64::INFINITY } else { 0.0 };
        let (mut device_seconds, mut outsize) = (0.0, 0);
        let memory = |node: &CaseNode| {
            if work == Work::Hunt && node.case.is_large() {
                outsize = outsize.max(node.case.estimated_memory().0);
                return None;
            }
            let estimate = Estimate::of(&node.case, &node.settings, false);
            host_seconds += estimate.host;
            device_seconds += estimate.device;
            Some(node.case.estimated_memory().0)
        };
        let sizes = cases.into_iter().filter_map(memory).sorted_unstable().collect_vec();
        let [usual, largest] =
            [sizes.get(sizes.len() * 9 / 10), sizes.last()].map(|size| size.copied().unwrap_or(0));
        Self { work, host_seconds, device_seconds, usual, largest, outsize, least: 0 }
    }

    /// The same, with an arena of at least this size.
    pub fn at_least(self, arena: Bytes) -> Self {
        Self { least: arena.0, ..self }
    }

    /// cuDNN's locks stop a whole process, and so does a crash, so a GPU needs several to stay busy.
    /// But processes take turns on it, where threads run side by side, so one that is busy gets few.
    fn workers(&self, cores: usize, room: u64) -> usize {
        let by_memory =
            room / LEAST_ARENA.max(self.usual.saturating_mul(2)).saturating_add(CONTEXT);
        let by_work =
            (self.host_seconds / SECONDS_FOR_A_WORKER.max(self.device_seconds / 1.5)) as usize;
        // A hunt's coordinator and its reserved workers need cores too, and its tiny cases a turn on the GPU.
        let by_cores = if self.work == Work::Hunt { cores / 2 } else { cores };
        by_cores.min(by_work).min(by_memory as usize).max(1)
    }

    /// The arenas for a hunt's large cases: a third of the room for each of two workers, so that one
    /// searches while the other compiles, shrinks or starts again, or else half of it for one.
    fn large_arenas(&self, room: u64) -> Vec<u64> {
        let wanted = self.outsize.saturating_mul(2);
        let [half, third] = [2, 3].map(|parts| wanted.min((room / parts).saturating_sub(CONTEXT)));
        let arenas = if third >= wanted.min(LARGE_ARENA) { vec![third; 2] } else { vec![half] };
        arenas.into_iter().filter(|&arena| arena >= ROOMY_ARENA).collect()
    }
}

/// The workers of these devices. Those that a GPU gets unasked have its label.
pub(super) fn share_out(
    devices: &[DeviceInfo],
    options: &PoolOptions,
    demand: &Demand,
    cores: usize,
) -> Result<Vec<Worker>, DeviceError> {
    let mut workers = Vec::new();
    let is_hunt = demand.work == Work::Hunt;
    if devices[0].kind == DeviceKind::Cpu {
        let count = devices.len() + if is_hunt { devices.len().min(2) } else { 0 };
        let (arena, lanes) = (
            on_the_host(&devices[0], count as u64, options.memory_limit)?,
            options.threads.unwrap_or(1),
        );
        workers.extend(
            (0..count).map(|n| Worker::new(format!("cpu:{n}"), devices[0].clone(), arena, lanes)),
        );
        workers[devices.len()..].iter_mut().for_each(Worker::reserve);
        return Ok(workers);
    }
    let named = devices.iter().counts_by(|info| info.kind);
    let (cores, mut spares, mut roomies) = (cores / named.len(), Vec::new(), Vec::new());
    for (position, info) in devices.iter().enumerate() {
        let (named, room) = (named[&info.kind], room(info, options.memory_limit)?);
        let is_whole = named == 1 && !info.is_exclusive;
        let roomy = if is_whole { demand.large_arenas(room) } else { Vec::new() };
        let room = room - roomy.iter().map(|arena| arena + CONTEXT).sum::<u64>();
        // Naming a GPU twice, or giving its threads, is choosing by hand.
        let is_chosen = named > 1 || options.threads.is_some() || info.is_exclusive;
        let working = if is_chosen { named } else { demand.workers(cores, room) };
        // So that shrinking a crash does not stop the search, where the memory has room for that.
        let most = (room / (LEAST_ARENA + CONTEXT)) as usize;
        let taken =
            spares.iter().filter(|spare: &&Worker| spare.record.info.kind != info.kind).count();
        let wanted = if is_hunt && !info.is_exclusive {
            MOST_RESERVED.saturating_sub(taken).min(working.div_ceil(3).max(2)).min(working)
        } else {
            0
        };
        let earlier = devices[..position].iter().filter(|other| other.kind == info.kind).count();
        let reserved = wanted.min(if is_chosen { most.saturating_sub(working) } else { most / 2 });
        let working = if is_chosen { working } else { working.min(most - reserved).max(1) };
        let count = working + reserved;
        let share = |count: usize| (room / count as u64).saturating_sub(CONTEXT);
        if info.is_exclusive && count > 1 {
            return Err(DeviceError::Machine(format!(
                "{} is in exclusive mode, and admits one worker",
                info.kind
            )));
        } else if share(count) == 0 {
            let (place, contexts) = (info.kind, Bytes(CONTEXT * (count as u64 - 1)));
            let cause = format!(
                "the memory limit leaves nothing on {place} beside the {contexts} of {count} workers' contexts"
            );
            return Err(DeviceError::Machine(cause));
        }
        // Building plans is host work, and for a part of the time a thread waits for the GPU: in a hunt,
        // for most of it, as the workers take turns there.
        let threads = if is_hunt { cores * 5 / 2 } else { cores * 3 / 2 };
        let lanes = options.threads.unwrap_or((threads / working).clamp(2, 12));
        let least = if count == 1 { MemoryLimit::DEFAULT.0 } else { ROOMY_ARENA };
        let needed = least.max(demand.least).max(demand.largest.saturating_mul(lanes as u64 + 1));
        let arena = Bytes(if options.memory_limit.is_some() {
            share(count)
        } else {
            share(count).min(needed)
        });
        let which = if earlier == 0 { String::new() } else { format!("/{}", earlier + 1) };
        let worker = || {
            let mut worker =
                Worker::new(format!("{}{which}", info.kind), info.clone(), arena, lanes);
            worker.most_memory = Bytes(share(named));
            worker
        };
        workers.extend((0..working / named).map(|_| worker()));
        roomies.extend(roomy.into_iter().map(|arena| {
            Worker::new(info.kind.to_string(), info.clone(), Bytes(arena), 1)
                .reserve_for_large_cases()
        }));
        spares.extend((0..if earlier == 0 { reserved } else { 0 }).map(|_| worker()));
    }
    spares.iter_mut().for_each(Worker::reserve);
    workers.extend(spares.into_iter().chain(roomies));
    Ok(workers)
}

/// The memory for a GPU's arenas and contexts. One context is not counted against the limit.
fn room(info: &DeviceInfo, limit: Option<MemoryLimit>) -> Result<u64, DeviceError> {
    let place = format!("{} ({})", info.kind, info.model);
    match &info.unusable {
        Some(cause) => Err(DeviceError::Machine(cause.clone())),
        None => Ok(within(
            limit.unwrap_or(MOST_BY_DEFAULT).of(info.free_memory),
            info.free_memory,
            &place,
        )?
        .0 + CONTEXT),
    }
}

/// Workers on the host are a device each, but divide a share of the memory.
fn on_the_host(
    info: &DeviceInfo,
    workers: u64,
    limit: Option<MemoryLimit>,
) -> Result<Bytes, DeviceError> {
    let free = info.free_memory;
    match limit {
        None => Ok(MemoryLimit::DEFAULT.min(Bytes::mib((free.0 / workers) >> 20))),
        Some(MemoryLimit::Fixed(limit)) if workers > 1 => within(
            limit,
            Bytes(free.0 / workers),
            &format!("the host for each of {workers} workers"),
        ),
        Some(limit) => within(Bytes(limit.of(free).0 / workers), free, "the host"),
    }
}

fn within(limit: Bytes, free: Bytes, place: &str) -> Result<Bytes, DeviceError> {
    Err(DeviceError::Machine(match limit {
        Bytes(0) => {
            format!("the memory limit leaves nothing of the {free} that is free on {place}")
        }
        _ if limit > free => format!(
            "the memory limit of {limit} is more than the {free} that is free on {place}: lower --memory-limit"
        ),
        _ => return Ok(limit),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        compiler::{Program, compile},
        device,
    };

    const MANY: &str = "input = [1..999, 8, 8] filter = 8x8x1";

    fn gpu(ordinal: u32) -> DeviceInfo {
        DeviceInfo {
            kind: DeviceKind::Gpu(ordinal),
            free_memory: Bytes::mib(80 << 10),
            ..device::cpu_info()
        }
    }

    /// Each kind of worker: how many, their label, their arena in MiB, and their threads.
    fn shared(gpus: &[DeviceInfo], limit: &str, work: Work, spec: &str) -> Result<String, String> {
        let options = PoolOptions { memory_limit: limit.parse().ok(), ..PoolOptions::default() };
        let demand = Demand::of(work, &compile(&Program::inline(spec)).unwrap().cases);
        let workers = share_out(gpus, &options, &demand, 16).map_err(|error| error.to_string())?;
        let kinds = workers.iter().map(|it| {
            format!("{} {} {}", it.record.label, it.record.memory_limit.0 >> 20, it.lanes())
        });
        Ok(kinds.dedup_with_count().map(|(count, kind)| format!("{count} {kind}")).join(", "))
    }

    #[test]
    fn the_count_follows_the_cores_the_work_and_the_memory() {
        let heavy = "input = [1..999, 64, 16, 16] filter = 64x64x5x5 algo = legacy";
        let large = "input = [1..99, 64, 1024, 1024] filter = 64x64x3x3";
        let lesser = large.replace("99", "4");
        for (gpus, limit, work, spec, workers) in [
            (&[0][..], "", Work::Check, "input = 1x1x1 filter = 1x1x1", "1 gpu:0 4096 12"),
            (&[0], "", Work::Check, MANY, "16 gpu:0 2048 2"),
            (&[0], "", Work::Bench, MANY, "16 gpu:0 2048 2"),
            (&[0, 1], "", Work::Check, MANY, "8 gpu:0 2048 2, 8 gpu:1 2048 2"),
            (&[0], "", Work::Check, large, "1 gpu:0 65536 12"),
            (&[0], "", Work::Check, heavy, "1 gpu:0 4096 12"),
            (&[0], "", Work::Hunt, MANY, "8 gpu:0 2048 5, 3 gpu:0 2048 1"),
            (&[0], "", Work::Hunt, large, "8 gpu:0 1024 5, 3 gpu:0 1024 1, 1 gpu:0 31744 1"),
            (&[0], "", Work::Hunt, &lesser, "8 gpu:0 2238 5, 3 gpu:0 2238 1, 2 gpu:0 8168 1"),
            (&[0], "4GiB", Work::Hunt, MANY, "1 gpu:0 1024 12, 1 gpu:0 1024 1"),
            (&[0], "1GiB", Work::Hunt, MANY, "1 gpu:0 1024 12"),
            (&[0, 0], "4GiB", Work::Check, MANY, "1 gpu:0 1024 12, 1 gpu:0/2 1024 12"),
        ] {
            let gpus = gpus.iter().copied().map(gpu).collect_vec();
            assert_eq!(shared(&gpus, limit, work, spec).as_deref(), Ok(workers), "{limit} {spec}");
        }
    }

    #[test]
    fn arenas_and_all_contexts_but_one_stay_within_any_limit() {
        for (gib, work, named) in itertools::iproduct!(3..70, [Work::Check, Work::Hunt], 1..3) {
            let options = PoolOptions {
                memory_limit: Some(MemoryLimit::Fixed(Bytes(gib << 30))),
                ..PoolOptions::default()
            };
            let demand = Demand { host_seconds: 1e4, ..work.into() };
            let workers = share_out(&vec![gpu(0); named], &options, &demand, 16).unwrap();
            let held: u64 = workers.iter().map(|it| it.record.memory_limit.0 + CONTEXT).sum();
            assert!(held - CONTEXT <= gib << 30, "{gib} GiB, {work}, {named}");
        }
    }

    #[test]
    fn a_gpu_in_exclusive_mode_gets_one_worker_and_what_cannot_be_met_is_refused() {
        let exclusive = DeviceInfo { is_exclusive: true, ..gpu(0) };
        assert_eq!(
            shared(std::slice::from_ref(&exclusive), "", Work::Hunt, MANY).as_deref(),
            Ok("1 gpu:0 4096 12")
        );
        for (gpus, limit, cause) in [
            (vec![exclusive; 2], "", "exclusive mode"),
            (vec![gpu(0); 2], "2GiB", "2 workers' contexts"),
            (vec![gpu(0)], "-1TiB", "leaves nothing"),
            (vec![gpu(0)], "81GiB", "more than"),
        ] {
            assert!(
                shared(&gpus, limit, Work::Check, MANY).unwrap_err().contains(cause),
                "{cause}"
            );
        }
    }
}

//! The machines, versions and memory of a run, in words.

use indexmap::{IndexMap, IndexSet};

use super::{Runs, failure::gist};
use crate::{
    outcome::{DeviceKind, PLANT_VARIABLE},
    report::{
        junit::Origin,
        text::{listed, one_line},
    },
};

impl Runs {
    /// What makes the results say nothing of a real cuDNN, in sentences.
    pub(super) fn disclaimers(&self) -> Vec<String> {
        let mut disclaimers = Vec::new();
        if self.devices.iter().any(|device| device.record.info.kind == DeviceKind::Cpu) {
            disclaimers.push("This ran on the CPU device, which is not cuDNN.".to_owned());
        }
        if let Some(plants) = self.planted() {
            let plants = gist(&plants.split_whitespace().collect::<String>());
            disclaimers
                .push(format!("Faults were planted on purpose: {}={plants}", PLANT_VARIABLE));
        }
        disclaimers
    }

    /// Each kind of device with its versions, and how many there are of it.
    pub(super) fn device_lines(&self) -> Vec<String> {
        let mut kinds = IndexMap::<_, u64>::new();
        let mut cards = IndexSet::new();
        for device in &self.devices {
            // Several workers, or shards, may have used one GPU.
            let (kind, uuid) = (device.description(), device.record.info.uuid.as_ref());
            if uuid.is_none_or(|uuid| cards.insert((uuid, kind.clone()))) {
                *kinds.entry(kind).or_default() += 1;
            }
        }
        let line = |(kind, count)| if count > 1 { format!("{count} x {kind}") } else { kind };
        kinds.into_iter().map(line).collect()
    }

    pub(super) fn hosts(&self) -> String {
        listed(self.records().map(|run| one_line(&run.host)).collect::<IndexSet<_>>(), 4)
    }

    /// The wall time of the slowest shard.
    pub(super) fn seconds(&self) -> f64 {
        self.records().map(|run| run.seconds).fold(0.0, f64::max)
    }

    pub(super) fn started(&self) -> u64 {
        self.records().map(|run| run.started).min().unwrap_or(0)
    }

    pub(super) fn peak_memory(&self) -> Option<String> {
        let device = self.devices.iter().rev().max_by_key(|device| device.record.memory.peak)?;
        let (memory, limit) = (device.record.memory, device.record.memory_limit);
        let mut text = format!("{} of {limit} on {}", memory.peak, device.name);
        if memory.outside_arena.0 > 0 {
            text += &format!("; CUDA and other programs took {}", memory.outside_arena);
        }
        Some(text)
    }

    pub(super) fn origin(&self) -> Origin {
        let description = [self.device_lines(), self.disclaimers()].concat().join("\n");
        Origin { host: self.hosts(), started: self.started(), description }
    }
}

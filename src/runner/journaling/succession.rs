//! Matching a new pool's workers with the devices of a run that it is to resume.

use crate::{
    journal::{DeviceRecord, RunRecord},
    outcome::DeviceInfo,
    runner::{Pool, dispatch::Worker},
};

impl Pool {
    /// Gives each worker the label and the history that its device has in `run`. A device that is
    /// new to the run, as on another node of a cluster, gets a label that the run does not have.
    /// The error says why the results would not belong together.
    pub fn succeed(&mut self, run: &RunRecord) -> Result<(), String> {
        let mut unclaimed: Vec<_> = run.devices.iter().collect();
        let mut labels: Vec<_> = run.devices.iter().map(|device| device.label.clone()).collect();
        // For each label of the pool, where its first worker is.
        let first = |worker: &Worker| {
            self.workers.iter().position(|it| it.record.label == worker.record.label)
        };
        let firsts = Vec::from_iter(self.workers.iter().filter_map(first));
        for (position, first) in firsts.into_iter().enumerate() {
            let label = self.workers[first].record.label.clone();
            let worker = &mut self.workers[position];
            let now = &mut worker.record;
            if first != position {
                now.label = label;
                continue;
            }
            if let Some(then) =
                run.devices.iter().find(|then| tested(&then.info) != tested(&now.info))
            {
                let (then, now) = (tested(&then.info), tested(&now.info));
                return Err(format!("it ran on {then}, and would now run on {now}"));
            }
            if let Some((then, now)) =
                run.devices.iter().find_map(|then| then.info.other_cublaslt(&now.info))
            {
                return Err(format!("it ran with cuBLASLt {then}, and would now run with {now}"));
            }
            let same = |then: &&DeviceRecord| {
                then.info.uuid == now.info.uuid && then.info.model == now.info.model
            };
            if let Some(then) = unclaimed.iter().position(same).map(|at| unclaimed.remove(at)) {
                now.label.clone_from(&then.label);
                now.restarts += then.restarts;
                // A peak that was reached under a larger cap must not seem to break this one.
                now.memory_limit = now.memory_limit.max(then.memory.peak);
                let retired = then
                    .retired
                    .iter()
                    .map(|reason| format!("it was retired before a resume: {reason}"));
                now.incidents.splice(..0, then.incidents.iter().cloned().chain(retired));
                now.gaps.splice(..0, then.gaps.iter().cloned());
                worker.note_memory(then.memory);
                continue;
            }
            while labels.contains(&now.label) {
                now.label.push('+');
            }
            labels.push(now.label.clone());
            if !run.groups().contains(&run.on.group(&now.label, &now.info)) {
                let (on, label, model) = (run.on, &now.label, &now.info.model);
                return Err(format!(
                    "it runs every case on {on}, and {label} ({model}) took no part in it"
                ));
            }
        }
        Ok(())
    }
}

fn tested(info: &DeviceInfo) -> String {
    info.cudnn().map_or("the CPU".to_owned(), |version| format!("cuDNN {version}"))
}

//! Cases that check the API around the convolution.

use super::{
    plan::{Planner, refused},
    planned::Planned,
    run::{Access, Memory, Turn},
    task::Stage,
};
use crate::{
    conv::{Algo, Bytes, Probe},
    device::{DeviceError, library::ProbePlan},
    oracle::Status,
    outcome::{Check, Phase, Work},
};

/// Runs a probe that judges itself, or plans one that the oracle is to judge.
pub(super) fn plan(
    planner: &mut Planner<'_>,
    memory: &mut Memory<'_>,
    probe: Probe,
) -> Result<Option<Planned>, DeviceError> {
    let (cx, algo) = (planner.cx, Algo::Probe(probe));
    if planner.is_settled(&algo) || cx.task.work == Work::Floor {
        return Ok(None);
    }
    if let Some(skipped) = planner.skip(&algo, false) {
        planner.settled.push(skipped);
        return Ok(None);
    }
    cx.enter(Stage::Planning, &algo);
    let room = Bytes(cx.footprint.room_for_workspace(cx.device.arena.capacity()));
    let limit = cx.settings.workspace.map_or(room, |limit| limit.min(room));
    let check = match cx.timed(Phase::Planning, || cx.library.probe(cx.case, probe, limit)) {
        Ok(ProbePlan::Convolution(plan)) => match planner.admit(algo, plan) {
            Ok(planned) => return Ok(Some(planned)),
            Err(check) => *check,
        },
        Ok(ProbePlan::Api { scratch, run }) => match cx.without_memory(&algo, scratch.0) {
            Some(check) => check,
            None => {
                // Alone, so that what it finds needs no confirming.
                let [lease] = memory.wait_for(cx, [scratch.0]);
                let _alone = Turn::take(cx, Access::Timed)?;
                cx.enter(Stage::Running, &algo);
                let ended = cx.timed(Phase::Library, || run(lease.region.part(0, scratch.0)));
                cx.kernels.collect(0)?;
                match ended {
                    Ok(()) => Check::new(algo, Status::Pass),
                    Err(refusal) => refused(algo, refusal)?,
                }
            }
        },
        Err(refusal) => refused(algo, refusal)?,
    };
    planner.settled.push(check);
    Ok(None)
}

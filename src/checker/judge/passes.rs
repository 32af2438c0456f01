//! The passes that a run asks for, one after another.

use itertools::Itertools;

use super::{exact, extreme, real};
use crate::{
    checker::{plan::note_launches, planned::Planned, run::Executor},
    conv::Algo,
    device::DeviceError,
    oracle::{Data, Note, Pass, Status},
    outcome::{Cause, Check, Work},
};

pub(super) fn passes(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    each_pass(executor, engines)?;
    // An engine may use Winograd's transform, which rounds far more, and not say so. Its kernels do.
    for engine in engines {
        let Check { algo, status, cause, notes, .. } = &engine.check;
        if matches!(
            (algo, status, cause),
            (
                Algo::Engine { .. },
                Status::Wrong | Status::Imprecise,
                None | Some(Cause::MadeFinite)
            )
        ) && !notes.contains(&Note::Winograd)
            && executor
                .kernels_of(engine)?
                .iter()
                .any(|name| name.to_lowercase().contains("winograd"))
        {
            // Rounding repeats, so a failure that does not is not put down to it.
            let first = engine.restart();
            each_pass(executor, &mut [engine])?;
            if !engine.has_failed() && engine.claims_to_repeat() {
                engine.check = Check { executions: engine.check.executions, ..first };
                continue;
            }
            engine.restart();
            engine.check.notes.push(Note::Winograd);
            each_pass(executor, &mut [engine])?;
        }
    }
    Ok(())
}

fn each_pass(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let (passes, has_real) = (executor.cx.task.passes, Data::has_real(executor.cx.case));
    if passes.has(Pass::Exact) || !has_real {
        exact::exact_pass(executor, engines)?;
    }
    if passes.has(Pass::Real) && has_real {
        real::real_pass(executor, engines)?;
    }
    if passes.has(Pass::Extreme) {
        extreme::extreme_pass(executor, engines)?;
    }
    for engine in engines.iter_mut().filter(|engine| !engine.is_out() && !engine.check.status.ran())
    {
        let why = match engine.check.precision {
            Some(precision) => {
                format!("the real pass's bound of {:.2} is too wide", precision.bound)
            }
            None => "with these types, alpha, beta and values, no result can show an error".into(),
        };
        engine.set_aside(Cause::NotJudged, format!("it could not be judged: {why}"));
    }
    let is_hunt = executor.cx.task.work == Work::Hunt;
    let is_named = |check: &Check| {
        check.status != Status::Rejected
            && (check.status.is_failure() || is_hunt && check.status.ran())
    };
    for engine in engines.iter_mut().filter(|engine| is_named(&engine.check)) {
        let kernels = executor.kernels_of(engine)?;
        note_launches(executor.cx.case, &engine.check.algo, kernels.len());
        engine.check.kernels = kernels.into_iter().sorted().dedup().collect();
    }
    Ok(())
}

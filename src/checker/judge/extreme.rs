//! The extreme pass: are NaN, infinities and overflow passed on, and kept within their image?

use super::{guards::run_guarded, mismatch::describe, series};
use crate::{
    checker::{
        planned::{Planned, standing},
        run::Executor,
    },
    device::DeviceError,
    oracle::{Data, Dataset, Extremes, Note, Passes, Status, Tolerance},
    outcome::Cause,
};

pub(super) fn extreme_pass(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let case = executor.cx.case;
    let mut engines = standing(engines);
    let transforms = |note: &Note| matches!(note, Note::Winograd | Note::Fft);
    engines.retain(|engine| {
        !(Extremes::may_drop_nan(case) && engine.check.notes.iter().any(transforms))
    });
    series::run(executor, &mut engines, &Data::extreme_sets(case), show)
}

fn show(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    data: Data,
) -> Result<(), DeviceError> {
    let (case, dataset) = (executor.cx.case, Dataset::new(executor.cx.case, data));
    let results = run_guarded(executor, engines, &dataset)?;
    for (engine, tallies) in engines.iter_mut().zip(results) {
        if let Some((tally, first)) =
            tallies.iter().find_map(|tally| Some((tally, tally.first_miss()?)))
        {
            let (cause, reason) = match Tolerance::new(case, &dataset).propagation.is_clean(first) {
                true => (Cause::Leaked, "a NaN or an infinity in one image changes another"),
                false => (
                    Cause::MadeFinite,
                    "a NaN, an infinity or a sum that overflows is not passed on",
                ),
            };
            engine.fail(Status::Wrong, reason);
            engine.check.cause = Some(cause);
            describe(executor, engine, &dataset, tally, None)?;
            continue;
        }
        engine.check.extreme = true;
        engine.check.spreads |= tallies.iter().any(|tally| tally.non_finite > 0);
        engine.check.flushes |= tallies.iter().any(|tally| tally.blind > 0);
        // It does not stand in for another pass that was asked for and could say nothing.
        if executor.cx.task.passes == Passes::Extreme && tallies.iter().any(|tally| tally.sharp > 0)
        {
            engine.credit();
        }
    }
    Ok(())
}

//! The real pass: how large is the error on dense real data?

use super::{guards::run_guarded, mismatch::describe, series};
use crate::{
    checker::{
        planned::{Planned, standing},
        run::Executor,
    },
    device::DeviceError,
    oracle::{Data, Dataset, Limits, NarrowingTest, RealBound, Status},
    outcome::Precision,
};

pub(super) fn real_pass(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let case = executor.cx.case;
    series::run(executor, engines, &Data::real_sets(case), |executor, engines, data| {
        Dataset::sides(case, data).try_for_each(|dataset| measure(executor, engines, dataset))
    })?;
    test_narrowing(executor, engines)
}

/// Fails the engines that take their operands as f16, among those whose bound would hide it.
fn test_narrowing(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
) -> Result<(), DeviceError> {
    let (case, tolerance) = (executor.cx.case, executor.cx.settings.tolerance);
    let Some(test) = NarrowingTest::new(case, tolerance) else { return Ok(()) };
    let mut engines = standing(engines);
    engines.retain(|engine| NarrowingTest::is_for(case, &engine.check.notes));
    let plain = run_guarded(executor, &mut engines, &test.plain)?;
    let (mut engines, plain): (Vec<_>, Vec<_>) =
        engines.into_iter().zip(plain).filter(|(engine, _)| !engine.is_out()).unzip();
    let scaled = run_guarded(executor, &mut engines, &test.scaled)?;
    for ((engine, plain), scaled) in engines.into_iter().zip(plain).zip(scaled) {
        if engine.is_out() {
            // The scaled set has no exact result, so its misses say nothing.
            engine.check.mismatch = None;
        } else if plain.iter().zip(&scaled).any(|(a, b)| NarrowingTest::was_lost(a, b)) {
            let reason = "it takes f32 operands at f16's precision: a change below that \
                          leaves its result the same, bit for bit";
            engine.fail(Status::Imprecise, reason);
        }
    }
    Ok(())
}

fn measure(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    dataset: Dataset,
) -> Result<(), DeviceError> {
    let (case, tolerance) = (executor.cx.case, executor.cx.settings.tolerance);
    if !dataset.fits(case) {
        return Ok(());
    }
    let mut engines = standing(engines);
    let results = run_guarded(executor, &mut engines, &dataset)?;
    for (engine, tallies) in engines.into_iter().zip(results) {
        if let Some(tally) = tallies.iter().find(|tally| tally.non_finite > 0) {
            engine.fail(Status::Wrong, "its result on real data holds NaN or infinity");
            describe(executor, engine, &dataset, tally, None)?;
            continue;
        }
        let Some(tally) = tallies.iter().max_by(|a, b| a.largest_error.total_cmp(&b.largest_error))
        else {
            continue;
        };
        let limits = Limits::new(case, &dataset, &engine.check.notes);
        let error = limits.error(tally);
        let RealBound { value: bound, conclusive } =
            RealBound::new(case, &dataset, &engine.check.notes, tolerance);
        let finite = |figure: f64| (figure as f32).min(f32::MAX);
        let worst = engine.check.precision.map_or(0.0, |so_far| so_far.error).max(finite(error));
        engine.check.precision = Some(Precision { error: worst, bound: finite(bound), conclusive });
        if conclusive && error > bound {
            let reason =
                format!("its error on real data is {error:.2e}, past the bound of {bound:.2e}");
            engine.fail(Status::Imprecise, reason);
            describe(executor, engine, &dataset, tally, Some(limits.allowance(tally, bound)))?;
        } else if conclusive {
            engine.credit();
        }
    }
    Ok(())
}

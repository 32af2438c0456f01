//! Finding out which elements of a failed result are wrong.

use crate::{
    checker::{
        planned::Planned,
        run::{Executor, Poison},
    },
    conv::Shape,
    device::DeviceError,
    oracle::{Data, Dataset, Pass, Tally, Tolerance},
    outcome::{Cause, Harm, Mismatch, Number, Sample, Work},
};

const SAMPLES: usize = 4;

/// Records the misses of a failed engine: those of `tally`, or those past `allowance` on real
/// data. The samples take another execution, so they wait until the failure is confirmed.
pub(super) fn describe(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
    dataset: &Dataset,
    tally: &Tally,
    allowance: Option<f64>,
) -> Result<(), DeviceError> {
    let mut tolerance = Tolerance::new(executor.cx.case, dataset);
    tolerance.allowance = allowance.unwrap_or(tolerance.allowance);
    let shape = executor.cx.case.shape(executor.cx.case.direction.result());
    let (mut tally, mut samples) = (*tally, Vec::new());
    if executor.takes_samples {
        executor.load_inputs(dataset, Poison::NAN)?;
        executor.load_reference(dataset)?;
        if executor.execute(engine, dataset, Poison::NAN)?.is_ok() {
            let again = look(executor, dataset, tolerance, None)?;
            let mut next = again.first_miss();
            tally = if next.is_some() { again } else { tally };
            while let Some(index) = next.filter(|_| samples.len() < SAMPLES) {
                let rest = look(executor, dataset, tolerance, Some(index))?;
                let [expected, actual] = rest.watched.map(Number);
                samples.push(Sample { at: shape.coordinates(index), expected, actual });
                next = rest.first_miss();
            }
        }
    }
    let wants_harm = executor.takes_samples
        && executor.cx.task.work != Work::Hunt
        && tally.misses > 0
        && dataset.data.pass() != Pass::Extreme;
    if wants_harm
        && engine.check.cause != Some(Cause::StrayWrite)
        && Data::has_real(executor.cx.case)
    {
        engine.check.harm = harm(executor, engine)?;
    }
    let corner = |ends: [u64; 5]| -> Shape { ends.into_iter().take(shape.len()).collect() };
    engine.check.mismatch = (tally.misses > 0).then(|| {
        Box::new(Mismatch {
            pass: dataset.data.pass(),
            data: Some(dataset.data),
            wrong: tally.misses,
            shape,
            samples,
            lowest: corner(tally.not_lowest.map(|end| !end)),
            highest: corner(tally.highest),
        })
    });
    Ok(())
}

/// Runs a failed engine once on real data.
fn harm(
    executor: &mut Executor<'_, '_>,
    engine: &mut Planned,
) -> Result<Option<Harm>, DeviceError> {
    let case = executor.cx.case;
    let dataset = Dataset::new(case, Data::REAL);
    if !dataset.fits(case) || case.alpha.0 == 0.0 {
        return Ok(None);
    }
    executor.load_inputs(&dataset, Poison::NAN)?;
    executor.load_reference(&dataset)?;
    let whole = Tolerance { relative: 0.0, ..Tolerance::new(case, &dataset) };
    let ran = executor.execute(engine, &dataset, Poison::NAN)?.is_ok();
    let tally = look(executor, &dataset, whole, None)?;
    let share = (tally.largest_error / (whole.alpha.abs() * tally.largest_reference)) as f32;
    let error = (tally.non_finite == 0).then_some(share);
    let harm = Harm { error, rounding: case.result_type().roundoff() as f32 };
    Ok((ran && share.is_finite()).then_some(harm))
}

/// Compares the result that is there, watching one element and counting misses only after it.
fn look(
    executor: &Executor<'_, '_>,
    dataset: &Dataset,
    tolerance: Tolerance,
    watch: Option<u64>,
) -> Result<Tally, DeviceError> {
    executor.compare(dataset, tolerance, 0, |comparison, _| {
        (comparison.watch, comparison.from) = (watch, watch.map_or(0, |index| index + 1));
    })?;
    executor.cx.kernels.mark(None)?;
    Ok(executor.cx.kernels.collect(1)?[0])
}

//! Several sets of one kind of data, as far as each engine has time for them.

use crate::{
    checker::{
        planned::Planned,
        run::{Access, Executor},
    },
    device::DeviceError,
    oracle::Data,
};

/// What one engine's sets of one kind may take together, in seconds.
const SECONDS: f64 = 1.0;

/// Shows each set to the engines that are not out. With a long axis they get the first alone, so
/// that how many they afford depends on no neighbour. One with a miss to explain gets them all.
pub(super) fn run(
    executor: &mut Executor<'_, '_>,
    engines: &mut [&mut Planned],
    sets: &[Data],
    show: impl Fn(&mut Executor<'_, '_>, &mut [&mut Planned], Data) -> Result<(), DeviceError>,
) -> Result<(), DeviceError> {
    let is_timed = sets.len() > 1 && executor.cx.case.has_long_axis();
    let repeat = f64::from(executor.cx.settings.repeat.max(1));
    for (before, &data) in (0..).zip(sets) {
        let mut due = Vec::new();
        for engine in engines.iter_mut().filter(|engine| !engine.is_out()) {
            match engine.affords.filter(|&sets| sets <= before && !engine.is_unsure()) {
                None => due.push(&mut **engine),
                too_few => engine.check.most_sets = too_few,
            }
        }
        if is_timed && due.iter().any(|engine| engine.affords.is_none()) {
            executor.alone(Access::Timed, |executor| show(executor, &mut due, data))?;
            for engine in due {
                let seconds = repeat * (engine.last_run.whole - engine.last_run.call).max(1e-9);
                engine.affords.get_or_insert(((SECONDS / seconds) as u32).max(1));
            }
        } else if !due.is_empty() {
            show(executor, &mut due, data)?;
        }
    }
    Ok(())
}

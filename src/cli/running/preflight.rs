//! What would spoil a run hours later, and can be refused before it starts.

use std::{collections::HashSet, fs, path::Path};

use super::{overwriting, plan::Plan};
use crate::{
    cli::exit::Stop,
    compiler::JobGraph,
    conv::Selector,
    outcome::Work,
    plumbing::Replacement,
    registry::{Registry, RegistryError},
    runner::DeviceChoice,
};

pub(super) fn check(plan: &Plan, graph: &JobGraph, out: Option<&Path>) -> Result<(), Stop> {
    for (flag, path) in [("--gtest_output", &plan.junit_copy), ("--registry", &plan.run.registry)] {
        path.iter().try_for_each(|path| overwriting::check_file(flag, path, out))?;
    }

    let selectors = graph.cases.iter().flat_map(|node| &node.settings.algo);
    check_registry(plan.run.registry.as_deref(), plan.run.work, selectors).map_err(Stop::usage)?;

    if let (Work::Bench, DeviceChoice::Gpus(ordinals)) = (plan.run.work, &plan.pool.devices) {
        let mut seen = HashSet::new();
        if let Some(twice) = ordinals.iter().find(|&ordinal| !seen.insert(ordinal)) {
            let cause = format!(
                "--device names GPU {twice} twice, but an engine is timed alone on its GPU"
            );
            return Err(Stop::usage(cause));
        }
    }

    if let Some(folder) = plan.junit_copy.as_deref().and_then(Path::parent) {
        let draft = fs::create_dir_all(folder).and_then(|()| Replacement::in_folder(folder));
        draft.map_err(Stop::writing(format!("JUnit in {}", folder.display())))?;
    }
    Ok(())
}

/// Refuses a registry that the run would use and cannot: a damaged one, or for a bench one that
/// cannot be written. `selectors` are those of all the run's cases.
fn check_registry<'a>(
    registry: Option<&Path>,
    work: Work,
    mut selectors: impl Iterator<Item = &'a Selector>,
) -> Result<(), RegistryError> {
    let open = || Registry::shared(registry);
    if work == Work::Bench {
        open()?.ensure_writable()?;
    } else if Registry::autotune() && selectors.any(|selector| *selector == Selector::Tuned) {
        open()?;
    }
    Ok(())
}

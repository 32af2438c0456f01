//! What would spoil a run hours later, and can be refused before it starts.

use std::{fs, path::Path};

use super::{overwriting, plan::Plan};
use crate::{
    cli::exit::Stop, compiler::JobGraph, conv::Selector, outcome::Work, plumbing::Replacement,
    registry::Registry,
};

pub(super) fn check(plan: &Plan, graph: &JobGraph, out: Option<&Path>) -> Result<(), Stop> {
    for (flag, path) in [("--gtest_output", &plan.junit_copy), ("--registry", &plan.run.registry)] {
        path.iter().try_for_each(|path| overwriting::check_file(flag, path, out))?;
    }

    let registry = || Registry::shared(plan.run.registry.as_deref()).map_err(Stop::usage);
    let is_tuned = graph.cases.iter().any(|node| node.settings.algo.contains(&Selector::Tuned));
    if plan.run.work == Work::Bench {
        registry()?.ensure_writable().map_err(Stop::usage)?;
    } else if is_tuned && Registry::autotune() {
        registry()?;
    }
    if let Some(folder) = plan.junit_copy.as_deref().and_then(Path::parent) {
        let draft = fs::create_dir_all(folder).and_then(|()| Replacement::in_folder(folder));
        draft.map_err(Stop::writing(format!("JUnit in {}", folder.display())))?;
    }
    Ok(())
}

//! `plan.json`: all that `resume` needs, and what it can tell of the rest of its folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    cli::reporting::ReportArgs,
    compiler::{self, JobGraph, Program},
    journal::{self, Journal, JournalError},
    outcome::Work,
    plumbing::resolved,
    runner::{self, PoolOptions, RunOptions},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub program: Program,
    /// Of every entry that the program compiled to.
    pub fingerprint: String,
    pub pool: PoolOptions,
    pub run: RunOptions,
    pub reports: ReportArgs,
    pub junit_copy: Option<PathBuf>,
    /// Where `--out` led when the run started. Earlier releases left it out.
    pub folder: Option<PathBuf>,
}

impl Plan {
    /// Whether the graph has the cases with which the run started.
    pub fn fits(&self, graph: &JobGraph) -> bool {
        runner::fingerprint(graph, 0..graph.entries.len() as u32) == self.fingerprint
    }

    /// Makes the files that were inside the run's folder follow it, when it is copied or moved.
    pub fn follow(&mut self, journal: &Journal) {
        let is_original = |folder: &&Path| match &self.folder {
            Some(original) => original == folder,
            None => Journal::open(folder).is_ok_and(|other| other.run.is_same_run(&journal.run)),
        };
        for path in self.junit_copy.iter_mut().chain(&mut self.run.registry) {
            let file = resolved(path);
            let original = file.ancestors().find(is_original);
            if let Some(inside) = original.and_then(|folder| file.strip_prefix(folder).ok()) {
                *path = journal.folder.join(inside);
            }
        }
    }

    /// Checks `selected.jsonl` against the plan's graph, for a run that does not say how long that
    /// file is. Of a shard of `--failed-in` nothing can be told.
    pub fn check_selected(&self, graph: &JobGraph, journal: &Journal) -> Result<(), JournalError> {
        let (run, all) = (&journal.run, 0..graph.entries.len() as u32);
        if run.selected.is_some() {
            return Ok(());
        }
        let entries = journal.selected()?.map(|selected| Ok(selected?.entry));
        let entries = entries.collect::<Result<Vec<_>, JournalError>>()?;
        let is_whole = match run.shard {
            _ if !entries.iter().all(|entry| all.contains(entry)) => false,
            None => runner::fingerprint(graph, entries.iter().copied()) == run.fingerprint,
            Some(_) if run.fingerprint != self.fingerprint => true,
            Some(shard) => runner::shard(graph, all.collect(), shard) == entries,
        };
        is_whole.then_some(()).ok_or_else(|| JournalError::Damaged {
            path: journal.folder.join(journal::SELECTED),
            line: entries.len() as u64 + 1,
            cause: "it does not hold all the cases of the run".to_owned(),
        })
    }
}

/// [`Plan::check_selected`] for a folder, if it has a plan that still gives its cases.
pub(crate) fn check_selected(folder: &Path) -> Result<(), JournalError> {
    let journal = Journal::open(folder)?;
    if journal.run.selected.is_none()
        && journal.run.work != Work::Hunt
        && let Ok(plan) = journal.plan::<Plan>()
        && let Ok(graph) = compiler::compile(&plan.program)
        && plan.fits(&graph)
    {
        plan.check_selected(&graph, &journal)?;
    }
    Ok(())
}

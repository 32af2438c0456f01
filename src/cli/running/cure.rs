//! Trying a run's errata file, before its reports offer that.

use std::{
    ops::ControlFlow,
    slice,
    time::{Duration, Instant},
};

use itertools::Itertools;

use super::signals::Interrupt;
use crate::{
    cli::exit::{Stop, say, shown},
    compiler::{CaseNode, JobGraph},
    journal::{Cure, Ending, JournalWriter, Repetition, RunRecord},
    oracle::Status,
    outcome::Check,
    plumbing::replace_json,
    report::{Runs, Trial},
    runner::{Finished, Pool, RunOptions, Sink, dispatch::Worker},
};

/// The most time for the cases that failed, and then for the others.
const LIMITS: [Duration; 2] = [Duration::from_secs(120), Duration::from_secs(10)];
/// The second is for a folder in which the first is the user's.
const FILES: [&str; 2] = ["errata.json", "errata-tried.json"];

struct Trying<'a> {
    cases: &'a [CaseNode],
    /// The results that each case still owes: one for each model of GPU.
    owed: Vec<usize>,
    cure: &'a mut Cure,
    until: Instant,
    interrupt: &'a Interrupt,
}

impl Sink for Trying<'_> {
    fn finished(&mut self, Finished { case, outcome, .. }: Finished<'_>) -> ControlFlow<Ending> {
        let position = case.0 as usize;
        if Check::worst(&outcome.checks) != Status::Pass {
            self.cure.failed = Some(self.cases[position].case.to_string());
            return ControlFlow::Break(Ending::FailFast);
        }
        self.owed[position] -= 1;
        self.cure.passed += u64::from(self.owed[position] == 0);
        ControlFlow::Continue(())
    }

    fn tick(&mut self, _: &[Worker]) -> ControlFlow<Ending> {
        match self.interrupt.signal().is_some() || Instant::now() >= self.until {
            true => ControlFlow::Break(Ending::MaxTime),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Runs what PyTorch would pick under the file, and writes the file if that passes.
pub(super) fn try_errata(
    (writer, run): (&JournalWriter, &mut RunRecord),
    (pool, options): (&mut Pool, &RunOptions),
    deadline: Option<Instant>,
    interrupt: &Interrupt,
) -> Result<(), Stop> {
    let folder = writer.folder().to_owned();
    let Some(trial) = Trial::of(&Runs::open(slice::from_ref(&folder))?)? else { return Ok(()) };
    say("trying an errata file that blocks the engines that failed");
    let options = RunOptions {
        errata: Some(trial.file.clone()),
        on: Repetition::EachModel,
        ..options.clone()
    };
    let models = pool.workers().iter().map(|worker| &worker.record.info.model).unique().count();
    let mut cure = Cure { file: None, changed: trial.changed, passed: 0, failed: None };
    for (cases, limit) in [&trial.failed, &trial.others].into_iter().zip(LIMITS) {
        let until = (Instant::now() + limit).min(deadline.unwrap_or(Instant::now() + limit));
        let mut trying =
            Trying { cases, owed: vec![models; cases.len()], cure: &mut cure, until, interrupt };
        if pool.run(&JobGraph::of_cases(cases.clone()), &options, &mut trying) != Ending::Finished {
            break;
        }
    }
    if cure.failed.is_none() && !trial.strands {
        let own = run.cure.as_ref().and_then(|earlier| earlier.file.as_deref());
        let name = FILES.into_iter().find(|&name| own == Some(name) || !folder.join(name).exists());
        let Some(name) = name.filter(|_| cure.passed >= trial.failed.len() as u64) else {
            return Ok(());
        };
        let path = folder.join(name);
        replace_json(&path, &trial.file).map_err(Stop::writing(shown(&path)))?;
        cure.file = Some(name.to_owned());
    }
    run.cure = Some(cure);
    Ok(writer.save_run(run)?)
}

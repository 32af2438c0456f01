//! One start of a run, new or resumed: from a folder and a pool to the reports.

use std::{slice, time::Instant};

use super::{
    args::StartArgs, plan::Plan, progress::Display, signals::Interrupt, timings, watch::Watch,
};
use crate::{
    cli::{
        exit::{Exit, Stop, print, say, shown},
        reporting::Reporter,
    },
    compiler::JobGraph,
    journal::{Ending, JournalError, JournalWriter, RunRecord},
    plumbing::counted,
    report::Runs,
    runner::{Pool, Recording, Remaining},
    tools::tuning::Tuning,
};

pub(super) struct ActiveRun<'a> {
    pub args: &'a StartArgs,
    pub started: Instant,
    pub graph: JobGraph,
    pub plan: Plan,
    pub reporter: Reporter,
    pub writer: JournalWriter,
    pub run: RunRecord,
    pub remaining: Remaining,
}

impl ActiveRun<'_> {
    /// Runs what remains, and writes the reports. With nothing to run it needs no pool.
    pub fn finish(self, interrupt: &Interrupt, mut pool: Option<Pool>) -> Result<Exit, Stop> {
        let Self { args, started, graph, plan, mut reporter, mut writer, run, remaining } = self;
        let options = &plan.run;
        reporter.junit_copy = plan.junit_copy;
        let folder = writer.folder().to_owned();
        say(format!("{} to run, into {}", counted(remaining.records(), "case"), shown(&folder)));
        let mut watch = Watch {
            args,
            started,
            interrupt,
            knowledge: reporter.knowledge(),
            graph: &graph,
            options,
            display: Display::new(&remaining),
            failed: 0,
            by_device: Default::default(),
            tuning: Tuning::new(options.work),
        };
        let recording = Recording::new(&graph, &mut writer, run, remaining, started, &mut watch)
            .knowing(&reporter.known);
        let (run, written) = match &mut pool {
            Some(pool) => recording.run(pool, options),
            None => recording.end(Ending::Finished, &[]),
        };
        drop(watch);
        drop(graph);
        let _ending_workers = pool.map(Pool::close);
        conclude(args, &reporter, &writer, &run, written)
    }
}

/// Writes the reports of a start that has ended. `written` is whether its journal is whole.
pub(super) fn conclude(
    args: &StartArgs,
    reporter: &Reporter,
    writer: &JournalWriter,
    run: &RunRecord,
    written: Result<(), JournalError>,
) -> Result<Exit, Stop> {
    let folder = writer.folder().to_owned();
    let timed = if args.timings { print(|out| timings::write(out, run)) } else { Ok(()) };
    writer.check_folder()?;
    // The writer still holds the folder's lock, so no other run can start under the reports.
    let runs = Runs::open(slice::from_ref(&folder)).map_err(Stop::from);
    let reported = runs.and_then(|runs| reporter.write(&runs, &folder, true));
    writer.check_folder()?;
    let Err(error) = written else { return timed.and(reported) };
    let cause = format!("{error}: once there is room, `convspec resume` finishes the run");
    match reported {
        Ok(Exit::Failures) => Err(Stop::new(Exit::Failures, cause)),
        _ => Err(Stop::machine(cause)),
    }
}

impl From<JournalError> for Stop {
    fn from(error: JournalError) -> Self {
        Self::new(if error.is_machine() { Exit::Machine } else { Exit::Usage }, error)
    }
}

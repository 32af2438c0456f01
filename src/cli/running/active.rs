//! One start of a run, new or resumed: from a folder and a pool to the reports.

use std::{path::PathBuf, slice, time::Instant};

use super::{
    args::StartArgs,
    devices::{announce, one_model},
    folder,
    plan::Plan,
    progress::Display,
    signals::Interrupt,
    timings,
    tuning::Tuning,
    watch::Watch,
};
use crate::{
    cli::{
        exit::{Exit, Stop, print, say, shown},
        reporting::Reporter,
    },
    compiler::JobGraph,
    journal::{Ending, JournalError, JournalWriter, RunRecord},
    outcome::Work,
    plumbing::counted,
    report::Runs,
    runner::{DeviceChoice, Journaling, Pool, Remaining},
};

/// What runs and hunts both have once their folder is theirs.
pub(crate) struct Active {
    pub args: StartArgs,
    pub started: Instant,
    pub plan: Plan,
    pub reporter: Reporter,
    pub writer: JournalWriter,
    pub run: RunRecord,
    pub interrupt: Interrupt,
}

impl Active {
    /// Starts the workers of new work, and claims its folder.
    pub fn begin(
        (args, started): (StartArgs, Instant),
        mut plan: Plan,
        reporter: Reporter,
        out: Option<PathBuf>,
    ) -> Result<(Self, Pool), Stop> {
        let pool = Pool::start_for(&plan.pool, plan.run.work).inspect(announce)?;
        if plan.run.work == Work::Hunt {
            one_model(&pool, None)?;
        }
        if pool.fallback().is_some() {
            // A GPU that appears later must not make `resume` refuse.
            plan.pool.devices = DeviceChoice::Cpu(1);
        }
        let mut run = pool.new_run(&plan.run, plan.fingerprint.clone());
        run.cudnn_named = Some(plan.pool.cudnn.is_some());
        let interrupt = Interrupt::watch().map_err(Stop::machine)?;
        let writer = JournalWriter::claim(&out.map_or_else(folder::create, Ok)?)?;
        reporter.keep_in(writer.folder())?;
        Ok((Self { args, started, plan, reporter, writer, run, interrupt }, pool))
    }

    /// Runs what remains, and writes the reports. With nothing to run it needs no pool.
    pub(super) fn run(
        self,
        graph: JobGraph,
        remaining: Remaining,
        mut pool: Option<Pool>,
    ) -> Result<Exit, Stop> {
        let Self { ref args, started, plan, mut reporter, mut writer, run, ref interrupt } = self;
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
        let journaling = Journaling::new(
            &graph,
            &mut writer,
            run,
            remaining,
            started,
            (&mut watch, &reporter.known),
        );
        let (run, written) = match &mut pool {
            Some(pool) => journaling.run(pool, options),
            None => journaling.end(Ending::Finished, &[]),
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

//! One start of a run, new or resumed: from a folder and a pool to the reports.

use std::{path::PathBuf, slice, time::Instant};

use super::{
    args::StartArgs,
    cure::try_errata,
    devices::{announce, one_model},
    folder,
    plan::Plan,
    progress::Display,
    signals::Interrupt,
    timings,
    tuning::Tuning,
    watch::{Watch, is_recorded},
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
    runner::{Demand, DeviceChoice, Journaling, Pool, Remaining},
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
        demand: Demand,
    ) -> Result<(Self, Pool), Stop> {
        let pool = Pool::start_for(&plan.pool, demand).inspect(announce)?;
        if plan.run.work == Work::Hunt {
            one_model(&pool, None)?;
        }
        if pool.fallback().is_some() {
            // A GPU that appears later must not make `resume` refuse.
            plan.pool.devices = DeviceChoice::Cpu(1);
        }
        let mut run = pool.new_run(&plan.run, plan.fingerprint.clone());
        // What follows `--` in `verify` is the user's program, whose arguments may hold secrets.
        if run.command.get(1).is_some_and(|word| word == "verify") {
            run.command = run.command.into_iter().take_while(|word| word != "--").collect();
        }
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
        let is_resumed = remaining.records() < remaining.total();
        let mut watch = Watch {
            recorded: remaining.cases().filter(|&case| is_recorded(&graph, case)).count(),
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
        let (mut run, written) = match &mut pool {
            Some(pool) => journaling.run(pool, options),
            None => journaling.end(Ending::Finished, &[]),
        };
        let has_failures = watch.failed > 0 || is_resumed;
        drop(watch);
        drop(graph);
        let is_whole =
            written.is_ok() && run.ending == Some(Ending::Finished) && options.work == Work::Check;
        if let Some(pool) =
            pool.as_mut().filter(|_| has_failures && is_whole && run.cudnn().is_some())
        {
            let deadline = args.max_time.and_then(|limit| started.checked_add(limit));
            // The verdict does not depend on it, so the reports are written all the same.
            if let Err(stop) = try_errata((&writer, &mut run), (pool, options), deadline, interrupt)
            {
                say(stop.text);
            }
        }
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

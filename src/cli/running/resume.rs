//! Going on with a run that was stopped.

use std::{collections::BTreeSet, path::PathBuf, slice, time::Instant};

use super::{
    DeviceArgs,
    active::Active,
    args::StartArgs,
    devices::{announce, one_model, warn},
    folder,
    hunting::BudgetArgs,
    overwriting,
    plan::Plan,
    preflight,
    signals::Interrupt,
};
use crate::{
    cli::{
        exit::{Exit, Stop},
        reporting::KnownArgs,
    },
    compiler::{self, printable},
    framework::errata::ErrataFile,
    hunt::{self, kept_in},
    journal::{JournalWriter, RunRecord},
    outcome::Work,
    runner::{self, Demand, Pool, Remaining},
};

#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "\
Examples:
  convspec resume reports/latest
  convspec resume night --device gpu:0,1 --max-time 2h

The exit codes are those of `convspec run`.")]
pub(crate) struct ResumeArgs {
    /// The run's folder. Its devices and limits are used again unless others are given
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    budget: BudgetArgs,

    #[command(flatten)]
    devices: DeviceArgs,

    #[command(flatten)]
    known: KnownArgs,
}

pub(crate) fn resume(args: ResumeArgs) -> Result<Exit, Stop> {
    let started = Instant::now();
    let folder = folder::pinned(args.folder.clone());
    let refuse =
        |cause: String| Stop::usage(format!("{} cannot be resumed: {cause}", folder.display()));

    let (writer, journal) = JournalWriter::reopen(&folder)?;
    let mut plan: Plan = journal.plan()?;
    plan.reports.known = args.known;
    plan.pool = args.devices.over(plan.pool);
    let reporter = plan.reports.load(slice::from_ref(&folder))?;
    let known = reporter.known.clone();
    let mut run = journal.run.clone();
    let now = RunRecord { environment: runner::environment(), ..run.clone() };
    if !now.switches().eq(run.switches()) {
        let [then, now] = [&run, &now].map(|it| {
            let all = it.switches().map(|(name, value)| format!("{name}={value}"));
            all.reduce(|all, one| format!("{all} {one}"))
                .unwrap_or("none of NVIDIA's variables".to_owned())
        });
        return Err(refuse(printable(&format!("it ran with {then}, and now has {now}"))));
    }
    let mut start_pool = |plan: &Plan, demand: Demand| {
        let mut pool = Pool::start_for(&plan.pool, demand)?;
        if run.work == Work::Hunt {
            one_model(&pool, Some(&run))?;
        }
        pool.succeed(&run).map_err(refuse)?;
        announce(&pool);
        note_environment(&mut run);
        Ok::<_, Stop>(pool)
    };
    let activate = |plan: Plan, run| {
        if plan.reports.known.is_given() {
            reporter.keep_in(&folder)?;
        }
        let interrupt = Interrupt::watch().map_err(Stop::machine)?;
        Ok::<_, Stop>(Active {
            args: args.start.clone(),
            started,
            plan,
            reporter,
            writer,
            run,
            interrupt,
        })
    };
    if journal.run.work == Work::Hunt {
        let (space, mut findings) = (hunt::read(&plan.program)?.0, kept_in(&journal)?);
        let cases = args.budget.cases(&args.start, findings.totals.record.only_rechecks)?;
        findings.known.carry(&known, &findings.found);
        let pool = start_pool(&plan, hunt::demand(&space, &findings))?;
        return activate(plan, run)?.hunt(space, findings, cases, pool);
    } else if args.budget.cases.is_some() {
        return Err(refuse("--cases is for a hunt, and this is a run".to_owned()));
    }
    let graph = compiler::compile(&plan.program)?;
    if !plan.fits(&graph) {
        let (then, now) = (compiler::printable(&journal.run.convspec), env!("CARGO_PKG_VERSION"));
        return Err(refuse(format!(
            "its cases changed: the specs in its plan.json no longer compile to those that it \
             started with (convspec {then} then, {now} now)"
        )));
    }
    plan.check_selected(&graph, &journal)?;
    plan.follow(&journal);
    // The plans of 06d4404 lack it.
    plan.run.skips_compiled = journal.run.skips_compiled;
    plan.run.errata = ErrataFile::from_environment().map_err(Stop::usage)?;
    let remaining = Remaining::read(&graph, &journal)?;
    let mut pool = None;
    if remaining.records() > 0 {
        preflight::check(&plan, &graph, Some(&folder))?;
        pool = Some(start_pool(
            &plan,
            Demand::of(plan.run.work, remaining.cases().map(|id| &graph.cases[id.0 as usize])),
        )?);
    } else if let Some(path) = &plan.junit_copy {
        overwriting::check_file("--gtest_output", path, Some(&folder))?;
    }
    activate(plan, run)?.run(graph, remaining, pool)
}

/// The run's record keeps every variable that any of its starts had.
fn note_environment(run: &mut RunRecord) {
    let now = runner::environment();
    let names: BTreeSet<_> = now.keys().chain(run.environment.keys()).collect();
    for name in names.into_iter().filter(|&name| now.get(name) != run.environment.get(name)) {
        warn(&format!("{name} is not as it was earlier in this run, which may change results"));
    }
    run.environment.extend(now);
}

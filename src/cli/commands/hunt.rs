//! `convspec hunt`.

use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    cli::{
        exit::{Exit, Stop},
        headings,
        reporting::{KnownArgs, ReportArgs},
        running::{
            DeviceArgs,
            active::Active,
            args::{StartArgs, shard},
            hunting::BudgetArgs,
            overwriting,
            plan::Plan,
        },
        specs::SpecArgs,
    },
    compiler::Program,
    hunt::{self, Findings, keep_in},
    journal::{FORMAT_VERSION, HuntRecord, RunRecord, Shard},
    outcome::Work,
    plumbing::duration,
    runner::RunOptions,
};

#[derive(clap::Args)]
#[command(after_help = "\
The specs give the space to draw cases from. Without one, the built-in space does. A file of faults \
is rechecked: each is still there, narrowed, gone or not rechecked.

Examples:
  convspec hunt --max-time 5m
  convspec hunt --max-time 10h --known catalogue --known last-night --out night
  convspec hunt night/faults.conv --max-time 5m

Exit codes: 0 no new fault, 1 a new one, 2 bad arguments or spec, 3 the machine, \
4 nothing was checked, a crash was not traced or a fault not rechecked, 128 + the signal when interrupted.")]
#[command(mut_arg("max_time", |arg| arg.help("How long to hunt, such as 8h")))]
#[command(mut_arg("fail_fast", |arg| arg.help("Stop at the first new fault")))]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,

    /// The hunt's folder [default: a new one under reports/, to which reports/latest points]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// What the draws start from [default: the time, so that each night draws other cases]
    #[arg(long, value_name = "N", help_heading = headings::CASES)]
    seed: Option<u64>,

    /// Hunt as machine I of N, counting from 0; `convspec report` merges their folders
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = headings::CASES)]
    shard: Option<Shard>,

    /// The longest that one check may run, such as 30s, in place of the specs' `timeout`
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = headings::CHECKING)]
    timeout: Option<Duration>,

    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    budget: BudgetArgs,

    #[command(flatten)]
    known: KnownArgs,

    #[command(flatten)]
    devices: DeviceArgs,
}

/// All that can be refused is, before a folder is made.
pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let started = Instant::now();

    if let Some(out) = &args.out {
        overwriting::check_new_run(out, Work::Hunt, None)?;
    }
    let (program, gaps) = args.specs.program_or(hunt::built_in_space())?;
    let (space, rechecked) = hunt::read(&program)?;
    let cases = args.budget.cases(&args.start, rechecked.is_some())?;
    let reports = ReportArgs { known: args.known, ..ReportArgs::default() };
    let reporter = reports.load(&[])?;

    let now = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as u32);
    let seed = args.seed.unwrap_or_else(|| now().into());
    let mut findings = Findings::default();
    rechecked
        .iter()
        .chain([&reporter.known])
        .for_each(|it| findings.known.carry(it, &findings.found));
    let carried = findings.known.0.iter().map(|fault| fault.name.clone()).collect();
    findings.totals.record = HuntRecord {
        format_version: FORMAT_VERSION,
        seed,
        carried,
        only_rechecks: rechecked.is_some(),
        ..HuntRecord::default()
    };
    let plan = Plan {
        fingerprint: fingerprint(&program),
        program,
        pool: args.devices.options(),
        run: RunOptions { work: Work::Hunt, timeout: args.timeout, ..RunOptions::default() },
        reports,
        junit_copy: None,
        folder: None,
    };
    let (mut active, pool) = Active::begin(
        (args.start, started),
        plan,
        reporter,
        args.out,
        hunt::demand(&space, &findings),
    )?;
    active.run = RunRecord { shard: args.shard, gaps, allow_no_memory: true, ..active.run };
    // First, so that the folder is whole from the moment that it is a run's.
    keep_in(active.writer.folder(), &findings.totals, [&findings.found, &findings.known])?;
    active.writer.start(&active.run, [], &active.plan)?;
    active.hunt(space, findings, cases, pool)
}

/// Of the space, wherever its files lie.
fn fingerprint(program: &Program) -> String {
    let texts: Vec<_> = program.sources.iter().map(|source| &source.text).collect();
    let used: Vec<_> = program.used.values().collect();
    let all = serde_json::json!([texts, used, program.overrides, program.selection]);
    format!("{:016x}", xxh3_64(all.to_string().as_bytes()))
}

//! Starting a new run.

use std::time::Instant;

use super::{RunArgs, active::Active, bazel, failed_in, overwriting, plan::Plan, preflight};
use crate::{
    cli::{
        exit::{Exit, Stop},
        reporting::ReportArgs,
    },
    compiler,
    framework::errata::ErrataFile,
    journal::RunRecord,
    outcome::Work,
    plumbing::resolved,
    runner::{self, Demand, Remaining, RunOptions},
};

/// Does `work` on the cases that `args` select. All that can be refused is, before a folder is made.
pub(crate) fn run(mut args: RunArgs, work: Work) -> Result<Exit, Stop> {
    let started = Instant::now();
    bazel::apply(&mut args)?;
    args.gtest.apply(&mut args.specs, &mut args.devices);
    if let Some(out) = &args.out {
        overwriting::check_new_run(out, work, args.reports.baseline.as_deref())?;
    }
    let (program, mut gaps) = args.specs.program_and_gaps()?;
    let graph = compiler::compile(&program)?;
    gaps.extend(graph.gaps.clone());
    let reporter = args.reports.load(&[])?;

    let mut entries: Vec<_> = (0..graph.entries.len() as u32).collect();
    let whole_fingerprint = runner::fingerprint(&graph, entries.iter().copied());
    let mut fingerprint = whole_fingerprint.clone();
    if let Some(earlier) = &args.failed_in {
        // What an import leaves out never ran, so it is not among the failures that are asked for.
        (entries, gaps) = failed_in::select(&program, &graph, earlier)?;
        fingerprint = runner::fingerprint(&graph, entries.iter().copied());
    }
    if let Some(shard) = args.shard {
        entries = runner::shard(&graph, entries, shard);
    }

    let mut pool_options = args.devices.options();
    if work == Work::Floor {
        pool_options.threads.get_or_insert(1);
    }
    let plan = Plan {
        program,
        fingerprint: whole_fingerprint,
        pool: pool_options,
        run: RunOptions {
            work,
            passes: args.passes,
            on: args.on,
            timeout: args.timeout,
            registry: args.registry,
            skips_compiled: args.skip_compiled,
            errata: ErrataFile::from_environment().map_err(Stop::usage)?,
        },
        // The folder keeps a copy of the baseline.
        reports: ReportArgs { baseline: None, ..args.reports },
        junit_copy: args.gtest.gtest_output,
        folder: args.out.as_deref().map(resolved).filter(|folder| folder.to_str().is_some()),
    };
    preflight::check(&plan, &graph, args.out.as_deref())?;
    let demand = Demand::of(
        work,
        entries.iter().map(|&at| &graph.cases[graph.entries[at as usize].case.0 as usize]),
    );
    let (mut active, pool) =
        Active::begin((args.start, started), plan, reporter, args.out, demand)?;
    let (shard, selected, allow_no_memory) =
        (args.shard, Some(entries.len() as u64), args.allow_no_memory);
    active.run = RunRecord { fingerprint, shard, selected, gaps, allow_no_memory, ..active.run };
    let selected = entries.iter().map(|&entry| runner::selected(&graph, entry));
    active.writer.start(&active.run, selected, &active.plan)?;
    let remaining = Remaining::all(&graph, &entries, &active.run);
    active.run(graph, remaining, Some(pool))
}

//! One start of a hunt, new or resumed: from a folder and a pool to the reports.

use std::{cell::Cell, time::Duration};

use indicatif::ProgressBar;
use itertools::Itertools;

use super::{
    active::{Active, conclude},
    args::StartArgs,
    devices::warn,
    progress::clock,
};
use crate::{
    cli::exit::{Exit, Stop, say},
    compiler::{Space, printable},
    hunt::{Findings, Folder, Hunt, Limits, News},
    plumbing::counted,
    runner::{Pool, RunSaver},
};

/// Without a terminal, lines of progress start this far apart, and spread out.
const FIRST_LINE: Duration = Duration::from_secs(5);
const RAREST_LINE: Duration = Duration::from_secs(600);

impl Active {
    /// Hunts until a limit is reached, and writes the reports.
    pub fn hunt(
        self,
        space: Space,
        findings: Findings,
        cases: Option<u64>,
        mut pool: Pool,
    ) -> Result<Exit, Stop> {
        let Self { ref args, started, plan, reporter, mut writer, run, interrupt } = self;
        let (time, seed) = (args.max_time, findings.totals.record.seed);
        let length = time.map(|time| humantime::format_duration(time).to_string());
        let length =
            length.into_iter().chain(cases.map(|cases| counted(cases, "case"))).join(" or ");
        let shown = printable(&writer.folder().to_string_lossy());
        let doing = if findings.totals.record.only_rechecks {
            "rechecking".to_owned()
        } else {
            format!("hunting for {length}")
        };
        say(format!("{doing} with --seed {seed}, into {shown}"));

        let (line, due) = (ProgressBar::new_spinner(), Cell::new(FIRST_LINE));
        let tell = |news: News<'_>| match news {
            News::Progress { cases, kernels, faults } => {
                let elapsed = started.elapsed();
                let counts = [counted(cases, "case"), counted(kernels, "kernel")].join(", ");
                let faults = counted(faults, "new fault");
                let text = format!("{counts}, {faults}, {}", clock(elapsed.as_secs_f64()));
                if !line.is_hidden() {
                    line.set_message(text);
                } else if elapsed >= due.get() {
                    due.set(elapsed + elapsed.min(RAREST_LINE));
                    say(text);
                }
            }
            News::Fault { name, summary, seconds } => {
                line.suspend(|| say(format!("at {}, {name}: {summary}", clock(seconds))));
            }
            News::Rechecked { name, fate, detail } => {
                line.suspend(|| say(printable(&format!("{name}: {fate}: {detail}"))))
            }
            News::Trouble(text) => line.suspend(|| warn(text)),
        };
        let worker = &pool.workers()[0];
        let folder = Folder::new(writer.folder(), &run, &worker.record.info);
        let signal = || interrupt.signal();
        let limits = Limits { started, time, cases, fail_fast: args.fail_fast, signal: &signal };
        let saver = RunSaver::new(&mut writer, run, started);
        let hunt = Hunt::new((saver, folder), space, findings, pool.workers(), limits, &tell);
        let (run, written) = hunt.run(&mut pool, &plan.run);
        line.finish_and_clear();
        let _ending_workers = pool.close();
        conclude(args, &reporter, &writer, &run, written)
    }
}

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct BudgetArgs {
    /// For a hunt: draw this many cases, and end once their failures are triaged
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub cases: Option<u64>,
}

impl BudgetArgs {
    /// A recheck has an end of its own.
    pub fn cases(&self, args: &StartArgs, only_rechecks: bool) -> Result<Option<u64>, Stop> {
        let cause =
            "a hunt has no end of its own: give it --max-time, such as --max-time 8h, or --cases";
        (only_rechecks || self.cases.is_some() || args.max_time.is_some())
            .then_some(self.cases)
            .ok_or_else(|| Stop::usage(cause))
    }
}

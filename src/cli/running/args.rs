//! The arguments of a new run.

use std::{path::PathBuf, time::Duration};

use super::{DeviceArgs, devices::absolute, gtest::GtestArgs};
use crate::{
    cli::{headings, reporting::ReportArgs, specs::SpecArgs},
    journal::{Repetition, Shard},
    oracle::Passes,
    plumbing::duration,
};

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub specs: SpecArgs,

    /// The run's folder [default: a new one under reports/, to which reports/latest points]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Run part I of N, counting from 0; `convspec report` merges the parts
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = headings::CASES)]
    pub shard: Option<Shard>,

    /// Run only the cases that failed in this run's folder
    #[arg(long, value_name = "DIR", help_heading = headings::CASES)]
    pub failed_in: Option<PathBuf>,

    /// Some of exact (is it wrong?), real (is it imprecise?) and extreme (are NaN and overflow passed on?)
    #[arg(long, value_name = "PASSES", default_value_t = Passes::All, value_parser = Passes::from_list, help_heading = headings::CHECKING)]
    pub passes: Passes,

    /// Run each case once on any device, once on each-model of GPU, or once on each-device
    #[arg(long, value_name = "WHERE", default_value_t = Repetition::Any, help_heading = headings::CHECKING)]
    pub on: Repetition,

    /// The longest that one check may run, such as 30s, in place of the specs' `timeout`
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = headings::CHECKING)]
    pub timeout: Option<Duration>,

    /// Count the run as complete although some cases do not fit the memory limit
    #[arg(long, help_heading = headings::RESOURCES)]
    pub allow_no_memory: bool,

    /// Leave out the engines that compile at run time, which take a second or so in every case
    #[arg(long, help_heading = headings::CHECKING)]
    pub skip_compiled: bool,

    /// The algorithm registry, in place of the default one
    #[arg(long, value_name = "FILE", value_parser = absolute, help_heading = headings::CHECKING)]
    pub registry: Option<PathBuf>,

    #[command(flatten)]
    pub start: StartArgs,

    #[command(flatten)]
    pub reports: ReportArgs,

    #[command(flatten)]
    pub devices: DeviceArgs,

    #[command(flatten)]
    pub gtest: GtestArgs,
}

/// What holds for one start of a run, and is not kept for the next.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct StartArgs {
    /// Stop after this long, such as 8h, and write the reports; `convspec resume` does the rest
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,

    /// Stop at the first failure that is not expected by the spec, the baseline or --known
    #[arg(long, help_heading = headings::CI)]
    pub fail_fast: bool,

    /// Print where the time went
    #[arg(long, help_heading = headings::CI)]
    pub timings: bool,
}

pub(crate) fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text
        .split_once('/')
        .and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
    match numbers {
        Some((index, total)) if index < total => Ok(Shard { index, total }),
        Some((_, 0)) => Err("there must be at least one shard".to_owned()),
        Some((_, total)) => {
            Err(format!("shards count from 0, so the last is {}/{total}", total - 1))
        }
        None => Err("a shard is written I/N, as in 0/8".to_owned()),
    }
}

//! `convspec shrink`.

use std::{
    slice,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        failures::FailureArgs,
        running::{DeviceArgs, devices::start_pool, plan::Plan, signals::Interrupt},
    },
    compiler::{self, CaseNode, printable},
    conv::Selector,
    journal::Ending,
    outcome::{Check, DeviceInfo, Work},
    plumbing::duration,
    runner::{Demand, PoolOptions, RunOptions},
    shrink::{Failure, Failures, Shrinker, Shrunk},
};

/// Longer budgets would not fit a clock, and mean no limit.
const LONGEST: Duration = Duration::from_secs(1 << 32);

#[derive(clap::Args)]
#[command(after_help = "\
A folder's devices, cuDNN, passes and timeout are used unless others are given.

Examples:
  convspec shrink reports/latest > small.conv
  convspec shrink -e 'dir=wgrad input=20000x384x1 filter=384x384x1 algo=algo_1' --max-time 2m")]
pub(crate) struct Args {
    #[command(flatten)]
    failures: FailureArgs,

    /// Take only the folder's failures of this algorithm or engine, or of `legacy` or `graph`
    #[arg(long, value_name = "ALGO", conflicts_with = "case")]
    algo: Option<Selector>,

    /// Shrink every failing check, not just the cheapest of each engine and status
    #[arg(long)]
    all: bool,

    /// Stop after this long, which the failures share, and print what has been found
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10m")]
    max_time: Duration,

    /// The longest that one check may run; a short one makes a hang quick to shrink
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    devices: DeviceArgs,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let deadline = Instant::now() + args.max_time.min(LONGEST);
    let mut failures = Failures::new(args.all);
    let given = args.failures.case.as_deref().map(compiler::parse_case).transpose()?;
    let given = given.map(|node| candidate(node, args.timeout));
    let (mut pool_options, mut options) = (PoolOptions::default(), RunOptions::default());
    let (mut earlier, mut demand) = (Vec::new(), Demand::of(Work::Check, &given));
    if let Some(journal) = args.failures.journal()? {
        let plan: Plan = journal.plan()?;
        (pool_options, options.passes) = (plan.pool, plan.run.passes);
        args.failures.each_failed(&journal, |node, records| {
            let mut checks: Vec<_> = records.into_iter().flat_map(|record| record.checks).collect();
            checks.retain(|check| args.algo.as_ref().is_none_or(|algo| algo.names(&check.algo)));
            failures.offer(&candidate(node, args.timeout.or(plan.run.timeout)), &checks);
        })?;
        if failures.seen == 0 {
            exit::say("nothing to shrink: none of these cases failed");
            return Ok(Exit::Incomplete);
        }
        demand = demand.at_least(
            journal.run.devices.iter().map(|it| it.memory.peak).max().unwrap_or_default(),
        );
        earlier = journal.run.devices.iter().map(|device| identity(&device.info)).collect();
    }

    let mut pool = start_pool(&args.devices.over(pool_options), demand)?;
    let device = identity(&pool.workers()[0].record.info);
    if !earlier.is_empty() && !earlier.contains(&device) {
        exit::say(format!("warning: the run was on {}, whose engines may differ", earlier[0]));
    }
    let interrupt = Interrupt::watch().map_err(Stop::machine)?;
    let signal = || interrupt.signal();
    let ending = Ending::Finished;
    let mut shrinker = Shrinker { pool: &mut pool, options, deadline, signal: &signal, ending };
    if let Some(given) = given {
        let Some(checks) = shrinker.check(slice::from_ref(&given)).remove(0) else {
            exit::say("nothing to shrink: the case was stopped before it had a result");
            return stopped(&shrinker).unwrap_or(Ok(Exit::Incomplete));
        };
        failures.offer(&given, &checks);
        if failures.seen == 0 {
            exit::say(format!("nothing to shrink: the case's status is {}", Check::worst(&checks)));
            return Ok(Exit::Incomplete);
        }
    }
    shrink_each(&mut shrinker, failures, &device)
}

/// The timeout becomes a setting, so that the printed case holds it.
fn candidate(mut node: CaseNode, timeout: Option<Duration>) -> CaseNode {
    Arc::make_mut(&mut node.settings).timeout = timeout.or(node.settings.timeout);
    node
}

/// The model and the cuDNN, on which engines' numbers depend.
fn identity(info: &DeviceInfo) -> String {
    let cudnn = info.cudnn().map(|version| format!(" with cuDNN {version}"));
    printable(&info.model) + &cudnn.unwrap_or_default()
}

fn shrink_each(
    shrinker: &mut Shrinker<'_>,
    failures: Failures,
    device: &str,
) -> Result<Exit, Stop> {
    let seen = failures.seen;
    let failures = failures.into_vec();
    exit::say(format!("shrinking {} of {seen} failing checks", failures.len()));
    let mut exit = Exit::Success;
    for (position, failure) in failures.iter().enumerate() {
        let Failure { start, algo, status, .. } = failure;
        let left = shrinker.deadline.saturating_duration_since(Instant::now());
        let started = Instant::now();
        let result = shrinker.shrink(failure, left.div_f64((failures.len() - position) as f64));
        if !result.as_ref().is_ok_and(|shrunk| shrunk.finished) {
            exit = Exit::Incomplete;
        }
        let news = match &result {
            Ok(shrunk) => {
                let text = written(position + 1, failure, shrunk, device);
                exit::print(|out| out.write_all(text.as_bytes()))?;
                let early = if shrunk.finished { "" } else { ", and stopped early" };
                let seconds = started.elapsed().as_secs_f64();
                format!("tried {} cases in {seconds:.1} s{early}", shrunk.tried)
            }
            Err(Some(answer)) => {
                format!("does not recur: it {}", answer.told(format!("on {start}")))
            }
            Err(None) => format!("stopped before it had recurred on {start}"),
        };
        exit::say(format!("{status} in {algo}: {news}"));
        if let Some(ended) = stopped(shrinker) {
            return ended;
        }
    }
    Ok(exit)
}

/// How the command ends, if the shrinker cannot go on.
fn stopped(shrinker: &Shrinker<'_>) -> Option<Result<Exit, Stop>> {
    match shrinker.ending {
        Ending::Signal(signal) => Some(Ok(Exit::Signal(signal))),
        Ending::NoDevices => {
            let mut workers = shrinker.pool.workers().iter();
            let reason = workers.find_map(|worker| worker.record.retired.as_deref());
            let reason = printable(reason.unwrap_or_default());
            Some(Err(Stop::machine(format!("no device is left: {reason}"))))
        }
        _ => None,
    }
}

/// A test with the case on one line, under comments that say what was found.
fn written(number: usize, failure: &Failure, shrunk: &Shrunk, device: &str) -> String {
    let Failure { start, algo, status, .. } = failure;
    let mut text = format!("# {status} in {algo} on {device}, shrunk from\n#   {start}\n");
    text.extend(shrunk.edges.iter().map(|edge| format!("# {edge}\n")));
    if !shrunk.finished {
        text += "# The search was stopped early: there may be a smaller case, and more edges.\n";
    } else if shrunk.edges.is_empty() {
        text += "# There is no edge: no size or setting was seen to matter.\n";
    }
    text + &format!("test shrunk_{number} {{\n  {}\n}}\n\n", shrunk.smallest)
}

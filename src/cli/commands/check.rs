//! `convspec check`: what a set of specs comes to.

use std::{collections::BTreeMap, io, ops::Add};

use serde::Serialize;

use crate::{
    checker::least_memory,
    cli::{
        exit::{self, Exit, Stop},
        specs::SpecArgs,
    },
    compiler::{Entry, JobGraph, printable},
    conv::{Bytes, estimate::Estimate},
    plumbing::{counted, roughly},
    runner::MemoryLimit,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec check resnet50
  convspec check sweep.conv --set 'batch = 1 | 256'
  convspec check nightly --gpus 8 --format json")]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,

    /// Estimate the time for this many GPUs, each with 12 cores
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    gpus: u32,

    /// Estimate the time of a run with this flag
    #[arg(long)]
    skip_compiled: bool,

    /// Warn of the cases that need more than this, such as 4096MiB
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    memory_limit: Option<MemoryLimit>,
    /// How to print the figures
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A few lines, and one for each of several tests
    Text,
    /// One object
    Json,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let graph = args.specs.graph()?;
    let size = Size::of(&graph, &args);
    if let Some(MemoryLimit::Fixed(cap)) = args.memory_limit {
        let needs =
            graph.cases.iter().map(|node| least_memory(&node.case)).filter(|&need| need > cap);
        if let (count, Some(most)) = (needs.clone().count(), needs.max()) {
            exit::say(format_args!(
                "warning: {} would not fit in {cap}: the largest needs {most}, and its workspace",
                counted(count, "case")
            ));
        }
    }
    exit::print(|out| match args.format {
        Format::Text => size.write(out),
        Format::Json => writeln!(out, "{}", serde_json::to_string(&size)?),
    })?;
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct Size<'a> {
    cases: usize,
    distinct_cases: usize,
    dropped: &'a BTreeMap<&'static str, u64>,
    jobs: usize,
    references: usize,
    flops: f64,
    memory: Bytes,
    gpus: u32,
    seconds: f64,
    gpu_seconds: f64,
    host_seconds: f64,
    tests: Vec<TestSize<'a>>,
}

#[derive(Serialize)]
struct TestSize<'a> {
    class: &'a str,
    cases: usize,
    /// If it ran by itself.
    seconds: f64,
}

impl<'a> Size<'a> {
    fn of(graph: &'a JobGraph, args: &Args) -> Self {
        let estimate = |case: usize| {
            let node = &graph.cases[case];
            Estimate::of(&node.case, &node.settings, args.skip_compiled)
        };
        let mut tests: Vec<_> = (graph.tests.iter())
            .map(|test| TestSize { class: &test.class, cases: 0, seconds: 0.0 })
            .collect();
        for entries in graph.entries.chunk_by(|a, b| a.test == b.test) {
            let own = entries.iter().map(|entry: &Entry| estimate(entry.case.0 as usize));
            let test = &mut tests[entries[0].test as usize];
            (test.cases, test.seconds) =
                (entries.len(), own.fold(Estimate::default(), Add::add).seconds(args.gpus));
        }
        let whole: Estimate =
            (0..graph.cases.len()).map(estimate).fold(Estimate::default(), Add::add);
        Self {
            cases: graph.entries.len(),
            distinct_cases: graph.cases.len(),
            dropped: &graph.dropped,
            jobs: graph.jobs.len(),
            references: graph.jobs.iter().map(|job| graph.references(job).count()).sum(),
            flops: graph.cases.iter().map(|node| node.case.geometry.flops()).sum(),
            memory: graph
                .cases
                .iter()
                .map(|node| node.case.estimated_memory())
                .max()
                .unwrap_or_default(),
            gpus: args.gpus,
            seconds: whole.seconds(args.gpus),
            gpu_seconds: whole.device,
            host_seconds: whole.host,
            tests,
        }
    }

    fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        write!(out, "{} in {}", counted(self.cases, "case"), counted(self.tests.len(), "test"))?;
        if self.distinct_cases < self.cases {
            write!(out, " ({} distinct)", self.distinct_cases)?;
        }
        writeln!(out)?;
        for test in self.tests.iter().filter(|_| self.tests.len() > 1) {
            let (cases, time) = (counted(test.cases, "case"), roughly(test.seconds));
            writeln!(out, "  {cases:>15} {time:>10}  {}", printable(test.class))?;
        }
        writeln!(out, "{} dropped", counted(self.dropped.values().sum::<u64>(), "combination"))?;
        for (cause, count) in self.dropped {
            writeln!(out, "  {count}: {cause}")?;
        }
        let (jobs, references) = (counted(self.jobs, "job"), counted(self.references, "reference"));
        writeln!(out, "{jobs}, with {references}")?;
        writeln!(out, "{}FLOPs to run each case once", with_prefix(self.flops))?;
        writeln!(out, "{} of peak memory, without workspace", self.memory)?;
        match self.gpus {
            1 => writeln!(out, "about {} on one H100", roughly(self.seconds)),
            gpus => writeln!(out, "about {} on {gpus} H100s", roughly(self.seconds)),
        }
    }
}

/// `1.5 G`, ready for a unit.
fn with_prefix(amount: f64) -> String {
    let prefixes = [("E", 1e18), ("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)];
    match prefixes.into_iter().find(|&(_, size)| amount >= size) {
        Some((prefix, size)) => format!("{:.1} {prefix}", amount / size),
        None => format!("{amount} "),
    }
}

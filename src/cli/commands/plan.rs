//! `convspec plan`: the job graph, as data, reference and case nodes.

use std::io::{self, Write};

use serde::Serialize;

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        specs::SpecArgs,
    },
    compiler::{CaseNode, Job, JobGraph},
    conv::{Bytes, Direction, Mode},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec plan sweep.conv
  convspec plan sweep.conv --format dot | dot -Tsvg > graph.svg")]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,

    /// How to print the graph
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// An indented tree
    Text,
    /// One object, with a list of jobs
    Json,
    /// For Graphviz
    Dot,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let graph = args.specs.graph()?;
    let mut classes = vec![Vec::new(); graph.cases.len()];
    for entry in &graph.entries {
        classes[entry.case.0 as usize].push(graph.tests[entry.test as usize].class.as_str());
    }
    let mut jobs =
        graph.jobs.iter().enumerate().map(|(id, job)| JobNode::new(id, job, &graph, &classes));
    exit::print(|out| match args.format {
        Format::Text => jobs.try_for_each(|job| job.text(out)),
        Format::Json => {
            write!(out, "{{\"jobs\":[")?;
            for job in jobs {
                let separator = if job.id == 0 { "" } else { "," };
                write!(out, "{separator}\n{}", serde_json::to_string(&job)?)?;
            }
            writeln!(out, "\n]}}")
        }
        Format::Dot => {
            writeln!(out, "digraph plan {{\n  rankdir=LR;\n  node [shape=box];")?;
            jobs.try_for_each(|job| job.dot(out))?;
            writeln!(out, "}}")
        }
    })?;
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct JobNode<'a> {
    id: usize,
    seconds: f64,
    memory: Bytes,
    /// The operands.
    data: String,
    references: Vec<Reference<'a>>,
}

#[derive(Serialize)]
struct Reference<'a> {
    dir: Direction,
    mode: Mode,
    cases: Vec<Leaf<'a>>,
}

#[derive(Serialize)]
struct Leaf<'a> {
    id: u32,
    name: String,
    /// The run settings that are not at their defaults.
    settings: String,
    classes: &'a [&'a str],
}

impl<'a> JobNode<'a> {
    fn new(id: usize, job: &Job, graph: &JobGraph, classes: &'a [Vec<&'a str>]) -> Self {
        let node = |id: u32| &graph.cases[id as usize];
        let leaf = |id| Leaf {
            id,
            name: node(id).case.to_string(),
            settings: node(id).settings.to_string().trim_start().to_owned(),
            classes: &classes[id as usize],
        };
        let reference = |cases: std::ops::Range<u32>| {
            let first = &node(cases.start).case;
            Reference { dir: first.direction, mode: first.mode, cases: cases.map(leaf).collect() }
        };
        let key = node(job.cases.start).case.data_key();
        let [first, second] = key
            .operands
            .map(|(role, data_type)| format!("{role} {} {data_type}", key.geometry.shape(role)));
        let [low, high] = key.values;
        Self {
            id,
            seconds: nodes(graph, job).map(CaseNode::cost).sum(),
            memory: nodes(graph, job)
                .map(|node| node.case.estimated_memory())
                .max()
                .unwrap_or_default(),
            data: format!("{first}, {second}, values {low}..{high}, seed {}", key.seed),
            references: graph.references(job).map(reference).collect(),
        }
    }

    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "job {}: about {:.3} s, {}", self.id, self.seconds, self.memory)?;
        writeln!(out, "  data {}", self.data)?;
        for Reference { dir, mode, cases } in &self.references {
            writeln!(out, "    reference {dir} {mode}")?;
            for case in cases {
                writeln!(out, "      case {}  ({})", case.line(), case.classes.join(", "))?;
            }
        }
        Ok(())
    }

    /// Labels hold only settings, so none has a character that DOT would need escaped.
    fn dot(&self, out: &mut dyn Write) -> io::Result<()> {
        let data = format!("data{}", self.id);
        writeln!(out, "  {data} [shape=cylinder, label=\"data\\n{}\"];", self.data)?;
        for Reference { dir, mode, cases } in &self.references {
            let reference = format!("reference{}_{dir}_{mode}", self.id);
            writeln!(out, "  {reference} [shape=ellipse, label=\"reference\\n{dir} {mode}\"];")?;
            writeln!(out, "  {data} -> {reference};")?;
            for case in cases {
                writeln!(out, "  case{} [label=\"{}\"];", case.id, case.line())?;
                writeln!(out, "  {reference} -> case{};", case.id)?;
            }
        }
        Ok(())
    }
}

impl Leaf<'_> {
    fn line(&self) -> String {
        format!("{} {}", self.name, self.settings).trim_end().to_owned()
    }
}

fn nodes<'a>(graph: &'a JobGraph, job: &Job) -> impl Iterator<Item = &'a CaseNode> {
    job.cases.clone().map(|case| &graph.cases[case as usize])
}

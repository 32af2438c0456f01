//! `convspec list`: one line for each case.

use serde::Serialize;

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        specs::SpecArgs,
    },
    conv::{
        Axis, Case, DataType, Direction, Layout, Math, Mode, Probe, Real, Role, Shape,
        fusion::Fusion,
    },
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec list sweep.conv --filter 'type=f16'
  convspec list -e 'input=1x3x9x9 filter=4x3x3x3 stride=1..3' --format json")]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,

    /// How to print each case
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Its class, a tab and its name
    Text,
    /// An object with its settings
    Json,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let graph = args.specs.graph()?;
    exit::print(|out| {
        graph.entries.iter().try_for_each(|entry| {
            let class = &graph.tests[entry.test as usize].class;
            let case = &graph.cases[entry.case.0 as usize].case;
            match args.format {
                Format::Text => writeln!(out, "{class}\t{case}"),
                Format::Json => {
                    writeln!(out, "{}", serde_json::to_string(&Line::new(class, case))?)
                }
            }
        })
    })?;
    Ok(Exit::Success)
}

/// `type` and `layout` are the input's, as in the name.
#[derive(Serialize)]
struct Line<'a> {
    class: &'a str,
    name: String,
    dir: Direction,
    r#type: DataType,
    compute: DataType,
    math: Math,
    layout: Layout,
    mode: Mode,
    groups: u64,
    alpha: Real,
    beta: Real,
    #[serde(flatten)]
    fusion: Fusion,
    input: Shape,
    filter: Shape,
    output: Shape,
    stride: Vec<i64>,
    pad: Vec<i64>,
    pad_end: Vec<i64>,
    dilation: Vec<i64>,
    seed: u64,
    probe: Option<Probe>,
}

impl<'a> Line<'a> {
    fn new(class: &'a str, case: &Case) -> Self {
        let per_axis = |of: fn(&Axis) -> i64| case.geometry.axes().iter().map(of).collect();
        Self {
            class,
            name: case.to_string(),
            dir: case.direction,
            r#type: case.input.data_type,
            compute: case.compute,
            math: case.math,
            layout: case.input.layout,
            mode: case.mode,
            groups: case.geometry.groups,
            alpha: case.alpha,
            beta: case.beta,
            fusion: case.fusion,
            input: case.shape(Role::Input),
            filter: case.shape(Role::Filter),
            output: case.shape(Role::Output),
            stride: per_axis(|axis| axis.stride.into()),
            pad: per_axis(|axis| axis.pad.into()),
            pad_end: per_axis(|axis| axis.pad_end.into()),
            dilation: per_axis(|axis| axis.dilation.into()),
            seed: case.seed,
            probe: case.probe,
        }
    }
}

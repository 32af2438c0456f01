//! `convspec dump`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use npyz::WriterBuilder;

use crate::{
    checker::{Checker, Dumped, Peers},
    cli::{
        exit::{Exit, Stop, print, say},
        running::DeviceArgs,
        specs::SpecArgs,
    },
    conv::{Case, Keyword, Real, TensorName},
    device::{Device, DeviceRequest},
    oracle::{Data, Pass},
    outcome::Work,
    plumbing::{remove_if_present, replace_file},
    runner::{Demand, DeviceChoice, PoolOptions, allot},
};

#[derive(clap::Args)]
#[command(after_help = "\
Writes x.npy, w.npy and y.npy as f64, in N, C, spatial order: the pass's two operands, and the \
reference with alpha and beta applied. With beta, prior.npy is what the result's buffer held. A fused \
case adds scale.npy, z.npy and bias.npy as it has them, and its result has the fused steps applied. \
Several cases get a numbered folder each. The device is `auto` unless one is named.

Examples:
  convspec dump -e 'input=1x1x4x4 filter=1x1x3x3'
  convspec dump -e 'dir=dgrad input=2x8x9x9 filter=4x8x3x3 beta=1' --out tensors")]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,

    /// The folder to write to; without it the tensors are printed
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Whose data: exact, real or extreme
    #[arg(long, value_name = "PASS", default_value_t = Pass::Real)]
    pass: Pass,

    #[command(flatten)]
    devices: DeviceArgs,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let graph = args.specs.graph()?;
    let options = args.devices.over(PoolOptions {
        devices: DeviceChoice::Auto,
        threads: Some(1),
        ..Default::default()
    });
    let chosen =
        allot(&options, &Demand::of(Work::Check, &graph.cases[..]))?.workers.swap_remove(0).record;
    let (kind, memory_limit) = (chosen.info.kind, chosen.memory_limit);
    let device = Device::open(&DeviceRequest {
        kind,
        memory_limit,
        cudnn: options.cudnn,
        plants: Vec::new(),
    })?;
    let peers = Peers::new(1);
    let checker = Checker::new(&device, &peers)?;

    for (number, entry) in graph.entries.iter().enumerate() {
        let case = &graph.cases[entry.case.0 as usize].case;
        if args.pass == Pass::Extreme && Data::extreme_sets(case).is_empty() {
            say(format_args!(
                "note: {case} has no extreme data, so these are the exact pass's integers"
            ));
        }
        let dump = checker.dump(case, args.pass)?;
        let Some(out) = &args.out else {
            print(|out| show(out, case, &dump))?;
            continue;
        };
        let folder = if graph.entries.len() == 1 { out } else { &out.join(number.to_string()) };
        save(folder, case, &dump).map_err(Stop::writing(format!("to {}", folder.display())))?;
    }
    Ok(Exit::Success)
}

fn save(folder: &Path, case: &Case, dump: &[Dumped]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("case.conv"), format!("{case}\n"))?;
    // One left by another case would be taken for this one's.
    for name in TensorName::ALL.iter().map(|name| name.word()).chain(["prior"]) {
        remove_if_present(&folder.join(format!("{name}.npy")))?;
    }
    for Dumped { name, shape, values } in dump {
        replace_file(&folder.join(format!("{name}.npy")), |out| {
            let mut file =
                npyz::WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
            file.extend(values.iter().copied())?;
            file.finish()
        })?;
    }
    Ok(())
}

/// Each tensor with a line for each run along its last axis, after that run's coordinates.
fn show(out: &mut dyn Write, case: &Case, dump: &[Dumped]) -> io::Result<()> {
    writeln!(out, "# {case}")?;
    for Dumped { name, shape, values } in dump {
        writeln!(out, "{name} {shape}")?;
        let (leading, width) = (shape.len() - 1, shape[shape.len() - 1]);
        for (row, values) in (0..).zip(values.chunks(width as usize)) {
            write!(out, "  {:?}", &shape.coordinates(row * width)[..leading])?;
            values.iter().try_for_each(|&value| write!(out, " {}", Real(value)))?;
            writeln!(out)?;
        }
    }
    Ok(())
}

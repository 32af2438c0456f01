//! `convspec devices`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::{
    cli::{
        exit::{Exit, Stop, print},
        running::{absolute, describe_libraries},
    },
    compiler::printable,
    device,
    outcome::DeviceInfo,
    runner::{self, PoolOptions},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec devices
  convspec devices --cudnn /opt/cudnn/lib

The exit code is 3 where `--device gpu` could not run, or where this cuDNN lacks a part or a library \
that some of its engines need.")]
pub(crate) struct Args {
    /// The cuDNN to load, as a file or a folder, in place of the first that is found
    #[arg(long, value_name = "PATH", value_parser = absolute)]
    cudnn: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let listed = runner::list_gpus(&PoolOptions { cudnn: args.cudnn, ..PoolOptions::default() });
    let gpus = listed.as_deref().unwrap_or_default();
    print(|out| {
        gpus.iter().chain([&device::cpu_info()]).try_for_each(|info| describe(out, info))?;
        let libraries = gpus.iter().find_map(|gpu| gpu.libraries.as_ref());
        libraries.map_or(Ok(()), |libraries| writeln!(out, "{}", describe_libraries(libraries)))
    })?;
    match listed?.iter().all(|gpu| gpu.unusable.is_some()) {
        true => Err(Stop::machine("no GPU can be used now")),
        false => Ok(Exit::Success),
    }
}

fn describe(out: &mut dyn Write, info: &DeviceInfo) -> io::Result<()> {
    let label = info.kind.to_string();
    let sm = info.sm.map(|sm| format!(", sm_{sm}")).unwrap_or_default();
    let uuid = info.uuid.as_ref().map(|uuid| format!(", {uuid}")).unwrap_or_default();
    let (model, free, total) = (printable(&info.model), info.free_memory, info.total_memory);
    match &info.unusable {
        Some(cause) => {
            writeln!(out, "{label:<6} {model}{sm}{uuid}, cannot be used now: {}", printable(cause))
        }
        None => writeln!(out, "{label:<6} {model}{sm}, {free} free of {total}{uuid}"),
    }
}

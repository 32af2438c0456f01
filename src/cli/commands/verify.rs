//! `convspec verify`: `record`, `run` and `diff` put together.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use itertools::Itertools;

use super::{
    diff,
    record::{self, Written},
};
use crate::{
    cli::{
        exit::{Exit, Stop, say, shown},
        running::{self, DeviceArgs, RunArgs, folder, overwriting},
    },
    outcome::Work,
    runner::{self, DeviceChoice},
};

const SPEC_FILE: &str = "model.conv";
/// The folders of the two runs, with two of `--cudnn`.
const SIDES: [&str; 2] = ["old", "new"];
const STOPPED: &str =
    "--max-time stopped the command, so layers that it had not reached are missing";

#[derive(clap::Args)]
#[command(after_help = "\
It runs the program, and then checks what the program's framework picks for each layer: at the sizes \
that it ran, and at every smaller batch. Without --cudnn it tests the libraries that the program loaded.

Examples:
  convspec verify --out checked -- python train.py --steps 3
  convspec verify checked/model.conv --set 'batch = 1..512'
  convspec verify checked/model.conv --cudnn OLD --cudnn NEW --out upgrade

The exit codes are those of `convspec run`, or with two --cudnn of `convspec diff`. A program \
that fails, or that --max-time stops, gives 4 at best.")]
#[command(mut_arg("cudnn", |arg| arg.action(clap::ArgAction::Append).help("The cuDNN to test in place of the program's; give two to compare them")))]
#[command(mut_arg("on", |arg| arg.default_value("each-model")))]
#[command(mut_arg("max_time", |arg| arg.help("Stop after this long in all, of which the program gets at most half")))]
pub(crate) struct Args {
    #[command(flatten)]
    run: RunArgs,

    /// The program and its arguments, in place of specs
    #[arg(value_name = "COMMAND", last = true, conflicts_with_all = ["specs", "inline"])]
    command: Vec<OsString>,
}

pub(crate) fn run(Args { command, mut run }: Args) -> Result<Exit, Stop> {
    let (started, limit) = (Instant::now(), run.start.max_time);
    if command.is_empty() && run.specs.specs.is_empty() && run.specs.inline.is_empty() {
        return Err(Stop::usage(
            "name a program after `--`, as in `convspec verify -- python train.py`, or a recorded spec",
        ));
    } else if run.devices.cudnn.len() > SIDES.len() {
        return Err(Stop::usage("--cudnn names one cuDNN to test, or two to compare"));
    }
    // All that can be refused is, before the program has run for an hour.
    let out = run.out.take().map_or_else(folder::create, Ok)?;
    let is_comparison = run.devices.cudnn.len() == SIDES.len();
    let folders =
        if is_comparison { SIDES.map(|side| out.join(side)).into() } else { vec![out.clone()] };
    for folder in folders.iter().chain([&out]) {
        overwriting::check_new_run(folder, Work::Check, run.reports.baseline.as_deref())?;
    }
    run.reports.load(&[])?;
    if let Some(missing) = run.devices.cudnn.iter().find(|path| !path.exists()) {
        return Err(Stop::machine(format!(
            "cannot load cuDNN from {}: it does not exist",
            shown(missing)
        )));
    }
    fs::create_dir_all(&out).map_err(Stop::writing(shown(&out)))?;

    if command.is_empty() {
        keep_copy(&run.specs.specs, &out.join(SPEC_FILE))?;
    } else {
        let max_time = limit.map(|limit| limit / 2);
        let args = record::Args { out: out.join(SPEC_FILE), max_time, command };
        let written = record::write(&args, Some(STOPPED))?;
        if written.is_interrupted {
            say(format_args!("note: `convspec verify {}` checks it", shown(&written.path)));
            return Ok(written.exit);
        }
        take_libraries(&mut run.devices, &written)?;
        run.specs.specs = vec![written.path];
    }

    let mut exit = Exit::Success;
    for (position, folder) in folders.iter().enumerate() {
        let mut side = RunArgs { out: Some(folder.clone()), ..run.clone() };
        side.devices.cudnn = Vec::from_iter(run.devices.cudnn.get(position).cloned());
        let runs_left = (folders.len() - position) as u32;
        side.start.max_time =
            limit.map(|limit| limit.saturating_sub(started.elapsed()) / runs_left);
        exit = running::run(side, Work::Check)?;
        if matches!(exit, Exit::Signal(_) | Exit::Machine) {
            return Ok(exit);
        }
    }
    match <[PathBuf; 2]>::try_from(folders) {
        Ok([old, new]) => diff::run(diff::Args {
            old,
            new,
            out: Some(out),
            known: run.reports.known,
            max_slowdown: None,
            all: false,
        }),
        Err(_) => Ok(exit),
    }
}

/// Puts a lone spec beside its reports, unless a file is there.
fn keep_copy(specs: &[PathBuf], copy: &Path) -> Result<(), Stop> {
    match specs {
        [spec] if spec.is_file() && spec.extension() == copy.extension() && !copy.exists() => {
            fs::copy(spec, copy).map(drop).map_err(Stop::writing(shown(copy)))
        }
        _ => Ok(()),
    }
}

/// Has the workers load what the program loaded, unless a cuDNN is named or none is wanted.
fn take_libraries(devices: &mut DeviceArgs, written: &Written) -> Result<(), Stop> {
    if !devices.cudnn.is_empty() || matches!(devices.device, Some(DeviceChoice::Cpu(_))) {
        return Ok(());
    }
    let again =
        format!("Name the one to test: `convspec verify {} --cudnn PATH`.", shown(&written.path));
    match written.loaded.cudnn.iter().at_most_one() {
        Ok(Some(cudnn)) => {
            (devices.cudnn, devices.companions) =
                (vec![cudnn.clone()], written.loaded.companions.iter().cloned().collect());
            Ok(())
        }
        Err(several) => {
            let several = several.map(|path| shown(path)).join(" and ");
            Err(Stop::machine(format!(
                "the program loaded several copies of cuDNN: {several}.\n{again}"
            )))
        }
        // It is linked into the program, or the program was too quick. The same version will do.
        Ok(None) => match runner::list_gpus(&devices.options())
            .ok()
            .and_then(|gpus| gpus.first()?.cudnn())
            .zip(written.cudnn)
        {
            Some((found, own)) if found != own => Err(Stop::machine(format!(
                "the program has cuDNN {own} in no file that convspec can load, and this machine's is {found}.\n{again}"
            ))),
            _ => Ok(()),
        },
    }
}

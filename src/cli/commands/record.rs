//! `convspec record`.

use std::{
    env,
    ffi::OsString,
    io::{self},
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use itertools::Itertools;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::{SignalsInfo, exfiltrator::WithRawSiginfo},
};

use crate::{
    cli::{
        exit::{Exit, Stop, say, shown},
        running::signals::is_ignored,
    },
    compiler::printable,
    conv::Version,
    plumbing::{Replacement, counted, duration, replace_text, resolved},
    record::{self, End, Loaded, Options, RecordError, Recording, Request},
};

const NEVER_CALLED: &str = "\
The command never called cuDNN. Likely causes:
  it found no GPU, or ran its model on the CPU;
  it ended before its first convolution;
  cuDNN is turned off, as by `torch.backends.cudnn.enabled = False`;
  it runs in a container or on another machine: run `convspec record` there;
  it clears its environment, or sets CUDNN_LOGDEST_DBG or CUDNN_LOGLEVEL_DBG itself.";

const NONE_EXECUTED: &str = "\
Likely causes:
  it ended before its first convolution, or its model has none;
  its framework has kernels of its own for these layers, as PyTorch has for many depthwise ones.";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec record -o model.conv -- python train.py --steps 3
  convspec record --max-time 2m -- torchrun --nproc-per-node 8 train.py

The exit code is the command's, or 0 at --max-time. It is 4 if no convolution was recorded.")]
pub(crate) struct Args {
    /// The spec to write
    #[arg(short, long, value_name = "FILE", default_value = "recorded.conv")]
    pub out: PathBuf,
    /// Stop the command after this long, such as 2m, and write what it has run
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,

    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(clap::Args)]
pub(crate) struct SweepArgs {
    folder: PathBuf,
}

pub(crate) fn sweep(args: SweepArgs) -> Result<Exit, Stop> {
    record::sweep(&args.folder).map(|()| Exit::Success).map_err(Stop::machine)
}

/// A spec that has been written, and what it is of.
pub(super) struct Written {
    pub path: PathBuf,
    pub loaded: Loaded,
    pub cudnn: Option<Version>,
    /// Whether a signal ended the program.
    pub is_interrupted: bool,
    pub exit: Exit,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    Ok(write(&args, None)?.exit)
}

/// `if_stopped` is the gap that the spec gets where the time runs out.
pub(super) fn write(args: &Args, if_stopped: Option<&str>) -> Result<Written, Stop> {
    let mut path = args.out.clone();
    let (mut out, mut name) = (resolved(&args.out), shown(&args.out));
    if args.out.as_os_str() == "-" || args.out.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(Stop::usage(format!("-o needs a plain file, which {name} is not")));
    }
    // Found out now, and not after the program has run for an hour.
    Replacement::in_folder(out.parent().unwrap_or(Path::new("."))).map_err(Stop::writing(&name))?;

    let Recording { log, loaded, end, troubles } = recording(args)?;
    let library = log.library();
    let origin = format!("`{}` with {}", title(&args.command), library.as_deref().unwrap_or(""));
    let stopped = if matches!(end, End::Exited(_)) { "" } else { ", until it was stopped" };
    let failure = match end {
        End::Exited(status) if !status.success() => {
            Some(format!("the command failed, with {status}"))
        }
        End::TimeUp => if_stopped.map(str::to_owned),
        _ => None,
    };
    let gaps = Vec::from_iter(troubles.iter().chain(&failure).cloned());
    let files = loaded
        .cudnn
        .iter()
        .chain(&loaded.companions)
        .map(|file| format!("\nIt loaded {}", shown(file)));
    let heading = format!("Recorded from {origin}{stopped}.{}", files.collect::<String>());
    let recorded = log.recorded(&heading, &loaded.picks, gaps.clone(), !stopped.is_empty());
    recorded.remarks.iter().chain(&gaps).for_each(|remark| say(format_args!("warning: {remark}")));
    let Some(spec) = recorded.spec else {
        let causes = library.map_or(NEVER_CALLED.to_owned(), |library| {
            format!("The command used {library}, but for no convolution that a spec can state.\n{NONE_EXECUTED}")
        });
        let exit = if let End::Interrupted(it) = end { Exit::Signal(it) } else { Exit::Incomplete };
        let cause = format!("no convolution was recorded, so {name} was not written.\n{causes}");
        return Err(Stop::new(exit, cause));
    };
    let is_partial = recorded.is_partial || !gaps.is_empty();
    if is_partial && out.exists() {
        say(format_args!("note: {name} stays as it is, since this recording is not whole"));
        path.set_extension("partial.conv");
        (out, name) = (resolved(&path), shown(&path));
    }
    if let Err(error) = replace_text(&out, &spec) {
        say(&spec);
        return Err(Stop::machine(format!("cannot write {name}, whose text is above: {error}")));
    }
    let count = counted(recorded.tests, "distinct convolution");
    say(format_args!("{name}: {count} from {origin}{stopped}"));
    recorded.findings.iter().for_each(say);
    let exit = match end {
        End::Exited(status) if !status.success() => match status.signal() {
            Some(signal) => Exit::Signal(signal),
            None => Exit::Passed(status.code().unwrap_or(1) as u8),
        },
        End::Interrupted(signal) => Exit::Signal(signal),
        _ if is_partial => Exit::Incomplete,
        _ => Exit::Success,
    };
    Ok(Written {
        path,
        loaded,
        cudnn: recorded.cudnn,
        is_interrupted: matches!(end, End::Interrupted(_)),
        exit,
    })
}

fn recording(args: &Args) -> Result<Recording, Stop> {
    let watched =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| it != SIGHUP || !is_ignored(it));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(watched).map_err(Stop::machine)?;
    let requested = || {
        let info = signals.pending().next()?;
        Some(Request { signal: info.si_signo, is_shared: info.si_code == libc::SI_KERNEL })
    };
    let mut sweeper = Command::new(env::current_exe().map_err(Stop::machine)?);
    sweeper.arg("sweep-logs");
    let (program, arguments) = (&args.command[0], &args.command[1..]);
    let options = Options { program, arguments, max_time: args.max_time, sweeper };
    record::record(options, requested, |text| say(text)).map_err(|error| match error {
        RecordError::Start(error) => {
            let program = printable(&program.to_string_lossy());
            let cause = match error.kind() {
                io::ErrorKind::NotFound if program.contains([' ', '=']) => {
                    "there is no such program; for a shell's line, write `sh -c 'LINE'`".to_owned()
                }
                io::ErrorKind::NotFound => "there is no such program".to_owned(),
                _ => error.to_string(),
            };
            Stop::usage(format!("cannot run `{program}`: {cause}"))
        }
        error => Stop::machine(error),
    })
}

/// The program's name and its script. The rest may hold secrets, and a spec gets passed around.
fn title(command: &[OsString]) -> String {
    let is_plain = |word: &&Path| {
        word.as_os_str().as_encoded_bytes().iter().all(|byte| !b":=@? ".contains(byte))
    };
    let is_script =
        |word: &&Path| word.is_file() || word.extension().is_some_and(|end| end == "py");
    let script = command.get(1).map(Path::new).filter(is_plain).filter(is_script);
    let words = [Path::new(&command[0])].into_iter().chain(script);
    printable(&words.filter_map(Path::file_name).map(|name| name.display()).join(" "))
}

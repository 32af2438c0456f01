//! `convspec repro`.

use std::path::{Path, PathBuf};

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        failures::FailureArgs,
    },
    compiler::{self, printable},
    conv::{Algo, Selector},
    journal::Journal,
    outcome::DeviceKind,
    plumbing::replace_text,
    repro::{Choice, Subject, Target, pytorch_script},
};

#[derive(clap::Args)]
#[command(after_help = "\
Of a folder's worst failures, the one with the least work is taken.

Examples:
  convspec repro reports/latest --out fault.cu
  convspec repro -e 'input=1x8x9x9 filter=8x8x3x3 algo=fft' --out fault.cu
  convspec repro reports/latest --framework pytorch --out fault.py")]
pub(crate) struct Args {
    #[command(flatten)]
    failures: FailureArgs,

    /// Take only this algorithm or engine; from a folder, `legacy` and `graph` will do too
    #[arg(long, value_name = "ALGO")]
    algo: Option<Selector>,

    /// What to call: `cudnn`, from C++, or stock `pytorch`, which picks its own engine
    #[arg(long, value_name = "NAME", default_value = "cudnn")]
    framework: Target,

    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let line = args.failures.case.as_deref().unwrap_or_default();
    let source = match (args.failures.journal()?, args.framework) {
        (Some(journal), Target::Cudnn) => from_run(&journal, &args)?.source(),
        (Some(journal), Target::PyTorch) => from_run(&journal, &args)?.pytorch(),
        (None, Target::Cudnn) => from_line(line, args.algo.clone())?.source(),
        (None, Target::PyTorch) => {
            let node = compiler::parse_case(line)?;
            exit::say("note: PyTorch picks its own engine, here with its default settings");
            pytorch_script(&node.case, node.settings.repeat, None)
        }
    };
    let source = source.map_err(Stop::usage)?;
    match args.out.as_deref().filter(|&path| path != Path::new("-")) {
        None => exit::print(|out| out.write_all(source.as_bytes()))?,
        Some(path) => {
            let shown = printable(&path.display().to_string());
            replace_text(path, &source).map_err(Stop::writing(&shown))?;
            exit::say(format!("wrote {shown}; its first lines say how to use it"));
        }
    }
    Ok(Exit::Success)
}

fn from_line(text: &str, algo: Option<Selector>) -> Result<Subject, Stop> {
    let node = compiler::parse_case(text)?;
    let settings = (*node.settings).clone();
    let selectors = algo.map_or_else(|| settings.algo.clone(), |algo| vec![algo]);
    let [Selector::One(algo)] = &selectors[..] else {
        return Err(Stop::usage(
            "a reproducer runs one algorithm or engine: end the case with `algo=fft` or \
             `algo=engine(12,k2=4)`, as a failure's line does, or give the run's folder",
        ));
    };
    if matches!(algo, Algo::Engine { knobs, .. } if knobs.is_empty()) {
        exit::say(format!("note: {algo} names no knobs, so cuDNN's defaults are used"));
    }
    Ok(Subject { case: node.case, settings, algo: algo.clone(), seen: None })
}

fn from_run(journal: &Journal, args: &Args) -> Result<Subject, Stop> {
    let mut choice = Choice::new(&journal.run, args.algo.as_ref(), args.framework);
    args.failures.each_failed(journal, |node, records| {
        records.iter().for_each(|record| choice.consider(&node, record));
    })?;
    let failures = choice.failures;
    let subject = choice.into_subject().ok_or_else(|| {
        Stop::new(Exit::Incomplete, "nothing to reproduce: none of these checks failed")
    })?;
    exit::say(format!("reproducing {} algo={}", subject.case, subject.algo));
    if failures > 1 {
        exit::say(format!("note: {failures} checks failed; --filter and --algo choose another"));
    }
    let device = subject.seen.as_ref().and_then(|seen| seen.device.as_ref());
    if device.is_some_and(|device| device.kind == DeviceKind::Cpu) {
        exit::say("warning: it failed on the CPU device, which says nothing about cuDNN");
    }
    Ok(subject)
}

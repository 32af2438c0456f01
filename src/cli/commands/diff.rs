//! `convspec diff`.

use std::path::PathBuf;

use crate::{
    cli::{
        exit::{Exit, Stop},
        reporting::{KnownArgs, print_styled},
    },
    known::Knowledge,
    report::{Diff, DiffOptions, MaxSlowdown, Runs},
};

#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 on a regression: a case that newly fails, fails for more programs, no longer runs, or is \
missing. So it does where a default pick of the new run fails, unless --known excuses that. Otherwise \
it exits with 4 if either run is incomplete, an old failure was not checked again, or the runs cannot \
be compared.

Examples:
  convspec diff old new --out upgrade
  convspec diff bench-old bench-new --max-slowdown 10% --out bench-diff")]
pub(crate) struct Args {
    /// The earlier run's folder
    pub old: PathBuf,

    /// The later run's folder
    pub new: PathBuf,

    /// For two bench runs: the slowdown that is a regression, such as 10% or 1.5x
    #[arg(long, value_name = "LIMIT")]
    pub max_slowdown: Option<MaxSlowdown>,

    /// Write a page, a summary, JUnit and errata into this folder [default with --max-slowdown: NEW/diff]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,

    #[command(flatten)]
    pub known: KnownArgs,

    /// List every case that changed, not only the first 20 of each kind
    #[arg(long)]
    pub all: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let out = args.out.or_else(|| args.max_slowdown.map(|_| args.new.join("diff")));
    let (old, new) = (Runs::open(&[args.old])?, Runs::open(&[args.new])?);
    let known = args.known.read(&[])?.faults()?;
    let knowledge = Knowledge { known: &known, ..Knowledge::default() };
    let options = DiffOptions {
        knowledge,
        max_slowdown: args.max_slowdown,
        out: out.as_deref(),
        all: args.all,
    };
    let diff = Diff::new(&old, &new, options)?;
    print_styled(&diff)?;
    Ok(diff.conclusion().into())
}

//! `convspec run`.

use crate::{
    cli::{
        exit::{Exit, Stop},
        headings,
        running::{self, RunArgs},
    },
    outcome::Work,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec run smoke --device auto
  convspec run -e 'type=f16 input=8x64x56x56 filter=64x64x3x3 pad=1'
  convspec run nightly --max-time 10h --out night

Exit codes: 0 all as expected, 1 failures, 2 bad arguments or spec, 3 the machine, \
4 incomplete, 128 + the signal when interrupted.")]
pub(crate) struct Args {
    #[command(flatten)]
    run: RunArgs,
    /// Only time the library: execute each check once, on one thread, and judge nothing
    #[arg(long, help_heading = headings::CHECKING)]
    floor: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let work = if args.floor { Work::Floor } else { Work::Check };
    running::run(args.run, work)
}

//! `convspec bench`.

use crate::{
    cli::{
        exit::{Exit, Stop, say},
        running::{self, RunArgs},
    },
    outcome::Work,
    runner::DeviceChoice,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec bench resnet50
  convspec bench -e 'type=f16 layout=nhwc input=[60..68, 64, 56, 56] filter=64x64x3x3 pad=1'
  convspec bench layers.conv --registry tuned.jsonl --out before

Each case's fastest engine among those that passed goes into the registry, for `algo = tuned`. \
The exit codes are those of `convspec run`.")]
pub(crate) struct Args {
    #[command(flatten)]
    run: RunArgs,
}

pub(crate) fn run(Args { run: args }: Args) -> Result<Exit, Stop> {
    if let Some(DeviceChoice::Cpu(2..)) = args.devices.device {
        say("warning: the workers share the CPU, and so disturb each other's times");
    }
    running::run(args, Work::Bench)
}

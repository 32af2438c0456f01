//! Arguments and exit codes.

mod commands;
mod exit;
mod failures;
mod headings;
mod reporting;
mod running;
mod specs;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Finds the convolutions that your cuDNN gets wrong
#[derive(Parser)]
#[command(
    name = "convspec",
    version,
    after_help = "\
Examples:
  convspec verify -- python train.py         is cuDNN right for this program?
  convspec init                              write starter.conv
  convspec check starter.conv                count its cases
  convspec run starter.conv --device auto    check them on the GPUs, or else on the CPU
  convspec run -e 'type=f16 input=8x64x56x56 filter=64x64x3x3 pad=1'
  convspec help language                     the reference for specs

Exit codes: 0 all as expected, 1 failures, 2 bad arguments or spec, 3 the machine (no GPU, no \
library, disk), 4 incomplete, 128 plus the signal when interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program, and check cuDNN on its layers at every size that it will meet
    Verify(commands::verify::Args),
    /// Compile specs and count their cases, jobs, FLOPs, memory and time
    Check(commands::check::Args),
    /// Print one line for each case: its class, a tab and its name
    List(commands::list::Args),
    /// Print the job graph
    Plan(commands::plan::Args),
    /// Check every case on the devices and write the reports
    Run(commands::run::Args),
    /// Search for faults for as long as it is given, and list the distinct ones
    Hunt(commands::hunt::Args),
    /// Finish a run that was stopped, or give a hunt more time
    Resume(commands::resume::Args),
    /// Write a run's reports again, or merge shards
    Report(commands::report::Args),
    /// Compare two runs
    Diff(commands::diff::Args),
    /// Write a case's operands and reference result
    Dump(commands::dump::Args),
    /// List the GPUs, and the cuDNN, NVRTC and driver that would be used
    Devices(commands::devices::Args),
    /// Plant faults and count how many are caught
    Selftest(commands::selftest::Args),
    /// Turn other tools' files into spec text
    Import(commands::import::Args),
    /// Run a program, and write a spec of the convolutions that it gives to cuDNN
    Record(commands::record::Args),
    /// Find the smallest case that fails in the same way
    Shrink(commands::shrink::Args),
    /// Write a stand-alone reproducer, in C++ or for PyTorch
    Repro(commands::repro::Args),
    /// Verify every engine, then time those that passed
    Bench(commands::bench::Args),
    /// Format spec files
    Fmt(commands::fmt::Args),
    /// Serve an editor, as a language server
    Lsp(commands::lsp::Args),
    /// Write a starter spec
    Init(commands::init::Args),
    /// Print a shell's completions
    Completions(commands::completions::Args),
    /// Print the manual page
    Man(commands::man::Args),
    #[command(hide = true)]
    Language(commands::language::Args),
    #[command(hide = true)]
    Worker(commands::worker::Args),
    #[command(hide = true)]
    SweepLogs(commands::record::SweepArgs),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    running::signals::survive_file_size_limit();
    let ended = match Cli::parse().command {
        Command::Verify(args) => commands::verify::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::List(args) => commands::list::run(args),
        Command::Plan(args) => commands::plan::run(args),
        Command::Run(args) => commands::run::run(args),
        Command::Hunt(args) => commands::hunt::run(args),
        Command::Resume(args) => commands::resume::run(args),
        Command::Report(args) => commands::report::run(args),
        Command::Diff(args) => commands::diff::run(args),
        Command::Dump(args) => commands::dump::run(args),
        Command::Devices(args) => commands::devices::run(args),
        Command::Selftest(args) => commands::selftest::run(args),
        Command::Import(args) => commands::import::run(args),
        Command::Record(args) => commands::record::run(args),
        Command::SweepLogs(args) => commands::record::sweep(args),
        Command::Shrink(args) => commands::shrink::run(args),
        Command::Repro(args) => commands::repro::run(args),
        Command::Bench(args) => commands::bench::run(args),
        Command::Fmt(args) => commands::fmt::run(args),
        Command::Lsp(args) => commands::lsp::run(args),
        Command::Language(args) => commands::language::run(args),
        Command::Init(args) => commands::init::run(args),
        Command::Completions(args) => commands::completions::run(args),
        Command::Man(args) => commands::man::run(args),
        Command::Worker(args) => commands::worker::run(args),
    };
    let exit = ended.unwrap_or_else(|stop| {
        exit::say(stop.text.trim_end());
        stop.exit
    });
    exit.into()
}

//! `convspec lsp`.

use crate::{
    cli::exit::{Exit, Stop},
    lsp,
};

#[derive(clap::Args)]
#[command(after_help = "\
An editor starts this, and talks to it on standard input and output. docs/editors.md has the set-up \
for Neovim, Vim and VS Code.

Examples:
  convspec lsp")]
pub(crate) struct Args {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
}

/// The protocol asks for exit code 1 unless the client has sent `shutdown`.
pub(crate) fn run(_: Args) -> Result<Exit, Stop> {
    match lsp::serve() {
        Ok(true) => Ok(Exit::Success),
        Ok(false) => Ok(Exit::Failures),
        Err(cause) => Err(Stop::usage(format!("the editor broke off: {cause}"))),
    }
}

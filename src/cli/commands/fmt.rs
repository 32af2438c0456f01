//! `convspec fmt`: rewrites specs in the standard layout.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        specs::{read, spec_files},
    },
    compiler::{format_source, printable},
    plumbing::{Owner, rewrite_file},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec fmt model.conv
  convspec fmt --check .")]
pub(crate) struct Args {
    /// Spec files, folders of them, or `-` to format standard input to standard output
    #[arg(value_name = "SPEC", required = true)]
    specs: Vec<PathBuf>,

    /// Change nothing: list the files that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

/// A file that cannot be formatted is reported, and the others are still done.
pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let (mut unformatted, mut stopped) = (false, None);
    for path in spec_files(&args.specs)? {
        match format_file(&path, args.check) {
            Ok(differs) => unformatted |= differs && args.check,
            Err(stop) => {
                exit::say(&stop.text);
                stopped = Some(stop.exit);
            }
        }
    }
    Ok(stopped.unwrap_or(if unformatted { Exit::Failures } else { Exit::Success }))
}

/// Says whether the file differed from its formatted text.
fn format_file(path: &Path, check: bool) -> Result<bool, Stop> {
    let source = read(path)?;
    let name = printable(&source.path);
    let formatted = format_source(&source)?;
    let differs = formatted != source.text;
    if differs && source.text.contains(char::REPLACEMENT_CHARACTER) {
        let cause = "has bytes that are not UTF-8, which formatting would lose: save it as UTF-8";
        return Err(Stop::usage(format!("{name} {cause}")));
    }
    if check {
        if differs {
            exit::print(|out| writeln!(out, "{name}"))?;
        }
    } else if path.as_os_str() == "-" {
        exit::print(|out| out.write_all(formatted.as_bytes()))?;
    } else if differs {
        replace(path, &formatted).map_err(Stop::writing(name))?;
    }
    Ok(differs)
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    if path.metadata()?.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    rewrite_file(path, text.as_bytes(), Owner::Writer)
}

//! `convspec init`.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use crate::{
    cli::exit::{Exit, Stop, say},
    compiler::shipped,
    report::quoted,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec init
  convspec init my_model.conv")]
pub(crate) struct Args {
    /// The file to write, which must not exist yet
    #[arg(default_value = "starter.conv")]
    file: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let name = args.file.to_string_lossy();
    match File::create_new(&args.file)
        .and_then(|mut file| file.write_all(shipped::named("starter").as_bytes()))
    {
        Ok(()) => {
            let word = quoted(&name);
            say(format!("wrote {name}; run it with `convspec run {word} --device auto`"));
            Ok(Exit::Success)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Stop::usage(format!("{name} exists already: name another file")))
        }
        Err(error) => Err(Stop::writing(name)(error)),
    }
}

//! `convspec init`.

use clap::builder::PossibleValuesParser;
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
  convspec init my_model.conv
  convspec init space.conv --from hunt")]
pub(crate) struct Args {
    /// The file to write, which must not exist yet
    #[arg(default_value = "starter.conv")]
    file: PathBuf,
    /// The shipped spec to copy, such as resnet50, hunt or catalogue
    #[arg(long, value_name = "NAME", default_value = "starter", value_parser = PossibleValuesParser::new(shipped::standalone()))]
    #[arg(hide_possible_values = true)]
    from: String,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let name = args.file.to_string_lossy();
    match File::create_new(&args.file)
        .and_then(|mut file| file.write_all(shipped::named(&args.from).as_bytes()))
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

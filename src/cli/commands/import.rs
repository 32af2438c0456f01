//! `convspec import`.

use std::path::PathBuf;

use crate::{
    cli::{
        exit::{self, Exit, Stop},
        specs,
    },
    compiler::printable,
    import,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec import cudnn_tests.textproto > tests.conv
  convspec import pytorch_error.txt
  convspec import cudnn.log.xz")]
pub(crate) struct Args {
    /// cuDNN's API log, XLA's HLO, the cuDNN frontend's JSON, PyTorch's error text,
    /// nvidia_libs_test textproto, benchdnn problems or MIOpenDriver lines; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Print no spec, and exit with 1, if anything would be left out or changed
    #[arg(long)]
    strict: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in &args.files {
        let converted = specs::open(path).and_then(|(name, opened)| {
            let imported = opened.converted(&name).map_err(Stop::usage)?;
            Ok((name, imported))
        });
        match converted {
            Ok(file) => files.push(file),
            Err(stop) => errors.push(stop.text),
        }
    }
    if !errors.is_empty() {
        return Err(Stop { exit: Exit::Usage, text: errors.join("\n") });
    }
    let refused = args.strict && files.iter().any(|(_, file)| !file.warnings.is_empty());
    if !refused {
        let named: Vec<_> = files.iter().map(|(path, file)| (path.as_str(), file)).collect();
        exit::print(|out| out.write_all(import::join(&named).as_bytes()))?;
    }
    for (path, file) in &files {
        file.warnings.iter().for_each(|warning| exit::say(format_args!("warning: {warning}")));
        exit::say(format_args!("{}: {}", printable(path), file.summary()));
    }
    Ok(if refused { Exit::Failures } else { Exit::Success })
}

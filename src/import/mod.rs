//! Other tools' files to spec text.

mod benchdnn;
mod call;
mod commands;
mod cudnn_log;
mod findings;
mod format;
mod frontend;
mod graph;
mod hlo;
mod miopen;
mod opening;
mod pasted;
mod pytorch;
mod recording;
mod sheet;
mod tally;
mod tensors;
mod textproto;
mod writing;

use std::path::Path;

pub use cudnn_log::{CudnnLog, Recorded};
pub use findings::{ImportError, Location, Loss, Warning};
pub(crate) use format::starts_as_spec;
pub use format::{Format, recognise};
use itertools::Itertools;
pub use opening::{Opened, open};
use sheet::Sheet;

use crate::plumbing::counted;

/// A foreign file as spec text.
#[derive(Clone, Debug)]
pub struct Imported {
    pub format: Format,
    /// The spec, formatted for people.
    pub spec: String,
    /// The same spec with each test on the line that it has in the foreign file, so that reports
    /// point there. What a `--batch` brings in is on the line of that option.
    pub aligned: String,
    pub tests: usize,
    /// All that was left out or changed.
    pub warnings: Vec<Warning>,
}

impl Imported {
    /// One line that counts the tests and the losses.
    pub fn summary(&self) -> String {
        let count = |loss| -> usize {
            let warnings = self.warnings.iter().filter(|warning| warning.loss == loss);
            warnings.map(|warning| warning.count).sum()
        };
        format!(
            "{} from {}; {} left out, {}",
            counted(self.tests, "test"),
            self.format,
            count(Loss::LeftOut) + count(Loss::OtherWork),
            counted(count(Loss::Changed), "change"),
        )
    }
}

/// Converts `text`, which was read from `path`. A benchdnn file's `--batch` is read from the disk.
pub fn convert(path: &str, text: &str) -> Result<Imported, ImportError> {
    let text = pasted::plain(text);
    if text.trim().is_empty() {
        return Err(ImportError::Blank { path: path.to_owned() });
    }
    // A quoted or commented-out message could be part of a spec, so `recognise` leaves it alone.
    let quoted = || pytorch::is_mentioned(&text).then_some(Format::PyTorch);
    let (format, text) = match recognise(&text).or_else(quoted) {
        Some(format) => (Some(format), text),
        None => {
            let text = pasted::without_root_prompts(&text);
            (recognise(&text).filter(|it| matches!(it, Format::Benchdnn | Format::MiOpen)), text)
        }
    };
    let format = format.ok_or_else(|| ImportError::Unrecognised { path: path.to_owned() })?;
    let mut sheet = Sheet::new(path);
    let mut library = None;
    match format {
        Format::Textproto => textproto::read(&text, &mut sheet),
        Format::Benchdnn => benchdnn::read(&text, &mut sheet),
        Format::MiOpen => miopen::read(&text, &mut sheet),
        Format::PyTorch => pytorch::read(&text, &mut sheet),
        Format::Hlo => hlo::read(&text, &mut sheet),
        Format::Frontend => frontend::read(&text, &mut sheet),
        Format::CudnnLog => {
            library = CudnnLog::import(text.as_bytes(), &mut sheet).expect("memory can be read");
        }
    }
    finish(sheet, format, library)
}

/// `library` is the cuDNN that the file names.
fn finish(sheet: Sheet, format: Format, library: Option<String>) -> Result<Imported, ImportError> {
    let path = sheet.at(1).path;
    let file = Path::new(&*path).file_name().unwrap_or_default().to_string_lossy();
    let mut heading = vec![format!("Imported from {file} ({format}).")];
    heading.extend(library.map(|library| format!("It was written by {library}.")));
    let (tests, warnings) = sheet.finish()?;
    // One line for each cause, which a file may have on thousands of its own.
    let gaps = warnings
        .iter()
        .filter(|it| it.is_gap())
        .into_grouping_map_by(|it| &it.message)
        .fold(0, |sum, _, it| sum + it.count);
    let gaps = gaps
        .into_iter()
        .sorted()
        .map(|(cause, count)| format!("{cause} ({})", counted(count, "place")));
    let gaps = gaps.collect_vec();
    Ok(Imported {
        format,
        spec: writing::readable(&heading, &gaps, &tests),
        aligned: writing::aligned(&tests),
        tests: tests.len(),
        warnings,
    })
}

/// One spec with a suite for each file, given with its path.
pub fn join(files: &[(&str, &Imported)]) -> String {
    match files {
        [(_, only)] => only.spec.clone(),
        _ => writing::suites(files.iter().map(|(path, file)| (*path, file.spec.as_str()))),
    }
}

//! Telling the formats from each other, and from specs, by their content.

use derive_more::Display;

use super::{benchdnn, cudnn_log, frontend, hlo, miopen, pasted, pytorch, textproto};
use crate::compiler;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Format {
    #[display("nvidia_libs_test textproto")]
    Textproto,
    #[display("benchdnn problems")]
    Benchdnn,
    #[display("MIOpenDriver lines")]
    MiOpen,
    /// What PyTorch prints when cuDNN fails.
    #[display("PyTorch's error text")]
    PyTorch,
    #[display("cuDNN's API log")]
    CudnnLog,
    /// A module that XLA has compiled, or its messages about convolutions.
    #[display("XLA's HLO")]
    Hlo,
    #[display("the cuDNN frontend's JSON")]
    Frontend,
}

/// Whether a line shows that a file is in some format.
enum Mark {
    /// By what is outside its strings and its comment.
    Code(fn(&str) -> bool),
    /// By any of it, unless it is all comment.
    Text(fn(&str) -> bool),
}

/// The surest come first: a traceback or a script may hold words that look like benchdnn's, and
/// an error that names its convolution may come with a few of cuDNN's records.
const MARKS: [(Format, Mark); 7] = [
    (Format::PyTorch, Mark::Code(pytorch::marks)),
    (Format::Hlo, Mark::Text(hlo::marks)),
    (Format::Frontend, Mark::Text(frontend::marks)),
    (Format::CudnnLog, Mark::Text(cudnn_log::marks)),
    (Format::Textproto, Mark::Code(textproto::marks)),
    (Format::MiOpen, Mark::Code(miopen::marks)),
    (Format::Benchdnn, Mark::Code(benchdnn::marks)),
];

/// The foreign format that `text` is in. A spec is in none, whatever its comments and strings hold.
pub fn recognise(text: &str) -> Option<Format> {
    let plain = pasted::plain(text);
    let code = || plain.lines().map(code).filter(|line| !line.trim().is_empty());
    let starts_as_spec = starts_statement(&code().next()?);
    if starts_as_spec && code().any(|line| sets_filter(&line)) {
        return None;
    }
    let (format, _) = MARKS.into_iter().find(|(_, mark)| match mark {
        Mark::Code(marks) => code().any(|line| marks(&line)),
        Mark::Text(marks) => uncommented(&plain).any(marks),
    })?;
    (!starts_as_spec || compiler::format(text).is_err()).then_some(format)
}

/// Whether its first statement, if it has any, could be a spec's.
pub(crate) fn starts_as_spec(text: &str) -> bool {
    pasted::plain(text)
        .lines()
        .map(code)
        .find(|line| !line.trim().is_empty())
        .is_none_or(|line| starts_statement(&line))
}

/// Whether a piece of a long file shows that it is cuDNN's API log.
pub(super) fn holds_cudnn_log(piece: &str) -> bool {
    // The first line may be the end of a comment.
    uncommented(piece).skip(1).any(cudnn_log::marks)
}

fn uncommented(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim_start).filter(|line| !line.starts_with('#'))
}

/// A line without its comment and the insides of its strings.
fn code(line: &str) -> String {
    let mut code = String::new();
    let mut chars = line.chars();
    let mut quoted = false;
    while let Some(c) = chars.next() {
        match c {
            '#' if !quoted && !is_prompt(&code) => break,
            '"' => quoted = !quoted,
            '\\' if quoted => _ = chars.next(),
            _ if !quoted => code.push(c),
            _ => {}
        }
    }
    code
}

/// Whether a `#` after this start of a line ends a prompt, such as `root@host:~#` or `(base) [root@host src]#`.
fn is_prompt(start: &str) -> bool {
    start.contains('@') && !start.contains('#') && !start.ends_with(' ')
}

fn starts_statement(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == ';' || c == ',');
    let end = line.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    let keywords = ["use", "let", "preset", "suite", "test", "fault", "with", "where"];
    rest.trim_start().starts_with('=')
        || keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

fn sets_filter(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let mut keys = line.split('=').rev().skip(1);
    keys.any(|before| before.trim_end().rsplit([' ', '\t', '{', ';', ',']).next() == Some("filter"))
}

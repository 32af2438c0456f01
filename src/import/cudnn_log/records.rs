//! A stream of text to the records of cuDNN's API log, whatever other loggers put around them.

use std::{
    io::{self, BufRead, Read},
    sync::LazyLock,
};

use memchr::memmem::Finder;

use crate::conv::Version;

/// The longest line and the longest record that are kept, in bytes. Real ones are far shorter.
const LINE_BYTES: u64 = 1 << 20;
const RECORD_BYTES: usize = 4 << 20;
/// For this many records after two processes wrote at once, the rest of one's record may still
/// arrive inside another's.
const DISTRUST: u32 = 100;

static HEADER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("CuDNN"));
static FOOTER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("Process="));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    /// Before its last line.
    Cut,
    /// It may hold parts of another process's record.
    Mixed,
}

pub(super) struct Record<'a, K> {
    /// What the reader made of the function's name.
    pub kind: Option<K>,
    pub version: Version,
    pub line: usize,
    /// Empty unless it has a kind.
    pub body: &'a [u8],
    pub ending: Ending,
}

/// The version and the function in `CuDNN (v91900 56) function cudnnCreate() called:`.
pub(super) fn header(line: &str) -> Option<(Version, &str)> {
    let (_, rest) = line.split_once("CuDNN")?;
    let mut words = rest.split_whitespace();
    let number: u32 = words.next()?.strip_prefix("(v")?.trim_end_matches(')').parse().ok()?;
    let function = words.find(|word| word.starts_with("cudnn"))?.strip_suffix("()")?;
    // Version 9 gave the minor number a second digit.
    let major = if number < 10_000 { 1_000 } else { 10_000 };
    let version =
        Version { major: number / major, minor: number % major / 100, patch: number % 100 };
    Some((version, function))
}

/// Hands on each record. `shared` is for a log that is known to be as cuDNN wrote it, where only
/// another process can interrupt a record.
pub(super) fn split<K: Copy>(
    mut input: impl BufRead,
    mut shared: bool,
    kind_of: impl Fn(&str) -> Option<K>,
    mut take: impl FnMut(Record<'_, K>),
) -> io::Result<()> {
    let (mut line, mut body, mut first_process) = (Vec::new(), Vec::new(), None);
    let mut open: Option<Record<'static, K>> = None;
    let (mut interrupted, mut distrust) = (0u32, 0u32);
    let mut result = Ok(());
    for number in 1.. {
        line.clear();
        match next_line((&mut input).take(LINE_BYTES), &mut line) {
            Ok(true) => {}
            ended => {
                result = ended.map(drop);
                break;
            }
        }
        let text = HEADER.find(&line).map(|at| String::from_utf8_lossy(&line[at..]));
        if let Some((version, function)) = text.as_deref().and_then(header) {
            if let Some(record) = open.take() {
                let ending = if shared { Ending::Mixed } else { Ending::Cut };
                take(Record { body: &body, ending, ..record });
                if shared {
                    (interrupted, distrust) = (interrupted + 1, DISTRUST);
                }
            }
            distrust = distrust.saturating_sub(1);
            interrupted = interrupted.min(distrust);
            let ending = if interrupted > 0 { Ending::Mixed } else { Ending::Whole };
            let kind = kind_of(function);
            open = Some(Record { kind, version, line: number, body: &[], ending });
            body.clear();
        } else if let Some(at) = FOOTER.find(&line) {
            let process = line[at..].split(|&byte| byte == b';').next().unwrap_or_default();
            shared |= first_process.get_or_insert_with(|| process.to_vec()) != process;
            match open.take() {
                Some(record) => take(Record { body: &body, ..record }),
                None => interrupted = interrupted.saturating_sub(1),
            }
        } else if open.as_ref().is_some_and(|it| it.kind.is_some()) && body.len() < RECORD_BYTES {
            body.extend_from_slice(&line);
            body.push(b'\n');
        }
    }
    if let Some(record) = open {
        let ending = if record.ending == Ending::Whole { Ending::Cut } else { record.ending };
        take(Record { body: &body, ending, ..record });
    }
    result
}

/// Reads up to a line end of any system, and says whether there was anything to read.
fn next_line(mut input: impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    loop {
        let buffer = input.fill_buf()?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', buffer) else {
            let length = buffer.len();
            if length == 0 {
                return Ok(!line.is_empty());
            }
            line.extend_from_slice(buffer);
            input.consume(length);
            continue;
        };
        let is_return = buffer[end] == b'\r';
        line.extend_from_slice(&buffer[..end]);
        input.consume(end + 1);
        if is_return && input.fill_buf()?.first() == Some(&b'\n') {
            input.consume(1);
        }
        return Ok(true);
    }
}

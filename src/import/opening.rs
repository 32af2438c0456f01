//! Reading a file that may be a log of any size.

use std::io::{self, BufReader, Read};

use super::{CudnnLog, Format, ImportError, Imported, format, sheet::Sheet};
use crate::{
    compiler::{self, limits},
    plumbing::{decoding, decompressing},
};

/// Bytes that are read at a time. A file that ends within the first is read whole.
const CHUNK: u64 = 1 << 20;

#[derive(Debug)]
pub enum Opened {
    /// A spec, or a file for [`super::convert`].
    Text(String),
    /// cuDNN's API log, which was converted as it was read.
    Log(Result<Imported, ImportError>),
}

impl Opened {
    /// The spec of the file at `path`.
    pub fn converted(self, path: &str) -> Result<Imported, ImportError> {
        match self {
            Self::Text(text) => super::convert(path, &text),
            Self::Log(converted) => converted,
        }
    }
}

/// Reads all of `input`, which is the file at `path`, and may be compressed.
pub fn open(path: &str, input: impl Read) -> io::Result<Opened> {
    let mut input = decoding(decompressing(input)?);
    let mut head = Vec::new();
    while head.len() as u64 <= limits::FILE_BYTES {
        let start = head.len();
        if (&mut input).take(CHUNK).read_to_end(&mut head)? < CHUNK as usize {
            break;
        }
        if format::holds_cudnn_log(&String::from_utf8_lossy(&head[start..])) {
            let mut sheet = Sheet::new(path);
            let log = BufReader::with_capacity(1 << 16, head.as_slice().chain(input));
            let library = CudnnLog::import(log, &mut sheet)?;
            return Ok(Opened::Log(super::finish(sheet, Format::CudnnLog, library)));
        }
    }
    compiler::read_text(&*head).map(Opened::Text)
}

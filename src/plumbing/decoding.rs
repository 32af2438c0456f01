//! Users' files as text. Our own files are UTF-8, and do not come through here.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The bytes as UTF-8. They are that, or UTF-16 after a byte order mark; others become U+FFFD.
pub(crate) fn decoding(bytes: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true).build(bytes)
}

/// All the text, unless it has more than `most` bytes, which are whole MiB.
pub(crate) fn decode(bytes: impl Read, most: u64) -> io::Result<String> {
    let mut text = Vec::new();
    if decoding(bytes).take(most + 1).read_to_end(&mut text)? as u64 > most {
        let cause = format!("it is past the limit of {} MiB for a file", most >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    String::from_utf8(text).map_err(io::Error::other)
}

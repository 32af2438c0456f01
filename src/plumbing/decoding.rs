//! Users' files as text. Our own files are UTF-8, and do not come through here.

use std::io::{self, BufRead, BufReader, Read};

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

/// The bytes as they were before gzip or xz. Logs get appended to, so every member of a file is read.
pub(crate) fn decompressing<'a>(bytes: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut bytes = BufReader::new(bytes);
    Ok(match bytes.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(bytes, true)),
        _ => Box::new(bytes),
    })
}

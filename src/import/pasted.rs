//! Undoing what terminals, web pages and loggers do to a text.

use anstream::adapter::strip_str;

/// `text` with plain line ends and spaces, and without a terminal's colour codes.
pub(super) fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\u{feff}', '\u{200b}'], "");
    let lines = text.split(['\n', '\r']).flat_map(|line| strip_str(line).chain(["\n"]));
    lines.collect::<String>().replace(['\u{a0}', '\u{202f}'], " ")
}

/// `text` as it was before a string or a web page quoted it.
pub(super) fn unquoted(text: &str) -> String {
    let text = text.replace(['“', '”'], "\"").replace("-&gt;", "->").replace("&quot;", "\"");
    text.replace("\\n", " ").replace('\\', "")
}

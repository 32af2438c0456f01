//! Undoing what terminals, web pages and loggers do to a text.

use anstream::adapter::strip_str;

/// `text` with plain line ends and spaces, and without a terminal's colour codes or Markdown's fences.
pub(super) fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\u{feff}', '\u{200b}'], "");
    let is_fence = |line: &str| {
        ["```", "~~~"].iter().any(|it| {
            line.trim().strip_prefix(it).is_some_and(|rest| rest.chars().all(char::is_alphanumeric))
        })
    };
    let lines = text
        .split(['\n', '\r'])
        .map(|line| if is_fence(line) { "" } else { line })
        .flat_map(|line| strip_str(line).chain(["\n"]));
    lines.collect::<String>().replace(['\u{a0}', '\u{202f}'], " ")
}

/// `text` as it was before a string or a web page quoted it.
pub(super) fn unquoted(text: &str) -> String {
    let text = text.replace(['“', '”'], "\"").replace("-&gt;", "->").replace("&quot;", "\"");
    text.replace("\\n", " ").replace('\\', "")
}

/// `text` as if each `#` at the start of a line were root's prompt.
pub(super) fn without_root_prompts(text: &str) -> String {
    text.lines()
        .flat_map(|line| [line.trim_start().strip_prefix("# ").unwrap_or(line), "\n"])
        .collect()
}

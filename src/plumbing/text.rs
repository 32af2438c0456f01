//! Small conversions to and from text.

use std::{borrow::Cow, fmt::Display, time::Duration};

use itertools::Itertools;

/// `1 case` or `2 cases`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// What is wrong with some JSON, without the position, which is not that in its file.
pub(crate) fn json_cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}

/// A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let duration = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    let duration = duration.filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| "a time is above zero and written as 500ms, 30s, 90m or 8h".to_owned())
}

/// The two largest units of a time, which is at least a second.
pub(crate) fn roughly(seconds: f64) -> String {
    let whole = Duration::from_secs((seconds.round() as u64).max(1));
    let time = humantime::format_duration(whole).to_string();
    time.split(' ').take(2).join(" ")
}

/// Characters that XML forbids, that a terminal obeys, or that reorder what is around them.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text with those characters spelled out, unless they are to be kept.
pub(crate) fn escape(text: &str, keep: impl Fn(char) -> bool) -> Cow<'_, str> {
    let plain = |c: char| !is_unsafe(c) || keep(c);
    let printable_ascii = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if printable_ascii || text.chars().all(plain) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if plain(c) { escaped.push(c) } else { escaped.extend(c.escape_default()) }
    }
    escaped.into()
}

/// Whether all of a text fits a pattern in which `*` stands for any text and `?` for one character.
/// Names hold brackets, which a file glob would read as a set of characters.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut after_star = None;
    loop {
        let rest = text.clone();
        match (pattern.next(), text.next()) {
            (Some('*'), _) => {
                text = rest;
                after_star = Some((pattern.clone(), text.clone()));
            }
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == found || wanted == '?' => {}
            _ => {
                let Some((saved_pattern, saved_text)) = &mut after_star else { return false };
                if saved_text.next().is_none() {
                    return false;
                }
                (pattern, text) = (saved_pattern.clone(), saved_text.clone());
            }
        }
    }
}

//! Text that is safe to show, and numbers as people read them.

use std::{borrow::Cow, fmt::Display};

use itertools::Itertools;

use crate::plumbing::escape;

/// The text with its line ends and other control characters written as escapes.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, |_| false)
}

/// The text with control characters written as escapes, but for line ends and tabs.
pub(super) fn lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| c == '\n' || c == '\t')
}

/// At most `limit` bytes of the text, and a mark if more was cut off.
pub(super) fn capped(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let end = (0..=limit).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    format!("{} [{} more bytes]", &text[..end], grouped((text.len() - end) as u64)).into()
}

/// `1,234,567`.
pub(super) fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `1 case` or `2,000 cases`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    crate::plumbing::counted(grouped(count), noun)
}

/// The first `limit` items between commas, and how many more there are.
pub(super) fn listed(items: impl IntoIterator<Item = impl Display>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(limit).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", grouped(more as u64)),
    }
}

/// About three significant digits.
pub(super) fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

/// `0.42 s`, `3 min 20 s` or `7 h 5 min`.
pub(super) fn duration(seconds: f64) -> String {
    match seconds as u64 {
        0..10 => format!("{seconds:.2} s"),
        whole @ 10..120 => format!("{whole} s"),
        whole @ 120..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

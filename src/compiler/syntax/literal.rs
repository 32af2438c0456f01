//! How numbers and shapes are spelt, and what quoted text stands for.

use std::borrow::Cow;

use crate::compiler::errors::{Mistake, Span};

/// A literal without spaces, and with the plain `x` and minus sign.
pub(in crate::compiler) fn plain_literal(token: &str) -> Cow<'_, str> {
    if token.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'X') {
        return token.into();
    }
    let plain = |c: char| match c {
        'X' | '×' => Some('x'),
        '\u{2212}' | '\u{2013}' | '\u{2011}' => Some('-'),
        _ => (c.is_ascii_graphic() || c.is_alphanumeric()).then_some(c),
    };
    token.chars().filter_map(plain).collect()
}

/// The mistake of a shape with more than whole numbers between its `x`s.
pub(in crate::compiler) fn not_a_shape(token: &str, span: Span) -> Mistake {
    let plain = plain_literal(token);
    let sizes: Vec<_> = plain.split('x').collect();
    let list = if sizes.contains(&"") { "n, 3, 8, 8".to_owned() } else { sizes.join(", ") };
    let help = format!("a shape holds only whole numbers; write others as a list: `[{list}]`");
    span.error(format!("`{token}` is not a shape")).help(help)
}

/// What is between the quotes. A backslash that starts no escape is itself, as in a Windows path.
pub(in crate::compiler) fn unquote(token: &str, span: Span) -> Result<String, Mistake> {
    let mut chars = token.chars();
    let plain = chars.next() == Some('"');
    let mut text = String::new();
    while let Some(c) = chars.next() {
        match c {
            '"' => return Ok(text),
            '“' | '”' if !plain => return Ok(text),
            '\\' if plain => {
                let (escaped, length) = escape(chars.as_str()).unwrap_or(('\\', 0));
                text.push(escaped);
                chars = chars.as_str()[length..].chars();
            }
            '\u{a0}' | '\u{202f}' => text.push(' '),
            _ => text.push(c),
        }
    }
    Err(span.error("this text has no closing quote").help("end it with `\"` on the same line"))
}

/// The character that follows a backslash stands for, and the bytes that spell it.
fn escape(rest: &str) -> Option<(char, usize)> {
    match rest.chars().next()? {
        c @ ('"' | '\\') => Some((c, 1)),
        'n' => Some(('\n', 1)),
        'r' => Some(('\r', 1)),
        't' => Some(('\t', 1)),
        _ => {
            let rest = rest.strip_prefix("u{")?;
            let digits = &rest[..rest.bytes().take(7).position(|byte| byte == b'}')?];
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, digits.len() + 3))
        }
    }
}

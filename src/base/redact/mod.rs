//! Taking secrets and private spans out of text before it is stored.
//!
//! One pass visits each word and asks the rules whether a secret starts or is introduced there. A rule
//! looks a bounded way ahead unless it hits, so time is linear. None is a regex: every hook comes here,
//! and compiling one would cost more than the rest of the hook.

mod assignment;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub const MARKER: &str = "[REDACTED]";

const PRIVATE_OPEN: &str = "<private>";
const PRIVATE_CLOSE: &str = "</private>";

/// Given a word and the text from that word on, where in that text a secret lies.
type Rule = fn(word: &str, text: &str) -> Option<Range<usize>>;

const RULES: [Rule; 7] = [
    shapes::prefixed_token,
    shapes::web_token,
    shapes::private_key,
    shapes::url_credential,
    shapes::authorization,
    shapes::user_option,
    assignment::value,
];

pub fn redact(text: &str) -> Cow<'_, str> {
    match without_private_spans(text) {
        Cow::Borrowed(text) => without_secrets(text),
        Cow::Owned(text) => Cow::Owned(without_secrets(&text).into_owned()),
    }
}

fn without_secrets(text: &str) -> Cow<'_, str> {
    let mut clean = String::new();
    let (mut copied, mut at) = (0, 0);
    while let Some(word) = next_word(text, at) {
        at = word.end;
        if let Some(secret) = RULES.iter().find_map(|rule| rule(&text[word.clone()], &text[word.start..])) {
            clean.extend([&text[copied..word.start + secret.start], MARKER]);
            at = word.start + secret.end;
            copied = at;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(clean + &text[copied..]) }
}

/// The letters of `\n`, `%3D` and a terminal's colour code are not part of the word after them.
fn next_word(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        at += match &text.as_bytes()[at..] {
            [] => return None,
            [b'\\', b'n' | b'r' | b't', ..] => 2,
            [b'%', b'2' | b'3', low, ..] if low.is_ascii_hexdigit() => 3,
            [0x1b, b'[', code @ ..] => {
                2 + code.iter().take(16).position(|&b| b == b'm').map_or(0, |end| end + 1)
            }
            [first, ..] if is_word_byte(*first) => return Some(at..at + span(&text[at..], is_word_byte)),
            _ => 1,
        };
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The length of the text's start that is all `wanted`.
fn span(text: &str, wanted: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !wanted(byte)).unwrap_or(text.len())
}

fn ends_with_ignoring_case(text: &str, end: &str) -> bool {
    text.len() >= end.len() && text.as_bytes()[text.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

/// A span that is never closed runs to the end, unless its tag is quoted or is a type's parameter.
fn without_private_spans(text: &str) -> Cow<'_, str> {
    let has_tag = memchr::memchr_iter(b'>', text.as_bytes())
        .any(|end| ends_with_ignoring_case(&text[..=end], PRIVATE_OPEN));
    if !has_tag {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut open = Vec::new();
    for piece in text.split_inclusive('>') {
        kept.push_str(piece);
        if ends_with_ignoring_case(&kept, PRIVATE_OPEN) {
            open.push(kept.len() - PRIVATE_OPEN.len());
        } else if ends_with_ignoring_case(&kept, PRIVATE_CLOSE)
            && let Some(start) = open.pop()
        {
            kept.truncate(start);
        }
    }
    let is_mention = |&start: &usize| {
        let before = kept[..start].chars().next_back().unwrap_or(' ');
        before == '`' || before.is_alphanumeric() && !kept[start..].starts_with(PRIVATE_OPEN)
    };
    let end = open.into_iter().find(|start| !is_mention(start)).unwrap_or(kept.len());
    kept.truncate(end);
    Cow::Owned(kept)
}

/// Whether a value only stands for a secret: `$TOKEN`, `<key>`, `{{ token }}`, `your-api-key`, `xxxxxxxx`.
fn is_placeholder(value: &str) -> bool {
    const SIGNS: [&str; 14] = [
        "${",
        "$(",
        "{{",
        "#{",
        "%(",
        "...",
        "…",
        "****",
        "xxxxx",
        "redacted",
        "placeholder",
        "changeme",
        "your_",
        "your-",
    ];
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        let is_name = name.bytes().all(|byte| is_word_byte(byte) || byte == b':');
        is_name
            && (!name.contains(|c: char| c.is_ascii_digit())
                || !name.contains(|c: char| c.is_ascii_lowercase()))
    };
    value.starts_with(['<', '{'])
        || value.strip_prefix(['$', '%']).is_some_and(|name| is_variable(name.trim_end_matches('%')))
        || value.starts_with('[') && value.ends_with(']')
        || SIGNS.iter().any(|sign| lower.contains(sign))
        || lower.ends_with("_here")
        || lower.ends_with("-here")
}

//! Finding a host's elements in text that is not XML: nothing is escaped, and an end may be cut off.

use std::ops::Range;

/// No host's attributes are longer, and the bound keeps the search linear.
const ATTRIBUTE_BYTES: usize = 2_048;

struct Tag {
    span: Range<usize>,
    closes: bool,
}

/// Each `<name …>` and `</name …>`. Claude Code repeats attributes in a closing tag.
fn tags(text: &str, name: &str) -> impl Iterator<Item = Tag> {
    text.match_indices(name).filter_map(|(at, name)| {
        let closes = text[..at].ends_with("</");
        let start = text[..at].strip_suffix(if closes { "</" } else { "<" })?.len();
        let rest = &text[at + name.len()..];
        let length = rest.bytes().take(ATTRIBUTE_BYTES).position(|byte| byte == b'>')?;
        let attributes = &rest[..length];
        let are_attributes = attributes.starts_with(char::is_whitespace) && attributes.contains('=');
        let is_tag = attributes.is_empty() || (are_attributes && !attributes.contains('<'));
        is_tag.then_some(Tag { span: start..at + name.len() + length + 1, closes })
    })
}

/// Whether a sentence goes on after the tag, as when a person writes about it.
fn is_in_sentence(text: &str, tag: &Tag) -> bool {
    let rest = &text[tag.span.end..];
    rest.starts_with([',', ':', '?', '\'', '`'])
        || rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

/// What follows the element that `text` opens with, if it does. One that is never closed runs to the end.
pub fn after_leading<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    if !text.strip_prefix('<')?.starts_with(name) {
        return None;
    }
    let mut tags = tags(text, name);
    let opening = tags.next().filter(|tag| tag.span.start == 0)?;
    let Some(closing) = tags.filter(|tag| tag.closes).last() else {
        return (!is_in_sentence(text, &opening)).then_some("");
    };
    let is_quoted = is_in_sentence(text, &closing) && !text[..closing.span.start].contains('\n');
    (!is_quoted).then_some(&text[closing.span.end..])
}

/// The text without these elements.
pub fn remove(text: &str, name: &str) -> String {
    let (mut kept, mut from, mut depth) = (String::new(), 0, 0_usize);
    // The outermost opening tag, until any closing tag follows it.
    let mut unclosed = None;
    let mut tags = tags(text, name).peekable();
    while let Some(tag) = tags.next() {
        if tag.closes {
            // One closing tag too many shows that the one before was part of the content.
            if from > 0 || depth > 0 {
                kept.push_str(unclosed.take().map_or("", |start| &text[from..start]));
                (from, depth) = (tag.span.end, depth.saturating_sub(1));
            }
        } else if depth > 0 {
            depth += 1;
        } else if tags.peek().is_some_and(|next| next.closes) || !is_in_sentence(text, &tag) {
            (unclosed, depth) = (Some(tag.span.start), 1);
        }
    }
    let end = unclosed.filter(|&start| super::starts_line(text, start)).unwrap_or(text.len());
    kept + &text[from..end]
}

/// The text with the content of these elements, but not their tags.
pub fn unwrap(text: &str, name: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for tag in
        tags(text, name).filter(|tag| text[tag.span.clone()].contains('=') || !is_in_sentence(text, tag))
    {
        kept.push_str(&text[from..tag.span.start]);
        from = tag.span.end;
    }
    kept + &text[from..]
}

//! What spans lines: private spans, private keys and the data of a Kubernetes Secret.
//!
//! Each is found by a fast search for its opening, so a long text can be rid of them before it is cut.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::site::{LOOKAHEAD, ahead, ends_with_ignoring_case, range_in};
use super::value::is_placeholder;

const PRIVATE_OPEN: &str = "<private>";
const PRIVATE_CLOSE: &str = "</private>";
const BEGIN: &str = "-----BEGIN";

/// A span that is never closed runs to the end, unless its tag is quoted or is a type's parameter.
pub fn without_private_spans(text: &str) -> Cow<'_, str> {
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

pub fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    for start in memmem::find_iter(text.as_bytes(), BEGIN) {
        if let Some(length) = private_key(&text[start..]) {
            keys.push(start..start + length);
        }
    }
    keys
}

/// The length of a PEM or PGP block, also one that was cut short or whose line ends are escaped.
fn private_key(text: &str) -> Option<usize> {
    const DASHES: &str = "-----";
    let (label, _) =
        ahead(&text[BEGIN.len()..]).split_once(DASHES).filter(|(label, _)| label.contains("PRIVATE KEY"))?;
    let body_start = BEGIN.len() + label.len() + DASHES.len();
    let (body, after) = text[body_start..].split_once(DASHES).unwrap_or((&text[body_start..], ""));
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let is_key_line = |run: &str| run.len() >= 16 && run.contains(char::is_uppercase);
    let footer = after.strip_prefix("END").and_then(|rest| rest.strip_prefix(label)?.strip_prefix(DASHES));
    if let Some(rest) = footer {
        let is_block = body.starts_with(['\n', '\r']) || body.split(|c| !is_base64(c)).any(is_key_line);
        return is_block.then_some(text.len() - rest.len());
    }
    let mut end = None;
    let mut at = body_start;
    for run in body.split_inclusive(|c| !is_base64(c)) {
        let line = run.trim_end_matches(|c| !is_base64(c));
        if is_key_line(line) {
            end = Some(at + line.len());
        } else if at > end.unwrap_or(body_start) + LOOKAHEAD {
            break;
        }
        at += run.len();
    }
    end
}

/// Every value under `data` or `stringData` in a YAML document of the kind `Secret`, whatever its name.
pub fn kubernetes_data(text: &str) -> Vec<Range<usize>> {
    const KIND: &str = "kind: Secret";
    let mut secrets = Vec::new();
    if memmem::find(text.as_bytes(), KIND.as_bytes()).is_none() {
        return secrets;
    }
    for document in text.split("\n---") {
        if document.lines().any(|line| line.trim() == KIND) {
            secrets.extend(data_values(document).into_iter().map(|value| range_in(text, value)));
        }
    }
    secrets
}

fn data_values(document: &str) -> Vec<&str> {
    let mut values = Vec::new();
    let (mut data_depth, mut entry_depth) = (None, usize::MAX);
    for line in document.lines().filter(|line| !line.trim().is_empty()) {
        let (depth, line) = (line.len() - line.trim_start().len(), line.trim());
        if data_depth.is_none_or(|data_depth| depth <= data_depth) {
            data_depth = matches!(line, "data:" | "stringData:").then_some(depth);
            entry_depth = usize::MAX;
            continue;
        }
        let value = if depth > entry_depth {
            line
        } else {
            entry_depth = depth;
            line.split_once(": ").map_or("", |(_, value)| value.trim_start())
        };
        let value = value.trim_matches(['"', '\'']);
        if value.len() > 2 && !line.starts_with("# ") && !is_placeholder(value) {
            values.push(value);
        }
    }
    values
}

//! Reading another program's JSON in bounded memory, whatever its shape.
//!
//! A tree of small values takes sixty times the room of its text. So a value with more than [`VALUES`] others in
//! it is thinned before it is parsed: each list or object may take half the room that is left in the one around
//! it, and loses its later members. Bulk thus never crowds out the fields that follow it. No string is cut.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::json;

/// A choice: thousands of times what is read of any call, and some megabytes as a tree.
const VALUES: usize = 1 << 15;
/// The field that is added to an object in which something was left out.
const MARK: &str = "\u{2026}";

/// Parses a struct. Each field is thinned by itself, since those that the struct lacks cost nothing.
pub fn fields<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<T> {
    let is_object = json::without_bom(text).trim_ascii_start().starts_with(b"{");
    parse(text, usize::from(is_object))
}

/// Parses a type that may keep everything, such as a map or a [`Value`].
pub fn tree<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<T> {
    parse(text, 0)
}

/// The text that [`tree`] would parse.
pub fn bounded(text: &[u8]) -> Cow<'_, [u8]> {
    thinned(text, 0, VALUES)
}

/// Whether an object that [`tree`] gave, or one that is a field of [`fields`], is only a part of what was sent.
pub fn is_partial(object: &Value) -> bool {
    object.get(MARK).is_some()
}

/// The text of each object in a list, so that each can be skimmed by itself.
pub fn objects(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 1;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at = match list.get(at)? {
                b'"' => string_end(list, at),
                b'[' | b'{' => Scan::within(list, at + 1).at,
                _ => at + 1,
            };
            if list[start] == b'{' {
                return Some(&list[start..at]);
            }
        }
    })
}

fn parse<T: DeserializeOwned>(text: &[u8], depth: usize) -> serde_json::Result<T> {
    match json::from_slice(&thinned(text, depth, VALUES)) {
        // Valid JSON may be nested too deeply for the parser, or hold too large a number. Thinning mends both.
        Err(error) if error.is_syntax() => json::from_slice(&thinned(text, depth, 0)).map_err(|_| error),
        parsed => parsed,
    }
}

/// Thins each list or object at a depth of 0 or 1 that holds more than `most` values.
fn thinned(text: &[u8], mut depth: usize, most: usize) -> Cow<'_, [u8]> {
    // The usual case costs nothing: a value takes two bytes at least.
    if text.len() <= 2 * most {
        return Cow::Borrowed(text);
    }
    let (mut kept, mut copied_to, mut at) = (Vec::new(), 0, 0);
    while at < text.len() {
        match text[at] {
            b'"' => at = string_end(text, at),
            b'[' | b'{' if depth > 0 => (depth, at) = (depth - 1, at + 1),
            b'[' | b'{' => {
                let scan = Scan::within(text, at + 1);
                if scan.values >= most {
                    kept.extend_from_slice(&text[copied_to..at]);
                    thin(&text[at..scan.at], &mut kept);
                    copied_to = scan.at;
                }
                at = scan.at;
            }
            _ => at += 1,
        }
    }
    if kept.is_empty() {
        return Cow::Borrowed(text);
    }
    kept.extend_from_slice(&text[copied_to..]);
    Cow::Owned(kept)
}

/// Appends what is kept of one list or object. One that is cut short stays so.
fn thin(text: &[u8], kept: &mut Vec<u8>) {
    let (start, mut at, mut count, mut is_partial) = (kept.len(), 0, 0, false);
    // For each list or object that is open, the count of values at which it is full.
    let mut limits: Vec<usize> = Vec::new();
    while at < text.len() {
        let mut end = at + 1;
        match text[at] {
            b'"' => end = string_end(text, at),
            b'[' | b'{' => {
                count += 1;
                limits.push(count + limits.last().map_or(VALUES, |limit| limit.saturating_sub(count) / 2));
            }
            b']' | b'}' => _ = limits.pop(),
            b',' => count += 1,
            b'-' | b'0'..=b'9' => {
                end += text[end..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                let number = str::from_utf8(&text[at..end]).ok().and_then(|it| it.parse::<f64>().ok());
                if number.is_some_and(|number| number.abs() >= 1e308) {
                    kept.extend_from_slice(b"null");
                    (at, is_partial) = (end, true);
                }
            }
            _ => {}
        }
        let starts_member = at < end && matches!(text[at], b'[' | b'{' | b',');
        if starts_member && limits.last().is_some_and(|&limit| count >= limit) {
            kept.extend((text[at] != b',').then_some(text[at]));
            let rest = Scan::within(text, end);
            (at, is_partial) = (rest.at - usize::from(rest.depth == 0), true);
        } else {
            kept.extend_from_slice(&text[at..end]);
            at = end;
        }
    }
    if is_partial && text[0] == b'{' {
        kept.splice(start + 1..start + 1, format!("\"{MARK}\":null,").into_bytes());
    }
}

/// A search for the end of a list or an object, which can go on when more of the text has come.
#[derive(Default)]
pub struct Scan {
    at: usize,
    depth: usize,
    is_in_string: bool,
    values: usize,
}

impl Scan {
    /// Reads to the end of the list or object that is open at `at`, or else of the text.
    fn within(text: &[u8], at: usize) -> Self {
        let mut scan = Self { at, depth: 1, ..Self::default() };
        scan.finds_end(text);
        scan
    }

    /// `text` starts with whatever was given before, which is not read again.
    pub fn finds_end(&mut self, text: &[u8]) -> bool {
        let length = text.len();
        while self.at < length {
            if self.is_in_string {
                let quote = closing_quote(text, self.at);
                (self.at, self.is_in_string) = (quote.map_or(length, |at| at + 1), quote.is_none());
                continue;
            }
            self.at += 1;
            match text[self.at - 1] {
                b'"' => self.is_in_string = true,
                b',' => self.values += 1,
                b'[' | b'{' => (self.depth, self.values) = (self.depth + 1, self.values + 1),
                b']' | b'}' if self.depth > 0 => {
                    self.depth -= 1;
                    if self.depth == 0 {
                        return true;
                    }
                }
                _ => {}
            }
        }
        false
    }
}

fn string_end(text: &[u8], opening: usize) -> usize {
    closing_quote(text, opening + 1).map_or(text.len(), |at| at + 1)
}

fn closing_quote(text: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = from + memchr::memchr(b'"', &text[from..])?;
        let mut escapes = 0;
        // The opening quote ends the run.
        while text[quote - escapes - 1] == b'\\' {
            escapes += 1;
        }
        if escapes % 2 == 0 {
            return Some(quote);
        }
        from = quote + 1;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn count(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(count).sum(),
            Value::Object(fields) => fields.values().map(count).sum(),
            _ => 0,
        }
    }

    #[test]
    fn bulk_of_any_shape_is_thinned_and_the_fields_around_it_stay() {
        let keys: String = (0..2 * VALUES).map(|number| format!("\"{number}\":\"]\",")).collect();
        for bulk in [
            format!("[{}0]", r#"{"a":"\\"},"#.repeat(VALUES)),
            format!("[{}0]", "0,".repeat(2 * VALUES)),
            format!("[{}0]", format!("[{}0],", "[],".repeat(300)).repeat(300)),
            format!("{{{keys}\"a\":0}}"),
            "[".repeat(200) + &"]".repeat(200),
            "{\"a\":".repeat(VALUES) + "0" + &"}".repeat(VALUES),
            "-1e999".to_owned(),
        ] {
            let text = format!(r#"{{"before": "\",[", "a": {bulk}, "b": {bulk}, "after": {{"code": [2]}}}}"#);
            let value: Value = tree(text.as_bytes()).unwrap();
            assert_eq!((&value["before"], &value["after"]), (&json!("\",["), &json!({"code": [2]})));
            assert!(count(&value) <= VALUES && is_partial(&value));
            assert!(tree::<Value>(&text.as_bytes()[..text.len() / 3]).is_err(), "it is cut short");
        }
    }

    #[test]
    fn a_field_within_the_bound_is_whole_whatever_stands_beside_it() {
        #[derive(serde::Deserialize)]
        struct Call {
            input: Value,
            output: Value,
        }
        let input = json!({"text": "[,{".repeat(VALUES), "deep": [[[[vec![0; VALUES - 10]]]]]});
        let others: String = (0..2 * VALUES).map(|number| format!("\"{number}\":[],")).collect();
        let text =
            format!(r#"{{{others}"output":{},"input":{input}}}"#, json!({"rows": vec![0; 2 * VALUES]}));
        let call: Call = fields(text.as_bytes()).unwrap();
        assert!(call.input == input && is_partial(&call.output));
    }

    #[test]
    fn the_end_is_found_at_the_last_byte_and_no_sooner() {
        let (text, mut scan) = (br#" {"a\\": ["}\"}", {}], "": "\\\""}"#, Scan::default());
        assert_eq!((0..=text.len()).find(|&end| scan.finds_end(&text[..end])), Some(text.len()));
        assert_eq!(Vec::from_iter(objects(br#"[{"a":{}}, "{", [{}], 1, {}]"#)), [&br#"{"a":{}}"#[..], b"{}"]);
    }
}

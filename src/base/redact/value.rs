//! Where a value ends, and whether it only stands for a secret.
//!
//! A password may hold any punctuation, so no sign ends a value by itself. It ends at white space, or where
//! what follows is plainly the next field.

use super::MARKER;
use super::look::{is_generated, is_scrambled, reads_as_code, reads_as_words, words};
use super::site::{QUOTES, ahead, is_among, is_word_byte, leading, span};

/// What `forget` leaves in place of text.
const FORGOTTEN: &str = "[forgotten]";
/// What schemas, examples and prose put where a value could be.
const STAND_INS: &str = "disabled false hidden incorrect none null nullable optional pass passwd password \
    required secret string token true undefined";
const CLOSERS: [char; 12] = ['"', '\'', '`', '\\', ',', ';', '.', ':', ')', '}', ']', '>'];

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
    pub after: &'a str,
}

/// The value at the start of the text, if it is no placeholder and `is_secret`. Only its start is judged.
pub fn secret_at(text: &str, is_secret: impl FnOnce(Value<'_>) -> bool) -> Option<&str> {
    let start = read(ahead(text));
    (!is_placeholder(start.text) && !is_among(start.text, STAND_INS) && is_secret(start))
        .then(|| read(text).text)
}

fn read(text: &str) -> Value<'_> {
    let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote));
    let inside = &text[quote.map_or(0, str::len)..];
    let (text, after) =
        inside.split_at(quote.map_or_else(|| bare(inside), |quote| quoted(inside, quote)).len());
    Value { text, is_quoted: quote.is_some(), after }
}

/// Up to the closing quote, or the end of the line. People paste passwords without escaping them, so a quote
/// or a backslash may also be one of a password's own characters.
fn quoted<'a>(text: &'a str, quote: &str) -> &'a str {
    let run = bare(ahead(text));
    let mut end = text.len();
    for (at, c) in text.char_indices() {
        let is_escaped =
            quote == "\"" && text[..at].ends_with('\\') && !(at > run.len() && is_scrambled(run));
        if text[at..].starts_with(quote) && !is_escaped {
            let is_inner = run.len() > at + quote.len() && run.len() >= 14 && !is_code_around(run, at);
            return if is_inner { bare(text) } else { &text[..at] };
        }
        if matches!(c, '\n' | '\r') {
            end = at;
            break;
        }
    }
    if is_scrambled(run) { bare(text) } else { &text[..end] }
}

/// Whether the quote at `at` closes a string that code goes on from, as in `"abc".into()`.
fn is_code_around(whole: &str, at: usize) -> bool {
    let (string, rest) = whole.split_at(at);
    let goes_on = rest[1..].starts_with(['.', ',', ')', ']', '}', '+', '/', ';', '"', '\\']);
    goes_on && reads_as_words(rest) && rest.len() >= 8 && reads_as_code(rest)
        || reads_as_words(whole) && reads_as_code(whole)
        || is_mark(string)
}

/// A value without quotes, and without the punctuation after it.
pub fn bare(text: &str) -> &str {
    let is_ascii = text.starts_with(|c: char| c.is_ascii());
    let mut is_tame = true;
    let mut end = text.len();
    for (at, c) in text.char_indices() {
        if c.is_ascii_alphanumeric() {
            continue;
        }
        // Scripts from Thai onwards put no space between a value and the next word.
        if c.is_whitespace() || !c.is_ascii() && (!c.is_alphanumeric() || is_ascii && c >= '\u{e00}') {
            end = at;
            break;
        }
        if ";&,|\"'`\\<".contains(c) && at > 0 && starts_next_field(&text[at..], is_tame && at >= 6) {
            end = at;
            break;
        }
        is_tame &= !c.is_ascii() || "-_./+=".contains(c);
    }
    without_closers(&text[..end])
}

/// `;Database=…`, `&page=2`, `","user":`, `</td>` or `&&make`. After a value with odd signs in it, only a long
/// name is believed.
fn starts_next_field(text: &str, follows_tame: bool) -> bool {
    let count = text.bytes().take(8).take_while(|byte| b";&,|\"'`\\</)}]{".contains(byte)).count();
    let (signs, rest) = text.split_at(count);
    let is_escape = signs.ends_with('\\') && rest.starts_with(['n', 'r']);
    let rest = ahead(&rest[usize::from(is_escape)..]);
    let name = leading(rest, is_word_byte);
    let after = &rest[name.len()..];
    let is_labelled = if signs.ends_with("</") {
        after.starts_with('>')
    } else if signs.ends_with('"') {
        after.starts_with("\":") || after.starts_with("\\\":")
    } else {
        (is_escape || signs.ends_with([';', '&', ','])) && (after.starts_with('=') || after.starts_with(": "))
    };
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return false;
    }
    if is_labelled && name.len() >= 5 && reads_as_words(name) && words(name).all(|word| word.len() > 1) {
        return true;
    }
    if !follows_tame || words(name).count() != 1 {
        return false;
    }
    let run = leading(rest, |byte| !byte.is_ascii_whitespace());
    let is_orderly = run.bytes().all(|byte| is_word_byte(byte) || b"=&;,.:/\"'`\\)}>".contains(&byte));
    if !is_orderly || is_generated(name) {
        return false;
    }
    let is_set_off = is_escape
        || run.len() >= 8
        || ["&&", "||", "\"", "'", "`"].iter().any(|sign| signs.starts_with(sign));
    let is_words = name.len() >= 4 && words(run).all(|word| word.len() > 2) && reads_as_words(run);
    is_labelled && !is_scrambled(run) || is_set_off && is_words
}

fn without_closers(mut value: &str) -> &str {
    for _ in 0..4 {
        let Some(shorter) = value.strip_suffix(CLOSERS) else { break };
        let is_own = |(open, close)| value.ends_with(close) && shorter.rfind(open) > shorter.rfind(close);
        if [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')].into_iter().any(is_own) || value.ends_with("...")
        {
            break;
        }
        value = shorter;
    }
    value
}

pub fn is_mark(value: &str) -> bool {
    value.contains(MARKER) || value.contains(FORGOTTEN)
}

/// Whether a value only stands for a secret: `$TOKEN`, `<key>`, `{{ token }}`, `your-api-key`, `xxxxxxxx`.
pub fn is_placeholder(value: &str) -> bool {
    const SIGNS: [&str; 8] = ["…", "****", "xxxxx", "redacted", "placeholder", "changeme", "your_", "your-"];
    let lower = value.to_ascii_lowercase();
    // Of `<api key>`, a value without quotes is only the first word.
    let is_tag = value.strip_prefix('<').is_some_and(|rest| {
        rest.contains('>') || rest.bytes().all(|byte| is_word_byte(byte) || !byte.is_ascii())
    });
    let is_template = is_tag
        || value.starts_with(['{', '['])
        || ["${", "$(", "{{", "#{", "%(", "%s"].iter().any(|sign| value.contains(sign));
    !value.contains(char::is_alphanumeric)
        || is_mark(value)
        || is_variable(value)
        || is_template && reads_as_code(value)
        || value.contains("...") && (value.ends_with("...") || !is_scrambled(value))
        || SIGNS.iter().any(|sign| lower.contains(sign))
        || lower.ends_with("_here")
        || lower.ends_with("-here")
}

/// `$NAME`, `$env:NAME`, `%NAME%`, `$this->name` or `$HOME/.key`.
fn is_variable(value: &str) -> bool {
    let Some(rest) = value.strip_prefix(['$', '%']) else { return false };
    let rest = rest.trim_end_matches('%');
    let is_name = rest.bytes().all(|byte| is_word_byte(byte) || byte == b':');
    let has_digit = rest.contains(|c: char| c.is_ascii_digit());
    if is_name {
        !has_digit && !is_scrambled(rest) || !rest.contains(|c: char| c.is_ascii_lowercase())
    } else {
        !has_digit && reads_as_words(rest) && reads_as_code(rest)
    }
}

/// Where a secret is kept: a path, or a URL, whose credentials have a rule of their own.
pub fn is_location(value: &str) -> bool {
    let is_path_like =
        value.trim_start_matches('~').bytes().all(|byte| is_word_byte(byte) || b"/.".contains(&byte))
            || reads_as_code(value) && reads_as_words(value);
    let is_rooted = ["~/", "./", "../", "/"].iter().any(|root| value.starts_with(root));
    let is_base64 = !value.contains(['.', '-', '_']) && value.split('/').any(|part| words(part).count() > 2);
    is_rooted && is_path_like && !is_base64 || value[span(value, is_word_byte)..].starts_with("://")
}

/// A call, a lookup, a member or a type: `load()`, `env["A"]`, `self.token`, `Option<Key>`, `&mut`.
pub fn is_expression(value: &str) -> bool {
    let operand = value.trim_start_matches(['&', '*', '!', '@', '(', ':']);
    let name = leading(operand, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let rest = &operand[name.len()..];
    if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') || is_generated(name) {
        return false;
    }
    if rest.is_empty() {
        return operand.len() < value.len() && !name.contains(|c: char| c.is_ascii_digit());
    }
    let member = [".", "::", "->", "?.", "!.", "|"].iter().find_map(|sign| rest.strip_prefix(sign));
    let continues = match member {
        Some(member) if member.contains('(') => true,
        Some(member) => !member.starts_with(|c: char| c.is_ascii_digit()) && !is_generated(member),
        // `Tiger(2019)!` is no call.
        None if name.starts_with(char::is_uppercase)
            && rest[rest.ceil_char_boundary(1)..].starts_with(char::is_numeric) =>
        {
            false
        }
        None => rest == "?" || ["(", "[", "<", "{", "!(", "!["].iter().any(|sign| rest.starts_with(sign)),
    };
    let Some((call, _)) = operand.split_once(QUOTES) else { return continues && reads_as_code(operand) };
    // A string in code is an argument or an index, and may hold anything.
    let opens_string =
        call.trim_end_matches(['\\', 'b', 'f', 'r']).ends_with(['(', '[', '{', ',', '=', ':', '|', '+']);
    let is_known_call = call.len() >= 6 && reads_as_words(call) && reads_as_code(call);
    continues && opens_string && (is_known_call || reads_as_code(operand))
}

/// A machine word in hexadecimal, or a number with its type.
pub fn is_number(value: &str) -> bool {
    let digits = value.trim_start_matches('-');
    let kind = &digits[span(digits, |byte| byte.is_ascii_digit())..];
    let is_word =
        |hex: &str| hex.len() <= 16 && hex.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'_');
    value.strip_prefix("0x").is_some_and(is_word) || matches!(kind, "i32" | "i64" | "u16" | "u32" | "u64")
}

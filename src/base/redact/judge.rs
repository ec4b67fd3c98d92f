//! Whether a named value is a secret.
//!
//! The same names are everywhere in ordinary code, so a value is judged by how much the name promises
//! and how it is written. `key = "created_at"` and `token = next_token` stay; `API_KEY=anything` goes.

use super::look::{is_chosen, is_generated, is_uuid, reads_as_words, words};
use super::name::Name;
use super::site::{QUOTES, ahead, is_word_byte, leading};
use super::value::{Value, is_expression, is_location, is_number, secret_at};

pub const LEAST_CHARS: usize = 8;
/// For a password that mixes letters with digits or signs.
const LEAST_MIXED_CHARS: usize = 5;

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// `NAME=value`, `--name=value` or `<name>value`, where a bare word is no variable.
    Literal,
    /// `name=value`, in a URL or as a keyword argument.
    Tight,
    /// `name = value` or `name: value`.
    Spaced,
    /// `--name value` or `the password is value`, where the next word may be only that.
    Words,
}

/// The value at the start of the text, if it is a secret under this name.
pub fn secret(name: Name, joint: Separator, text: &str) -> Option<&str> {
    // The commonest name needs the least reading.
    if name == Name::Key && (joint != Separator::Literal || leading(ahead(text), is_word_byte).len() < 4) {
        let start = ahead(text).trim_start_matches(['\\', '"', '\'', '`']);
        if !is_generated(leading(start, |byte| is_word_byte(byte) || b"+/.:".contains(&byte))) {
            return None;
        }
    }
    secret_at(text, |value| is_secret(name, joint, value))
}

pub fn is_secret(name: Name, joint: Separator, value: Value<'_>) -> bool {
    let text = value.text;
    let length = text.chars().count();
    let is_mixed =
        length >= LEAST_MIXED_CHARS && text.contains(char::is_numeric) && text.contains(char::is_alphabetic);
    let is_stated = value.is_quoted
        || joint == Separator::Literal
        || value.after.is_empty()
        || value.after.starts_with(['\n', '\r']);
    let is_long_enough = length >= LEAST_CHARS
        || name == Name::Password && (is_stated && is_mixed || joint == Separator::Literal && length >= 6);
    let is_constant =
        text.contains('_') && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    if !is_long_enough || is_constant || is_location(text) || is_number(text) {
        return false;
    }
    if text.contains(' ') {
        return name == Name::Password && joint != Separator::Words && is_passphrase(text);
    }
    if !value.is_quoted && (joint != Separator::Literal || is_lookup(text)) && is_expression(text) {
        return false;
    }
    if name == Name::Key && joint != Separator::Literal && is_uuid(text) {
        return false;
    }
    if is_generated(text) {
        return true;
    }
    let is_reference = words(text).count() > 1
        && Name::of(text).is_some()
        && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    match (name, joint) {
        (Name::Key, Separator::Literal) => {
            !reads_as_words(text) || length >= 16 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }
        (Name::Key, _) => false,
        (Name::Suffixed, Separator::Literal) => {
            !is_reference && (is_chosen(text) || text.chars().all(char::is_alphabetic))
        }
        (Name::Suffixed, _) if value.is_quoted && text.contains(char::is_numeric) => {
            is_chosen(text) && !text.contains(['/', ':'])
        }
        (Name::Suffixed, _) | (Name::Token, Separator::Words) => {
            is_chosen(text) && !is_reference && is_unlike_name(text)
        }
        (_, Separator::Literal) => true,
        (_, Separator::Words) => is_chosen(text) && !is_reference || text.chars().all(char::is_numeric),
        _ if value.is_quoted => true,
        _ => !is_reference && is_bare_secret(name, joint, value),
    }
}

/// What code gives a constant: `os.getenv("A")`, `process.env.A` or `settings.db_password`.
fn is_lookup(text: &str) -> bool {
    let is_telling = text.contains(['(', '[']) || text.contains("env.") || Name::of(text).is_some();
    is_telling && text.starts_with(char::is_lowercase) && !text.contains(char::is_numeric)
}

/// Not a message, nor the text between two strings.
fn is_passphrase(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
        && text.ends_with(|c| !" .:,(+".contains(c))
        && !text.contains(QUOTES)
        && !text.split(' ').any(|word| Name::of(word).is_some())
}

fn is_unlike_name(text: &str) -> bool {
    text.len() >= 16
        && (!reads_as_words(text)
            || words(text).any(|word| word.len() < 3) && !text.contains(['_', '-'])
            || text.contains(['!', '@', '#', '%', '^', '+']))
}

/// Code and settings files both have bare words after a name. In code they are variables and types.
fn is_bare_secret(name: Name, joint: Separator, Value { text, after, .. }: Value<'_>) -> bool {
    let in_code = after.starts_with([',', ')', ';', '}', ':']) || after.starts_with(" {");
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
    let is_identifier = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_plain = text.chars().all(|c| c.is_lowercase() || c == '-' || c.is_alphabetic() && !c.is_ascii());
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    if is_identifier && (in_code || text.contains('_') && !has_digit) {
        // A connection string's fields end in `;`, as statements do.
        let is_field = name == Name::Password && joint == Separator::Tight && after.starts_with(';');
        return is_field && !text.contains('_');
    }
    match name {
        _ if joint == Separator::Tight => true,
        Name::Password if is_plain => ends_line && text.is_ascii() || text.len() >= 16 && text.is_ascii(),
        Name::Password => has_digit || !is_identifier || ends_line || is_chosen(text),
        _ if is_plain => text.len() >= 16 && text.is_ascii(),
        _ => {
            has_digit && !text.contains('_')
                || is_unlike_name(text)
                || ends_line && is_identifier && text.len() >= 16
        }
    }
}

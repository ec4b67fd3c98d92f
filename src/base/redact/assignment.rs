//! Secrets that are known by the name they are given: in a shell, a settings file, JSON, code or a sentence.
//!
//! The same names are everywhere in ordinary code, so a value is judged by how much the name promises
//! and how it is written. `key = "created_at"` and `token = next_token` stay; `API_KEY=anything` goes.

use std::ops::Range;

use super::shapes::ahead;
use super::{ends_with_ignoring_case, is_placeholder, is_word_byte, span};

const LEAST_CHARS: usize = 8;

const PASSWORDS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
/// These count only as the last word of a name, since `bypass` and `monkey` end with them too.
const SHORT_PASSWORDS: [&str; 3] = ["pass", "pwd", "pw"];
/// What makes a key a credential.
const KEY_KINDS: [&str; 13] = [
    "access",
    "account",
    "admin",
    "api",
    "app",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "private",
    "secret",
    "signing",
];
/// What schemas and prose put where a value could be.
const NOT_VALUES: [&str; 7] =
    ["optional", "password", "required", "undefined", "nullable", "incorrect", "disabled"];

/// How much a name promises, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    /// `key`, `cache_key`, `auth`: a secret only if its value looks generated.
    Key,
    Token,
    Password,
}

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `NAME=value` or `--name=value`, where a bare word is no variable.
    Shell,
    /// `name=value`, in a URL or as a keyword argument.
    Tight,
    /// `name = value` or `name: value`.
    Spaced,
    /// `--name value` or `the password is value`.
    Words,
}

pub fn value(word: &str, text: &str) -> Option<Range<usize>> {
    // Most words are ruled out by what follows them.
    if matches!(text.as_bytes()[word.len()..], [] | [b' ', b'a'..=b'h' | b'j'..=b'z', ..] | [b',' | b'.' | b'(' | b'\n', ..])
        && !word.starts_with("--")
        && !word.eq_ignore_ascii_case("password")
    {
        return None;
    }
    let name = Name::of(word).filter(|_| !text.starts_with("PASS: "))?;
    let (joint, rest) = joint(word, &text[word.len()..])?;
    let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote));
    let rest = &rest[quote.map_or(0, str::len)..];
    let length = match quote {
        Some(quote) => Some(quoted(rest, quote)).filter(|value| is_literal_secret(name, joint, value))?.len(),
        None => {
            let start = bare(ahead(rest), joint);
            is_bare_secret(name, joint, start, &rest[start.len()..]).then(|| bare(rest, joint).len())?
        }
    };
    let start = text.len() - rest.len();
    Some(start..start + length)
}

impl Name {
    fn of(word: &str) -> Option<Self> {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        let ends = |end: &str| ends_with_ignoring_case(word, end);
        if PASSWORDS.into_iter().any(ends) || SHORT_PASSWORDS.iter().any(|end| has_last_word(word, end)) {
            Some(Self::Password)
        } else if ends("token") || ends("key_base") {
            Some(Self::Token)
        } else if ends("key") {
            let kind = word[..word.len() - "key".len()].trim_end_matches(['_', '-']);
            let is_credential = KEY_KINDS.iter().any(|known| ends_with_ignoring_case(kind, known));
            if is_credential { Some(Self::Token) } else { has_last_word(word, "key").then_some(Self::Key) }
        } else {
            ["auth", "credential", "credentials"].into_iter().any(ends).then_some(Self::Key)
        }
    }
}

/// Whether `last` ends the name as a word of its own: `db_pass`, `dbPass`.
fn has_last_word(name: &str, last: &str) -> bool {
    ends_with_ignoring_case(name, last) && {
        let (before, word) = name.split_at(name.len() - last.len());
        let is_hump =
            before.ends_with(|c: char| !c.is_ascii_uppercase()) && word.starts_with(char::is_uppercase);
        before.is_empty() || before.ends_with(['_', '-']) || is_hump
    }
}

/// Reads from the end of a name to the start of its value.
fn joint<'a>(name: &str, text: &'a str) -> Option<(Joint, &'a str)> {
    let blanks = [' ', '\t'];
    let is_option = name.starts_with("--");
    if let Some(rest) = text.strip_prefix('=').filter(|rest| !rest.starts_with([' ', '=', '>'])) {
        let is_shell = is_option || !name.contains(|c: char| c.is_ascii_lowercase());
        return Some((if is_shell { Joint::Shell } else { Joint::Tight }, rest));
    }
    let operator = text.trim_start_matches(['\\', '"', '\'', '`', ']', '*']).trim_start_matches(blanks);
    let is_path = text.strip_prefix(':').is_some_and(|rest| {
        !rest.starts_with([' ', '"', '\'', '=', '*']) && !looks_generated(bare(ahead(rest), Joint::Tight))
    });
    if is_path || operator.starts_with("==") || operator.starts_with("::") {
        return None;
    }
    if let Some(rest) = [":=", "=>", "=", ":"].iter().find_map(|sign| operator.strip_prefix(sign)) {
        let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches(blanks);
        let after_type =
            rest[span(ahead(rest), |byte| is_word_byte(byte) || byte == b'&')..].strip_prefix(" = ");
        return Some((Joint::Spaced, after_type.unwrap_or(rest)));
    }
    let rest = if is_option {
        text.strip_prefix(' ')
    } else {
        text.strip_prefix(" is ").or(text.strip_prefix(" is: ")).or_else(|| in_a_sentence(name, text))
    };
    rest.filter(|rest| !rest.starts_with('-')).map(|rest| (Joint::Words, rest))
}

/// `password for the db is value`, or `with password value` if that mixes letters and digits.
fn in_a_sentence<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let rest = text.strip_prefix(' ').filter(|_| name.eq_ignore_ascii_case("password"))?;
    if rest.starts_with("for ") {
        let clause = crate::base::text::head(rest, 40).split(['\n', ',', ';']).next()?;
        return Some(&rest[clause.find(" is ")? + " is ".len()..]);
    }
    let value = bare(ahead(rest), Joint::Words);
    (value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(['-', '_', '=']))
    .then_some(rest)
}

/// Up to the closing quote, or the end of the line.
fn quoted<'a>(text: &'a str, quote: &str) -> &'a str {
    let closes =
        |at: usize| text[at..].starts_with(quote) && (quote.len() > 1 || !text[..at].ends_with('\\'));
    let end = text.char_indices().find(|&(at, c)| matches!(c, '\n' | '\r') || closes(at));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// A value without quotes, and without the punctuation after it.
fn bare(text: &str, joint: Joint) -> &str {
    let ends = |c: char| {
        c.is_whitespace()
            || !c.is_ascii() && !c.is_alphanumeric()
            || "\"'`\\;".contains(c)
            || joint == Joint::Tight && "&,".contains(c)
    };
    text[..text.find(ends).unwrap_or(text.len())].trim_end_matches([',', '.', ')', '}', ':'])
}

fn is_literal_secret(name: Name, joint: Joint, value: &str) -> bool {
    let is_variable_name =
        value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    if !could_be_secret(value) || is_variable_name {
        false
    } else if value.contains(' ') {
        // A passphrase, unless it is a message or the text between two strings.
        let is_phrase =
            value.starts_with(char::is_alphanumeric) && value.ends_with(|c| !" .:,(+".contains(c));
        name == Name::Password && is_phrase && !value.split(' ').any(|word| Name::of(word).is_some())
    } else {
        match (name, joint) {
            (Name::Password, _) | (_, Joint::Shell) => true,
            (Name::Key, _) | (_, Joint::Words) => looks_generated(value),
            (Name::Token, _) => true,
        }
    }
}

fn is_bare_secret(name: Name, joint: Joint, value: &str, after: &str) -> bool {
    if !could_be_secret(value)
        || is_expression(value)
        || is_number(value)
        || after.starts_with(['"', '\'']) && value.contains(['(', '['])
    {
        return false;
    }
    let in_code = after.starts_with([',', ')', ';', '}', ':']) || after.starts_with(" {");
    let is_identifier = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_plain = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    match (name, joint) {
        (Name::Key, Joint::Shell) => {
            !is_identifier || looks_generated(value) || value.len() >= 16 && !value.contains('_')
        }
        (_, Joint::Shell) => true,
        _ if looks_generated(value) => true,
        (Name::Key, _) | (Name::Token, Joint::Words) => false,
        (Name::Password, Joint::Words) => has_digit || value.contains(['!', '@', '#', '%']),
        _ if is_identifier && (in_code || value.contains('_') && !has_digit) => false,
        (_, Joint::Tight) => !(is_identifier && has_last_word(value, "token")),
        (Name::Password, _) if is_plain => ends_line || value.len() >= 16,
        (Name::Token, _) if is_plain => value.len() >= 16,
        (Name::Password, _) => has_digit || !is_identifier || ends_line && Name::of(value).is_none(),
        (Name::Token, _) => has_digit && !value.contains('_'),
    }
}

fn could_be_secret(value: &str) -> bool {
    let is_path = value.starts_with("~/")
        || value.starts_with("./")
        || value.starts_with("../")
        || value.starts_with('/') && (value.contains(['.', '-', '_']) || !looks_generated(value));
    value.chars().nth(LEAST_CHARS - 1).is_some()
        && !is_placeholder(value)
        && !is_path
        && !value.contains("://")
        && !NOT_VALUES.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// A call, a lookup, a member or a type: `load()`, `env["A"]`, `self.token`, `Option<Key>`, `&mut`.
fn is_expression(value: &str) -> bool {
    let operand = value.trim_start_matches(['&', '*', '!', '@']);
    if operand.len() < value.len() && operand.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return true;
    }
    let value = operand;
    let (name, rest) = value.split_at(span(value, |byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    let continues =
        ["(", "[", "<", ".", "::", "->", "?", "!(", "![", "|", "{"].iter().any(|sign| rest.starts_with(sign));
    continues
        && !looks_generated(name)
        && !(rest.starts_with('.') && !rest.contains('(') && looks_generated(rest))
}

/// A machine word in hexadecimal, or a number with its type.
fn is_number(value: &str) -> bool {
    let digits = value.trim_start_matches('-');
    value.starts_with("0x") && value.len() <= 18
        || matches!(
            &digits[span(digits, |byte| byte.is_ascii_digit())..],
            "i32" | "i64" | "u16" | "u32" | "u64"
        )
}

/// Letters and digits mixed as no name mixes them: `9f8e7d6c`, but not `sha256_digest` or `Base64Url`.
fn looks_generated(value: &str) -> bool {
    let is_mixed = |part: &str| {
        let pairs = part.as_bytes().windows(2);
        let changes = pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        part.len() >= LEAST_CHARS && (changes >= 3 || changes > 0 && digits >= 5)
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_mixed)
}

//! Secrets that are known by the name they are given: in a shell, a settings file, markup or code.
//!
//! The same names are everywhere in ordinary code, so a value is judged by how much the name promises
//! and how it is written. `key = "created_at"` and `token = next_token` stay; `API_KEY=anything` goes.

use super::look::{is_chosen, is_generated, is_scrambled, is_uuid, reads_as_words, words};
use super::name::Name;
use super::site::{
    BLANKS, QUOTES, Site, ahead, ends_with_ignoring_case, is_word_byte, leading, span,
    strip_prefix_ignoring_case,
};
use super::value::{Value, bare, is_expression, is_location, is_number, is_placeholder, secret_at};

const LEAST_CHARS: usize = 8;
/// For a password that mixes letters with digits or signs.
const LEAST_MIXED_CHARS: usize = 5;

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    /// `NAME=value`, `--name=value` or `<name>value`, where a bare word is no variable.
    Literal,
    /// `name=value`, in a URL or as a keyword argument.
    Tight,
    /// `name = value` or `name: value`.
    Spaced,
    /// `--name value` or `the password is value`, where the next word may be only that.
    Words,
}

/// `name=value`, `name = value`, `"name": "value"` and the like.
pub fn assigned<'a>(site: &Site<'a>) -> Option<&'a str> {
    let option_value = site.after.strip_prefix('=').filter(|_| site.word.starts_with('-'));
    let (joint, rest) = option_value.map(|rest| (Joint::Literal, rest)).or_else(|| operator(site.after))?;
    let name = Name::of(site.word)?;
    // `--- PASS: TestTotal` and ``the tests pass: `make` `` report a result, and `PWD` is a folder.
    if ["PASS: ", "pass: `", "PWD=/"].iter().any(|start| site.onward.starts_with(start)) {
        return None;
    }
    let is_variable = !site.word.contains(|c: char| c.is_ascii_lowercase());
    let is_parameter = site.before.ends_with([';', '?', '&']) || matches!(site.word, "Password" | "Pwd");
    let is_literal = joint == Joint::Tight && (is_variable || is_parameter && name > Name::Key);
    secret(name, if is_literal { Joint::Literal } else { joint }, rest)
}

/// Reads from the end of a name to the start of its value.
fn operator(text: &str) -> Option<(Joint, &str)> {
    if let Some(rest) = text.strip_prefix('=') {
        // `==` and `=>`, unless a password starts with the second sign.
        if !rest.starts_with([' ', '=', '>']) || is_scrambled(bare(ahead(rest))) {
            return Some((Joint::Tight, rest));
        }
    }
    let closed = &text[span(text, |byte| b"\\\"'`]*".contains(&byte))..];
    let signs = &closed[span(closed, |byte| matches!(byte, b' ' | b'\t'))..];
    let rest = match signs.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => &signs[2..],
        [b'=' | b':', ..] => &signs[1..],
        _ => return None,
    };
    let is_path =
        text.starts_with(':') && !rest.starts_with([' ', '\t', '"', '\'', '*']) && !text.starts_with(":=");
    if is_path {
        return is_generated(leading(ahead(rest), is_word_byte)).then_some((Joint::Words, rest));
    }
    let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches(BLANKS);
    let kind = leading(ahead(rest), |byte| is_word_byte(byte) || byte == b'&');
    let after_type = rest[kind.len()..].strip_prefix(" = ");
    let in_block = ["|\n", "|-\n", ">\n", ">-\n"].iter().find_map(|sign| rest.strip_prefix(sign));
    Some((Joint::Spaced, after_type.or(in_block.map(|block| block.trim_start_matches(' '))).unwrap_or(rest)))
}

/// `--name value`, `ENV NAME value`, `configure set some_name value` or `PASSWORD 'value'`.
pub fn after_space<'a>(site: &Site<'a>) -> Option<&'a str> {
    let rest = site.after.strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
    let is_option = site.word.starts_with('-');
    let has_one_case = !site.word.contains(char::is_uppercase) || !site.word.contains(char::is_lowercase);
    let is_variable = site.word.contains('_') && has_one_case;
    if !(is_option
        || is_variable
        || matches!(site.word, "PASSWORD" | "PGPASSWORD" | "requirepass" | "masterauth"))
    {
        return None;
    }
    let name = Name::of(site.word)?;
    let is_set = ["ENV ", "setenv ", "setx ", "configure set ", "config set "]
        .iter()
        .any(|verb| site.before.ends_with(verb));
    let is_aside = rest
        .strip_prefix(['`', '('])
        .map(|aside| bare(ahead(aside)))
        .is_some_and(|aside| aside.len() < 14 || reads_as_words(aside));
    if is_next_option(rest) || is_aside {
        None
    } else if is_set
        || (is_option || site.word == "PASSWORD") && rest.starts_with(['"', '\'']) && name > Name::Suffixed
    {
        secret(name, Joint::Literal, rest)
    } else {
        // A plain word after `--password` is its value if no sentence goes on from it.
        let after_word = &rest[span(rest, |byte| byte.is_ascii_alphabetic())..];
        let is_last = after_word.is_empty() || after_word.starts_with('\n') || after_word.starts_with(" -");
        let is_value =
            is_option && name == Name::Password && is_last && rest.len() - after_word.len() >= LEAST_CHARS;
        secret(name, if is_value { Joint::Literal } else { Joint::Words }, rest)
    }
}

/// Whether an option stands where a value could.
pub fn is_next_option(text: &str) -> bool {
    if !text.starts_with('-') {
        return false;
    }
    let argument = bare(ahead(text));
    let option = leading(argument, is_word_byte);
    let is_long = option.starts_with("--") && !option.contains(char::is_uppercase);
    !is_generated(option) && (option.len() == argument.len() || is_long || argument.len() < 14)
}

/// `define('NAME', 'value')` or `setPassword("value")`.
pub fn argument<'a>(site: &Site<'a>) -> Option<&'a str> {
    if let Some(rest) = site.after.strip_prefix('(').filter(|rest| rest.starts_with(['"', '\''])) {
        let is_setter =
            site.word == "PASSWORD" || site.word.starts_with("set") || site.word.starts_with("with");
        return secret(Name::of(site.word).filter(|_| is_setter)?, Joint::Words, rest);
    }
    let rest = site.after.strip_prefix(['"', '\''])?.strip_prefix(',')?.trim_start_matches(' ');
    let name = Name::of(site.word).filter(|_| rest.starts_with(['"', '\'']))?;
    let opening = site.before.strip_suffix(['"', '\''])?.trim_end_matches(' ');
    let function = opening.strip_suffix('(');
    let is_setter = |function| {
        ["define", "setenv", "putenv", "setproperty"].iter().any(|end| ends_with_ignoring_case(function, end))
    };
    if function.is_some_and(is_setter) {
        secret(name, Joint::Spaced, rest)
    } else if function.is_some() || site.word.starts_with("--") {
        secret(name, Joint::Words, rest)
    } else {
        None
    }
}

/// `<password>value</password>` or `<entry key="password">value</entry>`.
pub fn element<'a>(site: &Site<'a>) -> Option<&'a str> {
    let is_tag = site.before.ends_with(['<', ':', '.']);
    let rest = if is_tag { site.after.strip_prefix('>') } else { site.after.strip_prefix("\">") }?;
    let name = Name::of(site.word)?;
    let (rest, end) = rest.strip_prefix("<![CDATA[").map_or((rest, "</"), |data| (data, "]]>"));
    let reach = &rest[..rest.floor_char_boundary(512)];
    let (length, _) = reach.match_indices(end).find(|&(at, _)| is_closing(&reach[at..]))?;
    let text = reach[..length].trim();
    let value = Value { text, is_quoted: true, after: "" };
    let joint = if is_tag && name > Name::Key { Joint::Literal } else { Joint::Words };
    let is_text = !text.contains('\n') && !is_placeholder(text) && (is_tag || !text.contains(' '));
    (is_text && is_secret(name, joint, value)).then_some(text)
}

fn is_closing(text: &str) -> bool {
    let name = leading(&text[2..], |byte| is_word_byte(byte) || b":.".contains(&byte));
    text.starts_with("]]>") || !name.is_empty() && text[2 + name.len()..].starts_with('>')
}

/// A name and a value that are fields side by side, as in a container's `env` or in .NET's settings.
pub fn value_field<'a>(site: &Site<'a>) -> Option<&'a str> {
    let gap = span(site.after, |byte| byte.is_ascii_whitespace() || b"\\\"',".contains(&byte));
    if site.after[..gap].bytes().all(|byte| byte == b' ') {
        return None;
    }
    let (_, rest) = operator(strip_prefix_ignoring_case(&site.after[gap..], "value")?)?;
    let name = Name::of(site.word)?;
    secret(name, if name > Name::Key { Joint::Literal } else { Joint::Spaced }, rest)
}

/// SQL's `IDENTIFIED BY 'value'`, with or without a plugin, and `PASSWORD FOR user = 'value'`.
pub fn sql<'a>(site: &Site<'a>) -> Option<&'a str> {
    let rest = if site.word.eq_ignore_ascii_case("identified") {
        let plugin = strip_prefix_ignoring_case(site.after, " with ");
        let rest = plugin.map_or(site.after, |rest| {
            &rest[span(ahead(rest), |byte| is_word_byte(byte) || byte == b'\'')..]
        });
        strip_prefix_ignoring_case(rest, " by ")?
    } else if site.word.eq_ignore_ascii_case("password") {
        if ["with ", "encrypted ", "login "].iter().any(|word| ends_with_ignoring_case(site.before, word))
            && site.after.starts_with(" '")
        {
            &site.after[1..]
        } else {
            let user = strip_prefix_ignoring_case(site.after, " for ")?;
            user[span(user, |byte| byte != b' ')..].strip_prefix(" = ")?
        }
    } else {
        return None;
    };
    // Things are also identified by ids in plain English.
    if rest.starts_with('\'') {
        secret(Name::Password, Joint::Literal, rest)
    } else if site.word == "IDENTIFIED" {
        secret(Name::Password, Joint::Words, rest)
    } else {
        None
    }
}

/// The value at the start of the text, if it is a secret under this name.
pub fn secret(name: Name, joint: Joint, text: &str) -> Option<&str> {
    // The commonest name needs the least reading.
    if name == Name::Key && (joint != Joint::Literal || leading(ahead(text), is_word_byte).len() < 4) {
        let start = ahead(text).trim_start_matches(['\\', '"', '\'', '`']);
        if !is_generated(leading(start, |byte| is_word_byte(byte) || b"+/.:".contains(&byte))) {
            return None;
        }
    }
    secret_at(text, |value| is_secret(name, joint, value))
}

fn is_secret(name: Name, joint: Joint, value: Value<'_>) -> bool {
    let text = value.text;
    let length = text.chars().count();
    let is_mixed =
        length >= LEAST_MIXED_CHARS && text.contains(char::is_numeric) && text.contains(char::is_alphabetic);
    let is_stated = value.is_quoted
        || joint == Joint::Literal
        || value.after.is_empty()
        || value.after.starts_with(['\n', '\r']);
    let is_long_enough = length >= LEAST_CHARS
        || name == Name::Password && (is_stated && is_mixed || joint == Joint::Literal && length >= 6);
    let is_constant =
        text.contains('_') && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    if !is_long_enough || is_constant || is_location(text) || is_number(text) {
        return false;
    }
    if text.contains(' ') {
        return name == Name::Password && joint != Joint::Words && is_passphrase(text);
    }
    if !value.is_quoted && (joint != Joint::Literal || is_lookup(text)) && is_expression(text) {
        return false;
    }
    if name == Name::Key && joint != Joint::Literal && is_uuid(text) {
        return false;
    }
    if is_generated(text) {
        return true;
    }
    let is_reference = words(text).count() > 1
        && Name::of(text).is_some()
        && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    match (name, joint) {
        (Name::Key, Joint::Literal) => {
            !reads_as_words(text) || length >= 16 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }
        (Name::Key, _) => false,
        (Name::Suffixed, Joint::Literal) => {
            !is_reference && (is_chosen(text) || text.chars().all(char::is_alphabetic))
        }
        (Name::Suffixed, _) if value.is_quoted && text.contains(char::is_numeric) => {
            is_chosen(text) && !text.contains(['/', ':'])
        }
        (Name::Suffixed, _) | (Name::Token, Joint::Words) => {
            is_chosen(text) && !is_reference && is_unlike_name(text)
        }
        (_, Joint::Literal) => true,
        (_, Joint::Words) => is_chosen(text) && !is_reference || text.chars().all(char::is_numeric),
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
fn is_bare_secret(name: Name, joint: Joint, Value { text, after, .. }: Value<'_>) -> bool {
    let in_code = after.starts_with([',', ')', ';', '}', ':']) || after.starts_with(" {");
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
    let is_identifier = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_plain = text.chars().all(|c| c.is_lowercase() || c == '-' || c.is_alphabetic() && !c.is_ascii());
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    if is_identifier && (in_code || text.contains('_') && !has_digit) {
        // A connection string's fields end in `;`, as statements do.
        let is_field = name == Name::Password && joint == Joint::Tight && after.starts_with(';');
        return is_field && !text.contains('_');
    }
    match name {
        _ if joint == Joint::Tight => true,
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

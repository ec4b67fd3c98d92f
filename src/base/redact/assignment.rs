//! The ways in which a name is given its value: in a shell, a settings file, markup, SQL or code.

use super::judge::{LEAST_CHARS, Separator, is_secret, secret};
use super::look::{is_generated, is_scrambled, reads_as_words};
use super::name::Name;
use super::site::{
    BLANKS, Site, ahead, ends_with_ignoring_case, is_word_byte, leading, span, strip_prefix_ignoring_case,
};
use super::value::{Value, bare, is_placeholder};

/// `name=value`, `name = value`, `"name": "value"` and the like.
pub fn assigned<'a>(site: &Site<'a>) -> Option<&'a str> {
    let option_value = site.after.strip_prefix('=').filter(|_| site.word.starts_with('-'));
    let (joint, rest) =
        option_value.map(|rest| (Separator::Literal, rest)).or_else(|| operator(site.after))?;
    let name = Name::of(site.word)?;
    // `--- PASS: TestTotal` and ``the tests pass: `make` `` report a result, and `PWD` is a folder.
    if ["PASS: ", "pass: `", "PWD=/"].iter().any(|start| site.onward.starts_with(start)) {
        return None;
    }
    let is_variable = !site.word.contains(|c: char| c.is_ascii_lowercase());
    let is_parameter = site.before.ends_with([';', '?', '&']) || matches!(site.word, "Password" | "Pwd");
    let is_literal = joint == Separator::Tight && (is_variable || is_parameter && name > Name::Key);
    secret(name, if is_literal { Separator::Literal } else { joint }, rest)
}

/// Reads from the end of a name to the start of its value.
fn operator(text: &str) -> Option<(Separator, &str)> {
    if let Some(rest) = text.strip_prefix('=') {
        // `==` and `=>`, unless a password starts with the second sign.
        if !rest.starts_with([' ', '=', '>']) || is_scrambled(bare(ahead(rest))) {
            return Some((Separator::Tight, rest));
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
        return is_generated(leading(ahead(rest), is_word_byte)).then_some((Separator::Words, rest));
    }
    let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches(BLANKS);
    let kind = leading(ahead(rest), |byte| is_word_byte(byte) || byte == b'&');
    let after_type = rest[kind.len()..].strip_prefix(" = ");
    let in_block = ["|\n", "|-\n", ">\n", ">-\n"].iter().find_map(|sign| rest.strip_prefix(sign));
    Some((
        Separator::Spaced,
        after_type.or(in_block.map(|block| block.trim_start_matches(' '))).unwrap_or(rest),
    ))
}

/// `--name value`, `ENV NAME value`, `configure set some_name value` or `PASSWORD 'value'`.
pub fn after_space<'a>(site: &Site<'a>) -> Option<&'a str> {
    const DIRECTIVES: [&str; 6] = ["PASSWORD", "PGPASSWORD", "requirepass", "masterauth", "rootpw", "bindpw"];
    const SETTERS: [&str; 5] = ["ENV ", "setenv ", "setx ", "configure set ", "config set "];
    let is_option = site.word.starts_with('-');
    let has_both_cases = || site.word.contains(char::is_uppercase) && site.word.contains(char::is_lowercase);
    let is_variable = site.word.contains('_') && !has_both_cases();
    let follows_setter = || SETTERS.iter().any(|verb| site.before.ends_with(verb));
    let is_setting = has_both_cases() && follows_setter();
    if !is_option && !is_variable && !is_setting && !DIRECTIVES.contains(&site.word) {
        return None;
    }
    let name = Name::of(site.word)?;
    let rest = site.after.strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
    if is_next_option(rest) || is_aside(rest) {
        return None;
    }
    let is_quoted = (is_option || site.word == "PASSWORD") && rest.starts_with(['"', '\'']);
    let is_last = is_option && name == Name::Password && is_last_word(rest);
    let is_literal = follows_setter() || is_quoted && name > Name::Suffixed || is_last;
    secret(name, if is_literal { Separator::Literal } else { Separator::Words }, rest)
}

/// npm's `set //registry/:_authToken value`.
pub fn registry_setting<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !site.word.starts_with('_') || !site.before.ends_with(':') {
        return None;
    }
    let rest = site.after.strip_prefix(['"', '\'']).unwrap_or(site.after).strip_prefix(' ')?;
    if !matches!(site.word, "_auth" | "_authToken" | "_password") || is_next_option(rest) {
        return None;
    }
    secret(Name::Password, if is_last_word(rest) { Separator::Literal } else { Separator::Words }, rest)
}

/// What a sentence puts after a name, in brackets or as code.
fn is_aside(text: &str) -> bool {
    let Some(aside) = text.strip_prefix(['`', '(']) else { return false };
    let aside = bare(ahead(aside));
    aside.len() < 14 || reads_as_words(aside)
}

/// Whether the text starts with a plain word that no sentence goes on from.
fn is_last_word(text: &str) -> bool {
    let (word, after) = text.split_at(span(text, |byte| byte.is_ascii_alphabetic()));
    word.len() >= LEAST_CHARS && (after.is_empty() || after.starts_with('\n') || after.starts_with(" -"))
}

/// Whether an option stands where a value could.
pub fn is_next_option(text: &str) -> bool {
    if !text.starts_with('-') {
        return false;
    }
    let argument = bare(ahead(text));
    let option = leading(argument, is_word_byte);
    let is_long = option.starts_with("--")
        && !option.contains(char::is_uppercase)
        && (reads_as_words(option) || argument[option.len()..].starts_with('='));
    !is_generated(option) && (option.len() == argument.len() || is_long || argument.len() < 14)
}

/// `define('NAME', 'value')` or `setPassword("value")`.
pub fn argument<'a>(site: &Site<'a>) -> Option<&'a str> {
    if let Some(rest) = site.after.strip_prefix('(').filter(|rest| rest.starts_with(['"', '\''])) {
        let is_setter =
            site.word == "PASSWORD" || site.word.starts_with("set") || site.word.starts_with("with");
        return secret(Name::of(site.word).filter(|_| is_setter)?, Separator::Words, rest);
    }
    let rest = site.after.strip_prefix(['"', '\''])?.strip_prefix(',')?.trim_start_matches(' ');
    let name = Name::of(site.word).filter(|_| rest.starts_with(['"', '\'']))?;
    let opening = site.before.strip_suffix(['"', '\''])?.trim_end_matches(' ');
    let function = opening.strip_suffix('(');
    let is_setter = |function| {
        ["define", "setenv", "putenv", "setproperty"].iter().any(|end| ends_with_ignoring_case(function, end))
    };
    if function.is_some_and(is_setter) {
        secret(name, Separator::Spaced, rest)
    } else if function.is_some() || site.word.starts_with("--") {
        secret(name, Separator::Words, rest)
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
    let joint = if is_tag && name > Name::Key { Separator::Literal } else { Separator::Words };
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
    secret(name, if name > Name::Key { Separator::Literal } else { Separator::Spaced }, rest)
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
        secret(Name::Password, Separator::Literal, rest)
    } else if site.word == "IDENTIFIED" {
        secret(Name::Password, Separator::Words, rest)
    } else {
        None
    }
}

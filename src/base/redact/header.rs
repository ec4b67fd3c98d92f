//! Secrets in HTTP headers and cookies.

use super::look::{is_generated, words};
use super::name::Name;
use super::site::{Site, ahead, ends_with_ignoring_case, is_among, is_word_byte, leading, range_in};
use super::token::is_name;
use super::value::is_placeholder;

const SCHEMES: &str = "api-key apikey basic bearer bot key negotiate ntlm oauth splunk ssws token";
const COOKIE_ATTRIBUTES: &str = "domain expires max-age path samesite";

/// `Bearer …`, wherever it stands.
pub fn bearer<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !site.word.eq_ignore_ascii_case("bearer") {
        return None;
    }
    credential(site.after.strip_prefix(' ')?, 16)
}

/// The credential of an `Authorization` header, with a scheme or without.
pub fn authorization<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !ends_with_ignoring_case(site.word, "authorization") {
        return None;
    }
    let header = header_value(site.after)?;
    let scheme = leading(header, is_word_byte);
    match header[scheme.len()..].strip_prefix(' ') {
        Some(rest) if is_among(scheme, SCHEMES) => credential(rest, 8),
        _ => credential(header, 12).filter(|token| !token.contains('.') || is_generated(token)),
    }
}

/// What follows a header's name, in HTTP or in code.
fn header_value(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(['"', '\'', '\\', ']']);
    let is_in_code = rest.len() < text.len();
    let rest = rest.trim_start_matches(' ');
    let rest = if is_in_code { rest.strip_prefix([':', '=', ','])? } else { rest.strip_prefix([':', '='])? };
    Some(rest.trim_start_matches([' ', '>', '"', '\'', '\\']))
}

fn credential(text: &str, least: usize) -> Option<&str> {
    let text = text.trim_start_matches(' ');
    let is_inside = |byte| is_word_byte(byte) || b".~+/=|:%".contains(&byte);
    let start = leading(ahead(text), is_inside);
    let is_prose = is_name(start)
        && !start.contains(|c: char| c.is_ascii_digit() || c == '=')
        && !has_odd_capitals(start);
    let is_secret = start.trim_end_matches(['.', ':']).len() >= least && !is_prose && !is_placeholder(start);
    is_secret.then(|| leading(text, is_inside).trim_end_matches(['.', ':']))
}

fn has_odd_capitals(text: &str) -> bool {
    !text.contains(['_', '-', '.'])
        && words(text).count() > if text.len() < 16 { 3 } else { 1 }
        && Name::of(text).is_none()
}

/// A `Cookie` or `Set-Cookie` header.
pub fn cookie<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !ends_with_ignoring_case(site.word, "cookie") {
        return None;
    }
    // With nothing between them, one cookie's value could hold the next header, and be read again for it.
    let header = header_value(site.after).filter(|header| site.after.len() - header.len() > 1)?;
    cookie_values(header)
}

/// From the first value that is long enough to be a secret to the last.
pub fn cookie_values(header: &str) -> Option<&str> {
    let mut secret = None;
    let mut rest = header;
    loop {
        let name = leading(rest, |byte| is_word_byte(byte) || byte == b'.');
        let Some(value) = rest[name.len()..].strip_prefix('=').filter(|_| !is_among(name, COOKIE_ATTRIBUTES))
        else {
            break;
        };
        let value = leading(value, |byte| byte.is_ascii_graphic() && !b";\"'`\\".contains(&byte));
        let range = range_in(header, value);
        if value.len() >= 8 && !is_placeholder(value) {
            secret.get_or_insert(range.clone()).end = range.end;
        }
        let Some(next) = header[range.end..].strip_prefix(';') else { break };
        rest = next.trim_start_matches(' ');
    }
    secret.map(|range| &header[range])
}

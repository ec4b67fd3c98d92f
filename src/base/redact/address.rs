//! Secrets in URLs and connection strings.

use super::look::{is_chosen, is_generated, reads_as_code, reads_as_words};
use super::site::{Site, ahead, is_among, is_word_byte, leading, span};
use super::token::is_name;
use super::value::{is_mark, is_placeholder};

/// Addresses whose path is the secret, from a word of the host on.
const WEBHOOKS: [&str; 6] = [
    "hooks.slack.com/services/",
    "hooks.slack.com/triggers/",
    "hooks.slack.com/workflows/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "webhook.office.com/webhookb2/",
];
const SIGNATURES: &str = "sig signature x-amz-signature x-goog-signature";

/// `scheme://user:password@host` or `scheme://token@host`.
pub fn url_credential<'a>(site: &Site<'a>) -> Option<&'a str> {
    let rest = site.after.strip_prefix("://")?;
    let mut bytes = rest.bytes().enumerate();
    let end = bytes
        .position(|(at, byte)| byte.is_ascii_whitespace() || byte == b':' && rest[at..].starts_with("://"));
    let url = &rest[..end.unwrap_or(rest.len())];
    let user = leading(url, |byte| !b":/?#\"'`[".contains(&byte));
    let Some(rest) = url[user.len()..].strip_prefix(':') else {
        return user.rsplit_once('@').map(|(token, _)| token).filter(|token| is_token(token));
    };
    let password = before_host(rest)?;
    if matches!(password, "" | "x-oauth-basic") {
        return Some(user).filter(|user| !is_placeholder(user));
    }
    let port = leading(rest, |byte| byte.is_ascii_alphanumeric() || b"_${}<>".contains(&byte));
    let is_number = (2..=5).contains(&port.len()) && port.bytes().all(|byte| byte.is_ascii_digit());
    let is_server = user.contains('.') || user == "localhost" || reads_as_code(password);
    let is_port = (is_number || port == "port" || is_placeholder(port) && reads_as_code(password))
        && is_server
        && rest[port.len()..].starts_with(['/', '?', '#', '"', '\'', '`', ',', ')']);
    (!is_port && !is_placeholder(password)).then_some(password)
}

fn is_token(user: &str) -> bool {
    user.len() >= 20 && !is_name(user) && !is_placeholder(user)
}

/// What stands before the `@` of a host. People paste passwords unescaped, so that is the last `@`, unless
/// the first is plainly followed by a host and a path.
fn before_host(text: &str) -> Option<&str> {
    let (first, rest) = text.split_once('@')?;
    let host =
        leading(rest, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-:".contains(&byte));
    let path = rest.split('@').next().unwrap_or(rest);
    let is_plain =
        first.bytes().all(is_word_byte) && host.len() >= 2 && reads_as_words(path) && reads_as_code(path);
    if is_mark(first) || is_plain && rest[host.len()..].starts_with(['/', '"', ',']) {
        return Some(first);
    }
    text.rsplit_once('@').map(|(password, _)| password)
}

/// With no scheme: `user:password@tcp(host)`, `user:password@host` or Oracle's `user/password@service`.
pub fn login<'a>(site: &Site<'a>) -> Option<&'a str> {
    let rest = site.after.strip_prefix([':', '/'])?;
    let is_oracle = site.before.ends_with(":thin:") || site.command.is_oracle();
    let starts_word =
        site.before.is_empty() || site.before.ends_with([' ', '\n', '\t', '=', '"', '\'', '`', '(']);
    if !(starts_word || is_oracle) || site.after.starts_with("://") || site.word.starts_with(char::is_numeric)
    {
        return None;
    }
    memchr::memchr(b'@', ahead(rest).as_bytes())?;
    let run = leading(ahead(rest), |byte| !byte.is_ascii_whitespace());
    let password = before_host(run)?;
    let host = &run[password.len() + 1..];
    let is_secret = if host.starts_with("tcp(") || host.starts_with("unix(") {
        site.after.starts_with(':')
    } else if is_oracle {
        site.after.starts_with('/')
    } else {
        // With nothing to say that this is a login, it may as well be a path or a package.
        let is_path = password.contains(['/', '.']) && reads_as_words(password) && reads_as_code(password);
        let is_one_word = site.after.starts_with(':') && password.bytes().all(is_word_byte);
        let is_unlike_path = password.contains(char::is_uppercase) && !is_path || is_one_word;
        let is_other = site.word == "mailto" || password.contains("\":") || !is_host(host);
        !is_other && is_unlike_path && password.len() >= 8 && is_chosen(password)
    };
    (is_secret && !is_placeholder(password)).then_some(password)
}

/// Not what follows the `@` of `image:tag@sha256:…`, `owner/action@v4` or `package:name@1.2`.
fn is_host(text: &str) -> bool {
    let name = leading(text, |byte| is_word_byte(byte) || byte == b'.');
    let is_version =
        name.trim_start_matches('v').starts_with(char::is_numeric) && name.matches('.').count() != 3;
    let is_revision = is_generated(name) || is_among(name, "sha256 sha512 latest main master next head");
    !name.is_empty() && !is_version && !is_revision
}

pub fn webhook<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !site.after.starts_with('.') {
        return None;
    }
    let path = WEBHOOKS.iter().find_map(|webhook| site.onward.strip_prefix(webhook))?;
    Some(leading(path, |byte| is_word_byte(byte) || b"/@".contains(&byte))).filter(|path| path.len() >= 20)
}

/// What makes a signed URL work.
pub fn signature<'a>(site: &Site<'a>) -> Option<&'a str> {
    let rest = site.after.strip_prefix('=')?;
    if !site.before.ends_with(['?', '&', ';']) || !is_among(site.word, SIGNATURES) {
        return None;
    }
    let length = span(rest, |byte| is_word_byte(byte) || b"%+/=~".contains(&byte));
    (length >= 16).then_some(&rest[..length])
}

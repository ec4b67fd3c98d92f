//! Secrets that are known by their own shape, or by their place in a URL, header or command.

use std::ops::Range;

use super::{MARKER, is_placeholder, is_word_byte, span};

/// How providers' tokens start, and the fewest characters that follow.
pub const PREFIXES: [(&str, usize); 50] = [
    ("AGE-SECRET-KEY-", 20),
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("ATATT", 30),
    ("GOCSPX-", 16),
    ("SG.", 30),
    ("dapi", 32),
    ("dckr_pat_", 16),
    ("dop_v1_", 20),
    ("dp.pt.", 20),
    ("dp.st.", 20),
    ("figd_", 20),
    ("gho_", 16),
    ("ghp_", 16),
    ("ghr_", 16),
    ("ghs_", 16),
    ("ghu_", 16),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("glrt-", 16),
    ("glsa_", 20),
    ("gsk_", 20),
    ("hf_", 30),
    ("hvs.", 20),
    ("lin_api_", 20),
    ("npm_", 30),
    ("ntn_", 30),
    ("pplx-", 30),
    ("pypi-", 30),
    ("r8_", 30),
    ("rk_live_", 10),
    ("rk_test_", 10),
    ("sb_secret_", 8),
    ("sbp_", 20),
    ("shpat_", 20),
    ("shpss_", 20),
    ("sk-", 16),
    ("sk-ant-", 12),
    ("sk-proj-", 12),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("sntrys_", 20),
    ("tskey-", 20),
    ("whsec_", 16),
    ("xai-", 30),
    ("xapp-", 16),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("ya29.", 20),
];

/// Prefixes that also start ordinary names, such as `sk-fading-circle` or `npm_package_version`.
const AMBIGUOUS: [&str; 11] =
    ["ASIA", "SG.", "dapi", "hf_", "hvs.", "npm_", "ntn_", "pypi-", "r8_", "sk-", "xai-"];

/// URLs whose path is the secret.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];

/// The most that a rule reads to decide.
const LOOKAHEAD: usize = 128;

pub fn prefixed_token(word: &str, text: &str) -> Option<Range<usize>> {
    if word.len() < 14 && !text[word.len()..].starts_with('.') {
        return None;
    }
    PREFIXES.iter().find_map(|&(prefix, least)| {
        let body = text.strip_prefix(prefix)?;
        let is_inside = |byte| is_word_byte(byte) || byte == b'.' && prefix.ends_with('.');
        let start = &body[..span(ahead(body), is_inside)];
        let is_token = start.len() >= least && !(AMBIGUOUS.contains(&prefix) && reads_as_words(start));
        is_token.then(|| 0..prefix.len() + body[..span(body, is_inside)].trim_end_matches('.').len())
    })
}

fn reads_as_words(body: &str) -> bool {
    let is_word = |part: &str| part.len() < 16 && part.bytes().filter(u8::is_ascii_digit).count() < 3;
    body.split(['-', '_', '.']).all(is_word)
}

/// A JSON Web Token: three parts, the first of which encodes a JSON object.
pub fn web_token(word: &str, text: &str) -> Option<Range<usize>> {
    if !word.starts_with("eyJ") || word.len() < 10 {
        return None;
    }
    let part_after = |end: usize| Some(end + 1 + span(text[end..].strip_prefix('.')?, is_word_byte));
    let claims_end = part_after(word.len()).filter(|end| end - word.len() > 3)?;
    Some(0..part_after(claims_end)?)
}

/// A PEM or PGP block, also one that was cut short or whose line ends are escaped.
pub fn private_key(word: &str, text: &str) -> Option<Range<usize>> {
    const DASHES: &str = "-----";
    let start = word.strip_suffix("-----BEGIN")?.len();
    let (label, _) =
        ahead(&text[word.len()..]).split_once(DASHES).filter(|(label, _)| label.contains("PRIVATE KEY"))?;
    let body_start = word.len() + label.len() + DASHES.len();
    let (body, after) = text[body_start..].split_once(DASHES).unwrap_or((&text[body_start..], ""));
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let is_key_line = |run: &str| run.len() >= 16 && run.contains(char::is_uppercase);
    let footer = after.strip_prefix("END").and_then(|rest| rest.strip_prefix(label)?.strip_prefix(DASHES));
    if let Some(rest) = footer {
        let is_block = body.starts_with(['\n', '\r']) || body.split(|c| !is_base64(c)).any(is_key_line);
        return is_block.then_some(start..text.len() - rest.len());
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
    end.map(|end| start..end)
}

/// `scheme://user:password@host`, `scheme://token@host`, or a webhook's path.
pub fn url_credential(word: &str, text: &str) -> Option<Range<usize>> {
    let rest = text[word.len()..].strip_prefix("://")?;
    let start = text.len() - rest.len();
    let ends_url = |(at, c): &(usize, char)| {
        c.is_whitespace() || "\"'`<>".contains(*c) || rest[*at..].starts_with("://")
    };
    let url = &rest[..rest.char_indices().find(ends_url).map_or(rest.len(), |(at, _)| at)];
    if let Some(path) = WEBHOOKS.iter().find_map(|webhook| url.strip_prefix(webhook)) {
        let length = span(path, |byte| is_word_byte(byte) || byte == b'/');
        let from = start + url.len() - path.len();
        return (length >= 20).then_some(from..from + length);
    }
    let authority = url.split(['/', '?', '#']).next()?;
    let credential = authority.rsplit_once('@').map(|(credential, _)| credential).or_else(|| {
        // People paste passwords with an unescaped slash, which a port is never followed by.
        let (_, port) = authority.split_once(':').filter(|_| !authority.starts_with('['))?;
        let is_port = port.is_empty()
            || is_placeholder(port)
            || port.starts_with(|c: char| c.is_ascii_digit()) && port.len() <= 6;
        url.split_once('@').map(|(credential, _)| credential).filter(|_| !is_port && port != "port")
    })?;
    let secret = match credential.split_once(':') {
        Some((token, "" | "x-oauth-basic")) => 0..token.len(),
        Some((user, _)) => user.len() + 1..credential.len(),
        None if credential.len() >= 20 && !reads_as_words(credential) => 0..credential.len(),
        None => return None,
    };
    let is_secret =
        !secret.is_empty() && !is_placeholder(&credential[secret.clone()]) && !credential.contains(MARKER);
    is_secret.then_some(start + secret.start..start + secret.end)
}

/// `Bearer …` anywhere, and any scheme's credential in an `Authorization` header.
pub fn authorization(word: &str, text: &str) -> Option<Range<usize>> {
    let rest = &text[word.len()..];
    let (rest, least) = if word.eq_ignore_ascii_case("bearer") {
        (rest, 20)
    } else if word.eq_ignore_ascii_case("authorization") {
        let header = rest
            .trim_start_matches(['"', '\'', '\\'])
            .strip_prefix(':')?
            .trim_start_matches([' ', '"', '\'', '\\']);
        let (scheme, rest) = header.split_at(span(header, |byte| byte.is_ascii_alphabetic()));
        ["basic", "bearer", "token", "apikey", "bot"]
            .iter()
            .find(|known| scheme.eq_ignore_ascii_case(known))?;
        (rest, 12)
    } else {
        return None;
    };
    let rest = rest.strip_prefix(' ')?.trim_start_matches(' ');
    let token =
        rest[..span(rest, |byte| is_word_byte(byte) || b".~+/=".contains(&byte))].trim_end_matches('.');
    let is_name = reads_as_words(token) && !token.contains(|c: char| c.is_ascii_digit());
    let start = text.len() - rest.len();
    (token.len() >= least && !is_name && !is_placeholder(token)).then_some(start..start + token.len())
}

/// curl's `-u user:password`.
pub fn user_option(word: &str, text: &str) -> Option<Range<usize>> {
    let rest = text[word.len()..].strip_prefix(' ').filter(|_| matches!(word, "-u" | "--user"))?;
    let rest = rest.trim_start_matches(['"', '\'']);
    let argument = &rest[..span(rest, |byte| !byte.is_ascii_whitespace() && !b"\"'`".contains(&byte))];
    let (user, password) = argument.split_once(':')?;
    let start = text.len() - rest.len() + user.len() + 1;
    let is_secret =
        password.len() >= 8 && password != user && !password.contains('/') && !is_placeholder(argument);
    (is_secret && !is_placeholder(password)).then_some(start..start + password.len())
}

pub fn ahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAHEAD)]
}

//! Secrets that are marked by where they stand: an argument, a table's cell or a variable's default.

use super::command::is_password;
use super::judge::{Separator, secret};
use super::look::{is_chosen, is_generated, is_scrambled, words};
use super::name::Name;
use super::site::{
    BLANKS, LOOKAHEAD, Site, ahead, ends_with_ignoring_case, is_among, is_word_byte, leading, line_ahead,
};
use super::value::secret_at;

/// How the words start that a table of fields has beside "password", and that look like one.
const TYPES_AND_HASHES: &str = "argon base bcrypt char nvarchar pbkdf sha varbinary varchar";

/// `htpasswd -b file user password`, which has no file after `-n`.
pub fn htpasswd<'a>(site: &Site<'a>) -> Option<&'a str> {
    if site.word != "htpasswd" {
        return None;
    }
    let mut rest = line_ahead(site.after).trim_start_matches(' ');
    let (mut is_batch, mut before_password) = (false, 2);
    while rest.starts_with('-') {
        let flags = leading(rest, is_word_byte);
        is_batch |= flags.contains('b');
        if flags.contains('n') {
            before_password = 1;
        }
        rest = after_argument(rest)?;
        // The cost and the rounds.
        if flags.ends_with(['C', 'r']) {
            rest = after_argument(rest)?;
        }
    }
    for _ in 0..before_password {
        rest = after_argument(rest).filter(|_| !rest.starts_with(['|', '&', '>', '#']))?;
    }
    secret_at(rest, |value| is_batch && is_password(value, true))
}

/// PowerShell's `ConvertTo-SecureString "password"`, with its switches on either side.
pub fn secure_string<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !site.word.eq_ignore_ascii_case("ConvertTo-SecureString") {
        return None;
    }
    let mut rest = line_ahead(site.after).trim_start_matches(' ');
    while is_among(leading(rest, is_word_byte), "-AsPlainText -Force -String") {
        rest = after_argument(rest)?;
    }
    let is_bare_word = !rest.starts_with(['-', '(', '$']);
    secret_at(rest, |value| {
        is_password(value, true) && (value.is_quoted || is_bare_word && is_chosen(value.text))
    })
}

fn after_argument(arguments: &str) -> Option<&str> {
    let (_, rest) = arguments.split_once(' ')?;
    Some(rest.trim_start_matches(' '))
}

/// `auth=("user", "password")` or `HTTPBasicAuth(user, "password")`.
pub fn login_pair<'a>(site: &Site<'a>) -> Option<&'a str> {
    const CALLS: [&str; 4] = ["BasicAuth", "basic_auth", "DigestAuth", "NetworkCredential"];
    let is_call = CALLS.iter().any(|end| ends_with_ignoring_case(site.word, end));
    if !is_call && !site.word.eq_ignore_ascii_case("auth") {
        return None;
    }
    let opened = |opening| line_ahead(site.after).strip_prefix(opening);
    let (joint, pair) = match opened(if is_call { "(" } else { "=(" }) {
        Some(pair) => (Separator::Literal, pair),
        // A variable called `auth` may as well list methods or roles.
        None => (Separator::Words, opened(" = (")?),
    };
    let (user, rest) = pair.split_once(',')?;
    let rest = rest.trim_start_matches(' ');
    if user.contains(')') || !rest.starts_with(['"', '\'', '\\']) {
        return None;
    }
    secret(Name::Password, joint, rest).filter(|value| is_chosen(value) || Name::of(value).is_none())
}

/// `| password | value |`
pub fn table_cell<'a>(site: &Site<'a>) -> Option<&'a str> {
    const PADDING: [char; 4] = [' ', '`', '*', ':'];
    let rest = ahead(site.after).trim_start_matches(PADDING);
    if !rest.starts_with('|') {
        return None;
    }
    let name = Name::of(site.word)?;
    let behind = &site.before[site.before.ceil_char_boundary(site.before.len().saturating_sub(LOOKAHEAD))..];
    let is_row = behind.rsplit('\n').next()?.trim_start().starts_with('|');
    if !is_row && !behind.trim_end_matches(PADDING).ends_with('|') {
        return None;
    }
    let (_, cells) = line_ahead(site.after).split_once('|')?;
    let (cell, _) = cells.split_once(" |").or(cells.split_once('|'))?;
    let cell = cell.trim();
    let value = secret(name, Separator::Words, cell).filter(|_| !cell.contains(' '))?;
    // Most such tables describe a field, and do not give its value.
    let is_type = words(value).next().is_some_and(|word| is_among(word, TYPES_AND_HASHES));
    let is_mixed = value.contains(char::is_numeric) && !is_type && !value.contains(['.', ',', ':', '/']);
    let is_long = words(value).count() >= 4 || value.len() >= 16;
    let is_long_run = is_long && value.chars().all(char::is_alphabetic);
    (is_mixed || is_long_run || is_generated(value) || is_scrambled(value)).then_some(value)
}

/// The `default` in the block of Terraform's `variable "name" {`.
pub fn variable_default<'a>(site: &Site<'a>) -> Option<&'a str> {
    if site.word != "variable" {
        return None;
    }
    let label = site.after.strip_prefix(" \"")?;
    let name = leading(ahead(label), is_word_byte);
    let block = label[name.len()..].strip_prefix("\" {")?;
    let name = Name::of(name)?;
    let mut depth = 1;
    for line in block[..block.floor_char_boundary(8 * LOOKAHEAD)].lines() {
        if let Some(rest) = line.trim_start().strip_prefix("default")
            && let Some(value) = rest.trim_start_matches(BLANKS).strip_prefix('=')
        {
            let value = value.trim_start_matches(BLANKS);
            return secret(name, Separator::Spaced, value).filter(|_| value.starts_with('"'));
        }
        depth += line.matches('{').count();
        depth = depth.checked_sub(line.matches('}').count()).filter(|&depth| depth > 0)?;
    }
    None
}

//! Where a remote is, and the same without its password.

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::base::redact::{MARKER, redact};

/// A git URL or an absolute path. It displays without credentials.
#[derive(Clone, PartialEq)]
pub struct RemoteUrl {
    pub(super) url: String,
    public: String,
}

impl RemoteUrl {
    /// Takes a URL, or a path that may be relative to `base`.
    pub(super) fn parse(given: &str, base: &Path) -> Result<Self> {
        ensure!(!given.trim().is_empty(), "the remote is blank");
        ensure!(!given.starts_with('-'), "a remote cannot start with \"-\"; write such a path as ./-name");
        ensure!(!given.contains(char::is_control), "a remote cannot hold a control character");
        let has_host =
            given.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']));
        let Some(path) = given.strip_prefix("file://").or((!has_host).then_some(given)) else {
            return Ok(Self { url: given.to_owned(), public: without_credentials(given) });
        };
        let path = match (path.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => base.join(path),
        };
        let url = dunce::canonicalize(&path).unwrap_or(path).to_string_lossy().into_owned();
        Ok(Self { public: url.clone(), url })
    }

    /// `None` if it is not on this machine.
    pub(super) fn path(&self) -> Option<&Path> {
        Some(Path::new(&self.url)).filter(|path| path.is_absolute())
    }

    pub fn has_credentials(&self) -> bool {
        self.url != self.public
    }

    /// What git said, without the credentials. It may repeat a URL that it could not parse, or a piece of one.
    pub(super) fn hide_credentials(&self, message: &str) -> String {
        let parts = self.url.split([':', '/', '@', '?', '&', '=', '#']);
        let secrets = parts.filter(|part| !self.public.contains(part));
        let message = message.replace(&self.url, &self.public);
        redact(&secrets.fold(message, |message, secret| message.replace(secret, MARKER))).into_owned()
    }
}

impl fmt::Display for RemoteUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.public)
    }
}

/// Over HTTP the user name goes too, since it is often a token.
fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    // An `@` after a whole `host:port/`, or after the `host:` of ssh's short form, is part of the path.
    let is_login = |(login, host): &(&str, &str)| match login.split_once('/') {
        _ if scheme.is_empty() && login.contains(':') => host.contains(':'),
        Some((start, _)) => start.rsplit_once(':').is_some_and(|(_, end)| end.parse::<u16>().is_err()),
        None => true,
    };
    let mut splits = rest.rmatch_indices('@').map(|(at, _)| (&rest[..at], &rest[at + 1..]));
    let (login, place) = splits.find(is_login).unwrap_or(("", rest));
    if scheme.to_ascii_lowercase().contains("http") {
        return format!("{scheme}{}", place.split('?').next().unwrap_or(place));
    }
    match login.split(':').next() {
        Some(user) if !user.is_empty() => format!("{scheme}{user}@{place}"),
        _ => format!("{scheme}{place}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_place_stays() {
        for (url, public) in [
            ("https://ana:p@ss/word@example.org/a.git", "https://example.org/a.git"),
            ("https://t0ken@example.org:8443/@team/a.git?key=abc", "https://example.org:8443/@team/a.git"),
            ("ssh://git:hunter2@example.org:22/a", "ssh://git@example.org:22/a"),
            ("git:hunter2@example.org:a", "git@example.org:a"),
            ("git@example.org:team@2/a.git", "git@example.org:team@2/a.git"),
            ("https://example.org/a@b.git", "https://example.org/a@b.git"),
        ] {
            assert_eq!(without_credentials(url), public);
        }
    }
}

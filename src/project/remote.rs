//! The names of a remote.
//!
//! A project's *id* is `<host>/<path>` as its remote spells it, or a path on this machine. Folders and memory
//! ids are derived from it, so it is never respelt. Two ids are compared by their [`canonical`] form.

use std::cell::OnceCell;
use std::path::Path;

use super::git_config::GitConfig;
use super::ssh_config::SshConfig;
use crate::base::redact::redact;

const SHORT_HOSTS: [(&str, &str); 3] =
    [("github.com", "github"), ("gitlab.com", "gitlab"), ("bitbucket.org", "bitbucket")];
const AZURE: &str = "dev.azure.com";

/// The user's own names for hosts, from `url.*.insteadOf` and SSH aliases. Each file is read when first needed.
#[derive(Debug, Default)]
pub struct Shorthands {
    git: OnceCell<GitConfig>,
    ssh: OnceCell<SshConfig>,
}

/// A URL on another machine, without its scheme, credentials and port.
struct Address {
    host: String,
    path: String,
}

impl Shorthands {
    /// The id of the project at a URL. A real host keeps its name even if this machine reaches it through a
    /// mirror or by number, since other machines may not.
    pub fn id(&self, url: &str, repository: &GitConfig, main: &Path) -> Option<String> {
        let written = Address::parse(url);
        if let Some(address) = written.as_ref().filter(|address| is_public(&address.host)) {
            return Some(address.id());
        }
        let rewritten = self.rewrite(url, "insteadof", repository);
        let url_used = rewritten.as_deref().unwrap_or(url);
        let Some(used) = Address::parse(url_used) else {
            return id_as_written(
                if written.is_some_and(|url| is_domain(&url.host)) { url } else { url_used },
                main,
            );
        };
        let reached = self.behind_alias(&used);
        let mut candidates: Vec<Address> = written.into_iter().chain([used]).chain(reached).collect();
        let public = candidates.iter().position(|address| is_public(&address.host));
        let best = public.or_else(|| candidates.iter().position(|address| is_domain(&address.host)));
        // An alias for a number says more than the number.
        Some(candidates.swap_remove(best.unwrap_or(0)).id())
    }

    /// Every id that a URL has on its way to the server.
    pub fn all_ids(&self, url: &str, repository: &GitConfig, main: &Path) -> Vec<String> {
        let rewritten = ["insteadof", "pushinsteadof"].map(|key| self.rewrite(url, key, repository));
        let mut ids = Vec::new();
        for url in rewritten.iter().flatten().map(String::as_str).chain([url]) {
            ids.extend(id_as_written(url, main));
            if let Some(address) = Address::parse(url).filter(|address| !is_public(&address.host)) {
                ids.extend(self.behind_alias(&address).map(|address| address.id()));
            }
        }
        ids
    }

    /// As for git, the longest prefix wins.
    fn rewrite(&self, url: &str, key: &str, repository: &GitConfig) -> Option<String> {
        let rules =
            self.git.get_or_init(GitConfig::of_user).values("url", key).chain(repository.values("url", key));
        let (base, prefix) =
            rules.filter(|(_, prefix)| url.starts_with(prefix)).max_by_key(|(_, prefix)| prefix.len())?;
        Some(format!("{base}{}", &url[prefix.len()..]))
    }

    fn behind_alias(&self, address: &Address) -> Option<Address> {
        let host = self.ssh.get_or_init(SshConfig::of_user).host_name(&address.host)?;
        Some(Address { host: host.to_lowercase(), path: address.path.clone() })
    }
}

impl Address {
    /// `None` for a path on this machine.
    fn parse(url: &str) -> Option<Self> {
        let is_scp_like =
            !is_path(url) && url.split_once(':').is_some_and(|(host, _)| !host.contains(['/', '\\']));
        let (address, separator) = match url.split_once("://") {
            Some(("file", _)) => return None,
            Some((_, address)) => (address, '/'),
            None if is_scp_like => (url, ':'),
            None => return None,
        };
        // The last `@`, since a password may hold any character.
        let address = address.rsplit('@').next()?.split('?').next()?;
        let (host, path) = address.split_once(separator).unwrap_or((address, ""));
        let path = path.trim_matches('/');
        Some(Self {
            host: host.split(':').next()?.to_lowercase(),
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }

    fn id(&self) -> String {
        let short = SHORT_HOSTS.iter().find(|(long, _)| *long == self.host);
        let host = short.map_or(self.host.as_str(), |(_, short)| short);
        redact(&format!("{host}/{}", self.path)).into_owned()
    }
}

/// The id of a URL taken at its word, without its credentials. A relative path starts at `main`.
pub fn id_as_written(url: &str, main: &Path) -> Option<String> {
    if let Some(address) = Address::parse(url) {
        return Some(address.id());
    }
    let path = url.strip_prefix("file://").unwrap_or(url);
    if path.is_empty() {
        return None;
    }
    let joined = main.join(path);
    let path = dunce::canonicalize(&joined).unwrap_or(joined);
    let repository = if path.ends_with(".git") { path.parent()? } else { &path };
    Some(repository.to_string_lossy().into_owned())
}

/// On any system, since the id may come from another.
pub fn is_path(id: &str) -> bool {
    matches!(id.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// The same for all ids of one repository, and for the starts of them that name one owner.
pub fn canonical(id: &str) -> String {
    if is_path(id) {
        return id.to_owned();
    }
    let id = id.to_lowercase().replace("%20", " ");
    let id = id.trim_end_matches('/');
    let mut parts = id.strip_suffix(".git").unwrap_or(id).split('/').filter(|part| !part.is_empty());
    let mut host = canonical_host(parts.next().unwrap_or_default());
    let mut path: Vec<&str> = parts.collect();
    if let Some(owner) = host.strip_suffix(".visualstudio.com") {
        path.retain(|part| *part != "defaultcollection");
        if owner != "vs-ssh" {
            path.insert(0, owner);
        }
        host = AZURE;
    }
    let path = match (host, &path[..]) {
        (AZURE, ["v3", rest @ ..]) => rest.to_vec(),
        // A repository that is named after its project may leave the project out.
        (AZURE, &[owner, "_git", name]) => vec![owner, name, name],
        (AZURE, _) => path.into_iter().filter(|part| !matches!(*part, "_git" | "_ssh")).collect(),
        // Bitbucket's own server has this over HTTPS and not over SSH.
        (_, &["scm", owner, name]) if host.contains('.') => vec![owner, name],
        _ => path,
    };
    [vec![host], path].concat().join("/")
}

fn canonical_host(host: &str) -> &str {
    let host = host.strip_suffix('.').filter(|host| is_domain(host)).unwrap_or(host);
    let bare = ["www.", "ssh.", "altssh."].iter().find_map(|prefix| host.strip_prefix(prefix));
    let host = bare.filter(|bare| bare.contains('.')).unwrap_or(host);
    for (long, short) in SHORT_HOSTS {
        // `github.com-work` is the usual alias for a second account, and can be no real host.
        let is_alias = |rest: &str| rest.starts_with(['-', '_']) && !rest.contains('.');
        if host.strip_prefix(long).is_some_and(|rest| rest.is_empty() || is_alias(rest)) {
            return short;
        }
    }
    host
}

/// Whether it is a hosting service that everyone knows by this name.
fn is_public(host: &str) -> bool {
    let known = canonical_host(host);
    known == AZURE || (known != host && SHORT_HOSTS.iter().any(|(_, short)| *short == known))
}

fn is_domain(host: &str) -> bool {
    host.rsplit_once('.')
        .is_some_and(|(_, ending)| !ending.is_empty() && ending.chars().all(char::is_alphabetic))
}

/// Whether a canonical id starts with somebody's private name for a host.
pub fn has_unknown_host(id: &str) -> bool {
    let host = id.split('/').next().unwrap_or_default();
    !is_path(id) && !is_domain(host) && SHORT_HOSTS.iter().all(|(_, short)| *short != host)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(url: &str) -> String {
        id_as_written(url, Path::new("/")).unwrap()
    }

    #[test]
    fn an_id_keeps_its_spelling_and_loses_its_credentials() {
        for (url, expected) in [
            ("https://ana:p@ss/word@GitHub.com/Acme/app/", "github/Acme/app"),
            ("https://github.com/acme/app.git?private_token=abc", "github/acme/app"),
            ("git@git.example.org:a/b/c.git", "git.example.org/a/b/c"),
            ("git@ssh.dev.azure.com:v3/acme/shop/api", "ssh.dev.azure.com/v3/acme/shop/api"),
            ("file:///absent/app/.git", "/absent/app"),
        ] {
            assert_eq!(id(url), expected);
        }
    }

    #[test]
    fn spellings_of_one_repository_agree_and_those_of_two_do_not() {
        let repositories: [&[&str]; 9] = [
            &[
                "https://github.com/acme/app.git",
                "git@github.com:Acme/App.GIT",
                "ssh://git@ssh.github.com:443/acme/app",
                "https://www.github.com//acme/app/",
                "git@github.com-work:acme/app",
            ],
            &["https://gitlab.com/acme/app", "ssh://git@altssh.gitlab.com:443/acme/app.git"],
            &["https://github.com-mirror.example.org/acme/app"],
            &[
                "https://acme@dev.azure.com/acme/My%20Shop/_git/api",
                "git@ssh.dev.azure.com:v3/acme/My%20Shop/api",
                "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/api",
                "acme@vs-ssh.visualstudio.com:v3/acme/my shop/api",
            ],
            &["https://dev.azure.com/acme/_git/api", "git@ssh.dev.azure.com:v3/acme/api/api"],
            &["https://git.example.org/scm/acme/app.git", "ssh://git@git.example.org:7999/ACME/app.git"],
            &["https://github.com/acme/app2"],
            &["/absent/App"],
            &["/absent/app"],
        ];
        let mut seen = std::collections::BTreeSet::new();
        for urls in repositories {
            let first = canonical(&id(urls[0]));
            for url in urls {
                assert_eq!(canonical(&id(url)), first, "{url}");
            }
            assert!(seen.insert(first), "{urls:?}");
        }
    }
}

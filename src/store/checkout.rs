//! Which repository a folder belongs to, read from git's files with no subprocess.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::redact::redact;

const FILE_BYTES: u64 = 16 << 20;
const SHORT_HOSTS: [(&str, &str); 3] =
    [("github.com", "github"), ("gitlab.com", "gitlab"), ("bitbucket.org", "bitbucket")];

#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    /// The top of the worktree; outside git, the folder itself.
    pub root: PathBuf,
    /// The main worktree, which linked ones share.
    pub main: PathBuf,
    pub is_git: bool,
    /// `<host>/<owner>/<repo>`, or the path of a remote on this machine.
    pub remote: Option<String>,
    /// When `.git` was made, which tells a renamed remote from another clone into the same folder.
    pub born: Option<u64>,
}

impl Checkout {
    pub fn of(folder: &Path) -> Self {
        let folder = resolve(folder);
        let Some((root, git)) = folder.ancestors().find_map(|root| Some((root, common_git_folder(root)?)))
        else {
            return Self { main: folder.clone(), root: folder, is_git: false, remote: None, born: None };
        };
        let main = match git.parent() {
            Some(parent) if git.ends_with(".git") => parent.to_owned(),
            _ => git.clone(),
        };
        let born = fs::metadata(&git).and_then(|metadata| metadata.created()).ok();
        Self {
            root: root.to_owned(),
            is_git: true,
            remote: read(&git.join("config")).and_then(|config| remote_id(&remote_url(&config)?, &main)),
            born: born
                .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
                .map(|age| age.as_micros() as u64),
            main,
        }
    }

    /// The id of its project.
    pub fn id(&self) -> String {
        self.remote.clone().unwrap_or_else(|| self.main.to_string_lossy().into_owned())
    }
}

/// The path with no symbolic link in as much of it as exists: a deleted folder is still in its repository.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?)));
    resolved.as_deref().unwrap_or(path).components().collect()
}

/// The folder that holds the configuration of the repository whose worktree starts at `root`.
fn common_git_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        // A sandbox may put an empty one in any folder, and git passes over it.
        return ["config", "HEAD"].iter().any(|name| dot_git.join(name).exists()).then_some(dot_git);
    }
    let git = root.join(read(&dot_git)?.strip_prefix("gitdir:")?.trim());
    read(&git.join("commondir"))
        .map_or_else(|| git.clone(), |common| git.join(common.trim()))
        .canonicalize()
        .ok()
}

fn read(path: &Path) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len().min(FILE_BYTES);
    let mut bytes = Vec::with_capacity(length as usize + 1);
    File::open(path).ok()?.take(FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(crate::base::json::without_bom(&bytes)).into_owned())
}

/// The URL of `origin`, else of the first remote.
pub fn remote_url(config: &str) -> Option<String> {
    let (mut remote, mut first) = (None, None);
    for mut line in config.lines().map(str::trim) {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            let named = header
                .split_once([' ', '\t', '.'])
                .filter(|(section, _)| section.eq_ignore_ascii_case("remote"));
            (remote, line) = (named.map(|(_, name)| name.trim().trim_matches('"')), rest);
        }
        if let (Some(name), Some((key, value))) = (remote, line.split_once('='))
            && key.trim().eq_ignore_ascii_case("url")
        {
            let url = match value.trim().strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next(),
            };
            let url = url.unwrap_or_default().trim().replace("\\\\", "\\");
            if name == "origin" {
                return Some(url);
            }
            first.get_or_insert(url);
        }
    }
    first
}

/// The same for every way of writing one remote, and without its credentials.
pub fn remote_id(url: &str, main: &Path) -> Option<String> {
    let is_scp_like =
        url.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']));
    let address = match url.split_once("://") {
        Some(("file", path)) => return local_id(path, main),
        Some((_, address)) => address,
        None if is_scp_like => url,
        None => return local_id(url, main),
    };
    // The last `@`, since a password may hold any character.
    let address = address.rsplit('@').next()?.split('?').next()?;
    let (host, path) = address.split_once(if url.contains("://") { '/' } else { ':' })?;
    let host = host.split(':').next()?.to_lowercase();
    let host = SHORT_HOSTS.iter().find(|(long, _)| *long == host).map_or(host.as_str(), |(_, short)| short);
    let path = path.trim_matches('/');
    Some(redact(&format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path))).into_owned())
}

fn local_id(path: &str, main: &Path) -> Option<String> {
    let joined = Some(main.join(path)).filter(|_| !path.is_empty())?;
    let path = joined.canonicalize().unwrap_or(joined);
    Some(path.parent().filter(|_| path.ends_with(".git")).unwrap_or(&path).to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_id_without_credentials() {
        for url in [
            "https://github.com/acme/app.git",
            "https://ana:p@ss/word@GitHub.com/acme/app/",
            "git@github.com:acme/app.git",
            "ssh://git@github.com:22/acme/app",
            "https://github.com/acme/app.git?private_token=abc",
        ] {
            assert_eq!(remote_id(url, Path::new("/")).as_deref(), Some("github/acme/app"), "{url}");
        }
        assert_eq!(
            remote_id("git@git.example.org:a/b/c.git", Path::new("/")).unwrap(),
            "git.example.org/a/b/c"
        );
        assert_eq!(remote_id("file:///absent/app/.git", Path::new("/")).unwrap(), "/absent/app");
    }

    #[test]
    fn an_empty_git_folder_is_no_repository() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (resolve(folder.path()), folder.path().join("inner"));
        [&outer, &inner].iter().for_each(|root| fs::create_dir_all(root.join(".git")).unwrap());
        fs::write(outer.join(".git/HEAD"), "ref: refs/heads/main").unwrap();
        assert_eq!(Checkout::of(&inner).root, outer);
    }

    #[test]
    fn origin_wins_over_the_first_remote() {
        let upstream = "[core]\r\n url = no\r\n[remote \"upstream\"]\r\n\turl = a # why\r\n";
        assert_eq!(remote_url(upstream).unwrap(), "a");
        assert_eq!(remote_url(&format!("{upstream}[Remote \"origin\"] URL = \"b;c\"")).unwrap(), "b;c");
        assert_eq!(remote_url("[submodule \"origin\"]\nurl = a"), None);
    }
}

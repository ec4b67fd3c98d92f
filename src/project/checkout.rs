//! Which repository a folder belongs to.
//!
//! A folder under a repository at the home directory belongs to it only if it tracks a file there. A version
//! 4 index cannot be read, so with one of those the folders count as untracked.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git_config::GitConfig;
use super::remote::{self, Shorthands};
use super::{read, read_bytes, resolve};
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;

const BRANCH_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    /// The top of the worktree, which for a submodule is its superproject's; outside git, the folder itself.
    pub root: PathBuf,
    /// The main worktree, which linked ones share.
    pub main: PathBuf,
    pub is_git: bool,
    /// `<host>/<owner>/<repo>`, or the path of a remote on this machine.
    pub remote: Option<String>,
    /// The same with no shorthand resolved, under which a store may know it.
    pub remote_as_written: Option<String>,
    /// When `.git` was made, which tells a renamed remote from another clone into the same folder.
    pub born: Option<u64>,
}

/// One worktree, as git sees it.
pub(super) struct Worktree {
    pub root: PathBuf,
    /// The folder that holds the repository's configuration.
    git: PathBuf,
    /// The folder that holds this worktree's index.
    own_git: PathBuf,
}

impl Checkout {
    pub fn of(folder: &Path) -> Self {
        let folder = resolve(folder);
        let Some(mut worktree) = Worktree::holding(&folder) else {
            let (main, root) = (folder.clone(), folder);
            return Self { root, main, is_git: false, remote: None, remote_as_written: None, born: None };
        };
        while let Some(superproject) = worktree.superproject() {
            worktree = superproject;
        }
        let (main, config) = (worktree.main(), worktree.config());
        let born = fs::metadata(&worktree.git).and_then(|metadata| metadata.created()).ok();
        Self {
            root: worktree.root,
            is_git: true,
            remote: config.main_url().and_then(|url| Shorthands::default().id(url, &config, &main)),
            remote_as_written: config.main_url().and_then(|url| remote::id_as_written(url, &main)),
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

/// The top of the nearest worktree, where hosts look for a repository's settings; outside git, the folder itself.
pub fn worktree_top(folder: &Path) -> PathBuf {
    let folder = resolve(folder);
    Worktree::holding(&folder).map_or(folder, |worktree| worktree.root)
}

/// The branch that is checked out at `root`. `None` outside git, and with a detached head.
///
/// A linked worktree with a detached head holds work of its own, and so gets a name that no branch can have.
pub fn branch(root: &Path) -> Option<String> {
    if let Some(head) = read(&root.join(".git/HEAD")) {
        return branch_name(head.strip_prefix("ref: refs/heads/")?);
    }
    let Worktree { git, own_git, .. } = Worktree::at(root)?;
    match read(&own_git.join("HEAD"))?.strip_prefix("ref: refs/heads/") {
        Some(name) => branch_name(name),
        None if dunce::canonicalize(&own_git).ok()? == git => None,
        None => branch_name(&format!("(detached in {})", own_git.file_name()?.to_string_lossy())),
    }
}

/// When a commit, a merge or a checkout last moved the head of the worktree at `root`.
pub fn moved_at(root: &Path) -> Option<Timestamp> {
    let modified = fs::metadata(Worktree::at(root)?.own_git.join("logs/HEAD")).ok()?.modified().ok()?;
    Some(Timestamp::from_millis(modified.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as i64))
}

/// A branch's name as it may be stored.
pub fn branch_name(name: &str) -> Option<String> {
    // A repository that keeps its references in a table has the last in its HEAD file.
    let is_named = !matches!(name.trim(), "" | "HEAD" | ".invalid");
    is_named.then(|| text::gist(&redact(&text::printable(name)), BRANCH_CHARS))
}

/// Stands for a checkout in a record, which may travel, without telling its path.
pub fn mark(root: &Path) -> String {
    crate::base::id::short_hash(&[&root.to_string_lossy()])
}

/// The id of the project at a URL that was recorded for a folder which may be gone.
pub fn remote_id(url: &str, folder: &Path) -> Option<String> {
    Shorthands::default().id(url, &GitConfig::default(), folder)
}

impl Worktree {
    /// The nearest one that a resolved folder is part of.
    pub fn holding(folder: &Path) -> Option<Self> {
        let worktree = folder.ancestors().find_map(Self::at)?;
        // Everything that a person has lies under their dotfiles, so there only what is tracked belongs.
        if worktree.root != folder && worktree.is_dotfiles_above(folder) && !worktree.tracks(folder) {
            return None;
        }
        Some(worktree)
    }

    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        if fs::metadata(&dot_git).ok()?.is_dir() {
            // A sandbox may put an empty one in any folder, and git passes over it.
            let is_real = ["config", "HEAD"].iter().any(|name| dot_git.join(name).exists());
            return is_real.then(|| Self { root: root.to_owned(), git: dot_git.clone(), own_git: dot_git });
        }
        let own_git = root.join(read(&dot_git)?.strip_prefix("gitdir:")?.trim());
        let common = read(&own_git.join("commondir")).unwrap_or_default();
        Some(Self {
            root: root.to_owned(),
            git: dunce::canonicalize(own_git.join(common.trim())).ok()?,
            own_git,
        })
    }

    pub fn main(&self) -> PathBuf {
        match self.git.parent() {
            Some(parent) if self.git.ends_with(".git") => parent.to_owned(),
            _ => self.git.clone(),
        }
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.git.join("info/exclude")
    }

    pub fn config(&self) -> GitConfig {
        GitConfig::read(&self.git.join("config"))
    }

    fn superproject(&self) -> Option<Self> {
        let outer = self.root.ancestors().skip(1).find_map(Self::at)?;
        let is_listed = || {
            let modules = GitConfig::parse(&read(&outer.root.join(".gitmodules")).unwrap_or_default());
            modules.values("submodule", "path").any(|(_, path)| outer.root.join(path) == self.root)
        };
        // One that was a repository before it was added keeps its own `.git` folder.
        let is_submodule = (self.git != outer.git && self.git.starts_with(&outer.git)) || is_listed();
        (is_submodule && !outer.is_dotfiles_above(&self.root)).then_some(outer)
    }

    fn is_dotfiles_above(&self, folder: &Path) -> bool {
        let Some(home) = std::env::home_dir().map(|home| resolve(&home)) else { return false };
        home.starts_with(&self.root) && folder.starts_with(home)
    }

    /// Whether git's index lists a file under the folder.
    fn tracks(&self, folder: &Path) -> bool {
        let Ok(inside) = folder.strip_prefix(&self.root) else { return false };
        let prefix: String = inside.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        let index = read_bytes(&self.own_git.join("index")).unwrap_or_default();
        // A path ends in NUL, and the 12 bits before it give its length. That tells its start from its middle.
        memchr::memmem::find_iter(&index, prefix.as_bytes()).any(|start| match index[..start] {
            [.., high, low] => {
                let length = u16::from_be_bytes([high, low]) & 0xfff;
                memchr::memchr(0, &index[start..]) == Some(length.into())
            }
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_git_folder_is_no_repository() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (resolve(folder.path()), folder.path().join("inner"));
        for root in [&outer, &inner] {
            fs::create_dir_all(root.join(".git")).unwrap();
        }
        fs::write(outer.join(".git/HEAD"), "ref: refs/heads/main").unwrap();
        assert_eq!(Checkout::of(&inner).root, outer);
    }
}

//! Where the remote that the user named leads, by git's own rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::git::{self, ObjectFormat};
use super::settings::{GitSettings, REMOTE};
use super::{RemoteUrl, Scratch};
use crate::project::checkout::remote_id;
use crate::project::remote::canonical;
use crate::store::sync::ChosenRemote;

/// A folder, with the remotes and settings that git has there.
pub struct GitFolder<'a> {
    scratch: &'a Scratch,
    /// The top of the worktree; outside git, the folder itself.
    folder: PathBuf,
    settings: GitSettings,
}

pub struct SyncTarget<'a> {
    /// As the user or the repository spells it.
    pub url: RemoteUrl,
    /// Its name in the repository, if the user gave that.
    pub name: Option<String>,
    /// Where `git fetch` would read.
    pub source: RemoteUrl,
    /// The one place that is written to.
    pub destination: RemoteUrl,
    /// Where else `git push` would write. A mirror of the code may be public.
    pub mirrors: Vec<RemoteUrl>,
    pub(super) scratch: &'a Scratch,
    pub(super) folder: PathBuf,
    pub(super) transport: GitSettings,
}

impl<'a> GitFolder<'a> {
    /// A folder that is gone has only the user's global settings.
    pub fn at(folder: &Path, scratch: &'a Scratch) -> Result<Self> {
        let folder = if folder.is_dir() { folder } else { scratch.path() };
        let folder = git::locate(folder, "--show-toplevel").unwrap_or_else(|| folder.to_owned());
        Ok(Self { scratch, settings: GitSettings::of(&folder)?, folder })
    }

    /// Takes the name of one of the repository's remotes, a URL, or a path from `cwd`.
    pub fn resolve(&self, given: &str, cwd: &Path) -> Result<SyncTarget<'a>> {
        match self.settings.of_remote(given, "url").first() {
            Some(url) => self.target(RemoteUrl::parse(url, &self.folder)?, Some(given)),
            None => self.target(RemoteUrl::parse(given, cwd)?, None),
        }
    }

    /// The choice is of a URL. Its name counts only while the repository gives that name to that URL.
    pub fn resolve_remembered(&self, choice: &ChosenRemote) -> Result<SyncTarget<'a>> {
        match &choice.name {
            Some(name) if self.urls(name, "url").first() == Some(&choice.url) => {
                self.resolve(name, &self.folder)
            }
            _ => self.target(RemoteUrl::parse(&choice.url, &self.folder)?, None),
        }
    }

    /// A remote that lists this URL, although its name would send memories elsewhere.
    pub fn remote_leading_away_from(&self, url: &str) -> Option<&str> {
        if self.remote_leading_to(url).is_some() {
            return None;
        }
        self.settings.remote_names().find(|name| self.urls(name, "url").iter().any(|listed| listed == url))
    }

    /// A remote whose name would send memories to this URL.
    pub fn remote_leading_to(&self, url: &str) -> Option<&str> {
        self.settings.remote_names().find(|name| {
            let push_urls = self.urls(name, "pushurl");
            self.url_of(name).is_some_and(|own| own == url)
                && (push_urls.is_empty() || push_urls.iter().any(|listed| listed == url))
        })
    }

    /// `origin`, else the first.
    pub fn main_remote(&self) -> Option<&str> {
        self.settings.remote_names().min_by_key(|name| *name != "origin")
    }

    pub fn url_of(&self, name: &str) -> Option<String> {
        self.urls(name, "url").into_iter().next()
    }

    /// The same for every spelling of a repository's URL.
    pub fn repository_at(&self, url: &str) -> Option<String> {
        remote_id(url, &self.folder).map(|id| canonical(&id))
    }

    pub fn has_remote_for(&self, repository: &str) -> bool {
        let mut urls = self.settings.remote_names().flat_map(|name| self.urls(name, "url"));
        urls.any(|url| self.repository_at(&url).is_some_and(|id| id == repository))
    }

    fn urls(&self, name: &str, key: &str) -> Vec<String> {
        let urls = self.settings.of_remote(name, key).into_iter();
        urls.filter_map(|url| Some(RemoteUrl::parse(url, &self.folder).ok()?.to_string())).collect()
    }

    fn target(&self, url: RemoteUrl, name: Option<&str>) -> Result<SyncTarget<'a>> {
        let transport = self.settings.transport(name);
        let mut settings = transport.clone();
        match name {
            Some(name) => {
                for key in ["url", "pushurl"] {
                    for value in self.settings.of_remote(name, key) {
                        settings.add_to_remote(key, value);
                    }
                }
            }
            None => settings.add_to_remote("url", &url.url),
        }
        let (source, mut mirrors) = self.ask_for_urls(&settings)?;
        let destination = if mirrors.contains(&source) {
            source.clone()
        } else if let [only] = &mirrors[..] {
            only.clone()
        } else {
            let urls: Vec<_> = mirrors.iter().map(RemoteUrl::to_string).collect();
            bail!(
                "{} pushes to {}; give `afterwit sync` the URL of the one that may hold memories",
                name.unwrap_or("the remote"),
                urls.join(" and ")
            );
        };
        mirrors.retain(|mirror| *mirror != destination);
        let (name, folder) = (name.map(str::to_owned), self.folder.clone());
        Ok(SyncTarget { url, name, source, destination, mirrors, scratch: self.scratch, folder, transport })
    }

    /// The URL to fetch from and those to push to, after `insteadOf` and `pushInsteadOf`.
    fn ask_for_urls(&self, settings: &GitSettings) -> Result<(RemoteUrl, Vec<RemoteUrl>)> {
        let repository = self.scratch.repository(ObjectFormat::Sha1)?;
        let listed = git::text(git::on_scratch(&repository, &self.folder, settings).args(["remote", "-v"]))?;
        let (mut fetch, mut push) = (None, Vec::new());
        for line in listed.lines().filter_map(|line| line.strip_prefix(REMOTE)?.strip_prefix('\t')) {
            if let Some(url) = line.strip_suffix(" (fetch)") {
                fetch = Some(RemoteUrl::parse(url, &self.folder)?);
            } else if let Some(url) = line.strip_suffix(" (push)") {
                push.push(RemoteUrl::parse(url, &self.folder)?);
            }
        }
        Ok((fetch.context("sync needs git 2.31 or later")?, push))
    }
}

impl SyncTarget<'_> {
    pub fn choice(&self) -> ChosenRemote {
        ChosenRemote {
            url: self.url.to_string(),
            name: self.name.clone(),
            destination: self.destination.to_string(),
            folder: self.folder.to_string_lossy().into_owned(),
        }
    }

    /// Fails if a push would land in the repository at `cwd`, or in the one whose settings apply.
    pub fn check_is_elsewhere(&self, cwd: &Path) -> Result<()> {
        let Some(path) = self.destination.path() else { return Ok(()) };
        let repository_at = |folder: &Path| git::locate(folder, "--git-common-dir");
        // Git completes a path that leads nowhere.
        let path = if path.exists() { path.to_owned() } else { path.with_added_extension("git") };
        let theirs = repository_at(&path).unwrap_or(path);
        ensure!(
            [cwd, &self.folder].into_iter().filter_map(repository_at).all(|ours| ours != theirs),
            "{} is the repository that you are working in, which sync never writes to; name another",
            self.destination
        );
        Ok(())
    }
}

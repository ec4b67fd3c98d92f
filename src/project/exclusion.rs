//! `capture.exclude`: the folders and remotes that are left out.
//!
//! An entry is read in every way that it may be meant, and tried on every name that a place has, since to miss
//! an exclusion is worse than to overdo one.
//!
//! A remote matches any URL of any of a checkout's remotes, so a fork of an excluded `upstream` is excluded
//! too. Once a session has worked in an excluded folder, its digest and handoff come from its own logs and
//! not its transcript.

use std::env::{self, VarError};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::checkout::Worktree;
use super::git_config::GitConfig;
use super::remote::{self, Shorthands, canonical};
use super::{locate, resolve};
use crate::base::path::{IGNORES_CASE, with_slashes};
use crate::base::text;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Debug, Default)]
pub struct Exclusions {
    folders: Vec<PathBuf>,
    /// In lower case.
    remotes: Vec<String>,
    shorthands: Shorthands,
}

impl Exclusions {
    /// Fails on an entry that can never match.
    pub fn new(entries: &[String]) -> Result<Self> {
        let mut exclusions = Self::default();
        for entry in entries {
            exclusions.add(entry.trim()).with_context(|| {
                format!("`{}` in `capture.exclude` can never match", text::gist(entry, 80))
            })?;
        }
        exclusions.folders.dedup();
        exclusions.remotes.sort();
        exclusions.remotes.dedup();
        Ok(exclusions)
    }

    /// Whether an entry names the folder, one above it, or any remote of a repository that it lies in.
    pub fn cover(&self, folder: &Path) -> bool {
        if self.folders.is_empty() {
            return false;
        }
        let resolved = resolve(folder);
        let mut folders = vec![folder.to_owned(), resolved.clone()];
        let mut next = Worktree::holding(&resolved);
        while let Some(worktree) = next {
            let (main, config) = (worktree.main(), worktree.config());
            if config.urls().any(|url| self.cover_url_of(url, &config, &main)) {
                return true;
            }
            folders.push(main);
            next = worktree.root.parent().and_then(Worktree::holding);
        }
        folders.dedup();
        self.folders.iter().any(|pattern| matches(pattern, &folders))
    }

    /// For a remote that was recorded of a folder which may be gone.
    pub fn cover_url(&self, url: &str, folder: &Path) -> bool {
        self.cover_url_of(url, &GitConfig::default(), folder)
    }

    pub fn cover_id(&self, id: &str) -> bool {
        if remote::is_path(id) {
            return self.folders.iter().any(|pattern| matches(pattern, &[id.into()]));
        }
        let names = [canonical(id), id.to_lowercase()].map(PathBuf::from);
        self.remotes.iter().any(|pattern| matches(Path::new(pattern), &names))
    }

    /// The folders that are named in full and are not there, which may be mistakes.
    pub fn absent_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().filter(|folder| folder.is_absolute() && !is_glob(folder) && !folder.exists())
    }

    fn cover_url_of(&self, url: &str, repository: &GitConfig, main: &Path) -> bool {
        let ids = self.shorthands.all_ids(url, repository, main);
        if ids.iter().any(|id| self.cover_id(id)) {
            return true;
        }
        // An alias that no file explains may stand for any host.
        let ids: Vec<String> = ids.iter().map(|id| canonical(id)).collect();
        if !ids.iter().all(|id| remote::has_unknown_host(id)) {
            return false;
        }
        self.remotes.iter().any(|pattern| {
            let Some((host, owner)) = pattern.split_once('/') else { return false };
            let on_that_host = |id: &String| Some(Path::new(host).join(id.split_once('/')?.1));
            let names: Vec<PathBuf> = ids.iter().filter_map(on_that_host).collect();
            !owner.starts_with(WILDCARDS) && matches(Path::new(pattern), &names)
        })
    }

    fn add(&mut self, entry: &str) -> Result<()> {
        ensure!(!entry.is_empty(), "it is blank");
        ensure!(!entry.starts_with('!'), "an entry cannot be negated");
        ensure!(!entry.contains(char::is_control), "it holds a control character");
        ensure!(
            !is_list(entry) || locate(entry, Path::new("/")).exists(),
            "it is several entries in one string; give each its own quotes, as in [\"a\", \"b\"]"
        );
        // `work/**` is meant to cover `work` itself.
        let entry = entry.strip_suffix("/**").or(entry.strip_suffix("/**/")).unwrap_or(entry);
        let entry = expand(entry.strip_prefix("file://").or(entry.strip_prefix(r"\\?\")).unwrap_or(entry))?;
        let path = locate(if entry.is_empty() { "/" } else { &entry }, Path::new(""));
        let mut folder: PathBuf = path.components().collect();
        // So is `work/*`: an agent at the top of `work` reads all that is in it.
        while (folder.ends_with("*") || folder.ends_with("**")) && folder.components().count() > 1 {
            folder.pop();
        }
        if folder.is_absolute() {
            // After a link, `..` leads to one place for the system and to another for a shell.
            let plain = without_parent_steps(&folder);
            self.folders.extend([without_parent_steps(&resolve(&folder)), resolve(&plain), plain]);
            return Ok(());
        }
        ensure!(!entry.starts_with('~'), "only your own home directory can be written with `~`");
        if folder.components().any(|part| matches!(part, Component::CurDir | Component::ParentDir)) {
            bail!("there is no folder for it to start from; begin it with `/` or `~/`");
        }
        ensure!(
            cfg!(windows) || is_glob(&folder) || !entry.contains('\\'),
            "folders are divided by `/` here"
        );
        self.folders.push(folder);

        let mut ids = vec![entry.clone()];
        if is_url(&entry) {
            ids.extend(remote::id_as_written(&format!("https://{entry}"), Path::new("")));
        }
        if entry.contains(':') {
            ids.extend(self.shorthands.all_ids(&entry, &GitConfig::default(), Path::new("")));
        }
        for id in ids {
            self.remotes.extend([repository_of_page(&canonical(&id)), id.to_lowercase()]);
        }
        self.remotes.retain(|pattern| !pattern.trim_matches('/').is_empty());
        Ok(())
    }
}

/// Whether an entry goes on to a second place. A folder's own name may hold a comma or a space too.
fn is_list(entry: &str) -> bool {
    let mut in_braces = false;
    for (at, sign) in entry.char_indices() {
        let next = entry[at + sign.len_utf8()..].trim_start_matches([' ', '"', '\'']);
        let is_place = next.starts_with(['~', '/', '$']) || starts_with_host(next);
        match sign {
            '{' | '}' => in_braces = sign == '{',
            ',' | ';' if !in_braces && (is_place || next.starts_with('*') || starts_with_host(entry)) => {
                return true;
            }
            ' ' if !in_braces && is_place => return true,
            _ => {}
        }
    }
    false
}

fn starts_with_host(text: &str) -> bool {
    let Some((host, rest)) = text.split_once(['/', ':']) else { return false };
    let has_domain = host.rsplit_once('.').is_some_and(|(name, top)| {
        !name.is_empty() && top.len() > 1 && top.chars().all(|letter| letter.is_ascii_lowercase())
    });
    !host.contains([' ', ',', ';']) && (has_domain || rest.starts_with("//"))
}

/// Takes each `..` at its word, since the folder before it need not exist.
fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Whether an entry with no scheme has a user or a port.
fn is_url(entry: &str) -> bool {
    let Some((host, _)) = entry.split_once('/') else { return false };
    match host.rsplit_once(':') {
        Some((_, port)) => port.parse::<u16>().is_ok(),
        None => host.contains('@'),
    }
}

/// An entry with its variables replaced. A folder may also really have a `$` in its name.
fn expand(entry: &str) -> Result<String> {
    let entry = entry.replace("%USERPROFILE%", "~");
    let value = |name: &str| match env::var(name) {
        Ok(value) if !value.is_empty() => Ok(Some(value)),
        _ if name == "HOME" => Ok(Some("~".to_owned())),
        _ => Err(VarError::NotPresent),
    };
    if !entry.contains('$') || locate(&entry, Path::new("/")).exists() {
        return Ok(entry);
    }
    let expanded = shellexpand::env_with_context(&entry, value)
        .map_err(|error| anyhow!("the variable {} is not set", error.var_name))?;
    ensure!(!expanded.contains("$("), "commands in it are not run");
    Ok(expanded.into_owned())
}

/// An address that was copied from a browser may go on to a branch or a file.
fn repository_of_page(id: &str) -> String {
    let parts: Vec<&str> = id.split('/').take_while(|part| *part != "-").collect();
    match parts[..] {
        [host @ ("github" | "bitbucket"), owner, name, _, ..] => format!("{host}/{owner}/{name}"),
        _ => parts.join("/"),
    }
}

fn is_glob(pattern: &Path) -> bool {
    pattern.to_string_lossy().contains(WILDCARDS)
}

/// A pattern covers all that is under it. As in `.gitignore`, a relative one matches at any depth.
fn matches(pattern: &Path, places: &[PathBuf]) -> bool {
    if !IGNORES_CASE {
        return matches_exactly(pattern, places);
    }
    let folded = |path: &Path| PathBuf::from(with_slashes(dunce::simplified(path)).to_lowercase());
    matches_exactly(&folded(pattern), &places.iter().map(|place| folded(place)).collect::<Vec<_>>())
}

fn matches_exactly(pattern: &Path, places: &[PathBuf]) -> bool {
    let names = || places.iter().flat_map(|place| place.ancestors());
    if names().any(|name| name.ends_with(pattern)) {
        return true;
    }
    if !is_glob(pattern) {
        return false;
    }
    let text = pattern.to_string_lossy();
    // Compiling a glob costs more than the rest of a hook, so the usual kinds are spared it.
    if !text.contains(['[', '{', '\\']) && !text.contains("**") {
        let anywhere = if pattern.has_root() { "" } else { "*/" };
        let root = if pattern.has_root() && !text.starts_with('/') { "/" } else { "" };
        let glob = wildmatch::WildMatch::new(&format!("/{root}{anywhere}{text}"));
        return names().any(|name| {
            let name = name.to_string_lossy();
            glob.matches(&format!("/{}{name}", if name.starts_with('/') { "" } else { "/" }))
        });
    }
    match globset::Glob::new(&Path::new("**").join(pattern).to_string_lossy()) {
        Ok(glob) => {
            let glob = glob.compile_matcher();
            names().any(|name| glob.is_match(name))
        }
        Err(_) => false,
    }
}

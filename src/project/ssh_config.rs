//! The hosts that aliases in `~/.ssh/config` stand for.

use std::fs;
use std::path::{Path, PathBuf};

use super::{MOST_INCLUDES, locate, read};

#[derive(Debug, Default)]
pub struct SshConfig {
    /// Each `HostName`, after the patterns of its `Host` line.
    hosts: Vec<(Vec<String>, String)>,
    files_read: usize,
}

impl SshConfig {
    pub fn of_user() -> Self {
        std::env::home_dir().map(|home| Self::in_folder(&home.join(".ssh"))).unwrap_or_default()
    }

    pub fn in_folder(folder: &Path) -> Self {
        let mut config = Self::default();
        config.include(&folder.join("config"), folder, vec!["*".to_owned()]);
        config
    }

    /// As for SSH, the first `HostName` that applies counts.
    pub fn host_name(&self, alias: &str) -> Option<String> {
        let (_, name) = self.hosts.iter().find(|(patterns, _)| {
            let mut negated = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
            patterns.iter().any(|pattern| fits(pattern, alias))
                && !negated.any(|pattern| fits(pattern, alias))
        })?;
        Some(name.replace("%h", alias))
    }

    fn include(&mut self, path: &Path, folder: &Path, mut patterns: Vec<String>) {
        self.files_read += 1;
        if self.files_read > MOST_INCLUDES {
            return;
        }
        for line in read(path).unwrap_or_default().lines() {
            let Some((keyword, rest)) = line.trim().split_once([' ', '\t', '=']) else { continue };
            let words = || shlex::split(rest.trim_start_matches([' ', '\t', '='])).unwrap_or_default();
            match keyword.to_ascii_lowercase().as_str() {
                "host" => patterns = words().iter().map(|word| word.to_lowercase()).collect(),
                "match" => patterns = hosts_of_match(&words()),
                "hostname" => self.hosts.extend(words().pop().map(|name| (patterns.clone(), name))),
                "include" => {
                    for file in words().iter().flat_map(|word| files_named(&locate(word, folder))) {
                        self.include(&file, folder, patterns.clone());
                    }
                }
                _ => {}
            }
        }
    }
}

/// The patterns of `Match host a,b`. Its other conditions are taken to hold.
fn hosts_of_match(words: &[String]) -> Vec<String> {
    let is_host = |word: &str| ["host", "originalhost"].iter().any(|name| word.eq_ignore_ascii_case(name));
    match words.windows(2).find(|pair| is_host(&pair[0])) {
        Some(pair) => pair[1].split(',').map(str::to_lowercase).collect(),
        None => Vec::new(),
    }
}

/// The files that a path names, if its last part has wildcards.
fn files_named(path: &Path) -> Vec<PathBuf> {
    let (Some(folder), Some(pattern)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if fits(&pattern.to_string_lossy(), &entry.file_name().to_string_lossy()) {
            files.push(entry.path());
        }
    }
    files.sort();
    files
}

fn fits(pattern: &str, name: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(name)
}

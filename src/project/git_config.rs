//! The few settings of git's that say where a repository comes from.
//!
//! Every `include` and `includeIf` is followed, whatever its condition.

use std::env;
use std::path::{Path, PathBuf};

use super::{MOST_INCLUDES, locate, read};

#[derive(Debug, Default)]
pub struct GitConfig {
    settings: Vec<Setting>,
    files_read: usize,
}

/// `key = value` under `[section "name"]`.
#[derive(Debug)]
struct Setting {
    section: String,
    name: String,
    key: String,
    value: String,
}

impl GitConfig {
    pub fn parse(source: &str) -> Self {
        Self { settings: settings_in(source), files_read: 0 }
    }

    /// A file, with those that it includes.
    pub fn read(path: &Path) -> Self {
        let mut config = Self::default();
        config.include(path);
        config
    }

    /// The system's settings and the user's.
    pub fn of_user() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let mut config = Self::default();
        config.include(&variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()));
        if let Some(global) = variable("GIT_CONFIG_GLOBAL") {
            config.include(&global);
        } else if let Some(home) = env::home_dir() {
            config.include(&variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"));
            config.include(&home.join(".gitconfig"));
        }
        config
    }

    /// The condition of an `includeIf` is taken to hold, so that no spelling of a remote is missed.
    fn include(&mut self, path: &Path) {
        self.files_read += 1;
        if self.files_read > MOST_INCLUDES {
            return;
        }
        for setting in settings_in(&read(path).unwrap_or_default()) {
            if matches!(setting.section.as_str(), "include" | "includeif") && setting.key == "path" {
                self.include(&locate(&setting.value, path.parent().unwrap_or(path)));
            } else {
                self.settings.push(setting);
            }
        }
    }

    /// The name and value of each `section.<name>.key`.
    pub fn values(&self, section: &str, key: &str) -> impl Iterator<Item = (&str, &str)> {
        let found = self.settings.iter().filter(move |found| found.section == section && found.key == key);
        found.map(|setting| (setting.name.as_str(), setting.value.as_str()))
    }

    /// The URL of `origin`, else of the first remote.
    pub fn main_url(&self) -> Option<&str> {
        let origin = self.values("remote", "url").find(|(name, _)| *name == "origin");
        origin.or_else(|| self.values("remote", "url").next()).map(|(_, url)| url)
    }

    /// Every URL that any remote fetches from or pushes to.
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        self.values("remote", "url").chain(self.values("remote", "pushurl")).map(|(_, url)| url)
    }
}

fn settings_in(source: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    let (mut section, mut name) = ("", "");
    for mut line in source.lines().map(str::trim) {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            (section, name) = header.split_once([' ', '\t', '.']).unwrap_or((header, ""));
            line = rest;
        }
        // A repository may have a section for each of thousands of branches.
        let is_wanted = ["remote", "url", "submodule", "include", "includeif"]
            .iter()
            .any(|wanted| section.eq_ignore_ascii_case(wanted));
        if is_wanted && let Some((key, value)) = line.split_once('=') {
            settings.push(Setting {
                section: section.to_ascii_lowercase(),
                name: unquote(name),
                key: key.trim().to_ascii_lowercase(),
                value: unquote(value),
            });
        }
    }
    settings
}

/// A value without its quotes, escapes and comment.
fn unquote(written: &str) -> String {
    let (mut value, mut is_quoted) = (String::new(), false);
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '\\' => value.extend(chars.next()),
            '#' | ';' if !is_quoted => break,
            _ => value.push(c),
        }
    }
    value.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origin_wins_over_the_first_remote() {
        let url = |source: &str| GitConfig::parse(source).main_url().map(str::to_owned);
        let upstream = "[core]\r\n url = no\r\n[remote \"upstream\"]\r\n\turl = a # why\r\n";
        assert_eq!(url(upstream).unwrap(), "a");
        assert_eq!(url(&format!("{upstream}[Remote \"origin\"] URL = \"b;c\"")).unwrap(), "b;c");
        assert_eq!(url("[submodule \"origin\"]\nurl = a"), None);
    }

    #[test]
    fn a_file_that_includes_itself_is_read_to_an_end() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        std::fs::write(&path, "[include]\npath = config\npath = config\n[remote \"a\"]\nurl = b").unwrap();
        assert_eq!(GitConfig::read(&path).main_url(), Some("b"));
    }
}

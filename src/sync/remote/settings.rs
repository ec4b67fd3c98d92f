//! The user's git settings, as they apply in one folder.
//!
//! A scratch repository sees neither a checkout's own settings nor what `includeIf` adds for it. So git is
//! asked for them all, and those that say how to reach a remote are handed on.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::git;

/// What the remote is called in the scratch repository.
pub const REMOTE: &str = "afterwit-scratch";

/// The starts of the keys that say how to reach any remote.
const TRANSPORT: [&str; 8] =
    ["core.askpass", "core.gitproxy", "core.sshcommand", "credential.", "http.", "protocol.", "ssh.", "url."];
/// The keys under `remote.<name>` that say how to reach that one. Others, such as `mirror`, say what to send.
const REMOTE_TRANSPORT: [&str; 5] = ["proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"];

/// Keys and values, in the order in which git reads them.
#[derive(Clone, Default)]
pub struct GitSettings(Vec<(String, String)>);

impl GitSettings {
    pub fn of(folder: &Path) -> Result<Self> {
        let listed = git::text(git::in_folder(folder).args(["config", "--list", "-z"]))
            .context("could not read git's settings")?;
        let mut settings = Self::default();
        for entry in listed.split_terminator('\0') {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            settings.add(key, value);
        }
        Ok(settings)
    }

    pub fn add(&mut self, key: &str, value: &str) {
        self.0.push((key.to_owned(), value.to_owned()));
    }

    pub fn add_to_remote(&mut self, key: &str, value: &str) {
        self.add(&format!("remote.{REMOTE}.{key}"), value);
    }

    pub fn remote_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
    }

    /// The values of `remote.<name>.<key>`. An empty one cancels those before it.
    pub fn of_remote(&self, name: &str, key: &str) -> Vec<&str> {
        let wanted = format!("remote.{name}.{key}");
        let mut values = Vec::new();
        for (_, value) in self.0.iter().filter(|(key, _)| *key == wanted) {
            if value.is_empty() {
                values.clear();
            } else {
                values.push(value.as_str());
            }
        }
        values
    }

    /// Those that a scratch repository needs to reach a remote, which may be the one called `name`.
    pub fn transport(&self, name: Option<&str>) -> Self {
        let mut transport = Self::default();
        // Git reads the global files again by itself, so these lists are emptied or they would be doubled.
        for (key, _) in &self.0 {
            let is_helper = key.starts_with("credential.") && key.ends_with(".helper");
            if is_helper || key.starts_with("http.") && key.ends_with(".extraheader") {
                transport.add(key, "");
            }
        }
        let own = name.map(|name| format!("remote.{name}."));
        for (key, value) in &self.0 {
            if TRANSPORT.iter().any(|start| key.starts_with(start)) {
                transport.add(key, value);
            } else if let Some(key) = own.as_ref().and_then(|own| key.strip_prefix(own))
                && REMOTE_TRANSPORT.contains(&key)
            {
                transport.add_to_remote(key, value);
            }
        }
        transport
    }

    /// Through the environment, since a value may be a secret: arguments are public, and a file outlives a kill.
    pub fn apply_to(&self, git: &mut Command) {
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        let mut count: usize = inherited.unwrap_or(0);
        for (key, value) in &self.0 {
            git.env(format!("GIT_CONFIG_KEY_{count}"), key).env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        git.env("GIT_CONFIG_COUNT", count.to_string());
    }
}

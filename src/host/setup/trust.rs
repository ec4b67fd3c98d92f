//! The trust that a person gives inside a host. afterwit reads it, and never grants it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::machine::is_same_file;
use super::table::Part;
use super::{Installed, Machine, SettingsFile, keeping_bom, toml};
use crate::base::id::Host;

pub const HOW_TO_TRUST_HOOKS: &str =
    "start `codex` and trust afterwit's hooks in the review that it opens, or later under /hooks";

/// Codex's `config.toml`, where it records the hooks that are trusted.
pub struct HookStates {
    records: Value,
}

impl HookStates {
    pub fn path(machine: &Machine) -> PathBuf {
        machine.folder(Host::Codex).join("config.toml")
    }

    /// A file that cannot be parsed trusts nothing.
    pub fn parse(config: &str) -> Self {
        Self { records: toml::read(config).unwrap_or_default()["hooks"]["state"].clone() }
    }

    /// Whether the file's hooks need this kind of trust.
    pub fn govern(target: &SettingsFile) -> bool {
        target.host == Host::Codex && target.has(Part::Hooks)
    }

    /// The events whose hook of ours Codex will skip: never trusted, changed since, or switched off.
    pub fn skipped(&self, target: &SettingsFile, text: &str) -> Result<Vec<String>> {
        let document = target.read(text)?;
        let runs =
            |hook: &Installed| self.record(target, hook).is_some_and(|(_, state)| state["enabled"] != false);
        Ok(target
            .installed(&document)
            .iter()
            .filter(|hook| !runs(hook))
            .map(|hook| hook.event.to_owned())
            .collect())
    }

    /// `config` without its records about our hooks in `text`.
    pub fn withdraw(config: &str, target: &SettingsFile, text: &str) -> Result<String> {
        let (states, document) = (Self::parse(config), target.read(text)?);
        let hooks = target.installed(&document);
        let keys: Vec<_> =
            hooks.iter().filter_map(|hook| Some(states.record(target, hook)?.0.clone())).collect();
        if keys.is_empty() {
            return Ok(config.to_owned());
        }
        keeping_bom(config, |config| toml::remove_hook_states(config, &keys))
    }

    /// A record's key is `<file>:<event>:<group>:<index>`, and its hash covers the hook with its defaults filled in.
    fn record(&self, target: &SettingsFile, hook: &Installed) -> Option<(&String, &Value)> {
        let event = snake_case(hook.event);
        let mut handler = hook.handler.as_object()?.clone();
        handler.entry("async").or_insert(false.into());
        handler.entry("timeout").or_insert(if event == "session_end" { 1 } else { 600 }.into());
        let mut identity = json!({"event_name": event, "hooks": [handler]});
        if let Some(matcher) = hook.matcher {
            identity["matcher"] = matcher.into();
        }
        identity.sort_all_objects();
        let hash =
            format!("sha256:{}", data_encoding::HEXLOWER.encode(&Sha256::digest(identity.to_string())));
        let place = format!(":{event}:{}:{}", hook.position.0, hook.position.1);
        self.records.as_object()?.iter().find(|(key, state)| {
            state["trusted_hash"] == hash
                && key.strip_suffix(&place).is_some_and(|file| is_same_file(Path::new(file), &target.path))
        })
    }
}

/// Whether Gemini CLI trusts the project, as it must to start an MCP server there. The longest rule decides.
pub(super) fn gemini_trusts_project(machine: &Machine, settings: &Value) -> bool {
    if settings["security"]["folderTrust"]["enabled"] == false {
        return true;
    }
    let text = std::fs::read_to_string(machine.folder(Host::Gemini).join("trustedFolders.json"));
    let rules = super::json::read(&text.unwrap_or_default()).unwrap_or_default();
    let covers = |(path, level): &(&String, &Value)| {
        let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        folder
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| machine.project.starts_with(folder))
    };
    let rule = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

fn snake_case(name: &str) -> String {
    let words =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip(1).collect()
}

//! Codex CLI runs only the hooks that the person has trusted, and records them in its `config.toml`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::Item;

use crate::host::setup::layout::HookTrust;
use crate::host::setup::{Installed, SettingsFile, is_same_file, keeping_bom, toml};

pub(super) const HOOK_TRUST: HookTrust = HookTrust {
    file: "config.toml",
    skipped,
    withdraw,
    notice: "Codex runs no hook until you trust it",
    remedy: "start `codex` and trust afterwit's hooks in the review that it opens, or later under /hooks",
};

/// A file that cannot be parsed trusts nothing.
fn records(config: &str) -> Value {
    toml::read(config).unwrap_or_default()["hooks"]["state"].clone()
}

/// A hook is skipped if it was never trusted, has changed since, or is switched off.
fn skipped(config: &str, target: &SettingsFile, text: &str) -> Result<Vec<String>> {
    let (records, document) = (records(config), target.read(text)?);
    let mut events = Vec::new();
    for hook in target.installed(&document) {
        if record(&records, target, &hook).is_none_or(|(_, state)| state["enabled"] == false) {
            events.push(hook.event.to_owned());
        }
    }
    Ok(events)
}

fn withdraw(config: &str, target: &SettingsFile, text: &str) -> Result<String> {
    let (records, document) = (records(config), target.read(text)?);
    let hooks = target.installed(&document);
    let keys: Vec<_> =
        hooks.iter().filter_map(|hook| Some(record(&records, target, hook)?.0.clone())).collect();
    if keys.is_empty() {
        return Ok(config.to_owned());
    }
    keeping_bom(config, |config| remove_records(config, &keys))
}

/// The text without some records of `[hooks.state]`, nor that table if they were its last.
fn remove_records(text: &str, keys: &[String]) -> Result<String> {
    toml::edit(text, &[], |root| {
        if let Some(hooks) = root.get_mut("hooks").and_then(Item::as_table_like_mut)
            && let Some(states) = hooks.get_mut("state").and_then(Item::as_table_like_mut)
        {
            for key in keys {
                states.remove(key);
            }
            if states.is_empty() {
                hooks.remove("state");
            }
        }
        Ok(())
    })
}

/// A record's key is `<file>:<event>:<group>:<index>`, and its hash covers the hook with its defaults filled in.
fn record<'a>(
    records: &'a Value,
    target: &SettingsFile,
    hook: &Installed,
) -> Option<(&'a String, &'a Value)> {
    let event = snake_case(hook.event);
    let mut handler = hook.handler.as_object()?.clone();
    handler.entry("async").or_insert(false.into());
    handler.entry("timeout").or_insert(if event == "session_end" { 1 } else { 600 }.into());
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = hook.matcher {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    let hash = format!("sha256:{}", data_encoding::HEXLOWER.encode(&Sha256::digest(identity.to_string())));
    let place = format!(":{event}:{}:{}", hook.position.0, hook.position.1);
    records.as_object()?.iter().find(|(key, state)| {
        state["trusted_hash"] == hash
            && key.strip_suffix(&place).is_some_and(|file| is_same_file(Path::new(file), &target.path))
    })
}

fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !words.is_empty() {
            words.push('_');
        }
        words.extend(letter.to_lowercase());
    }
    words
}

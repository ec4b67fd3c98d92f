//! afterwit's entries in the hosts' settings.
//!
//! A [`SettingsFile`] is one settings file with the parts that belong in it: hooks, the MCP server, a permission.
//! It adds them to the file's text and removes them again, and leaves the rest of that text as it is.
//! [`Machine`] finds the targets, and [`inspect`] judges what they hold. Nothing here writes a file.

pub(super) mod command;
pub mod inspect;
pub(super) mod json;
pub(super) mod layers;
pub(super) mod layout;
mod machine;
mod plugin;
pub(super) mod toml;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::host::Host;
use command::Invocation;
use layout::{HookEntry, HookTrust, Literal, Part};
pub use layout::{NAME, SettingsLayout};
pub use machine::{Machine, SettingsScope, is_same_file};

/// JSON pointers of objects and lists, `""` being the document itself.
pub type Containers = BTreeSet<String>;

#[derive(Clone, Debug)]
pub struct SettingsFile {
    pub host: &'static dyn Host,
    pub scope: SettingsScope,
    pub path: PathBuf,
    /// The binary, as the entries name it.
    pub program: String,
    parts: &'static [Part],
}

/// One of our hooks, as a file has it.
pub(super) struct Installed<'a> {
    pub event: &'a str,
    pub matcher: Option<&'a str>,
    /// The index of its group under the event, and its own in that group.
    pub position: (usize, usize),
    pub handler: &'a Value,
    invocation: Invocation,
}

impl SettingsFile {
    /// Whether anything of ours belongs in the file. Some are only read.
    pub fn is_written(&self) -> bool {
        !self.parts.is_empty()
    }

    /// The text with our entries, each once and up to date.
    pub fn add(&self, text: &str) -> Result<String> {
        keeping_bom(text, |text| match self.plugin() {
            Some(script) => plugin::write(script, &self.program, text),
            None if self.is_toml() => toml::add(self, text),
            None => json::add(self, text),
        })
    }

    /// The text without our entries, nor the containers that this leaves empty, except those in `kept`.
    pub fn remove(&self, text: &str, kept: &Containers) -> Result<String> {
        match self.plugin() {
            Some(script) if plugin::is_ours(script, text) => Ok(String::new()),
            Some(_) => Ok(text.to_owned()),
            None if self.is_toml() => keeping_bom(text, |text| toml::remove(self, text)),
            None => keeping_bom(text, |text| json::remove(self, text, kept)),
        }
    }

    /// Which of the containers that [`Self::add`] needs are in the text.
    pub fn containers(&self, text: &str) -> Result<Containers> {
        let document = self.read(text)?;
        let mut paths = vec![vec![self.layout().servers]];
        paths.extend(self.has(Part::Version).then(|| vec![VERSION]));
        paths.extend(layout::hooks(self.host).iter().map(|hook| vec!["hooks", hook.event]));
        paths.extend(self.allowances().map(|(keys, _)| keys.to_vec()));
        let pointers = paths.iter().flat_map(|keys| (0..=keys.len()).map(|depth| pointer(&keys[..depth])));
        Ok(pointers
            .filter(|pointer| document.pointer(pointer).is_some_and(|value| !value.is_null()))
            .collect())
    }

    /// Why the host will ignore a file that afterwit can read: it has comments or trailing commas.
    pub fn objection(&self, text: &str) -> Option<String> {
        let text = text.trim_start_matches(BOM);
        let is_json = !self.is_toml() && self.plugin().is_none();
        let error = json::parse_strictly(text, self.layout()).err().filter(|_| is_json)?;
        Some(format!("{} ignores {}: {error}", self.host.title(), self.path.display()))
    }

    /// The trust that the file's hooks need before the host runs them, and where it records that.
    pub fn hook_trust(&self, machine: &Machine) -> Option<(&'static HookTrust, PathBuf)> {
        let trust = self.layout().hook_trust.as_ref().filter(|_| self.has(Part::Hooks))?;
        Some((trust, machine.folder(self.host).join(trust.file)))
    }

    /// The file's values; null if it has none.
    pub(super) fn read(&self, text: &str) -> Result<Value> {
        let text = text.trim_start_matches(BOM);
        match self.plugin() {
            Some(_) => Ok(Value::Null),
            None if self.is_toml() => toml::read(text),
            None => json::read(text),
        }
    }

    fn plugin(&self) -> Option<&'static str> {
        self.parts.iter().find_map(|part| if let Part::Plugin(script) = *part { Some(script) } else { None })
    }

    fn layout(&self) -> &'static SettingsLayout {
        self.host.settings()
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    fn has(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    fn allowances(&self) -> impl Iterator<Item = (&'static [&'static str], &'static str)> {
        self.parts.iter().filter_map(|part| match *part {
            Part::Allow(keys, item) => Some((keys, item)),
            _ => None,
        })
    }

    /// The fields of a hook that say what to run.
    fn command(&self, hook: &HookEntry) -> Map<String, Value> {
        let invocation =
            Invocation { program: self.program.clone(), command: hook.command.to_owned(), host: self.host };
        invocation.fields(self.scope, cfg!(windows))
    }

    /// The element that `hook` adds to its event's list.
    fn group(&self, hook: &HookEntry) -> Value {
        let mut handler = Map::from_iter([("type".to_owned(), "command".into())]);
        handler.extend(self.command(hook));
        let timeout = hook.timeout_seconds * self.layout().timeout_units_per_second;
        handler.insert("timeout".to_owned(), timeout.into());
        if self.layout().shows_hook_names {
            handler.insert("name".to_owned(), NAME.into());
        }
        let mut group = Map::from_iter(hook.matcher.map(|matcher| ("matcher".to_owned(), matcher.into())));
        if self.layout().groups_hooks {
            group.insert("hooks".to_owned(), json!([handler]));
        } else {
            group.extend(handler);
        }
        group.into()
    }

    /// The fields of the server's entry that are ours to set. A person may add others.
    fn server(&self) -> Map<String, Value> {
        let mut fields = (self.layout().server)(&self.program).as_object().cloned().unwrap_or_default();
        fields.extend(self.layout().approval.map(|(key, value)| (key.to_owned(), value.into())));
        fields
    }

    fn invocation(&self, handler: &Value) -> Option<Invocation> {
        Invocation::of(handler, &self.program)
    }

    pub(super) fn installed<'a>(&self, document: &'a Value) -> Vec<Installed<'a>> {
        let mut found = Vec::new();
        for (event, groups) in document["hooks"].as_object().into_iter().flatten() {
            for (group_index, group) in elements(groups).enumerate() {
                let matcher = group["matcher"].as_str();
                let alone = group.get("hooks").is_none().then_some(group);
                for (index, handler) in elements(&group["hooks"]).chain(alone).enumerate() {
                    if let Some(invocation) = self.invocation(handler) {
                        found.push(Installed {
                            event,
                            matcher,
                            position: (group_index, index),
                            handler,
                            invocation,
                        });
                    }
                }
            }
        }
        found
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Flag(flag) => flag.into(),
            Literal::Text(text) => text.into(),
        }
    }
}

const VERSION: &str = "version";
const BOM: char = '\u{feff}';

pub(super) fn keeping_bom(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches(BOM);
    Ok(text[..text.len() - body.len()].to_owned() + &edit(body)?)
}

fn pointer(keys: &[&str]) -> String {
    keys.iter().flat_map(|key| ["/", key]).collect()
}

pub(super) fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(all(test, unix))]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::host::claude::Claude;

    /// Compares a file of the repository with `expected`, or rewrites it under `UPDATE_HOOKS=1`.
    fn assert_current(path: &str, expected: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
        if std::env::var_os("UPDATE_HOOKS").is_some() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, expected).unwrap();
        }
        let found = std::fs::read_to_string(&path).unwrap();
        assert_eq!(found, expected, "{} is stale; run the test with UPDATE_HOOKS=1", path.display());
    }

    fn target(host: &'static dyn Host, name: &str, parts: &'static [Part]) -> SettingsFile {
        SettingsFile { host, scope: SettingsScope::User, path: name.into(), program: NAME.to_owned(), parts }
    }

    #[test]
    fn the_hooks_folder_holds_what_install_writes() {
        for &host in crate::host::ALL {
            for file in host.settings().user_files.iter().filter(|file| !file.parts.is_empty()) {
                let (layout::FilePlace::Inside(name) | layout::FilePlace::Beside(name)) = file.place;
                let path = format!("hooks/{}/{}", host.name(), name.trim_start_matches('.'));
                assert_current(&path, &target(host, name, file.parts).add("").unwrap());
            }
        }
    }

    #[test]
    fn the_plugin_has_the_same_hooks_and_server() {
        // Copilot CLI runs a plugin's hooks too, as it does a project's.
        let hooks =
            SettingsFile { scope: SettingsScope::Project, ..target(&Claude, "hooks.json", &[Part::Hooks]) };
        assert_current("hooks/hooks.json", &hooks.add("").unwrap());
        let manifest = json!({
            "name": NAME,
            "version": env!("CARGO_PKG_VERSION"),
            "description": env!("CARGO_PKG_DESCRIPTION"),
            "author": {"name": "The afterwit authors"},
            "license": env!("CARGO_PKG_LICENSE"),
        });
        let plugin = target(&Claude, "plugin.json", &[Part::Server]);
        assert_current(".claude-plugin/plugin.json", &plugin.add(&format!("{manifest:#}\n")).unwrap());
    }
}

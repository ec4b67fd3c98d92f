//! All the files that a host takes settings from, and the questions that find an obstacle in them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inspect::Fault;
use super::{BOM, elements, json, toml};

pub const NO_HOOKS: &str = "turns the hooks off";
pub const NO_SERVER: &str = "turns the MCP server off";
pub const NO_TOOL: &str = "refuses a tool";
/// The tool without which no verdict can be given.
const VERDICT_TOOL: &str = "record_response";

/// Whose file it is, from the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// An administrator's defaults.
    System,
    User,
    Project,
    /// An administrator's rules.
    Managed,
}

pub struct SettingsLayer {
    pub origin: Origin,
    pub path: PathBuf,
    pub document: Value,
}

/// From the weakest.
pub struct Layers(Vec<SettingsLayer>);

impl SettingsLayer {
    /// A file that afterwit never writes. If it is missing or cannot be read, it sets nothing.
    pub fn read(origin: Origin, path: PathBuf) -> Self {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let parse = if path.extension() == Some("toml".as_ref()) { toml::read } else { json::read };
        Self { origin, document: parse(text.trim_start_matches(BOM)).unwrap_or_default(), path }
    }

    /// The files of a folder that have an extension, in the order of their names.
    pub fn read_folder(origin: Origin, folder: &Path, extension: &str) -> Vec<Self> {
        let mut paths: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension() == Some(extension.as_ref()));
        paths.sort();
        paths.into_iter().map(|path| Self::read(origin, path)).collect()
    }

    pub fn get(&self, keys: &[&str]) -> &Value {
        keys.iter().fold(&self.document, |value, key| &value[key])
    }

    pub fn lists(&self, keys: &[&str], is_ours: impl Fn(&str) -> bool) -> bool {
        elements(self.get(keys)).filter_map(Value::as_str).any(is_ours)
    }

    pub fn blame(&self, keys: &[&str], effect: &'static str) -> Fault {
        let is_managed = self.origin == Origin::Managed;
        Fault::SwitchedOff { file: self.path.clone(), setting: keys.join("."), effect, is_managed }
    }
}

impl Layers {
    pub fn new(mut layers: Vec<SettingsLayer>) -> Self {
        layers.sort_by_key(|layer| layer.origin);
        Self(layers)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &SettingsLayer> {
        self.0.iter()
    }

    pub fn of(&self, origin: Origin) -> impl DoubleEndedIterator<Item = &SettingsLayer> {
        self.iter().filter(move |layer| layer.origin == origin)
    }

    /// The strongest file that has a setting.
    pub fn deciding(&self, keys: &[&str]) -> Option<&SettingsLayer> {
        self.iter().rfind(|layer| !layer.get(keys).is_null())
    }

    /// A flag that ends up as `value`.
    pub fn flag(&self, keys: &[&str], value: bool, effect: &'static str) -> Option<Fault> {
        let layer = self.deciding(keys)?;
        (*layer.get(keys) == value).then(|| layer.blame(keys, effect))
    }

    /// A list that names afterwit in any file, since the hosts join their lists of what is forbidden.
    pub fn listing(
        &self,
        keys: &[&str],
        is_ours: impl Fn(&str) -> bool,
        effect: &'static str,
    ) -> Option<Fault> {
        Some(self.iter().find(|layer| layer.lists(keys, &is_ours))?.blame(keys, effect))
    }

    /// A server's lists of the only tools to offer and of those to hide, if they take the verdict away.
    pub fn tool_filter(&self, only: &[&str], hidden: &[&str]) -> Option<Fault> {
        let is_verdict = |tool: &str| tool == VERDICT_TOOL;
        match self.deciding(only) {
            Some(layer) if !layer.lists(only, is_verdict) => Some(layer.blame(only, NO_TOOL)),
            _ => self.listing(hidden, is_verdict, NO_TOOL),
        }
    }
}

/// A host's folder for the whole machine, on this system.
pub fn system_folder(linux: &str, macos: &str, windows: &str) -> PathBuf {
    match std::env::consts::OS {
        "macos" => macos.into(),
        "windows" => windows.into(),
        _ => linux.into(),
    }
}

/// The path that a variable names, unless it is empty.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

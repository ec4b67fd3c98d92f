//! A host's settings, as data. `install`, `uninstall`, `doctor` and the files in `hooks/` all come from it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::SettingsFile;
use crate::host::Host;
use crate::host::reply::HookEvent;

/// The name of the binary, the MCP server and the plugin.
pub const NAME: &str = "afterwit";

pub struct SettingsLayout {
    /// The variable that moves the host's folder, and the start of `folder` that it stands for.
    pub variable: Option<(&'static str, &'static str)>,
    /// In the home directory.
    pub folder: &'static str,
    pub project_folder: &'static str,
    pub user_files: &'static [File],
    pub project_files: &'static [File],
    pub replacement: Option<Replacement>,
    /// Whether the host reads JSON that has comments.
    pub reads_comments: bool,
    pub reads_trailing_commas: bool,
    /// Whether other hosts run the hooks that they find in these files.
    pub is_lent: bool,
    /// Whether an event lists groups of hooks, each with a matcher, rather than the hooks themselves.
    pub groups_hooks: bool,
    /// The tools that `pre-tool-use` must see: afterwit's own, and those that delegate or open a skill.
    pub watched_tools: &'static str,
    /// The event of a failed call, if it is not that of any other.
    pub failure_event: Option<&'static str>,
    /// The event that has the answer, if a stop does not.
    pub answer_event: Option<&'static str>,
    pub timeout_units_per_second: u64,
    /// Whether the host shows each running hook to the person, by its whole command unless it has a name.
    pub shows_hook_names: bool,
    /// Whether a hook may be a program with arguments, which needs no shell.
    pub takes_arguments: bool,
    /// Whether the shell's "not found" blocks the prompt, as it would once the binary is deleted.
    pub blocks_on_any_failure: bool,
    /// Whether a call is refused when the hook before it fails.
    pub refuses_on_failure: bool,
    /// The key that holds the MCP servers.
    pub servers: &'static str,
    /// The entry that starts a program as a server.
    pub server: fn(&str) -> Value,
    /// The field of a server that lets the agent call it unasked.
    pub approval: Option<(&'static str, Literal)>,
    /// Variables that the host hides from a server that does not list them in `env_vars`.
    pub forwarded: &'static [&'static str],
    pub hook_trust: Option<HookTrust>,
}

impl SettingsLayout {
    pub const USUAL: Self = Self {
        variable: None,
        folder: "",
        project_folder: "",
        user_files: &[],
        project_files: &[],
        replacement: None,
        reads_comments: false,
        reads_trailing_commas: false,
        is_lent: false,
        groups_hooks: true,
        watched_tools: "",
        failure_event: None,
        answer_event: None,
        timeout_units_per_second: 1,
        shows_hook_names: false,
        takes_arguments: false,
        blocks_on_any_failure: false,
        refuses_on_failure: false,
        servers: "mcpServers",
        server: |program| json!({"command": program, "args": ["mcp"]}),
        approval: None,
        forwarded: &[],
        hook_trust: None,
    };

    pub fn user_folder(&self, home: &Path) -> PathBuf {
        match self.variable.zip(self.moved_to()) {
            Some(((_, start), base)) if start == self.folder => base,
            Some(((_, start), base)) => base.join(self.folder[start.len()..].trim_start_matches('/')),
            None => home.join(self.folder).components().collect(),
        }
    }

    /// What the host's variable names, if it is set.
    pub(super) fn moved_to(&self) -> Option<PathBuf> {
        std::path::absolute(std::env::var_os(self.variable?.0)?).ok()
    }
}

pub struct File {
    pub place: FilePlace,
    pub parts: &'static [Part],
}

pub enum FilePlace {
    /// In the host's folder.
    Inside(&'static str),
    /// Next to that folder, unless the host's variable names it.
    Beside(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Hooks,
    /// `"version": 1`, without which the host reads no hook in the file.
    Version,
    /// The whole file is this script.
    Plugin(&'static str),
    Server,
    /// An item of the list under some keys, without which the host asks before each call.
    Allow(&'static [&'static str], &'static str),
}

#[derive(Clone, Copy)]
pub struct HookEntry {
    pub event: &'static str,
    pub command: &'static str,
    pub matcher: Option<&'static str>,
    pub timeout_seconds: u64,
    /// Settings from before it existed still work, since a later event stands in for it.
    pub is_optional: bool,
}

#[derive(Clone, Copy)]
pub enum Literal {
    Flag(bool),
    Text(&'static str),
}

/// A file in the host's folder that, if it exists, is read in place of one of the user's files.
pub struct Replacement {
    pub usual: &'static str,
    pub preferred: &'static str,
}

/// The trust that a person gives each hook inside a host. afterwit reads it, and never grants it.
pub struct HookTrust {
    /// The file in the host's folder that records it.
    pub file: &'static str,
    /// From that file's text, a file of hooks and its text: the events whose hook of ours the host will skip.
    pub skipped: fn(&str, &SettingsFile, &str) -> Result<Vec<String>>,
    /// From the same: the first text without its records about our hooks.
    pub withdraw: fn(&str, &SettingsFile, &str) -> Result<String>,
    pub notice: &'static str,
    pub remedy: &'static str,
}

pub fn hooks(host: &dyn Host) -> Vec<HookEntry> {
    use HookEvent::{
        Compact, PostToolUse, PreToolUse, Prompt, SessionEnd, SessionStart, Stop, SubagentStart,
    };
    let mut hooks = Vec::new();
    for event in [SessionStart, Prompt, PreToolUse, PostToolUse, SubagentStart, Stop, Compact, SessionEnd] {
        if event == SubagentStart && !host.protocol().announces_subagents {
            continue;
        }
        let hook = HookEntry {
            event: host.event_name(event),
            command: event.command(),
            matcher: (event == PreToolUse).then_some(host.settings().watched_tools),
            // Codex allows the end of a session no more than this.
            timeout_seconds: if event == SessionEnd { 3 } else { 10 },
            is_optional: event == SubagentStart,
        };
        hooks.push(hook);
        let second_event = match event {
            PostToolUse => host.settings().failure_event,
            Stop => host.settings().answer_event,
            _ => None,
        };
        hooks.extend(second_event.map(|event| HookEntry { event, ..hook }));
    }
    hooks
}

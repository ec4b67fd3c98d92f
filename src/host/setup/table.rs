//! How the hosts differ, as data. `install`, `uninstall`, `doctor` and the files in `hooks/` all come from it.

use super::command::Syntax;
use crate::base::id::Host;
use crate::host::reply::HookEvent;

/// The name of the binary, the MCP server and the plugin.
pub const NAME: &str = "afterwit";

pub struct Row {
    /// The variable that stands in for the home directory, or for `folder` if `variable_names_folder`.
    pub variable: &'static str,
    pub variable_names_folder: bool,
    pub folder: &'static str,
    pub user_files: &'static [File],
    pub project_files: &'static [File],
    /// Whether the host reads JSON that has comments.
    pub reads_comments: bool,
    /// The tools that `pre-tool-use` must see: afterwit's own, and those that delegate or open a skill.
    watched_tools: &'static str,
    /// The event of a failed call, if it is not that of any other.
    failure_event: Option<&'static str>,
    pub timeout_units_per_second: u64,
    /// Whether the host shows each running hook to the person, by its whole command unless it has a name.
    pub shows_hook_names: bool,
    pub windows_shell: Syntax,
    /// Whether the shell's "not found" blocks the prompt, as it would once the binary is deleted.
    pub blocks_on_any_failure: bool,
    /// The key that holds the MCP servers.
    pub servers: &'static str,
    /// The field of a server that lets the agent call it unasked.
    pub approval: Option<(&'static str, Literal)>,
    /// Variables that the host hides from a server that does not list them in `env_vars`.
    pub forwarded: &'static [&'static str],
    pub switches: &'static [Switch],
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
}

#[derive(Clone, Copy)]
pub enum Literal {
    Flag(bool),
    Text(&'static str),
}

/// A setting of the person's that keeps afterwit from working: a flag, or a list with an item that holds a text.
pub struct Switch {
    pub keys: &'static [&'static str],
    pub when: Literal,
    pub effect: &'static str,
}

pub fn hooks(host: Host) -> Vec<HookEntry> {
    use HookEvent::{Compact, PostToolUse, PreToolUse, Prompt, SessionEnd, SessionStart, Stop};
    let mut hooks = Vec::new();
    for event in [SessionStart, Prompt, PreToolUse, PostToolUse, Stop, Compact, SessionEnd] {
        let hook = HookEntry {
            event: event.name(host),
            command: event.command(),
            matcher: (event == PreToolUse).then_some(row(host).watched_tools),
            // Codex allows the end of a session no more than this.
            timeout_seconds: if event == SessionEnd { 3 } else { 10 },
        };
        hooks.push(hook);
        hooks.extend(
            row(host).failure_event.filter(|_| event == PostToolUse).map(|event| HookEntry { event, ..hook }),
        );
    }
    hooks
}

pub fn row(host: Host) -> &'static Row {
    match host {
        Host::Claude => &CLAUDE,
        Host::Codex => &CODEX,
        Host::Gemini => &GEMINI,
    }
}

const ALLOW_TOOLS: Part = Part::Allow(&["permissions", "allow"], "mcp__afterwit");
const NO_HOOKS: &str = "turns the hooks off";
const NO_SERVER: &str = "turns the MCP server off";

const CLAUDE: Row = Row {
    variable: "CLAUDE_CONFIG_DIR",
    variable_names_folder: true,
    folder: ".claude",
    user_files: &[
        File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, ALLOW_TOOLS] },
        File { place: FilePlace::Beside(".claude.json"), parts: &[Part::Server] },
    ],
    project_files: &[
        File {
            place: FilePlace::Inside("settings.json"),
            parts: &[Part::Hooks, ALLOW_TOOLS, Part::Allow(&["enabledMcpjsonServers"], NAME)],
        },
        File { place: FilePlace::Beside(".mcp.json"), parts: &[Part::Server] },
        File { place: FilePlace::Inside("settings.local.json"), parts: &[] },
    ],
    reads_comments: false,
    watched_tools: "^(mcp__(plugin_afterwit_)?afterwit__.*|Agent|Task|Skill)$",
    failure_event: Some("PostToolUseFailure"),
    timeout_units_per_second: 1,
    shows_hook_names: false,
    windows_shell: Syntax::GitBash,
    blocks_on_any_failure: false,
    servers: "mcpServers",
    approval: None,
    forwarded: &[],
    switches: &[
        Switch { keys: &["disableAllHooks"], when: Literal::Flag(true), effect: NO_HOOKS },
        Switch { keys: &["disabledMcpjsonServers"], when: Literal::Text(NAME), effect: NO_SERVER },
        Switch { keys: &["permissions", "deny"], when: Literal::Text("_afterwit"), effect: "refuses a tool" },
    ],
};

const CODEX_FILES: &[File] = &[
    File { place: FilePlace::Inside("hooks.json"), parts: &[Part::Hooks] },
    File { place: FilePlace::Inside("config.toml"), parts: &[Part::Server] },
];

const CODEX: Row = Row {
    variable: "CODEX_HOME",
    variable_names_folder: true,
    folder: ".codex",
    user_files: CODEX_FILES,
    project_files: CODEX_FILES,
    reads_comments: false,
    watched_tools: "^(mcp__afterwit__.*|(collaboration)?spawn_agent)$",
    failure_event: None,
    timeout_units_per_second: 1,
    shows_hook_names: false,
    windows_shell: Syntax::PowerShell,
    blocks_on_any_failure: false,
    servers: "mcp_servers",
    approval: Some(("default_tools_approval_mode", Literal::Text("approve"))),
    forwarded: &["AFTERWIT_HOME", "AFTERWIT_DISABLE", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
    switches: &[
        Switch { keys: &["features", "hooks"], when: Literal::Flag(false), effect: NO_HOOKS },
        Switch { keys: &["mcp_servers", NAME, "enabled"], when: Literal::Flag(false), effect: NO_SERVER },
    ],
};

const GEMINI_FILES: &[File] =
    &[File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, Part::Server] }];

const GEMINI: Row = Row {
    variable: "GEMINI_CLI_HOME",
    variable_names_folder: false,
    folder: ".gemini",
    user_files: GEMINI_FILES,
    project_files: GEMINI_FILES,
    reads_comments: true,
    watched_tools: "^(mcp_afterwit_.*|invoke_agent|activate_skill)$",
    failure_event: None,
    timeout_units_per_second: 1_000,
    shows_hook_names: true,
    windows_shell: Syntax::PowerShell,
    blocks_on_any_failure: true,
    servers: "mcpServers",
    approval: Some(("trust", Literal::Flag(true))),
    forwarded: &[],
    switches: &[
        Switch { keys: &["hooksConfig", "enabled"], when: Literal::Flag(false), effect: NO_HOOKS },
        Switch { keys: &["hooksConfig", "disabled"], when: Literal::Text(NAME), effect: "turns a hook off" },
        Switch { keys: &["mcp", "excluded"], when: Literal::Text(NAME), effect: NO_SERVER },
    ],
};

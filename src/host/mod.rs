//! The coding agents that run the hooks, and their formats, to and from common types.
//!
//! Each has a folder that implements [`Host`], and a place in [`ALL`]. The other modules here are what they
//! share. Code elsewhere asks what a host can do, and never which one it is.
//!
//! A new host gets `--host`, `install`, `uninstall`, `doctor`, `import` and `stats` from that place. If its
//! payloads have another form, `read_payload` turns them into the usual one, as in `cursor`. It also needs
//! fixtures, a driver in `tests/hosts/rig`, and its lines in `docs/hosts.md`.

mod call;
mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod environment;
mod gemini;
mod identity;
mod kept;
pub mod memories;
mod opencode;
pub mod payload;
pub mod prompt;
pub mod reply;
pub mod setup;
pub mod tool;
pub mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::activity::call::{Action, CallStatus};
use crate::base::id::HostId;
use crate::digest::entry::Sequel;
pub use identity::{caller, named, titles};
use kept::KeptResult;
use memories::HostMemory;
use payload::Payload;
use prompt::Additions;
use reply::HookEvent;
use setup::inspect::{Fault, LostVariables, Route};
use setup::layers::{Layers, SettingsLayer};
use setup::{Machine, SettingsLayout};
use transcript::TranscriptFormat;

pub const ALL: &[&dyn Host] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &opencode::OpenCode,
    &cursor::Cursor,
];

/// The host of a hook line without `--host`, and of a record that names none.
pub const DEFAULT: &dyn Host = &claude::Claude;

pub trait Host: Send + Sync {
    /// As in `--host`, and the name of its program: at most 16 lower-case letters.
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    fn id(&self) -> HostId {
        self.name().parse().expect("a host's name is a short word")
    }

    fn protocol(&self) -> Protocol;

    /// What it writes in the user's role.
    fn additions(&self) -> &'static Additions;

    fn settings(&self) -> &'static SettingsLayout;

    fn transcripts(&self) -> &'static TranscriptFormat;

    /// The files that it sends the model by itself, in the project at `root`. `folder` holds the user's settings.
    fn instruction_files(&self, folder: &Path, root: &Path) -> Vec<PathBuf>;

    /// The memories that it keeps itself. `roots` are the folders of the projects that are known.
    fn own_memories(&self, _folder: &Path, _roots: &[PathBuf]) -> Vec<HostMemory> {
        Vec::new()
    }

    /// The event that a payload stands for, in the usual form. `None` if it tells nothing.
    fn read_payload(&self, event: HookEvent, raw: Vec<u8>) -> Result<Option<(HookEvent, Payload)>> {
        Ok(Some((event, Payload::parse(raw)?)))
    }

    /// What a call does, if the tool is one of this host's.
    fn action(&self, tool: &str, input: &Value) -> Option<Action>;

    /// How a command ended and what it printed, if the response has a form that only this host uses.
    fn shell_result<'a>(&self, _response: &'a Value) -> Option<(CallStatus, &'a str)> {
        None
    }

    fn event_name(&self, event: HookEvent) -> &'static str {
        event.usual_name()
    }

    /// Whether the agent may be asked for a call of its own. Not in plan mode, where the call needs a
    /// permission or fails, nor in a run that nobody attends. True where the host gives no sign.
    fn may_ask(&self, payload: &Payload) -> bool {
        !payload.is_in_plan_mode()
    }

    /// Whether a stop can be held, and the follow-up told from the answer.
    fn may_hold(&self) -> bool {
        false
    }

    /// Whether its events say which turn they belong to.
    fn names_turns(&self) -> bool {
        true
    }

    /// Whether a prompt comes while the agent is at work, in a host that does not name its turns.
    fn is_mid_turn(&self, _payload: &Payload) -> bool {
        false
    }

    /// At a stop, the messages that were sent during its turn and that no hook was told of.
    fn unannounced_prompts(&self, _payload: &Payload) -> Vec<String> {
        Vec::new()
    }

    /// Whether the conversation is empty at this prompt, as it is once its first turn has been undone.
    fn starts_afresh(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether a prompt is really the reason for which a hook sent the agent back.
    fn is_feedback(&self, _payload: &Payload) -> bool {
        false
    }

    /// How a message that nobody typed carries a turn on, if it does.
    fn sequel(&self, _message: &str) -> Option<Sequel> {
        None
    }

    /// Whether the person asked for no record of the session.
    fn is_ephemeral(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether the model gets the context that a session's start or a call's end is answered with.
    fn context_reaches_model(&self, _payload: &Payload) -> bool {
        true
    }

    /// Whether a compaction really follows this event.
    fn will_compact(&self, _payload: &Payload) -> bool {
        true
    }

    /// Whether it compacted, with no event to say so, after byte `read_to` of its transcript, which this
    /// moves to the end.
    fn compacted_silently(&self, _payload: &Payload, _read_to: &mut u64) -> bool {
        false
    }

    /// The reply that adds to the model's context.
    fn context_reply(&self, event_name: &str, _payload: &Payload, text: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})
    }

    /// The reply that holds a stop or refuses a call.
    fn hold_reply(&self, reason: &str) -> Value {
        json!({"decision": "block", "reason": reason})
    }

    /// The reply that lets a call go on, for a host that may take silence for a refusal.
    fn consent(&self) -> Option<Value> {
        None
    }

    /// The reply that adds the session's id to a call. `None` if the host tells the server itself.
    fn session_reply(&self, _event_name: &str, _payload: &Payload) -> Option<Value> {
        None
    }

    /// The reply that adds a text to the task of the subagent that a call starts.
    /// Only a host that does not announce its subagents needs one.
    fn task_reply(&self, _event_name: &str, _payload: &Payload, _text: &str) -> Option<Value> {
        None
    }

    /// Whether it sent this payload to a hook that was registered for another host.
    fn is_borrowing(&self, _payload: &[u8]) -> bool {
        false
    }

    /// Whether an agent that is none of the hosts sent this payload to this host's hook.
    fn is_from_a_stranger(&self, _payload: &[u8]) -> bool {
        false
    }

    /// What it keeps on disk of a command that has ended.
    fn kept_result(&self, _payload: &Payload, _call_id: Option<&str>, _response: &Value) -> KeptResult {
        KeptResult::InPayload
    }

    /// For `doctor`: the settings that an administrator gave it.
    fn administered_settings(&self, _machine: &Machine) -> Vec<SettingsLayer> {
        Vec::new()
    }

    /// For `doctor`: what keeps afterwit from working in this project, though it is installed by these routes.
    fn obstacles(&self, _machine: &Machine, _settings: &Layers, _routes: &[Route]) -> Vec<Fault> {
        Vec::new()
    }

    /// For `doctor`: when it keeps afterwit's variables from its hooks.
    fn lost_variables(&self, _is_disabled: bool) -> Option<LostVariables> {
        None
    }
}

/// How a host runs its hooks.
pub struct Protocol {
    /// The size, by `measure`, above which it cuts a hook's context.
    pub context_cap: usize,
    pub measure: fn(&str) -> usize,
    /// Whether the person sees the stderr of a hook that succeeded.
    pub shows_stderr: bool,
    /// Whether the person sees a reply's `systemMessage`.
    pub shows_notices: bool,
    /// Whether a session's start may be announced after its first prompt.
    pub starts_late: bool,
    /// Whether a session that is resumed has a start.
    pub starts_on_resume: bool,
    /// Whether a session's start follows a compaction. If not, the next call or prompt carries the handoff.
    pub restarts_after_compaction: bool,
    /// Whether a stop's `prompt` is the one that it answers.
    pub names_prompt_at_stop: bool,
    /// Whether a subagent's start has an event of its own.
    pub announces_subagents: bool,
    /// The variable that gives its shell tool the session's id.
    session_variable: Option<&'static str>,
    /// The variable that names the folder in which it was started.
    folder_variable: Option<&'static str>,
    /// The variable that lists its projects for an MCP server, which it starts in none of them.
    workspace_variable: Option<&'static str>,
    /// Words by which a call that was refused differs from one that failed.
    refusals: &'static [&'static str],
}

impl Protocol {
    const USUAL: Self = Self {
        context_cap: 9_800,
        measure: |text| text.encode_utf16().count(),
        shows_stderr: false,
        shows_notices: true,
        starts_late: false,
        starts_on_resume: true,
        restarts_after_compaction: true,
        names_prompt_at_stop: false,
        announces_subagents: true,
        session_variable: None,
        folder_variable: None,
        workspace_variable: None,
        refusals: &[],
    };
}

//! What a host sends a hook. One type reads every host's fields, because scripts relay one host's
//! payloads to another's hook.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::base::id::SessionId;
use crate::base::{json, limits};

pub(super) const UNEXPECTED: &str = "the hook's payload is not the JSON expected";

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub session_id: SessionId,
    pub cwd: Option<PathBuf>,
    /// Every folder that is open in an editor's window.
    #[serde(default, deserialize_with = "json::or_default")]
    pub workspace_roots: Vec<PathBuf>,
    /// `Some(None)` if the host says outright that there is none.
    #[serde(default, deserialize_with = "present")]
    transcript_path: Option<Option<PathBuf>>,
    pub hook_event_name: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    /// Set in the events of a subagent.
    pub agent_id: Option<String>,
    pub prompt: Option<String>,
    last_assistant_message: Option<String>,
    prompt_response: Option<String>,
    #[serde(default, deserialize_with = "json::or_default")]
    pub stop_hook_active: bool,
    #[serde(default, deserialize_with = "json::or_default")]
    pub source: Start,
    /// `manual` or `auto`, for a compaction.
    pub trigger: Option<String>,
    #[serde(default, deserialize_with = "json::or_default")]
    permission_mode: String,
    #[serde(default, deserialize_with = "json::or_default")]
    background_tasks: Vec<Value>,
    #[serde(default, deserialize_with = "json::or_default")]
    session_crons: Option<Vec<Value>>,
    /// The whole payload, for the fields of tool events.
    #[serde(skip)]
    pub raw: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    Resume,
    Clear,
    Compact,
    Fork,
    #[default]
    #[serde(other)]
    Startup,
}

/// Reads one JSON object of at most [`limits::PAYLOAD_BYTES`].
pub fn read_object(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4_096);
    input.take(limits::PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes).context("could not read stdin")?;
    ensure!(
        bytes.len() <= limits::PAYLOAD_BYTES,
        "the input is larger than the limit of {} MiB",
        limits::PAYLOAD_BYTES >> 20
    );
    crate::base::input::check_text(&bytes).context("could not read stdin")?;
    let start = json::without_bom(&bytes).trim_ascii_start();
    ensure!(!start.is_empty(), "stdin is empty; expected a JSON object");
    ensure!(!start.starts_with(b"["), "the input is an array, not a JSON object; send one object at a time");
    ensure!(start.starts_with(b"{"), "the input is not a JSON object");
    Ok(bytes)
}

impl Payload {
    pub fn parse(raw: Vec<u8>) -> Result<Self> {
        let payload: Self = json::from_slice(&raw).context(UNEXPECTED)?;
        Ok(Self { raw, ..payload })
    }

    /// The host's id for the turn. Gemini CLI has none.
    pub fn host_turn(&self) -> Option<&str> {
        self.prompt_id.as_deref().or(self.turn_id.as_deref())
    }

    /// From the payload, because the transcript may not have it yet.
    pub fn answer(&self) -> &str {
        self.last_assistant_message.as_deref().or(self.prompt_response.as_deref()).unwrap_or_default()
    }

    /// The ids of the tasks that go on after this stop.
    pub fn background_tasks(&self) -> Vec<&str> {
        self.background_tasks.iter().filter_map(|task| task["id"].as_str()).collect()
    }

    /// The prompts that the host will send by itself, if it lists them.
    pub fn scheduled_prompts(&self) -> Option<Vec<&str>> {
        Some(self.session_crons.as_ref()?.iter().filter_map(|cron| cron["prompt"].as_str()).collect())
    }

    pub(super) fn is_in_plan_mode(&self) -> bool {
        self.permission_mode == "plan"
    }

    pub fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_ref()?.as_deref().filter(|path| !path.as_os_str().is_empty())
    }

    /// Whether the host says outright that it keeps no transcript.
    pub(super) fn denies_transcript(&self) -> bool {
        self.transcript_path == Some(None)
    }

    fn tool_input(&self) -> Result<Map<String, Value>> {
        #[derive(Deserialize)]
        struct Fields {
            tool_input: Option<Map<String, Value>>,
        }
        Ok(json::from_slice::<Fields>(&self.raw)?.tool_input.unwrap_or_default())
    }

    /// The input of a call that starts a subagent, with a text added to its task.
    pub(super) fn input_with_task(&self, text: &str) -> Result<Option<Map<String, Value>>> {
        let mut input = self.tool_input()?;
        let Some(Value::String(task)) = input.get_mut("prompt") else { return Ok(None) };
        *task += &format!("\n\n{text}");
        Ok(Some(input))
    }

    /// The input of the call, with the session's id added.
    pub(super) fn input_with_session(&self) -> Result<Map<String, Value>> {
        let mut input = self.tool_input()?;
        input.insert("session_id".to_owned(), self.session_id.as_str().into());
        Ok(input)
    }
}

pub(super) fn has_field(payload: &[u8], key: &str) -> bool {
    // The search spares the usual payload a second parse.
    memchr::memmem::find(payload, key.as_bytes()).is_some()
        && json::from_slice::<BTreeMap<String, IgnoredAny>>(payload).is_ok_and(|it| it.contains_key(key))
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<PathBuf>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// The folder that the host was started in, which stays put when the agent changes directory.
pub fn starting_folder() -> Option<PathBuf> {
    super::ALL.iter().find_map(|host| std::env::var_os(host.protocol().folder_variable?)).map(PathBuf::from)
}

/// The projects of an MCP server whose host starts it elsewhere.
pub fn workspace_of_server() -> Vec<PathBuf> {
    let folders = super::ALL.iter().find_map(|host| std::env::var(host.protocol().workspace_variable?).ok());
    folders.iter().flat_map(|list| list.split(',')).map(PathBuf::from).filter(|it| it.is_dir()).collect()
}

/// The session whose shell tool is running this command.
pub fn session_of_shell() -> Option<SessionId> {
    super::ALL.iter().find_map(|host| std::env::var(host.protocol().session_variable?).ok()?.parse().ok())
}

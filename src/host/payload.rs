//! What a host sends a hook. One type reads every host's fields, because scripts relay one host's
//! payloads to another's hook. A host that sends another form fills that type in itself.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::base::id::SessionId;
use crate::base::{json, limits, skim};

const UNEXPECTED: &str = "the hook's payload is not the JSON expected";
const UNREAD: &str = "could not read stdin";

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub session_id: SessionId,
    pub cwd: Option<PathBuf>,
    /// Every folder that is open in an editor's window.
    #[serde(default, deserialize_with = "json::or_default")]
    pub workspace_roots: Vec<PathBuf>,
    /// `Some(None)` if the host says outright that there is none.
    #[serde(default, deserialize_with = "present")]
    pub(super) transcript_path: Option<Option<PathBuf>>,
    pub hook_event_name: Option<String>,
    pub(super) prompt_id: Option<String>,
    pub(super) turn_id: Option<String>,
    /// Set in the events of a subagent.
    pub agent_id: Option<String>,
    pub prompt: Option<String>,
    pub(super) last_assistant_message: Option<String>,
    pub(super) prompt_response: Option<String>,
    #[serde(default, deserialize_with = "json::or_default")]
    pub stop_hook_active: bool,
    #[serde(default, deserialize_with = "json::or_default")]
    pub source: Start,
    /// `manual` or `auto`, for a compaction.
    pub trigger: Option<String>,
    pub(super) permission_mode: Option<String>,
    #[serde(default, deserialize_with = "json::or_default")]
    pub(super) background_tasks: Vec<Value>,
    pub(super) session_crons: Option<Vec<Value>>,
    #[serde(default)]
    pub(super) tool_name: Value,
    #[serde(default)]
    pub(super) tool_use_id: Value,
    #[serde(default)]
    pub(super) tool_input: Value,
    #[serde(default)]
    pub(super) tool_response: Value,
    /// Of a call that failed, as is `is_interrupt`.
    #[serde(default)]
    pub(super) error: Value,
    #[serde(default)]
    pub(super) is_interrupt: Value,
    #[serde(skip)]
    pub(super) signs: Signs,
}

/// What a host found out about its session while it read the payload, for its own answers later.
#[derive(Debug, Default)]
pub(super) struct Signs {
    pub is_attended: bool,
    pub is_mid_turn: bool,
    pub is_empty: bool,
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

/// Reads an input that is one JSON object of at most [`limits::PAYLOAD_BYTES`].
pub fn read_object(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limits::PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes).context(UNREAD)?;
    checked(bytes)
}

/// The same, but with no read after the object's end, since a host may keep the pipe open while it waits.
pub fn read_first_object(mut input: impl Read) -> Result<Vec<u8>> {
    let (mut bytes, mut length, mut scan) = (Vec::new(), 0, skim::Scan::default());
    while length <= limits::PAYLOAD_BYTES && !scan.finds_end(&bytes[..length]) {
        // From the size that passes by stdin's own buffer, up to what a pipe holds.
        bytes.resize(length + length.clamp(8 << 10, 64 << 10), 0);
        match input.read(&mut bytes[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error).context(UNREAD),
        }
    }
    bytes.truncate(length);
    checked(bytes)
}

fn checked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    ensure!(
        bytes.len() <= limits::PAYLOAD_BYTES,
        "the input is larger than the limit of {} MiB",
        limits::PAYLOAD_BYTES >> 20
    );
    crate::base::input::check_text(&bytes).context(UNREAD)?;
    let start = json::without_bom(&bytes).trim_ascii_start();
    ensure!(!start.is_empty(), "stdin is empty; expected a JSON object");
    ensure!(!start.starts_with(b"["), "the input is an array, not a JSON object; send one object at a time");
    ensure!(start.starts_with(b"{"), "the input is not a JSON object");
    Ok(bytes)
}

/// The fields of a payload, in whatever form its host gives them.
pub(super) fn fields<T: DeserializeOwned>(raw: &[u8]) -> Result<T> {
    skim::fields(raw).context(UNEXPECTED)
}

impl Payload {
    pub fn parse(raw: Vec<u8>) -> Result<Self> {
        fields(&raw)
    }

    /// One that names its session, and says nothing else.
    pub(super) fn of_session(id: &str) -> Result<Self> {
        Ok(Self {
            session_id: id.parse::<SessionId>().context(UNEXPECTED)?,
            cwd: None,
            workspace_roots: Vec::new(),
            transcript_path: None,
            hook_event_name: None,
            prompt_id: None,
            turn_id: None,
            agent_id: None,
            prompt: None,
            last_assistant_message: None,
            prompt_response: None,
            stop_hook_active: false,
            source: Start::default(),
            trigger: None,
            permission_mode: None,
            background_tasks: Vec::new(),
            session_crons: None,
            tool_name: Value::Null,
            tool_use_id: Value::Null,
            tool_input: Value::Null,
            tool_response: Value::Null,
            error: Value::Null,
            is_interrupt: Value::Null,
            signs: Signs::default(),
        })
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
        self.permission_mode.as_deref() == Some("plan")
    }

    pub fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_ref()?.as_deref().filter(|path| !path.as_os_str().is_empty())
    }

    /// Whether the host says outright that it keeps no transcript.
    pub(super) fn denies_transcript(&self) -> bool {
        self.transcript_path == Some(None)
    }

    /// The input of the call, for a reply that replaces it. `None` unless all of it was read.
    fn whole_input(&self) -> Option<Map<String, Value>> {
        match &self.tool_input {
            Value::Null => Some(Map::new()),
            input if skim::is_partial(input) => None,
            input => input.as_object().cloned(),
        }
    }

    /// The input of a call that starts a subagent, with a text added to its task.
    pub(super) fn input_with_task(&self, text: &str) -> Option<Map<String, Value>> {
        let mut input = self.whole_input()?;
        let Value::String(task) = input.get_mut("prompt")? else { return None };
        *task += &format!("\n\n{text}");
        Some(input)
    }

    /// The input of the call, with the session's id added.
    pub(super) fn input_with_session(&self) -> Option<Map<String, Value>> {
        let mut input = self.whole_input()?;
        input.insert("session_id".to_owned(), self.session_id.as_str().into());
        Some(input)
    }
}

pub(super) fn has_field(payload: &[u8], key: &str) -> bool {
    // The search spares the usual payload a second parse.
    memchr::memmem::find(payload, key.as_bytes()).is_some()
        && skim::tree::<BTreeMap<String, IgnoredAny>>(payload).is_ok_and(|it| it.contains_key(key))
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<PathBuf>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

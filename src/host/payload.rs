//! What a host sends a hook. The three hosts name the common fields alike.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer};

use crate::base::id::{Host, SessionId};
use crate::base::json::{self, Lines};
use crate::base::limits;

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub session_id: SessionId,
    pub cwd: Option<PathBuf>,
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
        let payload: Self = json::from_slice(&raw).context("the hook's payload is not the JSON expected")?;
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

    pub fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_ref()?.as_deref().filter(|path| !path.as_os_str().is_empty())
    }

    /// Whether the person asked for no record of the session, as with `codex exec --ephemeral`.
    pub fn is_ephemeral(&self, host: Host) -> bool {
        host == Host::Codex && self.transcript_path == Some(None)
    }

    /// Whether a person is there. If not, the follow-up to a hold would replace the printed answer.
    pub fn is_attended(&self, host: Host) -> bool {
        let variable = |name| std::env::var(name).unwrap_or_default();
        match host {
            Host::Claude => {
                variable("CLAUDE_CODE_SESSION_ATTENDED") != "0"
                    && !variable("CLAUDE_CODE_ENTRYPOINT").starts_with("sdk-")
            }
            Host::Codex => self.transcript().and_then(rollout_source).is_none_or(|source| source != "exec"),
            // It gives no sign either way.
            Host::Gemini => false,
        }
    }

    /// Whether Gemini CLI compressed the conversation after byte `read_to` of its transcript, which this
    /// moves to the end. No event says so, but the summary is recorded as a message of the user's.
    pub fn was_compressed(&self, read_to: &mut u64) -> bool {
        let scan = |read_to: &mut u64| {
            let mut file = std::fs::File::open(self.transcript()?).ok()?;
            // A transcript that shrank was written anew.
            let from = if *read_to > file.metadata().ok()?.len() { 0 } else { *read_to };
            file.seek(SeekFrom::Start(from)).ok()?;
            let (mut lines, mut found) = (Lines::new(BufReader::with_capacity(1 << 16, file), from), false);
            while let Some(line) = lines.next_line().ok()? {
                let has = |text: &str| memchr::memmem::find(line.bytes, text.as_bytes()).is_some();
                found |= has("</state_snapshot>") && has(r#""type":"user","content":[{"text":"#);
            }
            *read_to = lines.offset();
            Some(found)
        };
        scan(read_to).unwrap_or(false)
    }

    /// Gemini CLI drops the context of the session that `/clear` starts.
    pub fn greeting_reaches_model(&self, host: Host) -> bool {
        !(host == Host::Gemini && self.source == Start::Clear)
    }
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<PathBuf>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

fn rollout_source(rollout: &Path) -> Option<String> {
    let mut lines = Lines::new(BufReader::new(std::fs::File::open(rollout).ok()?), 0);
    let meta: serde_json::Value = lines.next_line().ok()??.parse().ok()?;
    Some(meta["payload"]["source"].as_str().or(meta["source"].as_str())?.to_owned())
}

/// The folder that the host was started in, which stays put when the agent changes directory.
pub fn starting_folder() -> Option<PathBuf> {
    std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from)
}

/// The session whose shell tool is running this command.
pub fn session_of_shell() -> Option<SessionId> {
    ["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok())
}

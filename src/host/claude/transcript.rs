//! Claude Code: one record to a line, and one line to each block of a reply.
//!
//! History that a fork copied is left out, except by `digest FILE`. Versions that do not mark the copies have
//! them counted in both sessions.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Claude;
use crate::activity::call::CallStatus;
use crate::base::json::or_default;
use crate::base::skim;
use crate::base::time::Timestamp;
use crate::digest::entry::Tokens;
use crate::host::tool;
use crate::host::transcript::files;
use crate::host::transcript::wire::{self, ContentParts, Text};
use crate::host::transcript::{
    ForkedHistory, Outline, Output, RecordReader, TranscriptEvent, TranscriptFormat, restore,
};

/// Introduces what the user typed when rejecting a call.
const CORRECTION: &str = "the user said:\n";
pub(super) const INTERRUPT: &str = "[Request interrupted by user";

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &["projects"],
    database: None,
    recognises,
    message_types: &["user", "assistant"],
    reader: restore::<Reader>,
    rewinds: &super::rewinds::Branches,
    locate: None,
    subagent_files: |main| files::walk(&main.path.with_extension("").join("subagents"), 3),
    scatters_subagents: false,
    subagents_have_ids: false,
};

fn recognises(record: &Outline) -> bool {
    let Some(kind) = record.r#type.as_deref() else { return false };
    record.has_any(&["sessionId", "leafUuid", "messageId"])
        || (FORMAT.message_types.contains(&kind) && record.has_any(&["message"]))
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {
    has_begun: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireRecord {
    r#type: String,
    subtype: Option<String>,
    uuid: Option<String>,
    #[serde(deserialize_with = "wire::time")]
    timestamp: Option<Timestamp>,
    session_id: Option<String>,
    /// Set on a reply that a fork copied from the session that it names.
    request_session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    #[serde(deserialize_with = "or_default")]
    git_branch: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    message: Option<ApiMessage>,
    attachment: Option<Attachment>,
    tool_use_result: ContentParts<Details>,
    #[serde(deserialize_with = "or_default")]
    data: SubagentProgress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiMessage {
    id: Option<String>,
    model: Option<String>,
    content: ContentParts<ContentBlock>,
    stop_reason: Option<String>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContentBlock {
    r#type: String,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    input: Value,
    tool_use_id: Option<String>,
    content: ContentParts<Text>,
    is_error: Option<bool>,
}

impl From<String> for ContentBlock {
    fn from(text: String) -> Self {
        Self { r#type: "text".to_owned(), text: Some(text), ..Self::default() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(deserialize_with = "or_default")]
    input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    output_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_creation_input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_read_input_tokens: u64,
    /// Each pass of a model. The counts above leave out those of an advisor, a compaction or a model that declined.
    #[serde(deserialize_with = "or_default")]
    iterations: Vec<Usage>,
}

impl Usage {
    fn total(&self, count: fn(&Self) -> u64) -> u64 {
        self.iterations.iter().map(count).fold(0, u64::saturating_add).max(count(self))
    }
}

/// What a subagent has just done.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SubagentProgress {
    message: Option<Box<WireRecord>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: String,
    prompt: ContentParts<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    agent_id: Option<String>,
}

impl From<String> for Details {
    fn from(_: String) -> Self {
        Self::default()
    }
}

impl RecordReader for Reader {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()> {
        skim::fields(line).map(|record| self.read(record, out))
    }

    fn save(&self) -> Value {
        serde_json::json!(self)
    }
}

impl Reader {
    fn read(&mut self, mut record: WireRecord, out: &mut Output) {
        let (message, is_sidechain) = (record.message.take(), record.is_sidechain == Some(true));
        if message.is_some() && !self.has_begun {
            self.has_begun = true;
            out.header.is_subagent = is_sidechain;
        }
        // Older versions open a resumed session's file with the records, and the id, of the one before.
        out.header.id = record.session_id.take().or(out.header.id.take());
        (out.at, out.aside) = (record.timestamp, is_sidechain && !out.header.is_subagent);
        if !out.aside {
            out.enter(record.cwd.take());
            out.check_out(record.git_branch.take());
        }
        let uuid = record.uuid.as_deref();
        match (record.r#type.as_str(), message, record.attachment.take()) {
            ("user", Some(message), _) => user(&mut record, message, out),
            ("assistant", Some(message), _) => assistant(&record, message, out),
            // A prompt typed while a tool runs has no `user` record.
            ("attachment", _, Some(attachment)) if attachment.r#type == "queued_command" => {
                out.user_message(&Claude, uuid, attachment.prompt.into_texts());
            }
            // A file counted alone leaves a subagent to its own file, which repeats these replies.
            ("progress", ..) if out.counted.copies == ForkedHistory::Skipped => {
                if let Some(reply) = record.data.message.and_then(|inner| inner.message) {
                    charge(&reply, uuid, out);
                }
            }
            ("system", ..) if record.subtype.as_deref() == Some("compact_boundary") => {
                out.push_once(uuid, TranscriptEvent::Compaction)
            }
            _ => {}
        }
    }
}

fn user(record: &mut WireRecord, message: ApiMessage, out: &mut Output) {
    out.has_messages = true;
    let uuid = record.uuid.as_deref();
    let mut texts = Vec::new();
    for block in message.content.0 {
        if block.r#type != "tool_result" {
            texts.extend(block.text);
            continue;
        }
        let mut output = block.content.into_text().unwrap_or_default();
        if let Some(error) = output.strip_prefix("<tool_use_error>") {
            output = error.replace("</tool_use_error>", "");
        }
        let status = status(block.is_error == Some(true), &output);
        if status == CallStatus::Stopped {
            texts.extend(output.split_once(CORRECTION).map(|(_, typed)| typed.to_owned()));
        }
        let agent = record.tool_use_result.0.pop().and_then(|details| details.agent_id);
        let id = block.tool_use_id.as_deref();
        out.push_once(id, wire::result(id, status, output, agent));
    }
    match texts.first() {
        None => {}
        Some(_) if record.is_meta == Some(true) || record.is_compact_summary == Some(true) => {
            out.injected(&Claude, uuid, &texts);
        }
        Some(text) if text.starts_with(INTERRUPT) => out.push_once(uuid, TranscriptEvent::Interrupt),
        Some(text) => {
            let parts = slash_command(text).map_or(texts, |command| vec![command]);
            out.user_message(&Claude, uuid, parts);
        }
    }
}

/// `is_error` covers failures and refusals alike.
fn status(is_error: bool, output: &str) -> CallStatus {
    match is_error {
        false if output.starts_with("Command running in background") => CallStatus::Running,
        false => CallStatus::Succeeded,
        true if tool::is_refusal(output) => CallStatus::Stopped,
        true => CallStatus::Failed,
    }
}

/// `/name arguments`, as it was typed. Commands that never reach the model start with their name instead.
pub(super) fn slash_command(text: &str) -> Option<String> {
    let echo = text.strip_prefix("<command-message>")?;
    let inside = |open, close| Some(echo.split_once(open)?.1.split_once(close)?.0);
    let arguments = inside("<command-args>", "</command-args>").unwrap_or_default();
    Some(format!("{} {arguments}", inside("<command-name>", "</command-name>")?))
}

fn charge(reply: &ApiMessage, uuid: Option<&str>, out: &mut Output) {
    let Some(usage) = &reply.usage else { return };
    let tokens = Tokens {
        input: usage.total(|usage| usage.input_tokens),
        output: usage.total(|usage| usage.output_tokens),
        cache_creation: usage.total(|usage| usage.cache_creation_input_tokens),
        cache_read: usage.total(|usage| usage.cache_read_input_tokens),
        incomplete: reply.stop_reason.is_none(),
    };
    out.counted.charge(reply.id.as_deref().or(uuid), tokens);
}

fn assistant(record: &WireRecord, message: ApiMessage, out: &mut Output) {
    out.has_messages = true;
    let is_copy = record.request_session_id.is_some() && record.request_session_id != out.header.id;
    if is_copy && out.counted.copies == ForkedHistory::Skipped {
        return;
    }
    let uuid = record.uuid.as_deref();
    charge(&message, uuid, out);
    if record.is_api_error_message == Some(true) {
        let text = wire::join(message.content.0.into_iter().filter_map(|block| block.text));
        return out.push_once(uuid, TranscriptEvent::Error(text.unwrap_or_default()));
    }
    // The host's own filler, such as "No response requested."
    if message.model.as_deref() == Some("<synthetic>") {
        return;
    }
    if !out.aside && message.model.is_some() {
        out.header.model = message.model;
    }
    let agent = out.aside.then(|| record.agent_id.as_deref().unwrap_or("subagent"));
    for block in message.content.0 {
        let id = block.id.as_deref();
        match block.r#type.as_str() {
            "text" => out.answer(uuid, block.text.unwrap_or_default()),
            "thinking" | "redacted_thinking" => out.push_once(uuid, TranscriptEvent::Thinking),
            "tool_use" => {
                out.push_once(id, wire::call(id, block.name.unwrap_or_default(), &block.input, agent))
            }
            _ => {}
        }
    }
}

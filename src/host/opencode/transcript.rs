//! OpenCode: the one document that `opencode export` prints or, from its database, a message to a line.

use std::io::{self, BufRead};
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{OpenCode, database};
use crate::activity::call::CallStatus;
use crate::base::json::Lines;
use crate::base::time::Timestamp;
use crate::base::{block, skim};
use crate::digest::entry::Tokens;
use crate::host::tool;
use crate::host::transcript::files::TranscriptFile;
use crate::host::transcript::rewinds::Rewinds;
use crate::host::transcript::{
    Outline, Output, RecordReader, TranscriptEvent, TranscriptFormat, restore, wire,
};

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &[],
    database: Some(&database::Sqlite),
    recognises,
    message_types: &[],
    reader: restore::<Reader>,
    rewinds: &Undo,
    locate: None,
    subagent_files,
    scatters_subagents: false,
    subagents_have_ids: true,
};

fn recognises(record: &Outline) -> bool {
    record.r#type.is_none() && record.has_any(&["info"]) && record.has_any(&["messages"])
}

fn subagent_files(main: &TranscriptFile) -> Vec<PathBuf> {
    let Some(file) = main.path.parent().filter(|file| file.is_file()) else { return Vec::new() };
    database::subagents(file, &main.session).unwrap_or_default().iter().map(|id| file.join(id)).collect()
}

/// After `/undo` the session names the first message that was taken back, until the next prompt deletes them.
struct Undo;

impl Rewinds for Undo {
    fn spans(&self, lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>> {
        let header = lines.next_line()?.and_then(|line| skim::fields::<WireRecord>(line.bytes).ok());
        let Some(first) = header.and_then(|it| it.info.revert["messageID"].as_str().map(str::to_owned))
        else {
            return Ok(Vec::new());
        };
        while let Some(line) = lines.next_line()? {
            if skim::fields::<WireRecord>(line.bytes).is_ok_and(|it| it.id.as_ref() == Some(&first)) {
                return Ok(std::iter::once(line.offset..u64::MAX).collect());
            }
        }
        Ok(Vec::new())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {}

/// A session without its messages, or a message.
#[derive(Default, Deserialize)]
#[serde(default)]
struct WireRecord {
    id: Option<String>,
    info: Info,
    parts: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    id: Option<String>,
    #[serde(rename = "parentID")]
    parent_id: Option<String>,
    directory: Option<String>,
    revert: Value,
    role: Option<String>,
    time: Value,
    #[serde(rename = "modelID")]
    model_id: Option<String>,
    tokens: Value,
    /// True of a compaction's summary. A user's message has an object here.
    summary: Value,
    finish: Option<String>,
    error: Value,
}

impl RecordReader for Reader {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()> {
        let record: WireRecord = skim::fields(line)?;
        let is_message = record.info.role.is_some();
        record.read(out);
        if is_message { Ok(()) } else { wire::each_message(line, out, WireRecord::read) }
    }

    fn save(&self) -> Value {
        serde_json::json!(self)
    }
}

impl WireRecord {
    fn read(self, out: &mut Output) {
        let Self { id, info, parts } = self;
        let id = id.or(info.id.clone());
        out.at = info.time["created"].as_i64().and_then(Timestamp::checked_from_millis);
        match info.role.as_deref() {
            Some("user") => {
                out.has_messages = true;
                out.user_message(&OpenCode, id.as_deref(), typed_text(&parts));
            }
            Some(_) => read_reply(id.as_deref(), info, &parts, out),
            None => {
                out.header.is_subagent = info.parent_id.is_some();
                (out.header.id, out.header.parent) = (id, info.parent_id);
                out.enter(info.directory);
            }
        }
    }
}

fn read_reply(id: Option<&str>, info: Info, parts: &Value, out: &mut Output) {
    out.has_messages = true;
    out.counted.charge(id, tokens(&info.tokens));
    if info.summary == true {
        return out.push_once(id, TranscriptEvent::Compaction);
    }
    out.header.model = info.model_id.or(out.header.model.take());
    for part in parts.as_array().into_iter().flatten() {
        match part["type"].as_str() {
            Some("text") => out.answer(id, part["text"].as_str().unwrap_or_default().to_owned()),
            Some("reasoning") => out.push_once(id, TranscriptEvent::Thinking),
            Some("tool") => read_call(id, part, out),
            _ => {}
        }
    }
    match info.error["name"].as_str() {
        Some("MessageAbortedError") => out.push_once(id, TranscriptEvent::Interrupt),
        Some(name) => {
            let message = info.error["data"]["message"].as_str().unwrap_or(name);
            out.push_once(id, TranscriptEvent::Error(message.to_owned()));
        }
        None => {}
    }
}

fn read_call(message: Option<&str>, part: &Value, out: &mut Output) {
    let (id, state) = (part["callID"].as_str(), &part["state"]);
    let text = |field: &str| state[field].as_str().unwrap_or_default();
    let (status, output) = match text("status") {
        "completed" if state["metadata"].get("exit").is_some() => {
            (shell_status(&state["metadata"]), block::strip(text("output")))
        }
        "completed" => (CallStatus::Succeeded, block::strip(text("output"))),
        "error" if tool::is_refusal(text("error")) => (CallStatus::Stopped, String::new()),
        "error" => (CallStatus::Failed, text("error").to_owned()),
        _ => return,
    };
    // Some providers number their calls afresh in each reply.
    let key = message.zip(id).map(|(message, id)| format!("{message} {id}"));
    let name = part["tool"].as_str().unwrap_or_default().to_owned();
    let agent = state["metadata"]["sessionId"].as_str().map(str::to_owned);
    out.push_once(key.as_deref(), wire::call(id, name, &state["input"], None));
    out.push_once(key.as_deref(), wire::result(id, status, output, agent));
}

/// A command that was stopped or ran out of time has no exit code.
pub(super) fn shell_status(metadata: &Value) -> CallStatus {
    match metadata["exit"].as_i64() {
        Some(0) if metadata["truncated"] == true => CallStatus::PartlySeen,
        Some(0) => CallStatus::Succeeded,
        Some(_) => CallStatus::Failed,
        None => CallStatus::Stopped,
    }
}

/// `input` leaves out the cache, and `output` the reasoning.
fn tokens(usage: &Value) -> Tokens {
    let count = |value: &Value| value.as_u64().unwrap_or_default();
    Tokens {
        input: count(&usage["input"]),
        output: count(&usage["output"]).saturating_add(count(&usage["reasoning"])),
        cache_read: count(&usage["cache"]["read"]),
        cache_creation: count(&usage["cache"]["write"]),
        incomplete: false,
    }
}

/// The texts of a message, without the files and hints that OpenCode and its plugins added.
fn own_texts(parts: &Value) -> impl Iterator<Item = &str> {
    let is_own =
        |part: &&Value| part["type"] == "text" && part["synthetic"] != true && part["ignored"] != true;
    let texts =
        parts.as_array().into_iter().flatten().filter(is_own).filter_map(|part| part["text"].as_str());
    texts.filter(|text| !text.trim().is_empty())
}

pub(super) fn typed_text(parts: &Value) -> Option<String> {
    wire::join(own_texts(parts).map(unquoted))
}

/// `opencode run` puts an argument that has a space in quotation marks.
fn unquoted(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains(' ') && !inner.replace("\\\"", "").contains('"') => {
            inner.replace("\\\"", "\"")
        }
        _ => text.to_owned(),
    }
}

/// What a session's last message answers. `None` if the turn was stopped, refused or failed, or was a compaction.
pub(super) fn answer(message: &str) -> Option<String> {
    let WireRecord { info, parts, .. } = skim::fields(message.as_bytes()).ok()?;
    let has_ended = info.role? == "assistant" && info.error.is_null() && info.finish? != "tool-calls";
    (has_ended && info.summary != true).then(|| own_texts(&parts).last().unwrap_or_default().to_owned())
}

/// Whether a message is a reply that is still being written, or whose calls still run.
pub(super) fn is_unfinished(message: &str) -> bool {
    skim::fields(message.as_bytes()).is_ok_and(|WireRecord { info, .. }| {
        info.role.as_deref() == Some("assistant") && info.error.is_null() && info.time["completed"].is_null()
    })
}

//! Codex CLI: a rollout of `{timestamp, type, payload}` lines.
//!
//! The conversation is in the `response_item` records. When the model calls its tools from a script, those
//! show only the script, and the calls are taken from the `item_completed` events.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use crate::activity::call::CallStatus;
use crate::base::skim;
use crate::base::time::Timestamp;
use crate::digest::entry::Tokens;
use crate::host::transcript::files::{self, TranscriptFile};
use crate::host::transcript::wire::{self, ContentParts, Text};
use crate::host::transcript::{
    ForkedHistory, Outline, Output, RecordReader, TranscriptEvent, TranscriptFormat, counted, restore,
};

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &["sessions", "archived_sessions"],
    database: None,
    recognises,
    message_types: &["response_item"],
    reader: restore::<Reader>,
    rewinds: &super::rewinds::Rollbacks,
    locate: None,
    subagent_files: later_rollouts,
    scatters_subagents: true,
    subagents_have_ids: true,
};

fn recognises(record: &Outline) -> bool {
    matches!(record.r#type.as_deref(), Some("session_meta" | "response_item" | "event_msg" | "turn_context"))
        && record.has_any(&["payload"])
}

/// Rollouts are named by when they began, and sit in a folder for each day.
fn later_rollouts(main: &TranscriptFile) -> Vec<PathBuf> {
    let mut later = neighbours(&main.path);
    later.retain(|path| path.file_name() > main.path.file_name());
    later
}

pub(super) fn neighbours(rollout: &Path) -> Vec<PathBuf> {
    let folder = rollout.parent().unwrap_or(Path::new("."));
    match folder.ancestors().take(4).find(|root| root.ends_with("sessions")) {
        Some(root) => files::walk(root, 4),
        None => files::walk(folder, 1),
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {
    thread: Option<String>,
    is_fork: bool,
    replay: Option<ParentCopy>,
    /// The running total of the last usage record.
    total: Option<Usage>,
    has_token_counts: bool,
    /// The script that is running, and whether any call of its own has been seen.
    script: Option<(String, bool)>,
    /// The call that started each command that is still running, by process.
    running: BTreeMap<u64, String>,
    /// The process that each open call is polling.
    polls: BTreeMap<String, u64>,
}

/// A fork starts with a copy of its parent's records, which belongs to the parent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum ParentCopy {
    /// The copy is written in one burst, so without turn ids it ends at the first later record.
    Until(Timestamp),
    /// It ends at the first turn whose id is younger than the thread's.
    UntilOwnTurn,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireRecord {
    #[serde(deserialize_with = "wire::time")]
    timestamp: Option<Timestamp>,
    r#type: String,
    payload: RecordBody,
}

/// The fields of every type of payload that is read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordBody {
    r#type: String,
    id: Option<String>,
    session_id: Option<String>,
    parent_thread_id: Option<String>,
    forked_from_id: Option<String>,
    history_base: Value,
    source: Value,
    git: Value,
    cwd: Option<String>,
    model: Option<String>,
    turn_id: Option<String>,
    role: Option<String>,
    content: ContentParts<Text>,
    message: ContentParts<Text>,
    call_id: Option<String>,
    name: Option<String>,
    arguments: Option<String>,
    #[serde(alias = "action")]
    input: Value,
    output: ContentParts<Text>,
    reason: Option<String>,
    item: Option<CompletedItem>,
    info: Option<TokenCounts>,
    usage: Option<Usage>,
    thread_token_usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CompletedItem {
    r#type: String,
    id: String,
    status: Option<String>,
    command: Value,
    aggregated_output: Option<String>,
    stderr: Option<String>,
    changes: BTreeMap<String, serde::de::IgnoredAny>,
    server: String,
    tool: String,
    arguments: Value,
    error: Value,
}

#[derive(Deserialize)]
struct TokenCounts {
    total_token_usage: Option<Usage>,
    last_token_usage: Option<Usage>,
}

/// `input_tokens` includes both cached counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl Usage {
    /// `None` if the total started again.
    fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input_tokens: self.input_tokens.checked_sub(earlier.input_tokens)?,
            cached_input_tokens: self.cached_input_tokens.checked_sub(earlier.cached_input_tokens)?,
            cache_write_input_tokens: self
                .cache_write_input_tokens
                .saturating_sub(earlier.cache_write_input_tokens),
            output_tokens: self.output_tokens.checked_sub(earlier.output_tokens)?,
        })
    }

    fn tokens(self) -> Tokens {
        let (cache_read, cache_creation) = (self.cached_input_tokens, self.cache_write_input_tokens);
        let input = self.input_tokens.saturating_sub(cache_read).saturating_sub(cache_creation);
        Tokens { input, output: self.output_tokens, cache_creation, cache_read, incomplete: false }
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
    fn read(&mut self, WireRecord { timestamp, r#type, payload }: WireRecord, out: &mut Output) {
        out.at = timestamp;
        self.follow_replay(&payload, timestamp);
        // Most records have no id, but their time does as well.
        let key = timestamp.map(|time| format!("{} {}", time.millis(), payload.r#type));
        let key = key.as_deref();
        match (r#type.as_str(), payload.r#type.as_str()) {
            ("session_meta", _) => self.begin(payload, out),
            ("event_msg", "token_count") => {
                if let Some(counts) = payload.info {
                    self.has_token_counts = true;
                    self.charge(counts.total_token_usage, counts.last_token_usage, out);
                }
            }
            ("token_usage_record", _) if !self.has_token_counts => {
                self.charge(payload.thread_token_usage, payload.usage, out);
            }
            _ if self.replay.is_some() && out.counted.copies != ForkedHistory::Kept => {}
            ("turn_context", _) => {
                out.header.model = payload.model.or(out.header.model.take());
                out.enter(payload.cwd);
            }
            ("response_item", _) => self.response_item(key, payload, out),
            ("compacted", _) => out.push_once(key, TranscriptEvent::Compaction),
            ("event_msg", "item_completed") => self.scripted_call(payload.item.unwrap_or_default(), out),
            ("event_msg", "task_complete" | "turn_complete") => {
                out.push_once(key, TranscriptEvent::Completion)
            }
            ("event_msg", "turn_aborted")
                if payload.reason.as_deref().is_none_or(|why| why == "interrupted") =>
            {
                out.push_once(key, TranscriptEvent::Interrupt);
            }
            ("event_msg", "error") => {
                out.push_once(key, TranscriptEvent::Error(payload.message.into_text().unwrap_or_default()));
            }
            _ => {}
        }
    }

    fn begin(&mut self, meta: RecordBody, out: &mut Output) {
        if self.thread.is_some() {
            if meta.id != self.thread && self.replay.is_none() {
                self.replay = out.at.map(|time| ParentCopy::Until(time + TimeDelta::seconds(1)));
            }
            return;
        }
        let spawner = meta.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str().map(str::to_owned);
        let root = meta.session_id.filter(|root| Some(root) != meta.id.as_ref());
        let parent = root.or(meta.parent_thread_id).or(spawner);
        out.header.is_subagent = meta.source.get("subagent").is_some();
        (out.header.id, out.header.parent) = (meta.id.clone(), parent.filter(|_| out.header.is_subagent));
        if let Some(url) = meta.git["repository_url"].as_str() {
            out.set_remote(url);
        }
        out.enter(meta.cwd);
        out.check_out(meta.git["branch"].as_str().map(str::to_owned));
        (self.thread, self.is_fork) =
            (meta.id, meta.forked_from_id.is_some() || !meta.history_base.is_null());
    }

    fn follow_replay(&mut self, payload: &RecordBody, at: Option<Timestamp>) {
        let Some(replay) = self.replay else { return };
        let born = |id: &Option<String>| id.as_deref().and_then(birth).map(str::to_owned);
        self.replay = match (born(&payload.turn_id).zip(born(&self.thread)), replay) {
            (Some((turn, thread)), _) => (turn < thread).then_some(ParentCopy::UntilOwnTurn),
            (None, ParentCopy::Until(end)) if at > Some(end) => None,
            (None, _) => Some(replay),
        };
    }

    /// Totals are cumulative and often repeated, so a reply costs what the total rose by.
    fn charge(&mut self, total: Option<Usage>, last: Option<Usage>, out: &mut Output) {
        let Some(total) = total else {
            if let Some(last) = last {
                out.counted.charge(None, last.tokens());
            }
            return;
        };
        let usage = match self.total.replace(total) {
            Some(earlier) if earlier == total => return,
            Some(earlier) => total.since(earlier).or(last),
            // A fork's total starts from its parent's.
            None => last.filter(|_| self.is_fork),
        };
        if self.replay.is_none() {
            let reply = format!("{:?} {:?} {total:?}", self.thread, out.at);
            out.counted.charge(Some(&reply), usage.unwrap_or(total).tokens());
        }
    }

    fn response_item(&mut self, key: Option<&str>, item: RecordBody, out: &mut Output) {
        out.has_messages = true;
        let id = item.call_id.as_deref();
        match (item.r#type.as_str(), item.role.as_deref(), item.name.as_deref()) {
            ("message", Some("user"), _) => out.user_message(&Codex, key, item.content.into_texts()),
            ("message", Some("assistant"), _) => {
                out.answer(key, item.content.into_text().unwrap_or_default())
            }
            ("reasoning", ..) => out.push_once(key, TranscriptEvent::Thinking),
            ("custom_tool_call", _, Some("exec")) => self.script = item.call_id.map(|id| (id, false)),
            ("function_call" | "custom_tool_call" | "local_shell_call", _, name) => {
                let arguments = item.arguments.and_then(|text| skim::tree(text.as_bytes()).ok());
                let input = arguments.unwrap_or(item.input);
                if let (Some("write_stdin"), Some(id), Some(process)) =
                    (name, id, input["session_id"].as_u64())
                {
                    self.polls.insert(id.to_owned(), process);
                }
                out.push_once(id, wire::call(id, name.unwrap_or("shell").to_owned(), &input, None));
            }
            ("web_search_call", ..) => {
                out.push_once(key, wire::call(None, "web_search".to_owned(), &item.input, None));
            }
            ("function_call_output" | "custom_tool_call_output", ..) => {
                self.call_output(id, item.output.into_text().unwrap_or_default(), out);
            }
            _ => {}
        }
    }

    fn call_output(&mut self, id: Option<&str>, text: String, out: &mut Output) {
        match self.script.take_if(|(script, _)| Some(script.as_str()) == id) {
            Some((_, true)) => return,
            Some((script, false)) => {
                out.push_once(id, wire::call(id, "exec".to_owned(), &json!(script), None))
            }
            None => {}
        }
        let (status, process, output) = outcome(text);
        let polled = id.and_then(|id| self.polls.remove(id));
        // A slow command's result comes with the poll that sees it end.
        let ended = polled.filter(|_| process.is_none()).and_then(|process| self.running.remove(&process));
        match (ended.as_deref(), process.zip(id)) {
            (Some(command), _) => {
                out.push_once(id, wire::result(id, CallStatus::Succeeded, String::new(), None));
                out.push_once(Some(command), wire::result(Some(command), status, output, None));
            }
            (None, Some((process, id))) if polled.is_none() => {
                drop(self.running.insert(process, id.to_owned()))
            }
            (None, _) => out.push_once(id, wire::result(id, status, output, None)),
        }
    }

    fn scripted_call(&mut self, item: CompletedItem, out: &mut Output) {
        let (tool, input) = match item.r#type.as_str() {
            _ if out.counted.has(&[counted::CALL, &item.id, ""]) => return,
            "CommandExecution" => ("exec_command".to_owned(), json!({"command": item.command})),
            "McpToolCall" => (format!("mcp__{}__{}", item.server, item.tool), item.arguments),
            "FileChange" => {
                let headers = item.changes.keys().map(|path| format!("*** Update File: {path}\n"));
                ("apply_patch".to_owned(), headers.collect::<String>().into())
            }
            _ => return,
        };
        if let Some((_, has_calls)) = &mut self.script {
            *has_calls = true;
        }
        let status = match item.status.as_deref() {
            Some("completed") => CallStatus::Succeeded,
            Some("failed") => CallStatus::Failed,
            Some("declined") => CallStatus::Stopped,
            _ => CallStatus::Unknown,
        };
        let error = || item.error["message"].as_str().map(str::to_owned);
        let output = item.aggregated_output.or(item.stderr).or_else(error).unwrap_or_default();
        let id = Some(item.id.as_str());
        out.push_once(id, wire::call(id, tool, &input, None));
        out.push_once(id, wire::result(id, status, output, None));
    }
}

/// The digits of a version 7 UUID that hold its time.
fn birth(uuid: &str) -> Option<&str> {
    uuid.get(..13).filter(|_| uuid.len() == 36 && uuid.as_bytes()[14] == b'7')
}

/// A call's status, its process if that is still running, and its output without the host's preamble.
fn outcome(text: String) -> (CallStatus, Option<u64>, String) {
    #[derive(Deserialize)]
    struct Wrapped {
        output: String,
        metadata: Value,
    }
    let by_code = |code| if code == 0 { CallStatus::Succeeded } else { CallStatus::Failed };
    if text.trim_start().starts_with('{')
        && let Ok(Wrapped { output, metadata }) = skim::fields(text.as_bytes())
    {
        return (metadata["exit_code"].as_i64().map_or(CallStatus::Unknown, by_code), None, output);
    }
    if let Some((preamble, output)) = text.split_once("\nOutput:") {
        let number =
            |label| preamble.lines().rev().find_map(|line| line.strip_prefix(label)?.parse::<i64>().ok());
        let code = number("Process exited with code ").or_else(|| number("Exit code: "));
        let process = number("Process running with session ID ").map(i64::unsigned_abs);
        if code.is_some() || process.is_some() {
            return (code.map_or(CallStatus::Running, by_code), process, output.trim_start().to_owned());
        }
    }
    let start = crate::base::text::head(text.lines().next().unwrap_or_default(), 200);
    let says = |words: &[&str]| words.iter().any(|words| start.contains(words));
    let status = if says(&["rejected by user", "aborted by user"]) {
        CallStatus::Stopped
    } else if says(&[
        "apply_patch verification failed",
        "Script failed",
        "exec_command failed",
        "failed to parse",
    ]) {
        CallStatus::Failed
    } else {
        CallStatus::Unknown
    };
    (status, None, text)
}

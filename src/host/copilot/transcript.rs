//! Copilot CLI: one event to a line, those of subagents among them.

use std::path::Path;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Copilot, output};
use crate::activity::call::CallStatus;
use crate::base::json::or_default;
use crate::base::skim;
use crate::base::time::Timestamp;
use crate::digest::entry::{Sequel, Tokens};
use crate::host::tool;
use crate::host::transcript::rewinds::Unmarked;
use crate::host::transcript::{
    Outline, Output, RecordReader, TranscriptEvent, TranscriptFormat, latest, restore, wire,
};

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &["session-state"],
    database: None,
    recognises,
    message_types: &["user.message", "assistant.message"],
    reader: restore::<Reader>,
    rewinds: &Unmarked,
    locate: None,
    subagent_files: |_| Vec::new(),
    scatters_subagents: false,
    subagents_have_ids: false,
};

fn recognises(record: &Outline) -> bool {
    record.has_any(&["data"]) && matches!(record.r#type.as_deref(), Some("session.start" | "user.message"))
}

/// The host writes its events about a tenth of a second after they happen.
const LONGEST_LAG: TimeDelta = TimeDelta::seconds(1);
/// Room for a few hundred calls after the message. A choice.
const STEERING_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(15);

/// The last thing that the main agent said between its last prompt and its stop at `stopped`.
pub(super) fn answer(path: &Path, stopped: Option<Timestamp>) -> Option<String> {
    let said = |event: Event| match event.r#type.as_str() {
        "assistant.message" if !event.data.content.trim().is_empty() => Some(Some(event.data.content)),
        "user.message" => Some(None),
        _ => None,
    };
    let before_the_stop = || {
        let mut has_passed_it = false;
        latest::last_line(path, |line| {
            let event = Event::of_main_agent(line)?;
            has_passed_it |=
                event.is_stop("hook.start") && event.data.input.timestamp == stopped.map(Timestamp::millis);
            said(event).filter(|_| has_passed_it)
        })
    };
    let awaited = stopped.and_then(|stopped| once_written(stopped, before_the_stop));
    awaited.or_else(|| latest::last_line(path, |line| said(Event::of_main_agent(line)?)))?
}

/// Whether the main agent has made a call, and has neither stopped nor been stopped since.
pub(super) fn is_mid_turn(path: &Path) -> bool {
    let sign = latest::last_line(path, |line| {
        let event = Event::of_main_agent(line)?;
        match event.r#type.as_str() {
            "tool.execution_start" => Some(true),
            "tool.execution_complete" if event.data.outcome().0 == CallStatus::Stopped => Some(false),
            "abort" | "session.error" | "session.shutdown" | "session.resume" => Some(false),
            _ => event.is_stop("hook.start").then_some(false),
        }
    });
    sign == Some(true)
}

/// What the user typed while the agent worked on its latest prompt, oldest first.
pub(super) fn steering(path: &Path) -> Vec<String> {
    let mut found = Vec::new();
    let tail = latest::tail(path, STEERING_BYTES).unwrap_or_default();
    for line in tail.rsplit(|&byte| byte == b'\n') {
        let is_message = memchr::memmem::find(line, br#""user.message""#).is_some();
        let Some(Event { r#type, data, .. }) = is_message.then(|| Event::of_main_agent(line)).flatten()
        else {
            continue;
        };
        if r#type != "user.message" || data.is_from_another() {
            continue;
        }
        if data.delivery != "steering" {
            break;
        }
        found.insert(0, data.content);
    }
    found
}

/// Whether a hook has held the latest stop for this reason.
pub(super) fn was_just_blocked_for(path: &Path, reason: &str) -> bool {
    let answer_of_hooks = || {
        let found = latest::last_line(path, |line| {
            let event = Event::of_main_agent(line)?;
            if event.is_stop("hook.end") {
                Some(Some(event.data.output.reason.trim() == reason.trim()))
            } else if event.is_stop("hook.start") {
                Some(None)
            } else {
                event.r#type.ends_with(".message").then_some(Some(false))
            }
        });
        found.unwrap_or(Some(false))
    };
    once_written(Timestamp::now(), answer_of_hooks) == Some(true)
}

/// Reads until there is an answer, or until whatever happened at `at` must have been written.
fn once_written<T>(at: Timestamp, read: impl Fn() -> Option<T>) -> Option<T> {
    let lag_left = (LONGEST_LAG - (Timestamp::now() - at)).min(LONGEST_LAG);
    let deadline = Instant::now() + lag_left.to_std().unwrap_or_default();
    loop {
        let found = read();
        if found.is_some() || Instant::now() >= deadline {
            return found;
        }
        std::thread::sleep(POLL);
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {
    /// A hash of the reason for which a hook held the latest stop. It comes back as a message of the user's.
    feedback: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    id: Option<String>,
    #[serde(deserialize_with = "wire::time")]
    timestamp: Option<Timestamp>,
    agent_id: Option<String>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    session_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    context: Place,
    cwd: Option<String>,
    branch: Option<String>,
    #[serde(deserialize_with = "or_default")]
    content: String,
    /// Of a message that a skill or another agent wrote.
    #[serde(deserialize_with = "or_default")]
    source: Option<String>,
    #[serde(deserialize_with = "or_default")]
    delivery: String,
    is_autopilot_continuation: bool,
    reasoning_text: Option<serde::de::IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    model: Option<String>,
    #[serde(deserialize_with = "or_default")]
    usage: Option<Usage>,
    tool_call_id: Option<String>,
    tool_name: String,
    arguments: Value,
    success: bool,
    shell_execution: Option<ShellExecution>,
    result: Value,
    error: Value,
    #[serde(deserialize_with = "or_default")]
    message: String,
    hook_type: String,
    #[serde(deserialize_with = "or_default")]
    input: HookInput,
    #[serde(deserialize_with = "or_default")]
    output: HookOutput,
}

#[derive(Default, Deserialize)]
struct Place {
    cwd: Option<String>,
    branch: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShellExecution {
    exit_code: Option<i64>,
}

#[derive(Default, Deserialize)]
struct HookInput {
    timestamp: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookOutput {
    reason: String,
}

/// `input_tokens` includes those of the cache.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

impl Event {
    fn is_stop(&self, r#type: &str) -> bool {
        self.r#type == r#type && self.data.hook_type == "agentStop"
    }

    fn of_main_agent(line: &[u8]) -> Option<Self> {
        skim::fields::<Self>(line).ok().filter(|event| event.agent_id.is_none())
    }
}

impl RecordReader for Reader {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()> {
        let Event { r#type, id, timestamp, agent_id, data } = skim::fields(line)?;
        let id = id.as_deref();
        (out.at, out.aside) = (timestamp, agent_id.is_some());
        match r#type.as_str() {
            "session.start" | "session.resume" | "session.context_changed" if !out.aside => {
                out.header.id = out.header.id.take().or(data.session_id);
                out.enter(data.context.cwd.or(data.cwd));
                out.check_out(data.context.branch.or(data.branch));
            }
            "hook.end" if !data.output.reason.is_empty() => self.feedback = Some(hash(&data.output.reason)),
            "user.message" => self.user_message(id, data, out),
            "assistant.message" => {
                out.has_messages = true;
                if !out.aside {
                    out.header.model = data.model.or(out.header.model.take());
                }
                if data.reasoning_text.is_some() {
                    out.push_once(id, TranscriptEvent::Thinking);
                }
                out.answer(id, data.content);
            }
            "session.usage_record" => out.counted.charge(id, data.usage.unwrap_or_default().tokens()),
            "tool.execution_start" => {
                let call = data.tool_call_id.as_deref();
                out.push_once(id, wire::call(call, data.tool_name, &data.arguments, agent_id.as_deref()));
            }
            "tool.execution_complete" => {
                let (status, output) = data.outcome();
                out.push_once(
                    id,
                    wire::result(data.tool_call_id.as_deref(), status, output.to_owned(), None),
                );
            }
            "session.compaction_complete" if data.success => out.push_once(id, TranscriptEvent::Compaction),
            "session.error" => out.push_once(id, TranscriptEvent::Error(data.message)),
            "abort" => out.push_once(id, TranscriptEvent::Interrupt),
            _ => {}
        }
        Ok(())
    }

    fn save(&self) -> Value {
        serde_json::json!(self)
    }
}

impl Reader {
    fn user_message(&mut self, id: Option<&str>, data: Data, out: &mut Output) {
        out.has_messages = true;
        if self.feedback.take() == Some(hash(&data.content)) || data.is_autopilot_continuation {
            out.push_once(id, TranscriptEvent::Sequel(Sequel::of_feedback(&data.content)));
        } else if data.is_from_another() {
            out.push_once(id, TranscriptEvent::Injected);
        } else {
            out.user_message(&Copilot, id, [data.content]);
        }
    }
}

impl Data {
    fn is_from_another(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source != "user")
    }

    fn outcome(&self) -> (CallStatus, &str) {
        if let Some(error) = self.error["message"].as_str() {
            let is_refusal = tool::is_refusal(error) || self.error["code"] == "denied";
            return (if is_refusal { CallStatus::Stopped } else { CallStatus::Failed }, error);
        }
        // `content` is what the model saw, with the context that hooks added.
        let text = |field: &str| self.result[field].as_str();
        let report = text("detailedContent").or(text("content")).unwrap_or_default();
        match (output::shell_report(report), self.shell_execution.as_ref().and_then(|it| it.exit_code)) {
            (_, Some(0)) if output::is_cut(report) => (CallStatus::PartlySeen, report),
            ((_, output), Some(0)) => (CallStatus::Succeeded, output),
            ((_, output), Some(_)) => (CallStatus::Failed, output),
            ((CallStatus::Unknown, _), None) if self.success => (CallStatus::Succeeded, report),
            (outcome, None) => outcome,
        }
    }
}

impl Usage {
    fn tokens(self) -> Tokens {
        let cached = self.cache_read_tokens.saturating_add(self.cache_write_tokens);
        Tokens {
            input: self.input_tokens.saturating_sub(cached),
            output: self.output_tokens,
            cache_read: self.cache_read_tokens,
            cache_creation: self.cache_write_tokens,
            incomplete: false,
        }
    }
}

fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.trim().as_bytes())
}

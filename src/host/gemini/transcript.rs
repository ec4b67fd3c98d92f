//! Gemini CLI: one document with a list of messages or, in newer versions, a header and a message to a line.
//!
//! A message is written again under the same id whenever it changes, and the last version is the true one.
//!
//! That of `gemini -p` does not tell a hook's feedback from a prompt, so `import` makes an exchange of each.

use std::io::{BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Gemini;
use crate::activity::call::CallStatus;
use crate::base::json::{Lines, or_default};
use crate::base::skim;
use crate::base::time::Timestamp;
use crate::digest::entry::{Sequel, Tokens};
use crate::host::prompt;
use crate::host::transcript::files::{self, TranscriptFile};
use crate::host::transcript::wire::{self, ContentParts, Text};
use crate::host::transcript::{Outline, Output, RecordReader, TranscriptEvent, TranscriptFormat, restore};

/// What Gemini CLI sends when it judges that the model stopped too soon.
const NUDGE: &str = "Please continue.";

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &["tmp"],
    database: None,
    recognises,
    message_types: &["user", "gemini"],
    reader: restore::<Reader>,
    rewinds: &super::rewinds::Marks,
    locate: Some(locate),
    subagent_files,
    scatters_subagents: false,
    subagents_have_ids: true,
};

fn recognises(record: &Outline) -> bool {
    record.r#type.is_none()
        && record.has_any(&["sessionId"])
        && record.has_any(&["projectHash", "startTime", "messages"])
}

/// A subagent's file is in a folder named after its session, and a marker further up names the project.
fn locate(file: &mut TranscriptFile) {
    if file.header.is_subagent {
        file.session = file.path.parent().map(files::stem).unwrap_or_default();
    }
    let marker = |folder: &Path| std::fs::read_to_string(folder.join(".project_root")).ok();
    file.header.folder =
        file.path.ancestors().skip(2).take(2).find_map(marker).map(|root| root.trim().into());
}

fn subagent_files(main: &TranscriptFile) -> Vec<PathBuf> {
    let folder = main.path.parent().unwrap_or(Path::new("."));
    files::walk(&folder.join(Path::new(&main.session).file_name().unwrap_or_default()), 1)
}

/// Whether a summary was recorded, as a message of the user's, after byte `read_to`, which moves to the end.
pub(super) fn has_summary_after(path: &Path, read_to: &mut u64) -> anyhow::Result<bool> {
    let mut file = std::fs::File::open(path)?;
    // A transcript that shrank was written anew.
    let from = if *read_to > file.metadata()?.len() { 0 } else { *read_to };
    file.seek(SeekFrom::Start(from))?;
    let (mut lines, mut found) = (Lines::new(BufReader::with_capacity(1 << 16, file), from), false);
    while let Some(line) = lines.next_line()? {
        let has = |text: &str| memchr::memmem::find(line.bytes, text.as_bytes()).is_some();
        found |= has("</state_snapshot>") && has(r#""type":"user","content":[{"text":"#);
    }
    *read_to = lines.offset();
    Ok(found)
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {
    /// The latest message, held back in case the next line replaces it.
    #[serde(skip)]
    held: Option<Box<WireRecord>>,
    /// Compression writes its summary, then the messages that it keeps under new ids, then an update.
    is_copying: bool,
    /// Hashes of the latest prompt, as it was displayed and as it was sent.
    #[serde(default)]
    last_prompt: (u64, u64),
}

/// A header, a message, an update, or a document without its messages.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireRecord {
    session_id: Option<String>,
    project_hash: Option<String>,
    kind: Option<String>,
    #[serde(rename = "$set")]
    set: Option<Box<WireRecord>>,
    id: Option<String>,
    r#type: Option<String>,
    #[serde(deserialize_with = "wire::time")]
    timestamp: Option<Timestamp>,
    content: ContentParts<Text>,
    /// What was typed, where the host sent the model something else.
    display_content: ContentParts<Text>,
    #[serde(deserialize_with = "or_default")]
    thoughts: Vec<IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    tool_calls: Vec<ToolCall>,
    tokens: Option<Usage>,
    model: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: Option<String>,
    name: String,
    args: Value,
    status: String,
    result: Value,
}

/// `input` includes `cached`, but `output` leaves out `thoughts`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: u64,
    output: u64,
    cached: u64,
    thoughts: u64,
    tool: u64,
}

impl RecordReader for Reader {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()> {
        let record: WireRecord = skim::fields(line)?;
        let is_message = record.r#type.is_some();
        self.read(record, out);
        if is_message {
            Ok(())
        } else {
            wire::each_message(line, out, |message, out| self.read(message, out))
        }
    }

    fn flush(&mut self, out: &mut Output) {
        let Some(message) = self.held.take() else { return };
        let is_summary = message.is_summary();
        let (id, text) = (message.id.as_deref(), message.content.into_text());
        out.at = message.timestamp;
        if let Some(usage) = message.tokens {
            out.counted.charge(id, usage.tokens());
        }
        match (message.r#type.as_deref(), text) {
            _ if is_summary => out.push_once(id, TranscriptEvent::Compaction),
            // One without text carries tool results, which the calls hold too.
            (Some("user"), Some(text)) => {
                out.has_messages = true;
                let displayed = message.display_content.into_text();
                if self.is_feedback(&text, displayed.as_deref()) {
                    return out.push_once(id, TranscriptEvent::Sequel(Sequel::Feedback));
                }
                out.user_message(&Gemini, id, as_entered(text, displayed));
            }
            (Some("gemini"), text) => {
                out.has_messages = true;
                out.header.model = message.model.or(out.header.model.take());
                if !message.thoughts.is_empty() {
                    out.push_once(id, TranscriptEvent::Thinking);
                }
                out.answer(id, text.unwrap_or_default());
                for call in message.tool_calls {
                    call.read(out);
                }
            }
            (Some("error"), Some(text)) => out.push_once(id, TranscriptEvent::Error(text)),
            (Some("info"), Some(text)) if text == "Request cancelled." => {
                out.push_once(id, TranscriptEvent::Interrupt)
            }
            _ => {}
        }
    }

    fn save(&self) -> Value {
        serde_json::json!(self)
    }
}

impl Reader {
    /// A hook's feedback is displayed as the prompt of its turn, though something else is sent.
    fn is_feedback(&mut self, sent: &str, displayed: Option<&str>) -> bool {
        let Some(sent) = prompt::typed(&Gemini, sent) else { return false };
        let hash = |text: &str| xxhash_rust::xxh3::xxh3_64(text.trim().as_bytes());
        let typed = displayed.and_then(|text| prompt::typed(&Gemini, text));
        let this = (hash(typed.as_deref().unwrap_or(&sent)), hash(&sent));
        // A custom command may stand for another text each time.
        let is_command = typed.is_some_and(|text| text.starts_with('/'));
        let is_feedback = !is_command && this.0 == self.last_prompt.0 && this.1 != self.last_prompt.1;
        if !is_feedback {
            self.last_prompt = this;
        }
        is_feedback
    }

    fn read(&mut self, record: WireRecord, out: &mut Output) {
        if record.r#type.is_some() {
            if self.is_copying && record.tokens.is_none() {
                return;
            }
            self.is_copying = record.is_summary();
            if self.held.as_ref().is_some_and(|held| held.id != record.id || held.id.is_none()) {
                self.flush(out);
            }
            self.held = Some(Box::new(record));
            return;
        }
        self.is_copying = false;
        out.header.id = record.session_id.or(out.header.id.take());
        out.header.folder_hash = record.project_hash.or(out.header.folder_hash.take());
        out.header.is_subagent |= record.kind.as_deref() == Some("subagent");
        if let Some(set) = record.set {
            self.read(*set, out);
        }
    }
}

/// A message that the host sends to carry a turn on is displayed as the prompt which began that turn.
fn as_entered(sent: String, displayed: Option<String>) -> Option<String> {
    let Some(displayed) = displayed else { return Some(sent) };
    let carries_on = prompt::typed(&Gemini, &sent).is_none_or(|sent| sent == NUDGE);
    (!carries_on).then_some(displayed)
}

impl WireRecord {
    fn is_summary(&self) -> bool {
        self.r#type.as_deref() == Some("user")
            && self.display_content.0.is_empty()
            && self.content.contains("</state_snapshot>")
    }
}

impl Usage {
    fn tokens(self) -> Tokens {
        Tokens {
            input: self.input.saturating_sub(self.cached).saturating_add(self.tool),
            output: self.output.saturating_add(self.thoughts),
            cache_read: self.cached,
            ..Tokens::default()
        }
    }
}

impl ToolCall {
    fn read(self, out: &mut Output) {
        let id = self.id.as_deref();
        let response = &self.result[0]["functionResponse"]["response"];
        let text = response["error"].as_str().or(response["output"].as_str()).unwrap_or_default();
        let (status, output) = if self.name == "run_shell_command" {
            super::shell_report(text)
        } else {
            (CallStatus::Succeeded, text)
        };
        out.push_once(id, wire::call(id, self.name, &self.args, None));
        let status = match self.status.as_str() {
            "success" => status,
            "error" => CallStatus::Failed,
            "cancelled" => CallStatus::Stopped,
            _ => return,
        };
        out.push_once(id, wire::result(id, status, output.to_owned(), None));
    }
}

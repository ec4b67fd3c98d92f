//! The document that `compact` reads and writes: `{version, messages}`.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, VariantArray};

use crate::activity::call::CallStatus;
use crate::base::text;
use crate::digest::entry::{TranscriptEntry, TranscriptEvent};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub version: u32,
    pub messages: Vec<Message>,
    #[serde(flatten)]
    pub other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: Speaker,
    pub blocks: Vec<MessageBlock>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    usage: Option<MessageUsage>,
    #[serde(flatten)]
    other: OtherFields,
}

/// A pipeline's own fields, which are passed on unread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OtherFields(serde_json::Map<String, serde_json::Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Speaker {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum MessageBlock {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        #[serde(deserialize_with = "as_text")]
        input: String,
    },
    ToolResult {
        tool_use_id: String,
        tool_name: String,
        output: String,
        #[serde(default)]
        is_error: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MessageUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
}

/// A string as it is, and anything else as JSON without spaces.
fn as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    })
}

impl Default for Conversation {
    fn default() -> Self {
        Self { version: 1, messages: Vec::new(), other: OtherFields::default() }
    }
}

impl Message {
    pub fn new(role: Speaker, blocks: Vec<MessageBlock>) -> Self {
        Self { role, blocks, usage: None, other: OtherFields::default() }
    }

    pub fn text(role: Speaker, text: String) -> Self {
        Self::new(role, vec![MessageBlock::Text { text }])
    }
}

/// Roughly the tokens that the messages take: a quarter of each block's characters, plus one.
pub fn estimate(messages: &[Message]) -> usize {
    let cost = |block: &MessageBlock| {
        let (MessageBlock::Text { text }
        | MessageBlock::ToolUse { input: text, .. }
        | MessageBlock::ToolResult { output: text, .. }) = block;
        text::length(text) / 4 + 1
    };
    messages.iter().flat_map(|message| &message.blocks).map(cost).sum()
}

/// The main agent's conversation in a host's transcript.
impl FromIterator<TranscriptEntry> for Conversation {
    fn from_iter<I: IntoIterator<Item = TranscriptEntry>>(entries: I) -> Self {
        let mut messages: Vec<Message> = Vec::new();
        let mut tools = HashMap::new();
        for entry in entries.into_iter().filter(|entry| !entry.aside) {
            let (role, block) = match entry.event {
                TranscriptEvent::Prompt(text) => (Speaker::User, MessageBlock::Text { text }),
                TranscriptEvent::Answer(text) => (Speaker::Assistant, MessageBlock::Text { text }),
                TranscriptEvent::Call { call, input } => {
                    tools.insert(call.id.clone(), call.tool.clone());
                    let id = call.id.unwrap_or_default();
                    (Speaker::Assistant, MessageBlock::ToolUse { id, name: call.tool, input })
                }
                TranscriptEvent::Result { call_id, result } => {
                    let Some(tool_name) = tools.remove(&call_id) else { continue };
                    let is_error = matches!(result.status, CallStatus::Failed | CallStatus::Stopped);
                    let (tool_use_id, output) = (call_id.unwrap_or_default(), result.output);
                    (Speaker::Tool, MessageBlock::ToolResult { tool_use_id, tool_name, output, is_error })
                }
                _ => continue,
            };
            match messages.last_mut() {
                Some(last) if last.role == role && role == Speaker::Assistant => last.blocks.push(block),
                _ => messages.push(Message::new(role, vec![block])),
            }
        }
        Self { messages, ..Self::default() }
    }
}

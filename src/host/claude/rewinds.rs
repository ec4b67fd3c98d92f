//! Claude Code's records form a tree, and a rewind shows only as a second prompt at the place of an earlier one.
//!
//! The tree also forks for parallel calls, retries, progress and hooks' output. No prompt starts those branches.

use std::io::{self, BufRead};
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::Claude;
use super::transcript::{INTERRUPT, slash_command};
use crate::base::json::Lines;
use crate::base::skim;
use crate::host::prompt;
use crate::host::transcript::rewinds::Rewinds;
use crate::host::transcript::wire::ContentParts;

pub struct Branches;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RecordOutline {
    r#type: String,
    subtype: Option<String>,
    uuid: Option<String>,
    /// Null at the start of a conversation. A record without the field says nothing of its place.
    #[serde(deserialize_with = "present")]
    parent_uuid: Option<Option<String>>,
    logical_parent_uuid: Option<String>,
    session_id: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    compact_metadata: Value,
    message: Option<MessageOutline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageOutline {
    content: ContentParts<BlockType>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockType {
    r#type: String,
    text: Option<String>,
}

impl From<String> for BlockType {
    fn from(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

#[derive(Clone, Copy, PartialEq)]
enum NodeRole {
    Prompt,
    /// A reply, or a tool's result.
    Work,
    Compaction,
    /// Whatever the host puts between those.
    Filler,
}

impl RecordOutline {
    fn role(&self) -> NodeRole {
        let blocks = self.message.as_ref().map_or(&[][..], |message| &message.content.0);
        let is_typed = |text: &String| {
            !text.starts_with(INTERRUPT)
                && (slash_command(text).is_some() || prompt::typed(&Claude, text).is_some())
        };
        match self.r#type.as_str() {
            "assistant" => NodeRole::Work,
            "user" if blocks.iter().any(|block| block.r#type == "tool_result") => NodeRole::Work,
            "user" if self.is_meta == Some(true) || self.is_compact_summary == Some(true) => NodeRole::Filler,
            "user" if blocks.iter().flat_map(|block| &block.text).any(is_typed) => NodeRole::Prompt,
            _ if self.subtype.as_deref() == Some("compact_boundary") => NodeRole::Compaction,
            _ => NodeRole::Filler,
        }
    }

    /// `/compact` follows the last record that stands. Other compactions may follow one further back.
    fn compacts_all(&self) -> bool {
        self.compact_metadata["trigger"] == "manual" && self.compact_metadata["messagesSummarized"].is_null()
    }
}

/// A point of the conversation: after some record that is no filler, or at a session's start.
#[derive(Default)]
struct NodePlace {
    /// Of that record, if it was read.
    offset: Option<u64>,
    /// The place after the prompt that was last typed here.
    prompt: Option<usize>,
    is_worked_on: bool,
}

#[derive(Default)]
struct RecordTree {
    places: Vec<NodePlace>,
    /// The place after each record, by its id.
    after: FxHashMap<String, usize>,
    withdrawn: Vec<Range<u64>>,
}

impl Rewinds for Branches {
    fn spans(&self, lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>> {
        let mut tree = RecordTree::default();
        while let Some(line) = lines.next_line()? {
            if let Ok(record) = skim::fields(line.bytes) {
                tree.add(record, line.offset);
            }
        }
        Ok(tree.withdrawn)
    }
}

impl RecordTree {
    fn add(&mut self, record: RecordOutline, offset: u64) {
        let (Some(id), Some(parent)) = (&record.uuid, &record.parent_uuid) else { return };
        // A resumed session may write its records again.
        if record.is_sidechain == Some(true) || self.after.contains_key(id) {
            return;
        }
        let role = record.role();
        let parent = parent.as_ref().or(record.logical_parent_uuid.as_ref());
        let start = || format!("start of {:?}", record.session_id);
        let place = self.place_after(parent.cloned().unwrap_or_else(start), None);
        if role == NodeRole::Filler {
            self.after.insert(id.clone(), place);
            return;
        }
        // A branch that goes on belongs to a second terminal which resumed the same session.
        if let Some(follows) = self.places[place].offset {
            self.withdrawn.retain(|span| !span.contains(&follows));
        }

        let earlier = self.places[place].prompt.map(|prompt| &self.places[prompt]);
        let was_answered = earlier.is_some_and(|prompt| prompt.is_worked_on);
        let takes_back = match role {
            NodeRole::Prompt => parent.is_some() || was_answered,
            NodeRole::Compaction => parent.is_some() && was_answered && record.compacts_all(),
            NodeRole::Work | NodeRole::Filler => false,
        };
        if takes_back && let Some(start) = earlier.and_then(|prompt| prompt.offset) {
            self.withdrawn.push(start..offset);
        }
        let next = self.place_after(id.clone(), Some(offset));
        match role {
            NodeRole::Prompt => self.places[place].prompt = Some(next),
            NodeRole::Work => self.places[place].is_worked_on = true,
            NodeRole::Compaction | NodeRole::Filler => {}
        }
    }

    fn place_after(&mut self, id: String, offset: Option<u64>) -> usize {
        *self.after.entry(id).or_insert_with(|| {
            self.places.push(NodePlace { offset, ..NodePlace::default() });
            self.places.len() - 1
        })
    }
}

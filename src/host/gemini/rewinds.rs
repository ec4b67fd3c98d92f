//! Gemini CLI appends `{"$rewindTo": ID}`, which takes back that message and all after it.
//!
//! It does the same by itself to a turn that was cancelled or that failed. Such a turn has no answer.
//!
//! A session that is a single JSON document shows no rewind.

use std::io::{self, BufRead};
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::json::{Lines, or_default};
use crate::base::skim;
use crate::host::transcript::rewinds::Rewinds;

pub struct Marks;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RecordOutline {
    id: Option<String>,
    r#type: String,
    #[serde(deserialize_with = "or_default")]
    tool_calls: Vec<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
}

struct MessageOutline {
    /// Of its first version.
    offset: u64,
    is_answer: bool,
}

impl Rewinds for Marks {
    fn spans(&self, lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>> {
        let (mut messages, mut spans) = (Vec::<MessageOutline>::new(), Vec::new());
        let mut positions = FxHashMap::<String, usize>::default();
        while let Some(line) = lines.next_line()? {
            let Ok(record) = skim::fields::<RecordOutline>(line.bytes) else { continue };
            let is_answer = record.r#type == "gemini" && record.tool_calls.is_empty();
            if let Some(&first) = record.rewind_to.and_then(|id| positions.get(&id)) {
                positions.retain(|_, position| *position < first);
                let undone = messages.split_off(first);
                if undone.iter().any(|message| message.is_answer) {
                    spans.push(undone[0].offset..line.offset);
                }
            } else if let Some(id) = record.id {
                let position = *positions.entry(id).or_insert(messages.len());
                match messages.get_mut(position) {
                    Some(known) => known.is_answer = is_answer,
                    None => messages.push(MessageOutline { offset: line.offset, is_answer }),
                }
            }
        }
        Ok(spans)
    }
}

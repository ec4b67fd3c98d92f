//! What a session should know before its first prompt.

use std::cmp::Reverse;

use anyhow::Result;

use crate::base::time::Timestamp;
use crate::context::Memories;
use crate::memory::{Memory, erase};
use crate::recall::{Doc, hot_set};
use crate::turn::SessionState;

const GROUPS: [&str; 5] = ["identity", "preference", "goal", "project", "other"];
/// From this many verdicts, they say more of a fact than its wording does. A choice.
const PROVEN_USES: u32 = 3;

pub struct Section {
    pub heading: String,
    pub reason: &'static str,
    pub members: Vec<Memory>,
}

/// The profile by tag. Within a group come the proven facts, by confidence, then the rest by importance.
pub fn profile(memories: &Memories<'_>) -> Result<Vec<Section>> {
    let mut profile = load(memories, hot_set::profile(memories.corpus(), memories.context.now))?;
    profile.sort_by_cached_key(|memory| {
        let is_proven = memory.state.uses() >= PROVEN_USES;
        let merit = if is_proven { memory.state.confidence() } else { memory.importance() };
        Reverse((is_proven, (merit * 1_000.0) as u16))
    });
    let mut sections = Vec::new();
    for group in GROUPS {
        let belongs = |memory: &mut Memory| {
            group == "other" || memory.content.tags.iter().any(|tag| tag.eq_ignore_ascii_case(group))
        };
        let members = profile.extract_if(.., belongs).collect();
        sections.push(Section { heading: format!("About the user ({group}):"), reason: "profile", members });
    }
    Ok(sections)
}

pub fn hot_set(memories: &Memories<'_>) -> Result<Section> {
    let members = load(memories, hot_set::hot_set(memories.corpus(), memories.context.now))?;
    Ok(Section { heading: "Worth knowing here:".to_owned(), reason: "salient", members })
}

fn load(memories: &Memories<'_>, docs: Vec<Doc>) -> Result<Vec<Memory>> {
    docs.into_iter().map(|doc| memories.memory(doc)).collect()
}

pub fn left_off(previous: &SessionState, now: Timestamp) -> String {
    let last = &previous.left_off;
    let topic = previous.topic.as_ref().map(|topic| format!(", on {topic}")).unwrap_or_default();
    let mut text =
        format!("The last session here ({}{topic}) left off at:", previous.last_activity_at.ago(now));
    for (label, value) in [
        ("Asked", &last.prompt),
        ("Answered", &last.answer),
        ("Edited", &last.edited.join(", ")),
        ("Still failing", &previous.watch.failing_check().unwrap_or_default()),
    ] {
        if !value.is_empty() && !erase::is_emptied(value) {
            text += &format!("\n{label}: {value}");
        }
    }
    text
}

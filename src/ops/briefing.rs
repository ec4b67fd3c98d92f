//! What a session is told when it starts.

use anyhow::Result;

use super::{Library, OpenSession};
use crate::base::block::Room;
use crate::memory::{Memory, erase};
use crate::recall::notes::{self, Notes};
use crate::recall::{Doc, briefing};
use crate::turn::SessionState;

const MEMORY_CHARS: usize = 300;

/// How much of the briefing is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent<'a> {
    /// For a session whose start no hook saw.
    Profile,
    /// The profile, the hot set, and where this other session left off.
    Whole(Option<&'a SessionState>),
}

pub struct Briefing {
    pub block: Option<String>,
    pub memories: Vec<Memory>,
    pub room_left: Room,
}

pub fn compose(library: &Library<'_>, extent: Extent<'_>, room: Room) -> Result<Briefing> {
    let (corpus, now) = (library.corpus(), library.context.now);
    let load = |docs: Vec<Doc>| docs.into_iter().map(|doc| library.memory(doc)).collect::<Result<Vec<_>>>();
    let line = |memory: &Memory| {
        (notes::line(memory, &[], MEMORY_CHARS, library.missing_files(memory).next(), now), Some(memory.id()))
    };
    let mut block = Notes::new(room);

    // Reserved first, since nothing else can bring it back, but written last, nearest the first prompt.
    let left_off = match extent {
        Extent::Whole(Some(previous)) => Some(left_off(previous, now)).filter(|text| block.reserve(text)),
        _ => None,
    };
    let mut memories = Vec::new();
    for (group, members) in briefing::grouped(load(briefing::profile(corpus, now))?) {
        block.section(&format!("About the user ({group}):"), members.iter().map(line));
        memories.extend(members);
    }
    if extent != Extent::Profile {
        let hot = load(briefing::hot_set(corpus, now))?;
        block.section("Worth knowing here:", hot.iter().map(line));
        memories.extend(hot);
    }
    block.add_reserved(left_off);
    memories.retain(|memory| block.listed().contains(&memory.id()));
    let (block, room_left) = block.finish();
    Ok(Briefing { block, memories, room_left })
}

impl Briefing {
    /// Notes in the session that the model now has the briefing, and returns it.
    pub fn deliver(self, session: &mut OpenSession<'_>) -> Option<String> {
        session.state.context.briefed = true;
        // Excerpts of longer memories are left to be recalled in full.
        for memory in
            self.memories.iter().filter(|memory| crate::base::text::length(memory.text()) <= MEMORY_CHARS)
        {
            session.state.context.add(memory.id(), memory.summary.is_some());
        }
        let ids: Vec<_> = self.memories.iter().map(Memory::id).collect();
        self.block
            .inspect(|block| session.log_injection(crate::turn::record::Purpose::Briefing, block, &ids, None))
    }
}

fn left_off(previous: &SessionState, now: crate::base::time::Timestamp) -> String {
    let last = &previous.left_off;
    let topic = previous.topic.as_ref().map(|topic| format!(", on {topic}")).unwrap_or_default();
    let lines = [
        ("Asked", Some(last.prompt.clone())),
        ("Answered", Some(last.answer.clone())),
        ("Edited", Some(last.edited.join(", "))),
        ("Still failing", previous.watch.failing_check()),
    ];
    let given = lines.into_iter().filter_map(|(label, text)| {
        Some(format!("\n{label}: {}", text.filter(|text| !text.is_empty() && !erase::is_emptied(text))?))
    });
    format!(
        "The last session here ({}{topic}) left off at:{}",
        previous.last_activity_at.ago(now),
        given.collect::<String>()
    )
}

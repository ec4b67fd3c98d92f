//! What a session is told when it starts.

use anyhow::Result;

use crate::base::block::Room;
use crate::context::{Memories, OpenSession};
use crate::memory::{Memory, erase};
use crate::recall::notes::Notes;
use crate::recall::{Doc, hot_set, notes};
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

/// The memories under one heading.
struct Section {
    heading: String,
    /// Each with its line, once there is room for it.
    members: Vec<(Memory, Option<String>)>,
}

pub fn compose(memories: &Memories<'_>, extent: Extent<'_>, room: Room) -> Result<Briefing> {
    let (corpus, now) = (memories.corpus(), memories.context.now);
    let load = |docs: Vec<Doc>| docs.into_iter().map(|doc| memories.memory(doc)).collect::<Result<Vec<_>>>();
    let mut sections = Vec::new();
    for (group, members) in hot_set::grouped(load(hot_set::profile(corpus, now))?) {
        sections.push(Section::new(format!("About the user ({group}):"), members));
    }
    if extent != Extent::Profile {
        sections.push(Section::new("Worth knowing here:".to_owned(), load(hot_set::hot_set(corpus, now))?));
    }

    // Room goes first to what the user pinned, then to where they left off, which nothing else can bring back.
    let mut block = Notes::new(room);
    for section in &mut sections {
        section.reserve(memories, &mut block, |memory| memory.state.pinned);
    }
    let left_off = match extent {
        Extent::Whole(Some(previous)) => Some(left_off(previous, now)).filter(|text| block.reserve(text)),
        _ => None,
    };
    let mut shown = Vec::new();
    for mut section in sections {
        section.reserve(memories, &mut block, |memory| !memory.state.pinned);
        shown.extend(section.write(&mut block));
    }
    // Written last, nearest the first prompt.
    block.add_reserved(left_off);
    let (block, room_left) = block.finish();
    Ok(Briefing { block, memories: shown, room_left })
}

impl Section {
    fn new(heading: String, members: Vec<Memory>) -> Self {
        Self { heading, members: members.into_iter().map(|memory| (memory, None)).collect() }
    }

    /// Keeps room for each chosen member that fits, and with the first of them for the heading.
    fn reserve(&mut self, memories: &Memories<'_>, block: &mut Notes, is_chosen: fn(&Memory) -> bool) {
        let mut has_heading = self.members.iter().any(|(_, line)| line.is_some());
        for (memory, place) in self.members.iter_mut().filter(|(memory, _)| is_chosen(memory)) {
            let missing = memories.missing_files(memory).next();
            let line = notes::line(memory, &[], MEMORY_CHARS, missing, memories.context.now);
            let heading = if has_heading { String::new() } else { format!("{}\n", self.heading) };
            if block.reserve(&(heading + &line)) {
                (*place, has_heading) = (Some(line), true);
            }
        }
    }

    /// Returns the members that had room.
    fn write(self, block: &mut Notes) -> Vec<Memory> {
        let (mut heading, mut written) = (Some(self.heading), Vec::new());
        for (memory, line) in self.members {
            if line.is_some() {
                block.add_reserved(heading.take());
                block.add_reserved(line);
                written.push(memory);
            }
        }
        written
    }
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

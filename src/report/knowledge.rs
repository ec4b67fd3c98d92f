//! What afterwit knows of the current project, with which the page opens.

use anyhow::Result;
use askama::Template;

use super::line;
use crate::base::id::MemoryId;
use crate::briefing;
use crate::context::Memories;
use crate::memory::{Kind, Memory};

/// Of each list. The memories below have the rest.
const LISTED: usize = 12;
/// How many of the newest memories are looked through for notes and fixes.
const SEARCHED: usize = 2_000;

#[derive(Template)]
#[template(path = "knowledge.html")]
pub struct KnowledgeSection {
    project: String,
    rules: Vec<Known>,
    card: Vec<Known>,
    lessons: Vec<Known>,
}

struct Known {
    id: MemoryId,
    text: String,
    remark: String,
}

impl KnowledgeSection {
    pub fn of(memories: &Memories<'_>) -> Result<Self> {
        let known = |memory: &Memory| {
            let pinned = memory.state.pinned.then(|| "pinned".to_owned());
            let remark =
                pinned.or(memory.state.track_record()).unwrap_or_else(|| memory.kind_in_words().to_owned());
            Known { id: memory.id(), text: line(memory.text()), remark }
        };
        let mut lessons = [briefing::pins(memories)?, briefing::proven(memories)?].concat();
        for doc in memories.all().into_iter().take(SEARCHED) {
            let row = memories.corpus().row(doc);
            if lessons.len() >= LISTED {
                break;
            }
            if row.is_active(memories.context.now) && lessons.iter().all(|lesson| lesson.id() != row.id()) {
                let memory = memories.memory(doc)?;
                let is_lesson = matches!(memory.state.kind, Kind::Note | Kind::Fix) && !memory.state.is_rule;
                if is_lesson && !memory.state.is_discredited && !memory.is_disputed() {
                    lessons.push(memory);
                }
            }
        }
        let card = briefing::counted(memories)?.card.into_iter().take(LISTED);
        let counted = card.map(|counted| Known {
            id: counted.id,
            text: line(&counted.to_string()),
            remark: counted.sighting.kind_in_words().to_owned(),
        });
        Ok(Self {
            project: line(&memories.project.info.name),
            rules: briefing::rules(memories)?.iter().map(known).collect(),
            card: counted.collect(),
            lessons: lessons.iter().map(known).collect(),
        })
    }

    /// Each list, with its title and what to say if it is empty.
    fn lists(&self) -> [(&'static str, &[Known], &'static str); 3] {
        [
            (
                "Your rules",
                &self.rules,
                "None yet. Tell the agent \"from now on…\", or run afterwit remember --rule.",
            ),
            ("What keeps coming up", &self.card, "Nothing has recurred yet."),
            (
                "Lessons",
                &self.lessons,
                "None yet. They come from verdicts, fixed errors and afterwit remember.",
            ),
        ]
    }
}

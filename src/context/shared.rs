//! Adding the repository's shared lessons to a project's memories.
//!
//! They are read from the file each time and never stored, so a deleted line is gone at once. The log holds only what
//! is personal: verdicts, and whether a line was retired.

use anyhow::Result;

use super::Memories;
use crate::base::id::RecordId;
use crate::base::record::{FORMAT, Record};
use crate::memory::shared::{self, SharedLesson};
use crate::memory::{Entry, Scope};
use crate::project::shared_file;
use crate::recall::{Doc, prefilter};

/// Of those for every session. The briefing has room for fewer.
const STANDING: usize = 40;
const MATCHING: usize = 8;

/// A hook has no time to index a thousand lines, and needs few.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// The rules and the card's lines, and if a text is given, those that may match it.
    Standing(Option<&'a str>),
    Matching(&'a str),
}

#[derive(Default)]
pub struct Shared {
    /// In the order of the file.
    pub standing: Vec<Doc>,
    /// Why the file, or some lines of it, are not read. Not known when only matches were wanted.
    pub faults: Vec<String>,
}

impl Memories<'_> {
    pub fn with_shared(mut self, wanted: Wanted<'_>) -> Result<Self> {
        let file = shared_file::read(&self.root).unwrap_or_else(|error| {
            self.shared.faults.push(format!("{error:#}"));
            Vec::new()
        });
        if file.is_empty() {
            return Ok(self);
        }
        let lines: Vec<&[u8]> = shared::lines(&file).map(|(_, line)| line).collect();
        let parse = |line: &&[u8]| SharedLesson::parse(line).ok();
        let mut lessons = Vec::new();
        if !matches!(wanted, Wanted::Matching(_)) {
            lessons.extend(lines.iter().filter_map(parse));
            if lessons.len() < lines.len() {
                self.shared.faults.extend(shared::faults(&file));
            }
        }
        if let Wanted::Standing(_) = wanted {
            lessons.retain(SharedLesson::is_standing);
            lessons.sort_by_key(|lesson| !lesson.rule);
            lessons.truncate(STANDING);
        }
        if let Wanted::Standing(Some(text)) | Wanted::Matching(text) = wanted {
            let best = prefilter::best_lines(&file, &lines, text, MATCHING);
            lessons.extend(best.iter().filter_map(|&at| parse(&lines[at])));
        }
        self.add_lessons(lessons)?;
        Ok(self)
    }

    fn add_lessons(&mut self, mut lessons: Vec<SharedLesson>) -> Result<()> {
        // One's own copy speaks for it, also when that was corrected or forgotten.
        let mut seen = rustc_hash::FxHashSet::default();
        lessons.retain(|lesson| {
            let own = self.id_of(Scope::Project, &lesson.text);
            seen.insert(lesson.id()) && self.corpus().project.slot_of(own).is_none()
        });
        let standing: Vec<_> =
            lessons.iter().filter(|lesson| lesson.is_standing()).map(SharedLesson::id).collect();
        let (at, id) = (self.context.now, RecordId::new(self.context.now));
        let record = |lesson: SharedLesson| Record {
            v: FORMAT,
            id: id.clone(),
            at,
            body: Entry::Memory(lesson.into_content()),
        };
        self.snapshots[Scope::Project as usize]
            .add_unlogged(lessons.into_iter().map(record).collect(), at)?;
        let corpus = self.corpus();
        let standing = standing
            .into_iter()
            .filter_map(|id| corpus.find(id))
            .filter(|&doc| corpus.row(doc).is_current(at));
        self.shared.standing = standing.collect();
        Ok(())
    }
}

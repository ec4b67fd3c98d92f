//! Storing what a person or the agent chose to keep.

pub mod pin;
pub mod retire;
pub mod rule;

use anyhow::{Result, ensure};

use crate::base::id::{MemoryId, SessionId};
use crate::base::redact::redact;
use crate::base::time::Timestamp;
use crate::base::{block, limits, text};
use crate::context::{Memories, indexing};
use crate::memory::{Content, Entry, Kind, Memory, Scope, Source, erase};
use crate::turn::Outgoing;

#[derive(Clone, Debug, serde::Deserialize)]
pub struct Note {
    pub text: String,
    pub session: Option<SessionId>,
    pub timestamp: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Filing {
    pub source: Source,
    pub global: bool,
    pub profile: bool,
    pub pin: bool,
    pub rule: bool,
    pub tags: Vec<String>,
}

pub struct Remembered {
    pub id: MemoryId,
    pub is_rule: bool,
    /// What whoever stored it should know.
    pub remark: Option<String>,
}

/// Stores one note. A correction takes over the scope, kind, tags and pin of the memory that it replaces,
/// and is a rule if that was one.
pub fn remember(
    memories: &Memories<'_>,
    note: Note,
    mut filing: Filing,
    replaces: Option<&str>,
) -> Result<Remembered> {
    if filing.source == Source::Agent {
        memories.context.ensure_captured(&memories.root)?;
    }
    let old: Option<Memory> = replaces.map(|id| memories.memory(memories.resolve(id)?)).transpose()?;
    if let Some(old) = &old {
        filing.global |= old.scope == Scope::Global;
        filing.profile |= old.state.kind == Kind::Profile;
        filing.pin |= old.state.pinned;
        filing.rule |= old.state.is_rule;
        filing.tags.extend(old.content.tags.iter().cloned());
    }
    let mut remark = None;
    if filing.rule {
        let text = checked_text(&note.text)?;
        if filing.source != Source::Agent
            || rule::is_from_user(memories.context, note.session.as_ref(), &text)?
        {
            remark = rule::remark_on(memories, &text, old.as_slice())?;
        } else {
            ensure!(
                !old.as_ref().is_some_and(|old| old.state.is_rule),
                "nothing was stored: only the user's own words can replace a rule, and their recent messages do not say this"
            );
            (filing.rule, remark) = (false, Some(rule::NOT_FROM_USER.to_owned()));
        }
    }
    let (id, mut records) = stage(memories, note, &filing)?;
    if let Some(old) = old {
        ensure!(old.id() != id, "that is the text of {id} already, so it cannot replace it");
        let replacement = Entry::Replace { memory: old.id(), by: id };
        records.push(memories.outgoing(old.scope, memories.context.now, replacement));
    }
    memories.send(records)?;
    Ok(Remembered { id, is_rule: filing.rule, remark })
}

/// Stores all the notes, or none. Each comes with its line number, for errors.
pub fn remember_all(
    memories: &Memories<'_>,
    notes: Vec<(usize, Note)>,
    filing: &Filing,
) -> Result<Vec<MemoryId>> {
    let (mut ids, mut records) = (Vec::new(), Vec::new());
    for (line, note) in notes {
        let (id, staged) =
            stage(memories, note, filing).map_err(|error| error.context(format!("line {line}")))?;
        ids.push(id);
        records.extend(staged);
    }
    memories.send(records)?;
    let log = match scope_of(filing) {
        Scope::Project => memories.project.memory_log(),
        Scope::Global => memories.context.store.global(),
    };
    // The notes are stored whether or not the index can be written.
    let _ = indexing::reindex(memories.context, &log);
    Ok(ids)
}

fn scope_of(filing: &Filing) -> Scope {
    if filing.global || filing.profile { Scope::Global } else { Scope::Project }
}

fn stage(memories: &Memories<'_>, note: Note, filing: &Filing) -> Result<(MemoryId, Vec<Outgoing>)> {
    let (scope, text) = (scope_of(filing), checked_text(&note.text)?);
    const LIMIT: usize = limits::RULE_CHARS;
    let length = text::length(&text);
    ensure!(!filing.rule || length <= LIMIT, "the rule has {length} characters and the limit is {LIMIT}");
    let mut known_tags = Vec::new();
    if !filing.tags.is_empty()
        && let Some(doc) = memories.corpus().find(memories.id_of_note(scope, &text))
    {
        known_tags = memories.memory(doc)?.content.tags;
    }
    let content = Content {
        session: note.session,
        rule: filing.rule,
        tags: checked_tags(&filing.tags, known_tags)?,
        ..Content::new(if filing.profile { Kind::Profile } else { Kind::Note }, filing.source, text)
    };
    let (memory, entry) = memories.stage(scope, content);
    let mut entries = Vec::from_iter(entry);
    if filing.pin {
        entries.push(Entry::Pin { memory, pinned: true });
    }
    let at = note.timestamp.unwrap_or(memories.context.now);
    Ok((memory, entries.into_iter().map(|entry| memories.outgoing(scope, at, entry)).collect()))
}

/// A text that someone asked to store, as it may be stored. It is refused rather than cut.
pub fn checked_text(text: &str) -> Result<String> {
    const LIMIT: usize = limits::TEXT_CHARS;
    let length = text::length(text.trim());
    ensure!(length > 0, "the text is blank");
    ensure!(length <= LIMIT, "the text has {length} characters and the limit is {LIMIT}");
    let clean = redact(&block::strip(text)).trim().to_owned();
    ensure!(!clean.is_empty(), "the text is blank without its private spans and afterwit's own blocks");
    ensure!(!erase::is_emptied(&clean), "the text is only the mark that `forget` leaves");
    Ok(clean)
}

fn checked_tags(given: &[String], mut tags: Vec<String>) -> Result<Vec<String>> {
    for tag in given.iter().map(|tag| text::one_line(&redact(tag))) {
        ensure!(
            (1..=limits::TAG_CHARS).contains(&text::length(&tag)),
            "a tag must have 1 to {} characters",
            limits::TAG_CHARS
        );
        if !tags.contains(&tag) {
            tags.push(tag);
        }
        ensure!(tags.len() <= limits::TAGS, "a memory can have at most {} tags", limits::TAGS);
    }
    Ok(tags)
}

//! A memory as commands and tools report it.

use anyhow::Result;
use serde::Serialize;

use super::{Context, Library};
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::{Category, Change, Entry, Judge, Kind, Memory, Outcome, Scope, Source, Status, Tier};
use crate::recall::Doc;
use crate::recall::index::Records;

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub id: MemoryId,
    pub text: String,
    pub kind: Kind,
    pub tier: Tier,
    pub score: f64,
    pub uses: u32,
    pub success_count: f64,
    pub confidence: f64,
    pub last_outcome: Option<Outcome>,
    pub last_used: Option<Timestamp>,
    /// Its verdicts in a few words.
    pub track_record: Option<String>,
    pub status: Status,
    pub pinned: bool,
    pub scope: Scope,
    pub project: Option<String>,
    pub source: Source,
    pub session: Option<SessionId>,
    pub tags: Vec<String>,
    pub category: Option<Category>,
    pub importance: f64,
    pub salience: f64,
    pub access_count: u32,
    pub last_accessed_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub edited: Vec<String>,
    /// Files that it names and that are gone, which make it possibly stale.
    pub missing_files: Vec<String>,
    pub replaced_by: Option<MemoryId>,
}

/// An item with its whole past.
#[derive(Debug, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub item: Item,
    /// The raw exchange that a summary stands in for.
    pub original_text: Option<String>,
    /// The exchange that a takeaway was drawn from.
    pub about: Option<MemoryId>,
    /// Every session that stored it.
    pub sessions: Vec<SessionId>,
    pub replaces: Vec<Predecessor>,
    /// `session_end`, if that promoted it.
    pub promoted_by: Option<&'static str>,
    pub verdicts: Vec<PastVerdict>,
}

#[derive(Debug, Serialize)]
pub struct Predecessor {
    pub id: MemoryId,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct PastVerdict {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub by: Judge,
    pub named: bool,
    pub session: SessionId,
    pub turn: RecordId,
    pub on: Option<MemoryId>,
    /// The start of the prompt that it was earned on, if that is stored.
    pub prompt: Option<String>,
}

impl Item {
    pub fn of(library: &Library<'_>, memory: &Memory) -> Self {
        let (standing, content, now) = (&memory.standing, &memory.content, library.context.now);
        let importance = memory.importance();
        Self {
            id: memory.id(),
            text: memory.text().to_owned(),
            kind: standing.kind,
            tier: standing.tier,
            score: standing.trust(),
            uses: standing.uses(),
            success_count: standing.successes(),
            confidence: standing.confidence(),
            last_outcome: standing.last_outcome,
            last_used: standing.last_used,
            track_record: standing.track_record(),
            status: standing.status(now),
            pinned: standing.pinned,
            scope: memory.scope,
            project: (memory.scope == Scope::Project).then(|| library.project.info.id.clone()),
            source: content.source,
            session: content.session.clone(),
            tags: content.tags.clone(),
            category: memory.category(),
            importance,
            salience: standing.salience(importance, now),
            access_count: standing.accesses,
            last_accessed_at: standing.last_access,
            created_at: standing.created,
            edited: content.edited.clone(),
            missing_files: library.missing_files(memory).map(str::to_owned).collect(),
            replaced_by: standing.replaced_by,
        }
    }

    /// A memory as it is after a write.
    pub fn reread(context: &Context, id: MemoryId) -> Result<Self> {
        let library = Library::here(context)?;
        Self::at(&library, library.resolve(&id.to_string())?)
    }

    pub fn at(library: &Library<'_>, doc: Doc) -> Result<Self> {
        Ok(Self::of(library, &library.memory(doc)?))
    }
}

/// Newest first. Retired and replaced memories are left out unless `all` is set.
pub fn list(library: &Library<'_>, limit: usize, all: bool) -> Result<Vec<Item>> {
    let is_listed = |&doc: &Doc| all || !library.corpus().row(doc).is_withdrawn(library.context.now);
    library.all().into_iter().filter(is_listed).take(limit).map(|doc| Item::at(library, doc)).collect()
}

pub fn detail(library: &Library<'_>, doc: Doc) -> Result<Detail> {
    let memory = library.memory(doc)?;
    let other = |id: MemoryId| library.corpus().find(id).map(|doc| library.memory(doc)).transpose();
    let mut detail = Detail {
        item: Item::of(library, &memory),
        original_text: memory.summary.as_ref().map(|_| memory.content.text.clone()),
        about: memory.content.about,
        sessions: Vec::new(),
        replaces: Vec::new(),
        promoted_by: None,
        verdicts: Vec::new(),
    };
    let facts = library.corpus().index(doc.scope).dossier(doc.slot).facts;
    for fact in crate::memory::living(&facts) {
        match fact.change {
            Change::Succeeded { predecessor } => {
                detail.replaces.extend(
                    other(predecessor)?
                        .map(|old| Predecessor { id: predecessor, text: old.text().to_owned() }),
                );
            }
            Change::Promoted => detail.promoted_by = Some("session_end"),
            Change::Stored { .. } | Change::Repeated { .. } | Change::Judged { .. } => {
                match library.shelf(doc.scope).record(fact.location)?.body {
                    Entry::Memory(crate::memory::Content { session: Some(session), .. })
                    | Entry::Repeat { session, .. }
                        if !detail.sessions.contains(&session) =>
                    {
                        detail.sessions.push(session);
                    }
                    Entry::Verdict(verdict)
                        if detail.verdicts.iter().all(|past| past.turn != verdict.turn) =>
                    {
                        let prompt = verdict
                            .on
                            .map(other)
                            .transpose()?
                            .flatten()
                            .map(|exchange| text::gist(exchange.content.prompt(), 100));
                        let crate::memory::Verdict { outcome, by, named, session, turn, on, .. } = verdict;
                        detail.verdicts.push(PastVerdict {
                            at: fact.at,
                            outcome,
                            by,
                            named,
                            session,
                            turn,
                            on,
                            prompt,
                        });
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    Ok(detail)
}

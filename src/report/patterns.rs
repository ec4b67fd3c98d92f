//! What recurs across sessions: signals in their digests, and texts that several of them stored.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::stats::projects_from;
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::context::{Context, Memories};
use crate::digest::patterns::Pattern;
use crate::digest::{Digest, patterns};
use crate::memory;
use crate::memory::{Scope, Tier};
use crate::recall::Doc;
use crate::search::item;

const MEMORIES_LISTED: usize = 50;
const CONTENT_CHARS: usize = 200;

/// Both kinds have `type`, `content`, `session_count` and `sessions`.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Recurrence {
    Signal {
        content: String,
        session_count: usize,
        #[serde(flatten)]
        pattern: Pattern,
    },
    Memory(RecurringMemory),
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "recurring_memory")]
pub struct RecurringMemory {
    pub id: MemoryId,
    pub content: String,
    pub memory_type: Tier,
    pub session_count: usize,
    pub total_accesses: u32,
    pub sessions: Vec<SessionId>,
}

/// For the current project, or for every one.
pub fn find(context: &Context, everywhere: bool, min_sessions: usize) -> Result<Vec<Recurrence>> {
    let (mut digests, mut repeated) = (BTreeMap::new(), Vec::new());
    for (position, project) in projects_from(context.project()?, everywhere)?.into_iter().enumerate() {
        digests.extend(project.digests()?);
        let root = project.info.path.clone();
        let memories = Memories::open(context, project, root)?;
        // Every project sees the global memories, which are to be listed once.
        let docs = memories.all().into_iter().filter(|doc| position == 0 || doc.scope == Scope::Project);
        for doc in docs.filter(|&doc| !memories.corpus().row(doc).is_withdrawn(context.now)) {
            repeated.extend(recurring(&memories, doc, min_sessions)?);
        }
    }
    repeated.sort_by_key(|memory| Reverse((memory.session_count, memory.total_accesses)));
    repeated.truncate(MEMORIES_LISTED);

    let digests: Vec<Digest> = digests.into_values().collect();
    let signals = patterns::find(&digests, min_sessions).into_iter().map(|pattern| Recurrence::Signal {
        content: pattern.description(),
        session_count: pattern.frequency,
        pattern,
    });
    Ok(signals.chain(repeated.into_iter().map(Recurrence::Memory)).collect())
}

fn recurring(memories: &Memories<'_>, doc: Doc, min_sessions: usize) -> Result<Option<RecurringMemory>> {
    let facts = memories.corpus().index(doc.scope).facts(doc.slot);
    let stored_by: BTreeSet<_> =
        memory::living(&facts).iter().filter_map(|fact| fact.change.stored_by()).collect();
    if stored_by.len() < min_sessions {
        return Ok(None);
    }
    let item::MemoryDetail { item, sessions, .. } = item::detail(memories, doc)?;
    Ok(Some(RecurringMemory {
        id: item.id,
        content: text::head(&item.text, CONTENT_CHARS).to_owned(),
        memory_type: item.tier,
        session_count: sessions.len(),
        total_accesses: item.access_count,
        sessions,
    }))
}

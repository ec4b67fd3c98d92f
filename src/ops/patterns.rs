//! What recurs across sessions: signals in their digests, and texts that several of them stored.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::{Context, Library, item};
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::digest::Digest;
use crate::digest::patterns::{self, Pattern};
use crate::memory::{self, Change, Scope, Tier};
use crate::recall::Doc;

const MEMORIES_LISTED: usize = 50;
const CONTENT_CHARS: usize = 200;

/// Both kinds have `type`, `content`, `session_count` and `sessions`.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Finding {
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
pub fn find(context: &Context, everywhere: bool, min_sessions: usize) -> Result<Vec<Finding>> {
    let here = context.project()?;
    let mut projects = if everywhere { context.store.projects()? } else { Vec::new() };
    projects.retain(|project| project.key != here.key);
    projects.insert(0, here);

    let (mut digests, mut memories) = (BTreeMap::new(), Vec::new());
    for (position, project) in projects.into_iter().enumerate() {
        digests.extend(project.digests()?);
        let root = project.info.path.clone();
        let library = Library::open(context, project, root)?;
        // Every project sees the global memories, which are to be listed once.
        let docs = library.all().into_iter().filter(|doc| position == 0 || doc.scope == Scope::Project);
        for doc in docs.filter(|&doc| !library.corpus().row(doc).is_withdrawn(context.now)) {
            memories.extend(recurring(&library, doc, min_sessions)?);
        }
    }
    memories.sort_by_key(|memory| Reverse((memory.session_count, memory.total_accesses)));
    memories.truncate(MEMORIES_LISTED);

    let digests: Vec<Digest> = digests.into_values().collect();
    let signals = patterns::find(&digests, min_sessions).into_iter().map(|pattern| Finding::Signal {
        content: pattern.description(),
        session_count: pattern.frequency,
        pattern,
    });
    Ok(signals.chain(memories.into_iter().map(Finding::Memory)).collect())
}

fn recurring(library: &Library<'_>, doc: Doc, min_sessions: usize) -> Result<Option<RecurringMemory>> {
    let facts = library.corpus().index(doc.scope).dossier(doc.slot).facts;
    let stores = memory::living(&facts).iter().filter(|fact| !matches!(fact.change, Change::Shown { .. }));
    if stores.filter_map(|fact| fact.change.session()).collect::<BTreeSet<_>>().len() < min_sessions {
        return Ok(None);
    }
    let item::Detail { item, sessions, .. } = item::detail(library, doc)?;
    Ok(Some(RecurringMemory {
        id: item.id,
        content: text::head(&item.text, CONTENT_CHARS).to_owned(),
        memory_type: item.tier,
        session_count: sessions.len(),
        total_accesses: item.access_count,
        sessions,
    }))
}

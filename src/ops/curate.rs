//! Pinning and forgetting.

use anyhow::Result;
use serde::Serialize;

use super::{Library, item, upkeep};
use crate::base::id::MemoryId;
use crate::memory::erase::Eraser;
use crate::memory::{Entry, Scope};
use crate::store::Project;

pub fn pin(library: &Library<'_>, id: &str, pinned: bool) -> Result<MemoryId> {
    let memory = library.memory(library.resolve(id)?)?;
    if memory.standing.pinned != pinned {
        library.write([(memory.scope, Entry::Pin { memory: memory.id(), pinned })])?;
    }
    Ok(memory.id())
}

#[derive(Debug, Serialize)]
pub struct Forgotten {
    pub id: MemoryId,
    /// Files in which the text stood outside the memory's own records.
    pub copies_erased: usize,
}

/// Copies go first, while the text is still there to find them by: a run that is killed can be repeated.
pub fn forget(library: &Library<'_>, id: &str) -> Result<Forgotten> {
    let context = library.context;
    let doc = library.resolve(id)?;
    let memory = library.memory(doc)?;
    let shelf = if memory.scope == Scope::Global { context.store.global() } else { library.project.shelf() };
    let origins = item::detail(library, doc)?.sessions;
    let copies_erased = context.store.scrub(&Eraser::of(&memory), &origins)?;
    let marker = library.outgoing(memory.scope, context.now, Entry::Forget { memory: memory.id() });
    // A project that was merged into this one left its log behind.
    let is_former = |project: &Project| library.project.info.aliases.contains(&project.info.id);
    for former in context.store.projects()?.into_iter().filter(is_former).map(|project| project.shelf()) {
        if former.snapshot(context.now, u64::MAX)?.index.slot_of(memory.id()).is_some() {
            former.forget(memory.id(), marker.at)?;
        }
    }
    shelf.forget(memory.id(), marker.at)?;
    // The caches hold no text, so the memory is gone even if they cannot be brought up to date.
    let _ = upkeep::prune(context, &shelf);
    Ok(Forgotten { id: memory.id(), copies_erased })
}

//! Pinning and unpinning.

use anyhow::{Result, ensure};

use crate::base::id::MemoryId;
use crate::context::Memories;
use crate::memory::Entry;

pub fn pin(memories: &Memories<'_>, id: &str, pinned: bool) -> Result<MemoryId> {
    let memory = memories.memory(memories.resolve(id)?)?;
    let is_overruled = memory.state.is_overruled || memory.state.replaced_by.is_some();
    ensure!(
        !pinned || !is_overruled,
        "{} is retired or replaced; `remember --pin` with its text brings it back",
        memory.id()
    );
    ensure!(
        memory.content.shared.is_none(),
        "{} is the repository's; `remember --pin` with its text makes it your own",
        memory.id()
    );
    if memory.state.pinned != pinned {
        memories.write([(memory.scope, Entry::Pin { memory: memory.id(), pinned })])?;
    }
    Ok(memory.id())
}

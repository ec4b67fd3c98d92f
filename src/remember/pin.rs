//! Pinning and unpinning.

use anyhow::Result;

use crate::base::id::MemoryId;
use crate::context::Memories;
use crate::memory::Entry;

pub fn pin(memories: &Memories<'_>, id: &str, pinned: bool) -> Result<MemoryId> {
    let memory = memories.memory(memories.resolve(id)?)?;
    if memory.state.pinned != pinned {
        memories.write([(memory.scope, Entry::Pin { memory: memory.id(), pinned })])?;
    }
    Ok(memory.id())
}

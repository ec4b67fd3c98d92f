//! Pinning and unpinning.

use anyhow::Result;

use super::Library;
use crate::base::id::MemoryId;
use crate::memory::Entry;

pub fn pin(library: &Library<'_>, id: &str, pinned: bool) -> Result<MemoryId> {
    let memory = library.memory(library.resolve(id)?)?;
    if memory.standing.pinned != pinned {
        library.write([(memory.scope, Entry::Pin { memory: memory.id(), pinned })])?;
    }
    Ok(memory.id())
}

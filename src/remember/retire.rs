//! Hiding memories that the user says are wrong, without destroying them.

use anyhow::Result;

use crate::base::id::MemoryId;
use crate::context::Memories;
use crate::memory::{Entry, Memory};

/// Retires all of them, or none if an id is wrong.
pub fn retire(memories: &Memories<'_>, ids: &[String]) -> Result<Vec<MemoryId>> {
    let found = find(memories, ids)?;
    let new = found.iter().filter(|memory| !memory.state.is_overruled);
    memories.write(new.map(|memory| (memory.scope, Entry::retire(memory.id()))))?;
    Ok(found.iter().map(Memory::id).collect())
}

/// Each memory once.
pub fn find(memories: &Memories<'_>, ids: &[String]) -> Result<Vec<Memory>> {
    let mut found = Vec::new();
    for id in ids {
        let memory = memories.memory(memories.resolve(id)?)?;
        if !found.contains(&memory) {
            found.push(memory);
        }
    }
    Ok(found)
}

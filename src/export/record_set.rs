//! The records that travel together, and reading them from the store.

use std::mem::take;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ChangeCounts;
use super::archive::clean_and_check;
use super::identity::ProjectNames;
use crate::base::record::Record;
use crate::memory::Entry;
use crate::memory::union::{Portable, Union};
use crate::store::digests::DigestRecord;
use crate::store::prefix::Prefix;
use crate::store::{Project, Store};

/// The records of one project, or the global ones. They are always [`Portable::clean`].
#[derive(Clone, Debug, Default)]
pub struct RecordSet {
    pub owner: Option<ProjectNames>,
    pub memories: Vec<Record<Entry>>,
    pub digests: Vec<Record<DigestRecord>>,
}

/// How far the two logs of a set have been read. By default, not at all.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPrefixes {
    memories: Prefix,
    digests: Prefix,
}

impl LogPrefixes {
    pub fn has_memories(self) -> bool {
        self.memories.length > 0
    }

    /// By the logs' lengths alone.
    pub fn reach_the_ends(self, store: &Store, project: Option<&Project>) -> bool {
        let stamps =
            [store.log_of(project).file().stamp(), project.and_then(|project| project.digest_log().stamp())];
        stamps.map(|stamp| stamp.map_or(0, |(length, _)| length))
            == [self.memories.length, self.digests.length]
    }
}

impl RecordSet {
    /// All that a project has to send, or with `None` all that is global.
    pub fn read(store: &Store, project: Option<&Project>) -> Result<Self> {
        let memories = store.log_of(project).file().read()?;
        let digests = project.map(|project| project.digest_log().read()).transpose()?;
        Ok(Self::of(project, memories, digests.unwrap_or_default()))
    }

    /// What follows the prefixes, and where that ends. `None` if a log no longer starts with its prefix.
    pub fn read_after(
        store: &Store,
        project: Option<&Project>,
        start: LogPrefixes,
    ) -> Result<Option<(Self, LogPrefixes)>> {
        let memories = store.log_of(project).file().read_after(start.memories)?;
        let digests = match project {
            Some(project) => project.digest_log().read_after(start.digests)?,
            None => Some(Default::default()),
        };
        let (Some(memories), Some(digests)) = (memories, digests) else { return Ok(None) };
        let end = LogPrefixes { memories: memories.1, digests: digests.1 };
        Ok(Some((Self::of(project, memories.0, digests.0), end)))
    }

    fn of(
        project: Option<&Project>,
        memories: Vec<Record<Entry>>,
        digests: Vec<Record<DigestRecord>>,
    ) -> Self {
        // A log may have been edited by hand.
        fn cleaned<T: Portable>(mut records: Vec<Record<T>>) -> Vec<Record<T>> {
            T::drop_void(&mut records);
            records.retain_mut(|record| clean_and_check(record).is_ok());
            records
        }
        Self { owner: project.map(ProjectNames::of), memories: cleaned(memories), digests: cleaned(digests) }
    }

    /// Becomes the union with the other's records.
    pub fn merge(&mut self, other: Self) -> ChangeCounts {
        let memories = Union::of(take(&mut self.memories), other.memories);
        let digests = Union::of(take(&mut self.digests), other.digests);
        let changes = ChangeCounts::of(&memories, &digests);
        (self.memories, self.digests) = (memories.records, digests.records);
        changes
    }

    /// The records that a merge with the other would add, under this one's name.
    pub fn lacking(&self, other: &Self) -> (Self, ChangeCounts) {
        let memories = Union::of(self.memories.clone(), other.memories.clone());
        let digests = Union::of(self.digests.clone(), other.digests.clone());
        let lacking = Self {
            owner: self.owner.clone(),
            memories: memories.added().cloned().collect(),
            digests: digests.added().cloned().collect(),
        };
        (lacking, ChangeCounts::of(&memories, &digests))
    }

    pub fn is_empty(&self) -> bool {
        self.memories.is_empty() && self.digests.is_empty()
    }
}

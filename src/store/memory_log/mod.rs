//! One `memories.jsonl` with its caches: a project's, or the global one.

mod cache;
mod last_append;
mod received;
mod rewritten;

use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::file::{self, Durability};
use super::lock::Lock;
use super::log::Log;
use super::{Project, Store};
use crate::base::id::{MemoryId, RecordId};
use crate::base::json::{self, Line};
use crate::base::record::{FORMAT, Record};
use crate::base::time::Timestamp;
use crate::memory::union::Union;
use crate::memory::{Entry, Marker};
pub use cache::Snapshot;

pub(super) const FILE_NAME: &str = "memories.jsonl";

#[derive(Clone, Debug)]
pub struct MemoryLog {
    store: Store,
    pub(super) folder: PathBuf,
    cache: PathBuf,
}

impl Store {
    /// The log of the project in a folder of `projects/`, or the global one.
    pub fn memory_log(&self, project: Option<&str>) -> MemoryLog {
        let folder = project.map_or_else(|| self.root.join("global"), |key| self.project_folder(key));
        let cache = self.cache().join(file::safe_name(project.unwrap_or("global")));
        MemoryLog { store: self.clone(), folder, cache }
    }

    /// The log of a project, or the global one.
    pub fn log_of(&self, project: Option<&Project>) -> MemoryLog {
        self.memory_log(project.map(|project| project.key.as_str()))
    }

    pub fn global(&self) -> MemoryLog {
        self.memory_log(None)
    }
}

impl MemoryLog {
    pub fn file(&self) -> Log<Entry> {
        Log::at(self.folder.join(FILE_NAME))
    }

    /// Where the vectors of its memories are cached.
    pub fn text_vectors(&self) -> PathBuf {
        self.cache.join("text-vectors")
    }

    /// Where the vectors of its judged prompts are cached.
    pub fn prompt_vectors(&self) -> PathBuf {
        self.cache.join("prompt-vectors")
    }

    pub fn append(&self, durability: Durability, entries: Vec<(Timestamp, Entry)>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let lock = self.lock()?;
        self.noting_append(&lock, || self.file().append(&lock, Durability::Buffered, entries))?;
        // Others need not wait for the disk. One who rewrites the log meanwhile syncs these records too.
        drop(lock);
        if durability == Durability::Synced { self.file().sync() } else { Ok(()) }
    }

    /// Adds the records that the log lacks, and takes out the text that the other store has forgotten.
    pub fn merge(&self, theirs: Vec<Record<Entry>>) -> Result<Union<Entry>> {
        self.rewriting(|| {
            let lock = self.lock()?;
            let union = Union::of(self.file().read()?, theirs);
            let write = || self.file().write_union(&lock, &union);
            // The note of the last append vouches that the log was only appended to.
            if union.altered() == 0 { self.noting_append(&lock, write) } else { write() }?;
            Ok(union)
        })
    }

    /// Returns once a writer that has the log now has let go of it.
    pub fn wait_for_writer(&self) -> Result<()> {
        self.lock().map(drop)
    }

    /// Replaces the records that hold the texts of some memories by their markers, in one step.
    pub fn forget(&self, markers: Vec<(Timestamp, Marker)>) -> Result<()> {
        self.rewriting(|| self.leave_markers(markers))
    }

    fn leave_markers(&self, markers: Vec<(Timestamp, Marker)>) -> Result<()> {
        let lock = self.lock()?;
        let forgotten: FxHashSet<MemoryId> = markers.iter().map(|(_, marker)| marker.memory).collect();
        let (mut id, mut records) = (self.file().next_id()?, Vec::new());
        for (at, marker) in markers {
            id = RecordId::after(&id, Timestamp::now());
            records.push(Record { v: FORMAT, id: id.clone(), at, body: Entry::Forget(marker) });
        }
        let is_forgotten = |id| forgotten.contains(&id);
        let kept =
            |line: &Line<'_>| Ok((!holds_text_of(line.bytes, is_forgotten)).then(|| line.bytes.to_vec()));
        self.file().rewrite(&lock, kept, &records)
    }

    fn lock(&self) -> Result<Lock> {
        self.store.lock(&self.folder)
    }
}

/// Whether a line of a log holds the text of one of some memories. A damaged line that names one may.
pub(super) fn holds_text_of(line: &[u8], is_wanted: impl Fn(MemoryId) -> bool) -> bool {
    let after_quotes = memchr::memchr_iter(b'"', line).map(|quote| &line[quote + 1..]);
    let strings = after_quotes.filter(|rest| rest.get(MemoryId::LENGTH).is_none_or(|&end| end == b'"'));
    let strings = strings.filter_map(|rest| rest.get(..MemoryId::LENGTH));
    let mut ids = strings.filter_map(|id| MemoryId::in_text(str::from_utf8(id).ok()?));
    ids.any(&is_wanted)
        && json::from_slice(line)
            .map_or(true, |record: Record<Entry>| record.body.text_of().is_some_and(&is_wanted))
}

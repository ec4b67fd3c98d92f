//! One `memories.jsonl` with its caches: a project's, or the global one.

mod cache;
mod merge;
mod seal;

use std::path::PathBuf;

use anyhow::Result;

use super::Store;
use super::file::Survive;
use super::lock::Lock;
use super::log::{self, Log};
use crate::base::id::MemoryId;
use crate::base::json::Line;
use crate::base::record::{self, Record};
use crate::base::time::Timestamp;
use crate::memory::{Entry, erase};
pub use cache::Snapshot;

#[derive(Clone, Debug)]
pub struct Shelf {
    store: Store,
    folder: PathBuf,
    cache: PathBuf,
}

impl Store {
    pub fn global(&self) -> Shelf {
        self.shelf(None)
    }
}

impl Shelf {
    pub(super) fn new(store: &Store, folder: PathBuf, name: &str) -> Self {
        Self { store: store.clone(), folder, cache: store.cache().join(name) }
    }

    pub fn log(&self) -> Log<Entry> {
        Log::at(self.folder.join("memories.jsonl"))
    }

    /// Where the vectors of its memories are cached.
    pub fn text_vectors(&self) -> PathBuf {
        self.cache.join("text-vectors")
    }

    /// Where the vectors of its judged prompts are cached.
    pub fn prompt_vectors(&self) -> PathBuf {
        self.cache.join("prompt-vectors")
    }

    pub fn append(&self, survive: Survive, entries: Vec<(Timestamp, Entry)>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let lock = self.lock()?;
        self.keeping_seal(&lock, || self.log().append(&lock, Survive::Kill, entries))?;
        // Others need not wait for the disk. One who rewrites the log meanwhile syncs these records too.
        drop(lock);
        if survive == Survive::PowerLoss { self.log().sync() } else { Ok(()) }
    }

    /// Returns once a writer that has the log now has let go of it.
    pub fn wait_for_writer(&self) -> Result<()> {
        self.lock().map(drop)
    }

    /// Replaces the records that hold a memory's text by a marker, in one step.
    pub fn forget(&self, memory: MemoryId, at: Timestamp) -> Result<()> {
        let marker =
            Record { v: record::FORMAT, id: self.log().next_id()?, at, body: Entry::Forget { memory } };
        self.tell_twins(&marker)?;
        let (lock, id) = (self.lock()?, memory.to_string());
        let holds_its_text = |line: &Line<'_>| {
            memchr::memmem::find(line.bytes, id.as_bytes()).is_some()
                && log::parse(line).map_or(true, |record: Record<Entry>| {
                    erase::holds_text(&record.body) && record.body.subjects() == [memory]
                })
        };
        self.log().rewrite(&lock, |line| Ok((!holds_its_text(line)).then(|| line.bytes.to_vec())), &[marker])
    }

    fn lock(&self) -> Result<Lock> {
        self.store.lock(&self.folder)
    }
}

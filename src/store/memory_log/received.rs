//! Adding another store's records without reading the log.

use anyhow::Result;

use super::MemoryLog;
use crate::base::record::Record;
use crate::memory::Entry;
use crate::memory::union::Union;

impl MemoryLog {
    /// [`Self::merge`] for records that the log is known to lack, and that no marker concerns.
    pub fn append_received(&self, records: Vec<Record<Entry>>) -> Result<()> {
        let lock = self.lock()?;
        self.noting_append(&lock, || self.file().write_union(&lock, &Union::of(Vec::new(), records)))
    }
}

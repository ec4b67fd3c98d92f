//! Writing the union with another store's records into a log.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::MemoryLog;
use crate::base::json::Line;
use crate::base::record::Record;
use crate::memory::Entry;
use crate::memory::union::{Portable, Union};
use crate::store::digests::DigestRecord;
use crate::store::lock::Lock;
use crate::store::log::Log;
use crate::store::{Project, log};

impl MemoryLog {
    /// Adds the records that the log lacks, and takes out the text that the other store has forgotten.
    pub fn merge(&self, theirs: Vec<Record<Entry>>) -> Result<Union<Entry>> {
        let lock = self.lock()?;
        let union = Union::of(self.file().read()?, theirs);
        let write = || self.file().become_union(&lock, &union);
        // The note of the last append vouches that the log was only appended to.
        if union.altered() == 0 { self.noting_append(&lock, write) } else { write() }?;
        Ok(union)
    }
}

impl Project {
    pub fn merge_digests(&self, theirs: Vec<Record<DigestRecord>>) -> Result<Union<DigestRecord>> {
        let lock = self.lock()?;
        let union = Union::of(self.digest_log().read()?, theirs);
        self.digest_log().become_union(&lock, &union)?;
        Ok(union)
    }
}

impl<T: Portable + Serialize + DeserializeOwned> Log<T> {
    /// A marker and the loss of the text that it voids land in one step. Lines that cannot be read stay.
    fn become_union(&self, lock: &Lock, union: &Union<T>) -> Result<()> {
        let added: Vec<_> = union.added().cloned().collect();
        if union.altered() == 0 {
            return if added.is_empty() { Ok(()) } else { self.append_records(lock, &added) };
        }
        let rewritten = |line: &Line<'_>| match log::parse(line) {
            Ok(ours) if union.alters(&ours) => {
                Ok(union.version_of(&ours).map(serde_json::to_vec).transpose()?)
            }
            _ => Ok(Some(line.bytes.to_vec())),
        };
        self.rewrite(lock, rewritten, &added)
    }
}

impl Portable for DigestRecord {
    fn texts(&mut self) -> Vec<&mut String> {
        let Self::Digest(digest) = self;
        let errors = digest.error_snippets.iter_mut();
        [
            &mut digest.first_prompt,
            &mut digest.last_assistant,
            &mut digest.repo,
            &mut digest.domain,
            &mut digest.model,
        ]
        .into_iter()
        .flatten()
        .chain(
            errors.flat_map(|error| {
                [&mut error.fingerprint, &mut error.sample].into_iter().chain(&mut error.tool)
            }),
        )
        .collect()
    }
}

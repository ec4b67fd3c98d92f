//! What is kept of sessions' transcripts: a project's `digests.jsonl`, a session's `handoff.json`, and its
//! `digest.json`, which says how far its transcript has been read.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::{self, Durability};
use super::lock::Lock;
use super::log::Log;
use super::{Project, SessionFolder, Store};
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::compaction::handoff::Handoff;
use crate::digest::Digest;
use crate::memory::union::{Portable, Union};

/// A session that goes on after it was digested gets another record, which supersedes the first.
/// The record's time is when the session was analysed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DigestRecord {
    Digest(Digest),
}

impl Portable for DigestRecord {
    fn texts(&mut self) -> Vec<&mut String> {
        let Self::Digest(Digest {
            first_prompt, last_assistant, repo, domain, model, error_snippets, ..
        }) = self;
        let mut texts: Vec<_> =
            [first_prompt, last_assistant, repo, domain, model].into_iter().flatten().collect();
        for error in error_snippets {
            texts.extend([&mut error.fingerprint, &mut error.sample]);
            texts.extend(&mut error.tool);
        }
        texts
    }
}

impl Digest {
    /// Whether it says more than the best digest of its session among [`Project::digests`].
    pub fn adds_to(&self, stored: &BTreeMap<String, Self>) -> bool {
        stored.get(&self.session_uid).is_none_or(|known| self.supersedes(known))
    }
}

impl Project {
    pub fn digest_log(&self) -> Log<DigestRecord> {
        Log::at(self.folder().join("digests.jsonl"))
    }

    /// The best digest of each session, by its `session_uid`.
    pub fn digests(&self) -> Result<BTreeMap<String, Digest>> {
        let mut best = BTreeMap::new();
        for record in self.digest_log().read()? {
            let DigestRecord::Digest(digest) = record.body;
            if !best.get(&digest.session_uid).is_some_and(|known: &Digest| known.supersedes(&digest)) {
                best.insert(digest.session_uid.clone(), digest);
            }
        }
        Ok(best)
    }

    /// Adds those that say more than what is stored.
    pub fn add_digests(&self, mut digests: Vec<Digest>, now: Timestamp) -> Result<()> {
        // Read before locking, so that no hook waits for it. Of two writers' equal digests, one is merely spare.
        let stored = self.digests()?;
        digests.retain(|digest| digest.adds_to(&stored));
        if digests.is_empty() { Ok(()) } else { self.append_digests(digests, now) }
    }

    pub fn append_digests(&self, digests: Vec<Digest>, now: Timestamp) -> Result<()> {
        self.register()?;
        // Durably, because a digest is what allows its session's logs to be evicted.
        let records = digests.into_iter().map(|digest| (now, DigestRecord::Digest(digest)));
        self.digest_log().append(&self.lock()?, Durability::Synced, records)
    }

    pub fn merge_digests(&self, theirs: Vec<Record<DigestRecord>>) -> Result<Union<DigestRecord>> {
        let lock = self.lock()?;
        let union = Union::of(self.digest_log().read()?, theirs);
        self.digest_log().write_union(&lock, &union)?;
        Ok(union)
    }
}

impl SessionFolder {
    pub fn handoff(&self, _lock: &Lock) -> Result<Option<Handoff>> {
        file::read_json_or_set_aside(&self.path().join("handoff.json"))
    }

    pub fn save_handoff(&self, _lock: &Lock, handoff: &Handoff) -> Result<()> {
        file::write_json(&self.path().join("handoff.json"), Durability::Buffered, handoff)
    }

    /// `None` also if it cannot be read: the transcript is then read from its start.
    pub fn digest_progress<T: DeserializeOwned>(&self) -> Option<T> {
        file::read_json(&self.path().join("digest.json")).ok()?
    }

    /// It quotes the session, so it lives and goes with the session's logs.
    pub fn save_digest_progress(&self, progress: &impl Serialize) -> Result<()> {
        let _lock = self.lock()?;
        if !self.exists() {
            return Ok(());
        }
        file::write_json(&self.path().join("digest.json"), Durability::Buffered, progress)
    }
}

impl Store {
    /// Earlier releases kept each session's progress in the cache, where it could outlast the session.
    pub(super) fn discard_former_progress(&self) -> Result<()> {
        let folder = self.cache().join("digests");
        if !folder.is_dir() {
            return Ok(());
        }
        file::if_present(std::fs::remove_dir_all(&folder), &folder).map(drop)
    }
}

//! What has been counted already, by hashes of the hosts' ids.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::digest::entry::Tokens;

/// The first part of a tool call's key.
pub(in crate::host) const CALL: &str = "call";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counted {
    seen: FxHashSet<u64>,
    /// The latest usage of each reply.
    replies: FxHashMap<u64, Tokens>,
    pub(in crate::host) copies: ForkedHistory,
}

/// What becomes of the history that a fork copied from its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ForkedHistory {
    /// For a file counted alone: left out only where the host frames it as another session's, as Codex CLI does.
    #[default]
    AsFramed,
    /// For a session counted among others.
    Skipped,
    /// For what the model has in its context.
    Kept,
}

impl Counted {
    pub fn new(copies: ForkedHistory) -> Self {
        Self { copies, ..Self::default() }
    }

    pub fn tokens(&self) -> Tokens {
        self.replies.values().copied().sum()
    }

    /// True the first time for each key.
    pub(in crate::host) fn admit(&mut self, key: &[&str]) -> bool {
        self.seen.insert(hash(key))
    }

    pub(in crate::host) fn has(&self, key: &[&str]) -> bool {
        self.seen.contains(&hash(key))
    }

    /// Sets a reply's usage, in place of any given before. A reply with no id is a new one.
    pub(in crate::host) fn charge(&mut self, reply: Option<&str>, tokens: Tokens) {
        let key = reply.map_or(self.replies.len() as u64, |reply| hash(&[reply]));
        self.replies.insert(key, tokens);
    }
}

fn hash(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

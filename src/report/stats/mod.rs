//! What afterwit holds, costs and gives, in figures. `stats` prints them and `report` draws them.
//!
//! They come from three sources that reach back to different times, so each has its own [`Period`]:
//! the logs of memories, the digests, and the sessions' own logs, which retention evicts first.

mod counts;
pub mod figures;
mod logs;
mod scan;

use serde::Serialize;

use crate::digest;
use crate::digest::Digest;
use crate::digest::entry::Tokens;
use crate::host::{self, Host};
use crate::memory::{Kind, MemoryState, Scope, Status, Tier};
pub use counts::{Counts, Period};
pub use logs::{DriftStats, LogStats, VerdictResult, VerdictStats};
pub use scan::{ScannedMemory, ScannedSession, StoreScan, projects_from};

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    /// The project's id; `None` when every project is counted.
    pub project: Option<String>,
    pub memories: MemoryStats,
    pub sessions: SessionStats,
    #[serde(flatten)]
    pub logs: LogStats,
}

#[derive(Debug, Default, Serialize)]
pub struct MemoryStats {
    pub period: Period,
    /// Whatever their status.
    pub total: u64,
    pub global: u64,
    pub pinned: u64,
    pub kinds: Counts<Kind>,
    pub tiers: Counts<Tier>,
    pub statuses: Counts<Status>,
}

/// The sessions that have a digest, whether hooks saw them or they were imported.
#[derive(Debug, Default, Serialize)]
pub struct SessionStats {
    pub period: Period,
    pub total: u64,
    pub hosts: Counts<&'static dyn Host>,
    pub outcomes: Counts<digest::SessionOutcome>,
    pub tokens: Tokens,
    pub tool_calls: u64,
    pub tool_errors: u64,
    pub retries: u64,
}

impl Stats {
    pub fn is_empty(&self) -> bool {
        self.memories.total + self.sessions.total + self.logs.turns.sessions == 0
    }
}

impl MemoryStats {
    fn add(&mut self, scope: Scope, state: &MemoryState, status: Status) {
        self.period.include(state.created);
        self.total += 1;
        self.global += u64::from(scope == Scope::Global);
        self.pinned += u64::from(state.pinned);
        self.kinds.add(state.kind);
        self.tiers.add(state.tier);
        self.statuses.add(status);
    }
}

impl SessionStats {
    fn add(&mut self, digest: &Digest) {
        for at in [digest.started_at, digest.ended_at].into_iter().flatten() {
            self.period.include(at);
        }
        self.total += 1;
        if let Some(host) = host::named(digest.flavor.as_str()) {
            self.hosts.add(host);
        }
        self.outcomes.add(digest.outcome);
        self.tokens = [self.tokens, tokens_of(digest)].into_iter().sum();
        self.tool_calls = self.tool_calls.saturating_add(digest.tool_calls());
        self.tool_errors = self.tool_errors.saturating_add(digest.tool_errors);
        self.retries = self.retries.saturating_add(digest.markers.retries);
    }
}

fn tokens_of(Digest { cost, .. }: &Digest) -> Tokens {
    Tokens {
        input: cost.input_tokens,
        output: cost.output_tokens,
        cache_creation: cost.cache_creation_tokens,
        cache_read: cost.cache_read_tokens,
        incomplete: cost.incomplete,
    }
}

/// The tokens that were new to the model's context. Like injected text, each is counted once, however
/// often it is then read from the cache.
pub fn new_tokens(digest: &Digest) -> u64 {
    digest.tokens().saturating_add(digest.cost.cache_creation_tokens)
}

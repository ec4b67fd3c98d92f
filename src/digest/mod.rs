//! What a session cost and how it ended, and what many sessions show together.
//!
//! A transcript's [`entry::TranscriptEntry`] values go through a [`Tally`], which can be saved and resumed, and which
//! gives a [`Digest`]. [`patterns`] and [`retention`] need only digests, so a session's logs can be dropped.
//!
//! In a digest's `markers`, a retry is a failed call that was made again with no edit between. Errors that
//! differ only in paths, numbers or ids count as one. A session's subagents are counted once.

mod ending;
pub mod entry;
pub mod filter;
pub mod patterns;
pub mod replay;
pub mod requests;
pub mod retention;
mod step;
mod tally;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::id::HostId;
use crate::base::time::Timestamp;
use crate::memory::erase;
pub use ending::SessionOutcome;
pub use step::StepKind;
pub use tally::Tally;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Digest {
    /// `<flavor>:<the host's id>`
    pub session_uid: String,
    pub flavor: HostId,
    pub repo: Option<String>,
    /// No host records one; it is kept for digests that other tools annotate.
    pub domain: Option<String>,
    pub model: Option<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub outcome: SessionOutcome,
    pub cost: Cost,
    pub event_count: u64,
    pub kind_counts: BTreeMap<StepKind, u64>,
    pub tool_histogram: BTreeMap<String, u64>,
    pub markers: MarkerCounts,
    /// Calls that failed or were refused. `markers.errors` adds the host's own errors.
    pub tool_errors: u64,
    pub compactions: u64,
    pub first_prompt: Option<String>,
    pub last_assistant: Option<String>,
    /// The commonest first.
    pub error_snippets: Vec<ErrorSnippet>,
    pub unparseable_lines: usize,
    /// A hash of the names, sizes and times of the files that `import` read, by which it knows them again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_from: Option<String>,
    pub schema_version: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// Without cached input, for every host.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The sum of the next two.
    pub cache_tokens: u64,
    pub cache_creation_tokens: u64,
    pub cache_read_tokens: u64,
    /// Some usage was never written down, so the counts are a lower bound.
    pub incomplete: bool,
    pub wall_clock_s: f64,
    pub turns: u64,
    pub retries: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MarkerCounts {
    pub errors: u64,
    pub retries: u64,
    pub test_runs: u64,
    pub edits: u64,
    pub human_interventions: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorSnippet {
    pub fingerprint: String,
    pub sample: String,
    pub count: u64,
    pub tool: Option<String>,
}

/// What a digest says that its session's entries do not.
#[derive(Clone, Debug, Default)]
pub struct DigestOrigin {
    pub host: HostId,
    pub id: String,
    pub repo: Option<String>,
    pub model: Option<String>,
    pub tokens: entry::Tokens,
    pub unparseable_lines: usize,
}

pub fn session_uid(host: HostId, id: &str) -> String {
    format!("{}:{id}", host.as_str())
}

/// The host's own id in a [`session_uid`].
pub fn session_of(uid: &str) -> &str {
    uid.split_once(':').map_or(uid, |(_, id)| id)
}

impl Digest {
    /// Whether `forget` has been at its quotations. A marker of the first release leaves no other sign.
    pub fn has_erasure(&self) -> bool {
        let mut quotes = self.first_prompt.iter().chain(&self.last_assistant);
        quotes.any(|quote| quote.is_empty() || quote.contains(erase::MARK))
    }

    pub fn tool_calls(&self) -> u64 {
        self.tool_histogram.values().copied().fold(0, u64::saturating_add)
    }

    /// Each tool with its calls, the most used first.
    pub fn tools_by_use(&self) -> Vec<(&String, &u64)> {
        let mut tools = Vec::from_iter(&self.tool_histogram);
        tools.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
        tools
    }

    /// A session only grows, so of two digests of it, the one that counts more is the better.
    pub fn supersedes(&self, other: &Self) -> bool {
        let extent =
            |digest: &Self| (digest.tokens().saturating_add(digest.cost.cache_tokens), digest.event_count);
        extent(self) > extent(other)
    }

    /// Input and output. Cached input is left out, as it costs a fraction of either.
    pub fn tokens(&self) -> u64 {
        self.cost.input_tokens.saturating_add(self.cost.output_tokens)
    }
}

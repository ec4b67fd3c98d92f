//! A session's `state.json`: all that one hook event needs to know of those before it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Turns;
use crate::activity::watch::Watch;
use crate::activity::{hash, push_bounded};
use crate::base::id::{HostId, MemoryId, RecordId, SessionId};
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::card::Sighted;
use crate::memory::Entry;
use crate::recall::{excerpt, speech};

/// Memories that are known to be in the model's context. One that falls out is merely shown again.
const IN_CONTEXT: usize = 200;
/// More than any host runs at once.
const BRIEFED_AGENTS: usize = 64;
const REQUEST_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    pub id: SessionId,
    #[serde(default)]
    pub host: HostId,
    /// The name of its project's folder in the data directory.
    pub project: String,
    /// The root of the checkout that it works in.
    pub project_path: PathBuf,
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript: Option<PathBuf>,
    /// `import` made it, from a transcript.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_imported: bool,
    /// How many of its first events `import` wrote. No hook saw their turns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported_events: usize,
    /// It has worked in an excluded folder. Its transcript tells of that work, and is not read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_excluded: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub topic: Option<String>,
    pub started_at: Timestamp,
    pub last_activity_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended_at: Option<Timestamp>,
    /// The `last_activity_at` up to which promotion and the digest are done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
    /// Records in its `events.jsonl`.
    #[serde(default)]
    pub log_count: u64,
    /// How many of its prompts were more than filler.
    #[serde(default)]
    pub requests: u32,
    #[serde(default)]
    pub turns: Turns,
    /// The turns that the user took back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewound: BTreeSet<RecordId>,
    #[serde(default)]
    pub context: ModelContext,
    #[serde(default)]
    pub left_off: LeftOff,
    #[serde(default)]
    pub watch: Watch,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sighted: Sighted,
    /// Records that could not be written yet. The next event tries again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outbox: Vec<Outgoing>,
}

/// A record on its way to a log of memories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outgoing {
    /// The folder of the project whose log it is; `None` for the global one.
    pub project: Option<String>,
    pub at: Timestamp,
    pub entry: Entry,
}

/// What the model has been told since its context was last compacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelContext {
    pub since: Timestamp,
    /// It has been shown the briefing, or there was none to show.
    pub briefed: bool,
    /// Its session's start could not be answered, or found no index, so the whole briefing comes with the next prompt.
    #[serde(skip_serializing_if = "is_default")]
    pub is_owed_briefing: bool,
    /// The time of the newest rule that it was given. One that is stored again later comes with the next prompt.
    pub ruled_at: Timestamp,
    /// The rules that held at its last prompt, so that it can be told when one begins or ends.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<MemoryId>,
    /// The notes of its briefing, until a request has asked about them.
    #[serde(skip_serializing_if = "is_default")]
    pub unjudged: Vec<MemoryId>,
    /// The hashes of the subagents that have had a briefing of their own.
    #[serde(skip_serializing_if = "is_default")]
    briefed_agents: Vec<u32>,
    /// The hashes of the files whose commits have been looked at.
    #[serde(skip_serializing_if = "is_default")]
    edited_files: Vec<u32>,
    /// It has been told in full how to give a verdict.
    pub explained: bool,
    /// Each memory shown, and whether that was as a summary.
    shown: Vec<(MemoryId, bool)>,
    /// The hash and time of the last greeting, so that a hook which runs twice greets once.
    pub greeting: Option<(u32, Timestamp)>,
    /// The bytes of the transcript that have been searched for a compaction which no event announced.
    pub searched_to: u64,
}

/// What the session is for, in the user's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LeftOff {
    /// The last real request.
    pub prompt: String,
    /// The first real request on `branch`, or the one that led to it.
    #[serde(skip_serializing_if = "is_default")]
    pub first_prompt: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
}

impl SessionState {
    pub fn new(id: SessionId, host: HostId, project: String, project_path: PathBuf, now: Timestamp) -> Self {
        Self {
            id,
            host,
            project,
            project_path,
            transcript: None,
            is_imported: false,
            imported_events: 0,
            was_excluded: false,
            topic: None,
            started_at: now,
            last_activity_at: now,
            ended_at: None,
            finished_at: None,
            log_count: 0,
            requests: 0,
            turns: Turns::default(),
            rewound: BTreeSet::new(),
            context: ModelContext::default(),
            left_off: LeftOff::default(),
            watch: Watch::default(),
            sighted: Sighted::default(),
            outbox: Vec::new(),
        }
    }

    /// Whether it was ended, and has not been resumed.
    pub fn has_ended(&self) -> bool {
        self.ended_at >= Some(self.last_activity_at)
    }

    /// Whether anything has happened in it that its digest does not cover.
    pub fn is_unfinished(&self) -> bool {
        self.finished_at < Some(self.last_activity_at) || !self.outbox.is_empty()
    }
}

impl ModelContext {
    /// Whether the model has seen the memory as it now reads.
    pub fn holds(&self, memory: MemoryId, summarised: bool) -> bool {
        self.shown.contains(&(memory, summarised))
    }

    pub fn add(&mut self, memory: MemoryId, summarised: bool) {
        self.shown.retain(|&(known, _)| known != memory);
        push_bounded(&mut self.shown, (memory, summarised), IN_CONTEXT);
    }

    /// False if the subagent has been briefed already.
    pub fn brief_agent(&mut self, agent: &str) -> bool {
        note_once(&mut self.briefed_agents, agent, BRIEFED_AGENTS)
    }

    /// False if the file has been edited before.
    pub fn first_edit(&mut self, path: &str) -> bool {
        note_once(&mut self.edited_files, path, IN_CONTEXT)
    }

    /// Whether it was compacted, and has been told nothing since.
    pub fn is_freshly_compacted(&self) -> bool {
        !self.briefed && self.since != Timestamp::default()
    }

    /// The host has replaced the conversation by a summary.
    pub fn compacted(&mut self, now: Timestamp) {
        let Self { greeting, searched_to, briefed_agents, .. } = std::mem::take(self);
        *self = Self { since: now, greeting, searched_to, briefed_agents, ..Self::default() };
    }
}

impl LeftOff {
    /// Notes a turn that ended on `branch`.
    pub fn update(&mut self, prompt: &str, branch: Option<String>) {
        if speech::is_real_request(prompt) {
            self.prompt = excerpt::to_word_end(prompt, 200);
            if self.first_prompt.is_none() || branch != self.branch {
                self.first_prompt = Some(excerpt::to_word_end(prompt, REQUEST_CHARS));
            }
        }
        self.branch = branch;
    }
}

/// Adds a name's hash to a bounded list. False if it is there already.
fn note_once(hashes: &mut Vec<u32>, name: &str, limit: usize) -> bool {
    let is_new = !hashes.contains(&hash(name));
    if is_new {
        push_bounded(hashes, hash(name), limit);
    }
    is_new
}

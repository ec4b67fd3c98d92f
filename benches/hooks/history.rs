//! Three years of a project's records: sessions of ten memories each, on the trunk and on branches, with commits,
//! and with verdicts that fall mostly on a few notes.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::prose::Prose;

pub const MEMORIES_A_SESSION: usize = 10;
const SPAN: TimeDelta = TimeDelta::days(3 * 365);
/// The notes that get four uses in five. Each gets half as many as the one before, so the first has two in five.
const FAVOURITES: u32 = 20;

pub struct History {
    pub size: usize,
    pub now: DateTime<Utc>,
}

impl History {
    /// When a memory was stored.
    pub fn date(&self, number: usize) -> String {
        let at = self.now - SPAN + SPAN / self.size as i32 * number as i32;
        at.to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    pub fn digest(&self, session: usize) -> Value {
        let (mut prose, at) = (Prose::about(session), self.date(session * MEMORIES_A_SESSION));
        json!({"type": "digest", "session_uid": format!("claude:session-{session}"), "flavor": "claude",
            "repo": "shop", "domain": null, "model": null, "started_at": at, "ended_at": at, "outcome": "success",
            "cost": {"input_tokens": 900, "output_tokens": 9_000, "cache_tokens": 0, "cache_creation_tokens": 0,
                "cache_read_tokens": 0, "incomplete": false, "wall_clock_s": 900.0, "turns": 10, "retries": 0},
            "event_count": 80, "kind_counts": {"user_msg": 10, "assistant_msg": 10, "tool_call": 30, "tool_result": 30},
            "tool_histogram": {"Bash": 10, "Edit": 10, "Read": 10},
            "markers": {"errors": 0, "retries": 0, "test_runs": 10, "edits": 10, "human_interventions": 0},
            "tool_errors": 0, "compactions": 0, "first_prompt": prose.question(), "last_assistant": prose.question(),
            "error_snippets": [], "unparseable_lines": 0, "schema_version": 1})
    }
}

/// A memory, and what happened on its turn.
pub fn records(number: usize) -> Vec<Value> {
    let (memory, session) = (id(number), format!("session-{}", number / MEMORIES_A_SESSION));
    let (mut prose, branch) = (Prose::about(number), branch(number / MEMORIES_A_SESSION));
    let question = prose.question();
    let mut records = vec![match number % 7 {
        0 if number % 35 == 21 => {
            json!({"type": "memory", "memory": memory, "kind": "note", "source": "import",
            "text": format!("{question}\n{}", prose.answer()), "commit": format!("{:012x}", key(number) >> 12),
            "edited": [prose.path(), prose.path()]})
        }
        0 => json!({"type": "memory", "memory": memory, "kind": "note", "source": "takeaway",
            "text": question, "session": session, "branch": "main"}),
        rest => json!({"type": "memory", "memory": memory, "kind": "exchange", "source": "hook",
            "text": format!("{question}\n{}", prose.answer()), "prompt_chars": question.len(), "session": session,
            "branch": branch, "edited": Vec::from_iter((0..rest % 3).map(|_| prose.path()))}),
    }];
    if is_judged(number) {
        let recalled = id(recalled_at(number));
        let outcome = ["worked", "worked", "worked", "partial", "failed"][number / 3 % 5];
        records.push(json!({"type": "shown", "memories": [recalled], "session": session}));
        records.extend([&memory, &recalled].map(|judged| {
            json!({"type": "verdict", "memory": judged, "outcome": outcome, "by": "agent", "named": true,
                "session": session, "turn": format!("{number:020}"), "on": memory})
        }));
    }
    records
}

/// What a session saw that counts towards the card.
pub fn report(session: usize) -> Value {
    let sightings = json!([
        {"kind": "lint", "rule": format!("E{}", session % 25), "line": "Module level import not at top of file"},
        {"kind": "path", "path": format!("config{}.yml", session % 8)},
        {"kind": "request", "request": "please add a regression test"},
    ]);
    json!({"session_uid": format!("claude:session-{session}"), "sightings": sightings})
}

/// A third of the sessions work on the trunk, and the rest on branches that last for a few sessions.
pub fn branch(session: usize) -> String {
    if session.is_multiple_of(3) { "main".to_owned() } else { format!("feature-{}", session / 6) }
}

/// The memories that are used most, the first of them most of all.
pub fn favourite(rank: u32) -> usize {
    35 * rank as usize
}

fn recalled_at(number: usize) -> usize {
    let random = xxh3_64(&number.to_le_bytes());
    let favourite = favourite((random >> 8).trailing_ones().min(FAVOURITES - 1));
    if random.is_multiple_of(5) || favourite >= number { key(number) as usize % number } else { favourite }
}

/// Two in five of the exchanges.
pub fn is_judged(number: usize) -> bool {
    !number.is_multiple_of(7) && key(number) % 5 < 2
}

pub fn key(number: usize) -> u64 {
    xxh3_64(&number.to_be_bytes()) >> 4
}

pub fn id(number: usize) -> String {
    let digit = |place: u32| b"0123456789abcdefghjkmnpqrstvwxyz"[(key(number) >> (5 * place)) as usize & 31];
    (0..12).rev().map(|place| char::from(digit(place))).collect()
}

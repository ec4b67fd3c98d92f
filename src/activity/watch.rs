//! What a session's tool calls have shown so far: a bounded state, kept in its `state.json`.

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::fix::{Failures, Lesson};
use super::link::{Link, Links};
use super::push_bounded;
use super::seen::{Deed, Seen};
use crate::base::id::RecordId;
use crate::base::time::Timestamp;
use crate::memory::Outcome;

const MAX_TOUCHED: usize = 20;
const MAX_EDITED: usize = 30;
/// More than a host runs in parallel, so a call's second report finds its first.
const MAX_RECENT: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    links: Links,
    /// Hashes of the latest reports. A plugin and the settings may both send each one.
    recent: Vec<u32>,
    touched: Vec<String>,
    turn: Turn,
    pub failures: Failures,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    edited: Vec<String>,
    calls: usize,
    evidence: Evidence,
}

/// What one turn did. Paths are relative to the project's root where they lie inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnWork {
    pub edited: Vec<String>,
    pub calls: usize,
    /// The outcome that tests, errors and interruptions show, if they show one.
    pub observed: Option<Outcome>,
}

impl Watch {
    /// Makes `turn` the cause of the calls that follow.
    pub fn begin_turn(&mut self, turn: &RecordId) {
        self.links.begin_turn(turn);
        self.turn = Turn::default();
    }

    /// `interrupted` says that the user stopped the turn before its answer.
    pub fn end_turn(&mut self, interrupted: bool) -> TurnWork {
        let Turn { edited, calls, evidence } = std::mem::take(&mut self.turn);
        TurnWork { edited, calls, observed: evidence.outcome(interrupted) }
    }

    /// The files that the session has read or edited most recently, the latest last.
    pub fn touched(&self) -> &[String] {
        &self.touched
    }

    /// The check that failed last and has not passed since, with its error, on one line.
    pub fn failing_check(&self) -> Option<String> {
        self.failures.latest()
    }

    /// Notes a subagent or a skill that is about to run. `None` for other calls, and for a repeated report.
    pub fn start(&mut self, seen: &Seen, now: Timestamp) -> Option<Link> {
        (matches!(seen.deed, Deed::Delegate | Deed::Skill) && self.is_new("start", seen))
            .then(|| self.links.start(seen, now))
    }

    /// Notes a call that has ended. `None` for a repeated report.
    pub fn finish(&mut self, seen: &Seen, now: Timestamp) -> Option<(Link, Vec<Lesson>)> {
        if !self.is_new(if seen.success { "success" } else { "failure" }, seen) {
            return None;
        }
        if seen.success && matches!(seen.deed, Deed::Read | Deed::Edit(_)) {
            seen.paths.iter().for_each(|path| touch(&mut self.touched, path, MAX_TOUCHED));
        }
        seen.edited.iter().for_each(|path| touch(&mut self.turn.edited, path, MAX_EDITED));
        if !matches!(seen.deed, Deed::Aside) {
            self.turn.calls += 1;
            self.turn.evidence.observe(seen);
        }
        Some((self.links.finish(seen, now), self.failures.observe(seen)))
    }

    fn is_new(&mut self, stage: &str, seen: &Seen) -> bool {
        let Some(id) = &seen.id else { return true };
        let hash = xxhash_rust::xxh3::xxh3_64([stage, id, &seen.summary].join("\n").as_bytes()) as u32;
        let is_new = !self.recent.contains(&hash);
        if is_new {
            push_bounded(&mut self.recent, hash, MAX_RECENT);
        }
        is_new
    }
}

fn touch(paths: &mut Vec<String>, path: &str, limit: usize) {
    paths.retain(|known| known != path);
    push_bounded(paths, path.to_owned(), limit);
}

//! The card: what keeps going wrong in a project, or being asked for, counted across its sessions.
//!
//! Each session files [`SessionReport`]s. [`history`] joins those of a session, [`count`] makes the card's lines of
//! them, and [`branches`] says where each branch's work stood. No model takes part.
//!
//! The limits were tuned on 290 sessions in one Go repository.

pub mod branches;
mod count;
pub mod history;
pub mod requests;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::json::is_default;
use crate::base::text;
use crate::base::time::Timestamp;
use branches::{BranchWork, Work};
pub use count::count;

const ERROR_CHARS: usize = 80;

/// What a session has seen since it last reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionReport {
    /// As in its digest, so that `forget` knows whose words these are.
    pub session_uid: String,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sightings: Vec<Sighting>,
    #[serde(skip_serializing_if = "is_default")]
    pub work: Work,
}

/// All that a briefing takes from a project's sessions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub card: Vec<CardLine>,
    pub branches: Vec<BranchWork>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CardLine {
    /// It comes from what is counted, and so outlasts any wording.
    pub id: MemoryId,
    /// The sighting that stands for the others.
    #[serde(flatten)]
    pub sighting: Sighting,
    pub sessions: usize,
    pub last_seen: Timestamp,
    /// For a missing path: the name in its folder that is most like it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nearest: Option<String>,
}

impl fmt::Display for CardLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.sighting, &self.nearest) {
            (Sighting::Lint { rule, line }, _) => write!(out, "{rule}: {line}"),
            (Sighting::Error { sample, command, .. }, _) => {
                write!(out, "`{command}` gave: {}", text::clip(sample, ERROR_CHARS))
            }
            (Sighting::Path { path }, Some(nearest)) => write!(out, "{path} (there is {nearest})"),
            (Sighting::Path { path }, None) => write!(out, "{path}"),
            (Sighting::Request { request }, _) => write!(out, "\"{request}\" ({} sessions)", self.sessions),
        }
    }
}

/// The ids of the lines that a sighting counts towards.
pub fn line_ids(sighting: &Sighting) -> Vec<MemoryId> {
    match sighting {
        Sighting::Lint { rule, .. } => vec![MemoryId::of("card lint", rule)],
        Sighting::Error { key, .. } => vec![MemoryId::of("card error", key)],
        Sighting::Path { path } => vec![MemoryId::of("card path", path)],
        Sighting::Request { request } => requests::pairs(request),
    }
}

/// What a live session has to report, kept in its state until its turn ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighted {
    /// The hashes of all that it has seen, reported or not.
    seen: Vec<u32>,
    pub unreported: Vec<Sighting>,
    /// Before its first call, a prompt sets the task and corrects nothing.
    pub has_called: bool,
    /// The hash of the branch and the work in its last report.
    pub reported: Option<u32>,
}

impl Sighted {
    /// Far above what one session sees, and small enough to be read at every event.
    const MOST: usize = 120;

    pub fn add(&mut self, sightings: impl IntoIterator<Item = Sighting>) {
        for sighting in sightings {
            if self.seen.len() < Self::MOST && !self.seen.contains(&sighting.hash()) {
                self.seen.push(sighting.hash());
                self.unreported.push(sighting);
            }
        }
    }

    pub fn add_prompt(&mut self, prompt: &str) {
        if self.has_called {
            self.add(requests::in_prompt(prompt));
        }
    }
}

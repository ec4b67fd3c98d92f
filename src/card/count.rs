//! Counting sightings by session, and keeping those that recur.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::history::PastSession;
use super::{CardLine, line_ids, requests};
use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::time::Timestamp;
use crate::memory::branch::is_trunk;
use crate::memory::erase::MARK;

/// A line has stopped recurring once this many sessions have passed without it. Where sessions are rare, fewer do
/// if they span a month. Time alone does not, or a holiday would wipe the card.
const QUIET_SESSIONS: usize = 50;
const QUIET_SPELL: (usize, TimeDelta) = (5, TimeDelta::days(30));

/// All the sightings of one thing, newest first.
struct Tally<'a> {
    id: MemoryId,
    sightings: Vec<&'a Sighting>,
    /// By their places in the history.
    sessions: BTreeSet<usize>,
    /// A feature branch is one piece of work, however many sessions it takes. Any other session is one by itself.
    pieces_of_work: BTreeSet<&'a str>,
    last_seen: Timestamp,
}

/// Every line that belongs on the card, the most frequent first. `sessions` are newest first.
/// A sighting that counts towards a line which `is_hidden` counts for nothing.
pub fn count(sessions: &[PastSession<'_>], is_hidden: impl Fn(MemoryId) -> bool) -> Vec<CardLine> {
    let mut tallies = tally(sessions, is_hidden);
    tallies.retain(|tally| tally.recurs() && !tally.has_stopped(sessions[0].last_active));
    tallies.sort_by_key(|tally| Reverse((tally.sessions.len(), tally.last_seen)));

    let (mut lines, mut said) = (Vec::new(), Vec::<&Sighting>::new());
    for tally in &tallies {
        let sighting = match tally.sightings[0] {
            Sighting::Lint { .. } => tally.shortest(),
            Sighting::Request { .. } => {
                // One sentence holds several pairs of words, and should make one line.
                let known = tally.sightings.iter().filter(|sighting| said.contains(sighting)).count();
                if 2 * known >= tally.sightings.len() {
                    continue;
                }
                said.extend(&tally.sightings);
                requests::most_typical(&tally.sightings)
            }
            latest => latest,
        };
        let (id, sessions, last_seen) = (tally.id, tally.sessions.len(), tally.last_seen);
        lines.push(CardLine { id, sighting: sighting.clone(), sessions, last_seen, nearest: None });
    }
    lines
}

fn tally<'a>(sessions: &[PastSession<'a>], is_hidden: impl Fn(MemoryId) -> bool) -> Vec<Tally<'a>> {
    let mut tallies: BTreeMap<MemoryId, Tally<'a>> = BTreeMap::new();
    for (place, session) in sessions.iter().enumerate() {
        for &record in session.reports.iter().rev() {
            let report = &record.body;
            let branch = report.branch.as_deref().filter(|branch| !is_trunk(branch));
            for sighting in report.sightings.iter().filter(|sighting| !is_erased(sighting)) {
                let ids = line_ids(sighting);
                if ids.iter().any(|&id| is_hidden(id)) {
                    continue;
                }
                for id in ids {
                    let tally = tallies.entry(id).or_insert_with(|| Tally::new(id));
                    tally.sightings.push(sighting);
                    tally.sessions.insert(place);
                    tally.pieces_of_work.insert(branch.unwrap_or(&report.session_uid));
                    tally.last_seen = tally.last_seen.max(record.at);
                }
            }
        }
    }
    tallies.into_values().collect()
}

fn is_erased(sighting: &Sighting) -> bool {
    match sighting {
        Sighting::Lint { rule, line } => rule.contains(MARK) || line.contains(MARK),
        Sighting::Error { sample, command, .. } => sample.contains(MARK) || command.contains(MARK),
        Sighting::Path { path: text } | Sighting::Request { request: text } => text.contains(MARK),
    }
}

impl<'a> Tally<'a> {
    fn new(id: MemoryId) -> Self {
        let (sightings, sessions, pieces_of_work, last_seen) = Default::default();
        Self { id, sightings, sessions, pieces_of_work, last_seen }
    }

    fn recurs(&self) -> bool {
        match self.sightings[0] {
            // One finding shows that the project enforces the rule, and new code will meet it again.
            Sighting::Lint { .. } => true,
            Sighting::Error { .. } | Sighting::Path { .. } => self.sessions.len() >= 2,
            // Within one piece of work, people repeat its subject.
            Sighting::Request { .. } => self.sessions.len() >= 2 && self.pieces_of_work.len() >= 2,
        }
    }

    fn has_stopped(&self, newest: Timestamp) -> bool {
        let later_sessions = self.sessions.first().copied().unwrap_or(0);
        later_sessions >= QUIET_SESSIONS
            || later_sessions >= QUIET_SPELL.0 && newest - self.last_seen >= QUIET_SPELL.1
    }

    /// The shortest message says least of the code that it was about.
    fn shortest(&self) -> &'a Sighting {
        let length =
            |sighting: &&Sighting| if let Sighting::Lint { line, .. } = sighting { line.len() } else { 0 };
        self.sightings.iter().copied().min_by_key(length).unwrap_or(self.sightings[0])
    }
}

//! Counting sightings by session, and keeping those that recur.
//!
//! A lint rule needs one session, since a finding shows that the project enforces it. The rest need two, and
//! a request must have been made in mid-work, on different pieces of work. A path leaves the card once it
//! exists, and an error once a fix is known.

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
/// A lint rule that only one session broke gets fewer. This loses few repeats, and most of the lines that never recur.
const QUIET_SESSIONS_AFTER_ONE: usize = 12;
const QUIET_SPELL: (usize, TimeDelta) = (5, TimeDelta::days(30));

/// All the sightings of one thing, newest first.
struct Tally<'a> {
    id: MemoryId,
    sightings: Vec<Counted<'a>>,
}

#[derive(Clone, Copy)]
struct Counted<'a> {
    sighting: &'a Sighting,
    /// Its session's place in the history.
    session: usize,
    /// A feature branch is one piece of work, however many sessions it takes. Any other session is one by itself.
    piece_of_work: &'a str,
    at: Timestamp,
}

/// Every line that belongs on the card, the most frequent first. `sessions` are newest first.
/// A sighting that counts towards a line which `is_hidden` counts for nothing.
pub fn count(sessions: &[PastSession<'_>], is_hidden: impl Fn(MemoryId) -> bool) -> Vec<CardLine> {
    let mut tallies = tally(sessions, is_hidden);
    tallies.retain(Tally::recurs);
    tallies.iter_mut().for_each(Tally::lead_with_the_best);
    tallies.retain(|tally| tally.recurs() && !tally.has_stopped(sessions[0].last_active));
    tallies.sort_by_cached_key(|tally| Reverse((tally.sessions(), tally.last_seen())));

    let (mut lines, mut said) = (Vec::new(), Vec::<&Sighting>::new());
    for tally in &tallies {
        let sighting = tally.sightings[0].sighting;
        if let Sighting::Request { .. } = sighting {
            // One sentence holds several pairs of words, and should make one line.
            let known = tally.sightings.iter().filter(|counted| said.contains(&counted.sighting)).count();
            if 2 * known >= tally.sightings.len() {
                continue;
            }
            said.extend(tally.sightings.iter().map(|counted| counted.sighting));
        }
        let (id, sessions, last_seen) = (tally.id, tally.sessions(), tally.last_seen());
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
                let piece_of_work = branch.unwrap_or(&report.session_uid);
                for id in ids {
                    let tally = tallies.entry(id).or_insert(Tally { id, sightings: Vec::new() });
                    tally.sightings.push(Counted { sighting, session: place, piece_of_work, at: record.at });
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

impl Tally<'_> {
    fn sessions(&self) -> usize {
        BTreeSet::from_iter(self.sightings.iter().map(|counted| counted.session)).len()
    }

    fn last_seen(&self) -> Timestamp {
        self.sightings.iter().map(|counted| counted.at).max().unwrap_or_default()
    }

    fn recurs(&self) -> bool {
        let first = self.sightings[0];
        match first.sighting {
            // One finding shows that the project enforces the rule, and new code will meet it again.
            Sighting::Lint { .. } => true,
            Sighting::Error { .. } | Sighting::Path { .. } => self.sessions() >= 2,
            // Within one piece of work, people repeat its subject.
            Sighting::Request { .. } => {
                self.sessions() >= 2
                    && self.sightings.iter().any(|it| it.piece_of_work != first.piece_of_work)
            }
        }
    }

    fn has_stopped(&self, newest: Timestamp) -> bool {
        let later_sessions = self.sightings.iter().map(|counted| counted.session).min().unwrap_or(0);
        later_sessions >= if self.sessions() > 1 { QUIET_SESSIONS } else { QUIET_SESSIONS_AFTER_ONE }
            || later_sessions >= QUIET_SPELL.0 && newest - self.last_seen() >= QUIET_SPELL.1
    }

    /// Puts first the sighting that is to stand for the others, and drops those that it cannot stand for.
    fn lead_with_the_best(&mut self) {
        let texts = self.sightings.iter().map(|counted| match counted.sighting {
            Sighting::Lint { line: text, .. } | Sighting::Request { request: text } => text.as_str(),
            Sighting::Error { .. } | Sighting::Path { .. } => "",
        });
        let texts: Vec<&str> = texts.collect();
        let order = match self.sightings[0].sighting {
            Sighting::Request { .. } => requests::like_the_most_typical(&texts),
            // The shortest message says least of the code that it was about.
            _ => {
                let mut order = Vec::from_iter(0..texts.len());
                order.sort_by_key(|&at| texts[at].len());
                order
            }
        };
        self.sightings = order.into_iter().map(|at| self.sightings[at]).collect();
    }
}

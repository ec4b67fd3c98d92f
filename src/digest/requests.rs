//! A transcript's prompts, and telling which of the turns that were stored are those that the user took back.
//!
//! Hooks and transcripts share no id of a turn, and a prompt is often typed again after a rewind. So a turn is
//! known by its words, and among those with the same words by its answer, its order or its time.

use std::collections::BTreeMap;

use super::entry::{TranscriptEntry, TranscriptEvent};
use crate::activity::event::SessionEvent;
use crate::base::id::RecordId;
use crate::base::record::Record;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::Content;
use crate::turn::exchange;

#[derive(Debug, Default)]
pub struct Requests(Vec<Request>);

#[derive(Debug)]
struct Request {
    at: Option<Timestamp>,
    /// As the session's log of events would have it.
    summary: String,
    opening: String,
    /// The agent's last words before the next prompt, not redacted.
    answer: String,
    is_withdrawn: bool,
}

/// The start of a text's first paragraph, which is not affected by what was typed later in the same turn.
pub fn opening(text: &str) -> String {
    text::gist(text.split("\n\n").next().unwrap_or_default(), 200)
}

impl Requests {
    pub fn add(&mut self, entry: &TranscriptEntry) {
        let (event, is_withdrawn) = match &entry.event {
            _ if entry.aside => return,
            TranscriptEvent::Withdrawn(event) => (&**event, true),
            event => (event, false),
        };
        match (event, self.0.last_mut()) {
            (TranscriptEvent::Prompt(prompt), _) => {
                let prompt = exchange::clean(prompt);
                let (summary, opening) = (SessionEvent::summary_of(&prompt), opening(&prompt));
                self.0.push(Request { at: entry.at, summary, opening, answer: String::new(), is_withdrawn });
            }
            (TranscriptEvent::Answer(answer), Some(request)) => request.answer.clone_from(answer),
            _ => {}
        }
    }

    pub fn has_withdrawn(&self) -> bool {
        self.0.iter().any(|request| request.is_withdrawn)
    }

    /// Whether an exchange that the session stored at this time was taken back.
    pub fn withdrew(&self, stored: &Content, at: Timestamp) -> bool {
        let prompt = opening(stored.prompt());
        let alike: Vec<&Request> = self.0.iter().filter(|request| request.opening == prompt).collect();
        if alike.iter().all(|request| !request.is_withdrawn) {
            return false;
        }
        let same = alike.iter().filter(|request| exchange::clean(&request.answer) == stored.answer());
        match same.map(|request| request.is_withdrawn).min() {
            Some(are_all_withdrawn) => are_all_withdrawn,
            None => {
                alike.iter().rfind(|request| request.at <= Some(at)).is_some_and(|last| last.is_withdrawn)
            }
        }
    }

    /// The turns in a session's log of events that were taken back.
    pub fn withdrawn_turns(&self, events: &[Record<SessionEvent>]) -> Vec<RecordId> {
        let mut logged: BTreeMap<&str, Vec<(&RecordId, Timestamp)>> = BTreeMap::new();
        for record in events {
            if let SessionEvent::Prompt { turn, summary } = &record.body {
                logged.entry(summary).or_default().push((turn, record.at));
            }
        }
        let mut withdrawn = Vec::new();
        for (summary, turns) in logged {
            let alike: Vec<&Request> = self.0.iter().filter(|request| request.summary == summary).collect();
            let gap = |request: &Request, at: Timestamp| request.at.map(|asked| (asked - at).abs());
            for (number, &(turn, at)) in turns.iter().enumerate() {
                let request = if alike.len() == turns.len() {
                    Some(alike[number])
                } else {
                    // One side has missed some, so a pair must be each other's nearest.
                    let nearest = alike.iter().copied().min_by_key(|request| gap(request, at));
                    nearest
                        .filter(|request| turns.iter().all(|other| gap(request, other.1) >= gap(request, at)))
                };
                if request.is_some_and(|request| request.is_withdrawn) {
                    withdrawn.push(turn.clone());
                }
            }
        }
        withdrawn
    }
}

//! A project's work by day, from its memories.

use std::fmt;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::base::days::{self, DayRange};
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::context::Memories;
use crate::memory::{Kind, Memory, Scope};
use crate::recall::index::Flag;
use crate::recall::{excerpt, speech};

const TEXT_CHARS: usize = 120;
const NAMED_FILES: usize = 4;

#[derive(Debug, Serialize)]
pub struct Day {
    #[serde(serialize_with = "as_text")]
    pub date: NaiveDate,
    /// Oldest first.
    pub sessions: Vec<DaysSession>,
    /// The rules, notes, fixes and commit messages of that day.
    pub learned: Vec<Learned>,
}

#[derive(Debug, Default, Serialize)]
pub struct DaysSession {
    pub session_id: Option<SessionId>,
    pub branch: Option<String>,
    /// The start of its first real request that day.
    pub request: Option<String>,
    pub turns: usize,
    pub edited: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Learned {
    pub id: MemoryId,
    pub kind: &'static str,
    pub text: String,
}

/// Newest first, up to `most` days on which something was stored.
pub fn days(memories: &Memories<'_>, range: DayRange, most: usize) -> Result<Vec<Day>> {
    let mut by_day: Vec<(NaiveDate, Vec<Memory>)> = Vec::new();
    for doc in memories.around(range).into_iter().filter(|doc| doc.scope == Scope::Project) {
        let row = memories.corpus().row(doc);
        if range.starts_after(row.created()) {
            break;
        }
        if !row.is_current(memories.context.now) || row.is(Flag::Shared) || !range.holds(row.created()) {
            continue;
        }
        let (date, is_full) = (days::day_of(row.created()), by_day.len() == most);
        match by_day.last_mut().filter(|(last, _)| *last == date) {
            Some((_, stored)) => stored.push(memories.memory(doc)?),
            None if is_full => break,
            None => by_day.push((date, vec![memories.memory(doc)?])),
        }
    }
    Ok(by_day.into_iter().map(|(date, stored)| Day::of(date, stored.into_iter().rev())).collect())
}

impl Day {
    fn of(date: NaiveDate, stored: impl Iterator<Item = Memory>) -> Self {
        let (mut sessions, mut learned) = (Vec::<DaysSession>::new(), Vec::new());
        for memory in stored {
            if memory.state.kind != Kind::Exchange {
                let text = excerpt::to_word_end(memory.text(), TEXT_CHARS);
                learned.push(Learned { id: memory.id(), kind: memory.kind_in_words(), text });
                continue;
            }
            let content = &memory.content;
            let place =
                sessions.iter().position(|known| known.session_id == content.session).unwrap_or_else(|| {
                    sessions
                        .push(DaysSession { session_id: content.session.clone(), ..DaysSession::default() });
                    sessions.len() - 1
                });
            let session = &mut sessions[place];
            session.turns += 1;
            session.branch.clone_from(&content.branch);
            if session.request.is_none() && speech::is_real_request(content.prompt()) {
                session.request = Some(excerpt::to_word_end(content.prompt(), TEXT_CHARS));
            }
            session.edited.retain(|path| !content.edited.contains(path));
            session.edited.extend_from_slice(&content.edited);
        }
        Self { date, sessions, learned }
    }

    /// One for each session and each lesson, with the date, for the model.
    pub fn lines(&self) -> Vec<String> {
        let sessions = self.sessions.iter().map(|session| format!("{}: {session}", self.date));
        let learned =
            self.learned.iter().map(|it| format!("{}: [{}] ({}) {}", self.date, it.id, it.kind, it.text));
        sessions.chain(learned).collect()
    }
}

impl fmt::Display for DaysSession {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} ({}",
            self.request.as_deref().unwrap_or("Routine steps"),
            text::count(self.turns, "turn", "turns")
        )?;
        if let Some(branch) = &self.branch {
            write!(out, " on {branch}")?;
        }
        if !self.edited.is_empty() {
            let more = if self.edited.len() > NAMED_FILES { " and more" } else { "" };
            write!(out, "; edited {}{more}", self.edited[..self.edited.len().min(NAMED_FILES)].join(", "))?;
        }
        write!(out, ")")
    }
}

fn as_text<S: serde::Serializer>(date: &NaiveDate, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(date)
}

//! Listing, summarising and ending sessions.

pub mod digest;
mod ending;
pub mod handoff;
pub mod rewinds;
mod summary;
pub mod told;
pub mod turns;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::base::id::{HostId, SessionId};
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories, OpenSession};
use crate::memory::{Content, Entry, Kind, Memory, Source};
use crate::recall::speech;
use crate::store::{Project, then_global};
use crate::turn::record::{self, HistoryMessage};
pub use ending::{close, end, finish, promote};
pub use summary::{SessionSummary, summarise};

const TOPIC_CHARS: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    pub id: SessionId,
    /// Absent for a session that is known only from its memories.
    pub host: Option<HostId>,
    pub started_at: Timestamp,
    pub last_activity_at: Timestamp,
    pub topic: Option<String>,
    pub last_prompt: Option<String>,
    pub project_path: PathBuf,
    pub memory_count: usize,
    pub log_count: u64,
}

/// The sessions of some projects, by latest activity: those that hooks saw, and those that memories name.
pub fn list(context: &Context, projects: &[Project]) -> Result<Vec<Overview>> {
    let mut sessions = BTreeMap::new();
    for state in context.store.session_states()? {
        if !state.is_imported && projects.iter().any(|project| project.key == state.project) {
            let overview = Overview {
                id: state.id.clone(),
                host: Some(state.host),
                started_at: state.started_at,
                last_activity_at: state.last_activity_at,
                topic: state.topic,
                last_prompt: Some(state.left_off.prompt).filter(|prompt| !prompt.is_empty()),
                project_path: state.project_path,
                memory_count: 0,
                log_count: state.log_count,
            };
            sessions.insert(state.id, overview);
        }
    }
    for project in then_global(projects) {
        let records = context.store.log_of(project).file().read()?;
        let (mut with_text, mut counted) = (BTreeSet::new(), BTreeSet::new());
        for record in &records {
            let (memory, id, prompt) = match &record.body {
                Entry::Memory(content @ Content { session, memory, .. }) => {
                    with_text.insert(memory);
                    (memory, session.as_ref(), content.prompt())
                }
                Entry::Repeat { memory, session, rewound: false } if with_text.contains(memory) => {
                    (memory, Some(session), "")
                }
                _ => continue,
            };
            // A global memory counts for its session, but does not show which project that is in.
            let Some(id) = id.filter(|id| project.is_some() || sessions.contains_key(id)) else { continue };
            let overview = sessions.entry(id.clone()).or_insert_with(|| Overview {
                id: id.clone(),
                host: None,
                started_at: record.at,
                last_activity_at: record.at,
                topic: None,
                last_prompt: None,
                project_path: project.map(|project| project.info.path.clone()).unwrap_or_default(),
                memory_count: 0,
                log_count: 0,
            });
            overview.memory_count += usize::from(counted.insert((id, memory)));
            overview.started_at = overview.started_at.min(record.at);
            overview.last_activity_at = overview.last_activity_at.max(record.at);
            if overview.host.is_none() && !prompt.is_empty() && speech::is_real_request(prompt) {
                overview.last_prompt = Some(text::gist(prompt, 200));
            }
        }
    }
    for project in projects {
        for (uid, digest) in project.digests()? {
            let known =
                crate::digest::session_of(&uid).parse().ok().and_then(|id: SessionId| sessions.get_mut(&id));
            known.into_iter().for_each(|overview| overview.host = overview.host.or(Some(digest.flavor)));
        }
    }
    let mut sessions: Vec<Overview> = sessions.into_values().collect();
    sessions.sort_by_cached_key(|session| Reverse(recency(context, &session.id, session.last_activity_at)));
    Ok(sessions)
}

/// What sessions are ordered by. One that has met a clock which was ahead keeps that time, so its file is asked.
/// If that is ahead too, nothing has happened in it since the clock was set right.
fn recency(context: &Context, id: &SessionId, last_activity_at: Timestamp) -> (bool, Timestamp) {
    let at = match last_activity_at.is_ahead_of(context.now) {
        true => context.store.session(id).saved_at().unwrap_or(last_activity_at),
        false => last_activity_at,
    };
    (!at.is_ahead_of(context.now), at)
}

/// The session that an id, or a unique start of one in this project, names.
pub fn find(context: &Context, id: &str) -> Result<Option<SessionId>> {
    let whole: SessionId = id.parse()?;
    if context.store.session(&whole).exists() {
        return Ok(Some(whole));
    }
    let ids = list(context, &[context.project()?])?.into_iter().map(|session| session.id);
    let found: Vec<SessionId> = ids.filter(|known| known.as_str().starts_with(id)).collect();
    match &found[..] {
        _ if found.contains(&whole) => Ok(Some(whole)),
        [first, second, ..] => bail!("the session id {id:?} is ambiguous: it starts {first} and {second}"),
        _ => Ok(found.into_iter().next()),
    }
}

/// [`find`], for which an unknown session is an error.
pub fn resolve(context: &Context, id: &str) -> Result<SessionId> {
    find(context, id)?
        .ok_or_else(|| anyhow::anyhow!("no session has the id {id:?}; `afterwit session list` shows them"))
}

/// The last `limit` messages, oldest first. An unknown session has none.
pub fn history(context: &Context, id: &str, limit: usize) -> Result<Vec<HistoryMessage>> {
    let Some(id) = find(context, id)? else { return Ok(Vec::new()) };
    let folder = context.store.session(&id);
    let mut messages = Vec::new();
    if folder.state()?.is_some_and(|state| state.imported_events > 0) {
        messages = imported_history(context, &id)?;
    }
    messages.extend(record::history(&folder.turns().read()?));
    Ok(messages.split_off(messages.len().saturating_sub(limit)))
}

fn imported_history(context: &Context, id: &SessionId) -> Result<Vec<HistoryMessage>> {
    let (memories, mut exchanges) = (Memories::for_session(context, Some(id))?, Vec::new());
    for doc in memories.of_session(id.into()) {
        let memory = memories.memory(doc)?;
        let is_imported = memory.state.kind == Kind::Exchange && memory.content.source == Source::Import;
        let is_own = is_imported && memory.content.session.as_ref() == Some(id);
        if is_own && !memory.state.is_rewound && memory.state.replaced_by.is_none() {
            exchanges.push(memory);
        }
    }
    exchanges.sort_by_key(|exchange| exchange.state.created);
    let mut messages = Vec::new();
    for Memory { content, state, .. } in &exchanges {
        let message = |role, text: &str, doc_id| HistoryMessage {
            role,
            content: text.to_owned(),
            timestamp: state.created,
            doc_id,
            scored: doc_id.map(|_| false),
            outcome: None,
        };
        messages.extend([
            message("user", content.prompt(), None),
            message("assistant", content.answer(), Some(content.memory)),
        ]);
    }
    Ok(messages)
}

/// Returns the topic as it was stored.
pub fn set_topic(context: &Context, id: &SessionId, topic: &str) -> Result<String> {
    let topic = text::one_line(&redact(topic));
    ensure!(
        (1..=TOPIC_CHARS).contains(&text::length(&topic)),
        "a topic must have 1 to {TOPIC_CHARS} characters"
    );
    let mut session = match OpenSession::existing(context, id)? {
        Some(session) => session,
        None => OpenSession::enter(context, HostId::default(), id, None)?,
    };
    session.state.topic = Some(topic.clone());
    crate::briefing::counting::report(&mut session)?;
    session.commit()?;
    Ok(topic)
}

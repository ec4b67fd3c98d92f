//! The end of a session: the last verdicts, promotion of what proved useful, and the digest.
//!
//! Each step can be repeated, so whichever event comes next can finish what a host cut short.

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use super::digest::{self, Digested};
use super::rewinds;
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::briefing::counting;
use crate::context::{Context, Memories, OpenSession};
use crate::memory::{Entry, Outcome, Scope, Tier};
use crate::verdict;

const PROMOTED: usize = 3;
const PROMOTED_FROM_SALIENCE: f64 = 0.6;
const REPORTED: usize = 5;

#[derive(Debug, Serialize)]
pub struct Ended {
    pub success: bool,
    pub session_id: SessionId,
    /// The `working` memories that it stored or was shown.
    pub episodic_count: usize,
    pub promoted_count: usize,
    pub promoted_ids: Vec<MemoryId>,
    pub top_memories: Vec<TopMemory>,
}

#[derive(Debug, Serialize)]
pub struct TopMemory {
    pub id: MemoryId,
    pub content: String,
    pub salience: f64,
}

/// `session end`
pub fn end(context: &Context, id: &SessionId) -> Result<Ended> {
    let Some(mut session) = OpenSession::existing(context, id)? else {
        let memories = Memories::here(context)?;
        let (ended, promotions) = review(&memories, id)?;
        memories.write(promotions)?;
        return Ok(ended);
    };
    let ended = close(&mut session)?;
    session.commit()?;
    finish(context, id, None)?;
    Ok(ended)
}

/// Marks a session as ended. It can still be resumed.
pub fn close(session: &mut OpenSession<'_>) -> Result<Ended> {
    // Not before its last event, even if the clock went back, or it would count as resumed.
    session.state.ended_at = Some(session.context.now.max(session.state.last_activity_at));
    for turn in session.state.turns.close() {
        verdict::settle(session, &turn)?;
    }
    let reported = counting::report(session);
    session.errors.tolerate(reported);
    promote(session)
}

/// Raises the session's most salient `working` memories to `history`.
pub fn promote(session: &mut OpenSession<'_>) -> Result<Ended> {
    session.deliver()?;
    let memories = session.memories_by_id()?;
    let (ended, promotions) = review(&memories, &session.state.id)?;
    promotions.into_iter().for_each(|(scope, entry)| session.store(&memories, scope, entry));
    Ok(ended)
}

/// Does what is left to do for a session, giving up on the digest at `deadline`.
pub fn finish(context: &Context, id: &SessionId, deadline: Option<Instant>) -> Result<()> {
    let Some(mut session) =
        OpenSession::existing(context, id)?.filter(|session| session.state.is_unfinished())
    else {
        return Ok(());
    };
    let is_settled = session.state.has_ended() && session.state.outbox.is_empty();
    if !session.state.has_ended() {
        promote(&mut session)?;
    }
    session.deliver()?;
    let state = session.state.clone();
    if is_settled {
        drop(session)
    } else {
        session.commit()?
    }
    // Without the lock, since the session may be live and its transcript long.
    let Digested { is_complete, sightings } = digest::store_for_session(context, &state, deadline)?;
    let is_finished = is_complete && rewinds::settle(context, &state, deadline)?;
    let Some(mut session) = OpenSession::existing(context, id)? else { return Ok(()) };
    if is_finished {
        session.state.finished_at = Some(state.last_activity_at);
    }
    session.state.sighted.add(sightings);
    let reported = counting::report(&mut session);
    session.commit().and(reported)
}

fn review(memories: &Memories<'_>, id: &SessionId) -> Result<(Ended, Vec<(Scope, Entry)>)> {
    let context = memories.context;
    let mut working = Vec::new();
    for doc in memories.of_session(id.into()) {
        if !memories.corpus().row(doc).is_withdrawn(context.now)
            && memories.corpus().state(doc).is_some_and(|state| state.tier == Tier::Working)
        {
            let memory = memories.memory(doc)?;
            working.push((memory.state.salience(memory.importance(), context.now), memory));
        }
    }
    working.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.state.created.cmp(&a.1.state.created)));
    let top = working.iter().take(if context.config.scoring.promote_top { PROMOTED } else { 0 });
    let promoted: Vec<_> = top
        .filter(|(salience, memory)| {
            *salience >= PROMOTED_FROM_SALIENCE && memory.state.last_outcome != Some(Outcome::Failed)
        })
        .map(|(_, memory)| memory)
        .collect();
    let top_memories = working.iter().take(REPORTED).map(|(salience, memory)| TopMemory {
        id: memory.id(),
        content: text::head(memory.text(), 100).to_owned(),
        salience: *salience,
    });
    let ended = Ended {
        success: true,
        session_id: id.clone(),
        episodic_count: working.len(),
        promoted_count: promoted.len(),
        promoted_ids: promoted.iter().map(|memory| memory.id()).collect(),
        top_memories: top_memories.collect(),
    };
    Ok((
        ended,
        promoted.iter().map(|memory| (memory.scope, Entry::promoted_at_session_end(memory.id()))).collect(),
    ))
}

//! A session starts: show the briefing, or after compaction the handoff.

use anyhow::Result;
use chrono::TimeDelta;

use super::{Answer, Hook, note_interruption, save_and_reply};
use crate::briefing;
use crate::briefing::Extent;
use crate::context::{OpenSession, indexing};
use crate::host::payload::Start;
use crate::host::reply::Reply;
use crate::sessions::handoff;
use crate::turn::SessionState;
use crate::turn::record::Purpose;

/// A greeting repeated within this time comes from a hook that is registered twice.
const ECHO: TimeDelta = TimeDelta::seconds(3);

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, host, payload } = hook;
    let mut session = hook.session()?;
    session.follow_cwd()?;
    let others = other_sessions(&mut session)?;
    if others.iter().any(SessionState::is_unfinished) {
        indexing::request_with_sessions(context, &session.state.project);
    }

    let mut room = hook.room(context.config.budget.handoff);
    let (mut handoff, mut previous) = (None, None);
    if payload.source == Start::Compact {
        // Compaction can come in the middle of a turn, which stays open.
        let composed = handoff::compose(&mut session, &mut room);
        handoff = session.tolerate(composed).flatten();
    } else {
        let interrupted = session.state.turns.abandon();
        note_interruption(&mut session, interrupted);
        previous = others
            .iter()
            .filter(|other| !other.left_off.prompt.is_empty())
            .max_by_key(|other| other.last_activity_at);
    }
    // A resumed or forked conversation still holds the briefing that it began with.
    session.state.context.briefed |= payload.source == Start::Fork;
    let has_briefing = matches!(payload.source, Start::Resume | Start::Fork) && session.state.context.briefed;
    if has_briefing || !payload.greeting_reaches_model(host) {
        return save_and_reply(session, Reply::Silent);
    }
    let room = room.with_budget(context.config.budget.briefing);
    let briefing =
        session.memories().and_then(|memories| briefing::compose(&memories, Extent::Whole(previous), room));
    let briefing = session.tolerate(briefing);

    let greeting =
        format!("{:?}{handoff:?}{:?}", payload.source, briefing.as_ref().map(|briefing| &briefing.block));
    let hash = xxhash_rust::xxh3::xxh3_64(greeting.as_bytes()) as u32;
    let last = session.state.context.greeting.replace((hash, context.now));
    let is_echo = last.is_some_and(|(last, at)| last == hash && (context.now - at).abs() < ECHO);
    if is_echo && (handoff.is_some() || briefing.as_ref().is_some_and(|briefing| briefing.block.is_some())) {
        return Ok(Reply::Silent.into());
    }
    if payload.source == Start::Compact {
        session.state.context.compacted(context.now);
    }
    handoff.iter().for_each(|block| session.log_injection(Purpose::Handoff, block, &[], None));
    let briefing = briefing.and_then(|briefing| briefing.deliver(&mut session));
    save_and_reply(session, Reply::context([briefing, handoff]))
}

fn other_sessions(session: &mut OpenSession<'_>) -> Result<Vec<SessionState>> {
    let (store, own) = (&session.context.store, session.state.id.clone());
    let project = session.project()?;
    let states = project
        .info
        .recent_sessions
        .iter()
        .filter(|&id| *id != own)
        .filter_map(|id| store.session(id).state().ok()?);
    Ok(states.filter(|state| state.project == project.key).collect())
}

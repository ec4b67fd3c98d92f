//! A session starts: show the briefing, or after compaction the handoff.

use anyhow::Result;
use chrono::TimeDelta;

use super::{Answer, Hook, save_and_reply};
use crate::context::{OpenSession, indexing};
use crate::host::payload::Start;
use crate::host::reply::Reply;
use crate::inject::Moment;
use crate::repository;
use crate::sessions::turns;

/// A greeting repeated within this time comes from a hook that is registered twice.
const ECHO: TimeDelta = TimeDelta::seconds(3);

/// Upkeep finishes all the recent ones, so an older one was seen to at an earlier start, or will be within a day.
const CHECKED_SESSIONS: usize = 3;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, host, payload } = hook;
    let mut session = hook.session()?;
    session.follow_cwd()?;
    if is_another_unfinished(&mut session)? || repository::has_new_commits(&session) {
        indexing::request_with_sessions(context, &session.state.project);
    }

    let moment = if payload.source == Start::Compact {
        // Compaction can come in the middle of a turn, which stays open.
        session.state.context.compacted(context.now);
        Moment::Compacted
    } else {
        if !host.protocol().starts_late {
            let unanswered = session.state.turns.abandon();
            turns::lapse(&mut session, unanswered);
        }
        Moment::Start
    };
    // A resumed or forked conversation still holds the briefing that it began with.
    session.state.context.briefed |= payload.source == Start::Fork;
    let has_briefing = matches!(payload.source, Start::Resume | Start::Fork) && session.state.context.briefed;
    if has_briefing || !host.context_reaches_model(payload) {
        session.state.context.is_owed_briefing |= !has_briefing;
        return save_and_reply(session, Reply::Silent);
    }
    let answer = hook.inject(&mut session, moment);
    let hash = xxhash_rust::xxh3::xxh3_64(format!("{:?}", (payload.source, &answer.reply)).as_bytes()) as u32;
    let last = session.state.context.greeting.replace((hash, context.now));
    if answer.reply != Reply::Silent
        && last.is_some_and(|(last, at)| last == hash && (context.now - at).abs() < ECHO)
    {
        // Nothing is saved, so nothing counts twice.
        return Ok(Reply::Silent.into());
    }
    save_and_reply(session, answer)
}

fn is_another_unfinished(session: &mut OpenSession<'_>) -> Result<bool> {
    let (store, own) = (&session.context.store, session.state.id.clone());
    let project = session.project()?;
    let others = project.info.recent_sessions.iter().rev().filter(|&id| *id != own).take(CHECKED_SESSIONS);
    let mut states = others.filter_map(|id| store.session(id).state().ok()?);
    Ok(states.any(|state| state.project == project.key && state.is_unfinished()))
}

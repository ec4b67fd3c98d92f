//! The agent stops: store the exchange, and hold the stop once if a verdict is owed.

use anyhow::Result;

use super::{Answer, Hook, note_interruption, save_and_reply};
use crate::base::config::Mode;
use crate::base::id::MemoryId;
use crate::context::OpenSession;
use crate::host::reply::Reply;
use crate::memory::{Content, Scope, Source};
use crate::turn::record::{Exchange, Purpose, TurnRecord};
use crate::turn::{Finished, Outgoing, Prompt, Stop, exchange, request};
use crate::verdict;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, host, payload } = hook;
    if payload.agent_id.is_some() {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    match session.state.turns.stop(payload.host_turn(), payload.stop_hook_active) {
        Stop::Answers { prompt, queued } => {
            finish_turn(&mut session, prompt, queued, exchange::clean(payload.answer()))?
        }
        Stop::Interrupts(prompt) => {
            note_interruption(&mut session, Some(prompt));
            return save_and_reply(session, Reply::Silent);
        }
        Stop::Unprompted => return save_and_reply(session, Reply::Silent),
    }

    // With the log unwritable, the verdict that a hold asks for could not be stored either.
    let delivered = session.deliver();
    let may_hold = session.tolerate(delivered).is_some()
        && !session.is_troubled()
        && context.config.scoring.mode == Mode::Enforce;
    let is_owed = may_hold
        && !payload.stop_hook_active
        && session.state.turns.owes_verdict()
        && payload.is_attended(host);
    let reply = is_owed.then(|| session.state.turns.hold()).flatten().map_or(Reply::Silent, |turn| {
        let reason = request::hold(&turn.shown);
        session.log_injection(Purpose::Hold, &reason, &[], Some(&turn.turn));
        Reply::Hold(reason)
    });
    save_and_reply(session, reply)
}

fn finish_turn(
    session: &mut OpenSession<'_>,
    prompt: Prompt,
    queued: Option<String>,
    answer: String,
) -> Result<()> {
    let work = session.state.watch.end_turn(false);
    if let Some(next) = session.state.turns.prompts().next() {
        session.state.watch.begin_turn(&next.turn);
    }
    if answer.is_empty() && work.edited.is_empty() {
        return Ok(());
    }
    let Prompt { turn, text, shown, .. } = prompt;
    let content = exchange::content(&text, &answer, &work.edited, &session.state.id, Source::Hook);
    // A verdict on a recalled memory refers to the prompt that it was earned on, so that prompt must be kept.
    let is_memory = exchange::is_worth_remembering(&content) || !shown.is_empty();
    let doc_id = if is_memory {
        store(session, content)?
    } else {
        MemoryId::of(&session.state.project, &content.text)
    };

    session.state.left_off.update(&text, &answer, &work.edited);
    let exchange = Exchange {
        turn: turn.clone(),
        doc_id,
        prompt: text,
        queued,
        answer,
        shown: shown.clone(),
        edited: work.edited,
    };
    session.log_turn(TurnRecord::Exchange(exchange));
    let (at, project) = (session.context.now, session.state.project.clone());
    let worth_asking = is_memory || work.calls > 0;
    let finished =
        Finished { turn, at, project, doc_id, worth_asking, shown, observed: work.observed, scored: false };
    let mut unjudged = Vec::from_iter(session.state.turns.finish(finished));
    if session.context.config.scoring.mode == Mode::Observe {
        unjudged.extend(session.state.turns.close());
    }
    let settled = unjudged.iter().try_for_each(|turn| verdict::settle(session, turn));
    session.tolerate(settled);
    Ok(())
}

fn store(session: &mut OpenSession<'_>, content: Content) -> Result<MemoryId> {
    let memories = session.memories();
    let Some(memories) = session.tolerate(memories) else {
        // The log cannot be read now, so the exchange waits in the session for a time when it can be written.
        let memory = MemoryId::of(&session.project()?.info.id, &content.text);
        let (project, entry) = (
            Some(session.state.project.clone()),
            crate::memory::Entry::Memory(Content { memory, ..content }),
        );
        session.state.outbox.push(Outgoing { project, at: session.context.now, entry });
        return Ok(memory);
    };
    let (id, entry) = memories.stage(Scope::Project, content);
    entry.into_iter().for_each(|entry| session.store(&memories, Scope::Project, entry));
    Ok(id)
}

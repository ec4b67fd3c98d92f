//! The end of a turn: with an answer, or cut short.

use anyhow::Result;

use crate::base::config::Mode;
use crate::base::id::MemoryId;
use crate::context::OpenSession;
use crate::memory::{Content, Entry, Scope, Source};
use crate::turn::record::{Exchange, TurnRecord};
use crate::turn::{Finished, Outgoing, Prompt, exchange};
use crate::verdict;

pub fn finish(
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
    session.logs.add_turn(TurnRecord::Exchange(exchange));
    let (at, project) = (session.context.now, session.state.project.clone());
    let worth_asking = is_memory || work.calls > 0;
    let finished =
        Finished { turn, at, project, doc_id, worth_asking, shown, observed: work.observed, scored: false };
    let mut unjudged = Vec::from_iter(session.state.turns.finish(finished));
    if session.context.config.scoring.mode == Mode::Observe {
        unjudged.extend(session.state.turns.close());
    }
    let settled = unjudged.iter().try_for_each(|turn| verdict::settle(session, turn));
    session.errors.tolerate(settled);
    Ok(())
}

fn store(session: &mut OpenSession<'_>, content: Content) -> Result<MemoryId> {
    let memories = session.memories();
    let Some(memories) = session.errors.tolerate(memories) else {
        // The log cannot be read now, so the exchange waits in the session for a time when it can be written.
        let memory = MemoryId::of(&session.project()?.info.id, &content.text);
        let (project, entry) =
            (Some(session.state.project.clone()), Entry::Memory(Content { memory, ..content }));
        session.state.outbox.push(Outgoing { project, at: session.context.now, entry });
        return Ok(memory);
    };
    let (id, entry) = memories.stage(Scope::Project, content);
    entry.into_iter().for_each(|entry| session.store(&memories, Scope::Project, entry));
    Ok(id)
}

/// Closes a turn that never got its answer. It makes no memory, but a handoff needs its request, and
/// its evidence still tells on the memories that it was shown.
pub fn interrupt(session: &mut OpenSession<'_>, prompt: Option<Prompt>) {
    let Some(Prompt { turn, text, shown, .. }) = prompt else { return };
    let observed = session.state.watch.end_turn(true).observed;
    session.logs.add_turn(TurnRecord::Interrupted { turn: turn.clone(), prompt: text });
    let settled = verdict::settle_interrupted(session, turn, shown, observed);
    session.errors.tolerate(settled);
}

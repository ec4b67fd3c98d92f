//! A prompt arrives: open a turn, ask for a verdict on the last one, and recall what bears on it.

use anyhow::{Context as _, Result};

use super::{Answer, Hook, note_interruption, save_and_reply};
use crate::activity::event::Event;
use crate::base::block::Room;
use crate::base::config::Mode;
use crate::base::id::{Host, RecordId};
use crate::briefing::Extent;
use crate::context::OpenSession;
use crate::host::reply::Reply;
use crate::recall::gate::Cue;
use crate::sessions::handoff;
use crate::turn::record::Purpose;
use crate::turn::{Arrival, Finished, Prompt, exchange, request};
use crate::{briefing, host, search, verdict};

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, payload, .. } = hook;
    let message = payload.prompt.as_deref().context("the hook's payload has no `prompt`")?;
    if payload.agent_id.is_some() {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    let Some(text) = host::prompt::typed(hook.host, message).map(|typed| exchange::clean(&typed)) else {
        let interrupted = session.state.turns.machine_prompt(payload.host_turn());
        note_interruption(&mut session, interrupted);
        return save_and_reply(session, Reply::Silent);
    };

    let turn = RecordId::new(context.now);
    let prompt = Prompt::new(turn.clone(), text.clone(), payload.host_turn().map(str::to_owned));
    let asks_about = match session.state.turns.prompt(prompt, context.config.scoring.mode != Mode::Observe) {
        Arrival::Duplicate => return Ok(Reply::Silent.into()),
        Arrival::Queued => None,
        Arrival::Opened { interrupted, asks_about, unanswered } => {
            note_interruption(&mut session, interrupted);
            session.state.watch.begin_turn(&turn);
            let settled = unanswered.map_or(Ok(()), |turn| verdict::settle(&mut session, &turn));
            let joined = join_project(&mut session);
            session.tolerate(settled.and(joined));
            asks_about
        }
    };
    session.log_event(Event::prompt(&turn, &text));

    let handoff = handoff(hook, &mut session);
    let handoff = session.tolerate(handoff).flatten();
    let mut room = hook.room(context.config.budget.prompt);
    let request = asks_about.and_then(|turn| ask(&mut session, &turn, &mut room));
    let notes = notes(&mut session, &text, room);
    let [profile, recalled] = session.tolerate(notes).unwrap_or_default();
    save_and_reply(session, Reply::context([handoff, profile, request, recalled]))
}

/// Lists the session among its project's recent ones, which briefings and upkeep look at.
fn join_project(session: &mut OpenSession<'_>) -> Result<()> {
    session.follow_cwd()?;
    let (id, now) = (session.state.id.clone(), session.context.now);
    match session.project()? {
        project if project.info.recent_sessions.contains(&id) => Ok(()),
        project => project.update(|info| info.note_session(&id, now)),
    }
}

/// Gemini CLI starts no session after it compresses, so its next prompt carries the handoff.
fn handoff(hook: Hook<'_>, session: &mut OpenSession<'_>) -> Result<Option<String>> {
    if hook.host != Host::Gemini {
        return Ok(None);
    }
    let model = &mut session.state.context;
    if hook.payload.was_compressed(&mut model.searched_to) {
        model.compacted(hook.context.now);
    }
    if !model.is_freshly_compacted() {
        return Ok(None);
    }
    let block = handoff::compose(session, &mut hook.room(hook.context.config.budget.handoff))?;
    Ok(block.inspect(|block| session.log_injection(Purpose::Handoff, block, &[], None)))
}

fn ask(session: &mut OpenSession<'_>, turn: &Finished, room: &mut Room) -> Option<String> {
    let forms = [session.state.context.explained, true]
        .map(|is_brief| (is_brief, request::ask(&turn.shown, is_brief)));
    let Some((is_brief, request)) = forms.into_iter().find(|(_, request)| room.take(request)) else {
        // What was never asked must not hold a stop.
        session.state.turns.hold();
        return None;
    };
    session.state.context.explained |= !is_brief;
    session.log_injection(Purpose::Request, &request, &[], Some(&turn.turn));
    Some(request)
}

/// The profile, if the session has not had it, and the recalled memories.
fn notes(session: &mut OpenSession<'_>, prompt: &str, mut room: Room) -> Result<[Option<String>; 2]> {
    let cue = Cue::of(prompt);
    if session.state.context.briefed && cue == Cue::Nothing {
        return Ok([None, None]);
    }
    let memories = session.memories()?;
    let mut profile = None;
    if !session.state.context.briefed {
        let briefing = briefing::compose(&memories, Extent::Profile, room)?;
        room = briefing.room_left;
        profile = briefing.deliver(session);
    }
    Ok([profile, search::for_prompt(session, &memories, prompt, cue, room)?])
}

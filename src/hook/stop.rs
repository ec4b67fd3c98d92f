//! The agent stops: store the exchange, and hold the stop once if a verdict is owed.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::base::config::Mode;
use crate::base::id::RecordId;
use crate::briefing::counting;
use crate::host::prompt;
use crate::host::reply::Reply;
use crate::inject::{Moment, inject};
use crate::sessions::turns;
use crate::turn::{Prompt, Stop, StopEvent, exchange};

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, host, payload } = hook;
    if payload.agent_id.is_some() {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    let typed = |message| prompt::typed(host, message).map(|it| exchange::clean(&it)).unwrap_or_default();
    let named = match payload.prompt.as_deref() {
        Some(message) if !message.is_empty() && host.protocol().names_prompt_at_stop => Some(typed(message)),
        _ => None,
    };
    // They are looked for in the transcript, and only an open turn can take them.
    let is_open = session.state.turns.prompts().next().is_some();
    let unannounced = if is_open { host.unannounced_prompts(payload) } else { Vec::new() };
    for text in unannounced.iter().filter_map(|it| prompt::typed(host, it)) {
        session.state.turns.extend(Prompt::new(RecordId::new(context.now), exchange::clean(&text), None));
    }
    let stop = session.state.turns.stop(StopEvent {
        host_turn: payload.host_turn(),
        continued: payload.stop_hook_active,
        prompt: named.as_deref(),
        answer: payload.answer(),
    });
    let background = &mut session.state.turns.background;
    background.note_running(&payload.background_tasks(), !matches!(stop, Stop::Drops(_) | Stop::Unprompted));
    if let Some(prompts) = payload.scheduled_prompts() {
        background.note_scheduled(&prompts);
    }

    let is_first_answer = matches!(stop, Stop::Answers { .. });
    match stop {
        Stop::Answers { prompt, queued } => {
            turns::finish(&mut session, prompt, queued, exchange::clean(payload.answer()))?
        }
        Stop::Revises { turn, answer } => turns::revise(&mut session, turn, exchange::clean(answer))?,
        Stop::FollowsHold(turn) => turns::follow_hold(&mut session, turn, exchange::clean(payload.answer()))?,
        Stop::Drops(prompt) => _ = turns::cut_short(&mut session, Some(prompt), None),
        Stop::Unprompted => {}
    }
    let reported = counting::report(&mut session);
    session.errors.tolerate(reported);
    if !is_first_answer {
        return save_and_reply(session, Reply::Silent);
    }

    // With the log unwritable, the verdict that a hold asks for could not be stored either.
    let delivered = session.deliver();
    let may_hold = session.errors.tolerate(delivered).is_some()
        && session.errors.is_empty()
        && context.config.scoring.mode == Mode::Enforce;
    let mut reply = Reply::Silent;
    if may_hold
        && !payload.stop_hook_active
        && session.state.turns.owes_verdict()
        && host.may_hold()
        && host.may_ask(payload)
        && let Some(owed) = session.state.turns.hold()
        && let Some(reason) = inject(&mut session, host, payload, Moment::Stop { owed: &owed }).text
    {
        reply = Reply::Hold(reason);
    }
    save_and_reply(session, reply)
}

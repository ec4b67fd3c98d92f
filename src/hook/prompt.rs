//! A prompt arrives: open a turn, ask for a verdict on the last one, and recall what bears on it.

use anyhow::{Context as _, Result};

use super::{Answer, Hook, save_and_reply};
use crate::activity::event::SessionEvent;
use crate::base::config::Mode;
use crate::base::id::RecordId;
use crate::context::OpenSession;
use crate::digest::entry::Sequel;
use crate::host::reply::Reply;
use crate::inject::Moment;
use crate::recall::speech;
use crate::sessions::turns::{self, CutShort};
use crate::turn::{Arrival, ModelContext, Prompt, exchange};
use crate::{host, verdict};

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, payload, .. } = hook;
    let message = payload.prompt.as_deref().context("the hook's payload has no `prompt`")?;
    if payload.agent_id.is_some() {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    let is_feedback = hook.host.is_feedback(payload);
    let is_automatic = is_feedback || session.state.turns.background.is_scheduled(message);
    let is_mid_turn = session.state.turns.prompts().next().is_some() && hook.host.is_mid_turn(payload);
    let Some(typed) = host::prompt::typed(hook.host, message).filter(|_| !is_automatic) else {
        if is_mid_turn {
            return Ok(Reply::Silent.into());
        }
        let state = &mut session.state.turns;
        let resumes = match hook.host.sequel(message) {
            Some(Sequel::Report { task, .. }) => state.background.owns(task.as_deref()),
            _ => is_feedback,
        };
        let dropped = state.machine_prompt(payload.host_turn(), resumes);
        turns::cut_short(&mut session, dropped, None);
        return save_and_reply(session, Reply::Silent);
    };
    let text = exchange::clean(&typed);
    if !hook.host.names_turns() && session.state.turns.prompts().any(|open| open.text == text) {
        // The event came twice, or the prompt was sent again after an error. Either way the turn goes on.
        return Ok(Reply::Silent.into());
    }

    let turn = RecordId::new(context.now);
    let prompt = Prompt::new(turn.clone(), text.clone(), payload.host_turn().map(str::to_owned));
    let mode = context.config.scoring.mode;
    let may_ask = mode != Mode::Observe && hook.host.may_ask(payload);
    let is_worth_asking = mode != Mode::Selective
        || session.state.turns.last().is_some_and(|last| verdict::can_teach(last, &text));
    let mut asks_for_lesson = false;
    let turns = &mut session.state.turns;
    let arrival =
        if is_mid_turn { turns.extend(prompt) } else { turns.prompt(prompt, may_ask && is_worth_asking) };
    let asks_about = match arrival {
        Arrival::Duplicate => return Ok(Reply::Silent.into()),
        Arrival::Queued => None,
        Arrival::Opened { dropped, asks_about, unanswered } => {
            let ending = turns::cut_short(&mut session, dropped, Some(&text));
            let was_stopped = ending != CutShort::NotByUser;
            asks_for_lesson = may_ask && was_stopped && verdict::may_give_a_reason(&text, mode);
            session.state.watch.begin_turn(&turn);
            if ending == CutShort::Stopped {
                session.state.watch.note_objection();
            }
            let settled = unanswered.map_or(Ok(()), |turn| verdict::settle(&mut session, &turn));
            let joined = session.join_project();
            session.errors.tolerate(settled.and(joined));
            asks_about
        }
    };
    session.logs.add_event(SessionEvent::prompt(&turn, &text));
    session.state.sighted.add_prompt(&text);
    session.state.requests += u32::from(speech::says_something(&text));

    let follows_compaction = follows_compaction(hook, &mut session);
    let model = &mut session.state.context;
    if hook.host.starts_afresh(payload) {
        *model = ModelContext::default();
    }
    let has_had_no_start = !model.briefed && !hook.host.protocol().starts_on_resume;
    let stands_for_start = follows_compaction || model.is_owed_briefing || has_had_no_start;
    let asks_about = asks_about.as_ref();
    let moment =
        Moment::Prompt { text: &text, asks_about, asks_for_lesson, follows_compaction, stands_for_start };
    let answer = hook.inject(&mut session, moment);
    save_and_reply(session, answer)
}

/// A host that starts no session after it compacts leaves the handoff to its next prompt.
fn follows_compaction(hook: Hook<'_>, session: &mut OpenSession<'_>) -> bool {
    if hook.host.protocol().restarts_after_compaction {
        return false;
    }
    let model = &mut session.state.context;
    if hook.host.compacted_silently(hook.payload, &mut model.searched_to) {
        model.compacted(hook.context.now);
    }
    model.is_freshly_compacted()
}

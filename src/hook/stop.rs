//! The agent stops: store the exchange, and hold the stop once if a verdict is owed.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::base::config::Mode;
use crate::host::reply::Reply;
use crate::inject::{Moment, inject};
use crate::sessions::turns;
use crate::turn::{Stop, exchange};

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Hook { context, host, payload } = hook;
    if payload.agent_id.is_some() {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    match session.state.turns.stop(payload.host_turn(), payload.stop_hook_active) {
        Stop::Answers { prompt, queued } => {
            turns::finish(&mut session, prompt, queued, exchange::clean(payload.answer()))?
        }
        Stop::Interrupts(prompt) => {
            turns::interrupt(&mut session, Some(prompt));
            return save_and_reply(session, Reply::Silent);
        }
        Stop::Unprompted => return save_and_reply(session, Reply::Silent),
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
        && host.is_attended(payload)
        && let Some(owed) = session.state.turns.hold()
        && let Some(reason) = inject(&mut session, host, Moment::Stop { owed: &owed })
    {
        reply = Reply::Hold(reason);
    }
    save_and_reply(session, reply)
}

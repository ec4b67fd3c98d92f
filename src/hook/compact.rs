//! The host is about to compact: save a handoff, and never refuse.
//!
//! It prints nothing. Claude Code would pass the text to its summariser and echo it into the conversation,
//! where it would be paid for on every request, to ask for facts that the handoff gives exactly.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::base::id::Host;
use crate::host::reply::Reply;
use crate::sessions;
use crate::sessions::handoff;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let is_gemini = hook.host == Host::Gemini;
    // Gemini CLI sends `auto` before every request, whether or not it compresses anything.
    if is_gemini && hook.payload.trigger.as_deref() != Some("manual") {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    let saved = handoff::save(&mut session);
    session.errors.tolerate(saved);
    let promoted = sessions::promote(&mut session);
    session.errors.tolerate(promoted);
    // It sends nothing afterwards either, so its next prompt has to do what `session-start` does for the others.
    if is_gemini {
        session.state.context.compacted(hook.context.now);
    }
    save_and_reply(session, Reply::Silent)
}

//! The host is about to compact: save a handoff, and never refuse.
//!
//! It prints nothing. Claude Code would pass the text to its summariser and echo it into the conversation,
//! where it would be paid for on every request, to ask for facts that the handoff gives exactly.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::briefing::counting;
use crate::host::reply::Reply;
use crate::sessions;
use crate::sessions::handoff;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    if !hook.host.will_compact(hook.payload) {
        return Ok(Reply::Silent.into());
    }
    let mut session = hook.session()?;
    let saved = handoff::save(&mut session);
    session.errors.tolerate(saved);
    let reported = counting::report(&mut session);
    session.errors.tolerate(reported);
    let promoted = sessions::promote(&mut session);
    session.errors.tolerate(promoted);
    // With no event afterwards, the next call or prompt has to do what `session-start` would.
    if !hook.host.protocol().restarts_after_compaction {
        session.state.context.compacted(hook.context.now);
    }
    save_and_reply(session, Reply::Silent)
}

//! A session ends: promote what proved useful and write the digest, within the host's short budget.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::context::indexing;
use crate::host::reply::Reply;
use crate::sessions::turns;
use crate::{repository, sessions};

/// Codex CLI allows a second, and Claude Code a second and a half.
const DIGEST_TIME: Duration = Duration::from_millis(400);

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let (context, id) = (hook.context, &hook.payload.session_id);
    let deadline = Instant::now() + DIGEST_TIME;
    let mut session = hook.session()?;
    let unanswered = session.state.turns.abandon();
    turns::lapse(&mut session, unanswered);
    let closed = sessions::close(&mut session);
    session.errors.tolerate(closed);
    let project = session.state.project.clone();
    let has_moved = repository::is_due(&mut session);
    let answer = save_and_reply(session, Reply::Silent)?;

    let finished = sessions::finish(context, id, Some(deadline));
    if context.store.session(id).state()?.is_some_and(|state| state.is_unfinished()) {
        let listed = context
            .store
            .project(&project)?
            .map(|mut project| project.update(|info| info.note_session(id, context.now)));
        indexing::request_with_sessions(context, &project);
        listed.transpose()?;
    } else if has_moved {
        indexing::request_with_sessions(context, &project);
    }
    Ok(Answer { trouble: answer.trouble.or(finished.err()), ..answer })
}

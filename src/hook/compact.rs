//! The host is about to compact: save a handoff, and never refuse.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::host::reply::Reply;
use crate::ops::sessions;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let mut session = hook.session()?;
    let promoted = sessions::promote(&mut session);
    session.tolerate(promoted);
    save_and_reply(session, Reply::Silent)
}

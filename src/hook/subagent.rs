//! A subagent starts: give it the rules and the card.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::host::reply::Reply;
use crate::inject::Moment;

pub fn handle(hook: Hook<'_>) -> Result<Answer> {
    let Some(agent) = hook.payload.agent_id.as_deref() else { return Ok(Reply::Silent.into()) };
    let mut session = hook.session()?;
    let answer = hook.inject(&mut session, Moment::Subagent { agent });
    save_and_reply(session, answer)
}

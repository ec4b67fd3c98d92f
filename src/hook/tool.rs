//! A tool runs.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::activity::call::Action;
use crate::host::reply::Reply;

pub fn before(hook: Hook<'_>) -> Result<Answer> {
    let payload: serde_json::Value = crate::base::json::from_slice(&hook.payload.raw)?;
    let action =
        crate::host::tool::action(payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
    Ok(if action == Action::Afterwit { Reply::SupplySession } else { Reply::Silent }.into())
}

pub fn after(hook: Hook<'_>) -> Result<Answer> {
    let mut session = hook.session()?;
    if hook.payload.agent_id.is_none() {
        session.state.turns.tool_ran(hook.payload.host_turn());
    }
    save_and_reply(session, Reply::Silent)
}

//! A tool runs. Whatever the payload lacks, the call goes on.

use anyhow::Result;

use super::{Answer, Hook, save_and_reply};
use crate::activity::call::Action;
use crate::activity::seen::ObservedCall;
use crate::base::id::RecordId;
use crate::host::reply::Reply;
use crate::inject::{Moment, inject};
use crate::watch;

pub fn before(hook: Hook<'_>) -> Result<Answer> {
    let payload = hook.payload;
    match payload.call() {
        Some(call) if call.action == Action::Afterwit => Ok(Reply::SupplySession.into()),
        Some(call) if matches!(call.action, Action::Delegate { .. } | Action::Skill { .. }) => {
            let mut session = hook.session()?;
            let seen = ObservedCall::new(
                &call,
                &payload.result(&call.action),
                payload.change(),
                watch::place(&session),
            );
            watch::call_started(&mut session, &seen);
            let mut reply = Reply::Silent;
            if matches!(call.action, Action::Delegate { .. }) && !hook.host.protocol().announces_subagents {
                // The call stands for its subagent, so a hook that is registered twice briefs it once.
                let unique = RecordId::new(hook.context.now);
                let moment = Moment::Subagent { agent: seen.id.as_deref().unwrap_or(unique.as_str()) };
                reply = inject(&mut session, hook.host, payload, moment).text.map_or(reply, Reply::Task);
            }
            save_and_reply(session, reply)
        }
        _ => Ok(Reply::Silent.into()),
    }
}

pub fn after(hook: Hook<'_>) -> Result<Answer> {
    let payload = hook.payload;
    let mut session = hook.session()?;
    if payload.agent_id.is_none() {
        session.state.turns.tool_ran(payload.host_turn());
    }
    let Some(call) = payload.call().filter(|call| call.action != Action::Question) else {
        return save_and_reply(session, Reply::Silent);
    };
    let result = payload.whole_result(&call, hook.host);
    let seen = ObservedCall::new(&call, &result, payload.change(), watch::place(&session));
    if let (Some(task), None) = (&seen.started_agent, &seen.agent) {
        session.state.turns.task_started(task, payload.host_turn());
    }
    let finished = watch::call_finished(&mut session, &seen);
    let Some(call) = finished.filter(|_| hook.host.context_reaches_model(payload)) else {
        return save_and_reply(session, Reply::Silent);
    };
    let mut answer = hook.inject(&mut session, Moment::Call { seen: &seen, call: &call });
    // A long turn may be compacted well before the next prompt.
    let is_owed_handoff =
        !hook.host.protocol().restarts_after_compaction && session.state.context.is_freshly_compacted();
    if is_owed_handoff && seen.agent.is_none() && answer.reply == Reply::Silent {
        answer = hook.inject(&mut session, Moment::Compacted);
    }
    save_and_reply(session, answer)
}

//! One file to a hook event, each in the same shape: lock, read, decide, write, reply.
//!
//! A hook that fails prints nothing for the host to act on, so it can neither block a prompt nor hold a stop.

mod compact;
mod driver;
mod prompt;
mod session_end;
mod session_start;
mod stop;
mod subagent;
mod tool;

use anyhow::Result;

use crate::activity::call::Action;
use crate::context::capture::STORING_TOOLS;
use crate::context::{Context, OpenSession};
use crate::host::Host;
use crate::host::environment;
use crate::host::payload::Payload;
use crate::host::reply::{HookEvent, Reply};
use crate::inject::{self, Injection, Moment};
pub use driver::run;

/// One event from one host.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub context: &'a Context,
    pub host: &'static dyn Host,
    pub payload: &'a Payload,
}

pub struct Answer {
    pub reply: Reply,
    /// A line for the person.
    pub notice: Option<String>,
    /// A failure that the event got past, of which the person should hear.
    pub trouble: Option<anyhow::Error>,
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self { reply, notice: None, trouble: None }
    }
}

impl<'a> Hook<'a> {
    pub fn handle(self, event: HookEvent) -> Result<Answer> {
        let is_in_window = self.payload.workspace_roots.iter().any(|root| self.context.is_excluded(root));
        if self.context.is_agent_excluded()? || is_in_window {
            if let Some(mut session) = OpenSession::existing(self.context, &self.payload.session_id)?
                && !session.state.was_excluded
            {
                (session.state.was_excluded, session.state.transcript) = (true, None);
                session.commit()?;
            }
            // The MCP server refuses by itself, unless it was started elsewhere.
            let has_strayed = is_in_window
                || environment::starting_folder().is_some_and(|start| !self.context.is_excluded(&start));
            return Ok(if has_strayed { when_left_out(event, self.payload) } else { Reply::Silent }.into());
        }
        match event {
            HookEvent::SessionStart => session_start::handle(self),
            HookEvent::Prompt => prompt::handle(self),
            HookEvent::PreToolUse => tool::before(self),
            HookEvent::PostToolUse => tool::after(self),
            HookEvent::SubagentStart => subagent::handle(self),
            HookEvent::Stop => stop::handle(self),
            HookEvent::Compact => compact::handle(self),
            HookEvent::SessionEnd => session_end::handle(self),
        }
    }

    fn session(self) -> Result<OpenSession<'a>> {
        // A subagent's events may name its own transcript.
        let transcript = self.payload.transcript().filter(|_| self.payload.agent_id.is_none());
        OpenSession::enter(self.context, self.host.id(), &self.payload.session_id, transcript)
    }

    /// The reply that tells the model whatever there is to tell it now.
    fn inject(self, session: &mut OpenSession<'_>, moment: Moment<'_>) -> Answer {
        let Injection { text, notice } = inject::inject(session, self.host, self.payload, moment);
        let otherwise = if notice.is_some() { Reply::Empty } else { Reply::Silent };
        Answer { reply: text.map_or(otherwise, Reply::Context), notice, trouble: None }
    }
}

/// The reply in a session that only the hooks know to be left out: a call that would store something is refused.
fn when_left_out(event: HookEvent, payload: &Payload) -> Reply {
    if event != HookEvent::PreToolUse {
        return Reply::Silent;
    }
    let Some(call) = payload.call() else {
        return Reply::Silent;
    };
    if call.action == Action::Afterwit && STORING_TOOLS.iter().any(|name| call.tool.ends_with(name)) {
        Reply::Hold("Nothing was stored: afterwit keeps no record of this work.".to_owned())
    } else {
        Reply::Silent
    }
}

/// Gives a reply only once the state that justifies it is saved.
fn save_and_reply(session: OpenSession<'_>, answer: impl Into<Answer>) -> Result<Answer> {
    Ok(Answer { trouble: session.save()?, ..answer.into() })
}

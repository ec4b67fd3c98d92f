//! A hook as a process: stdin to stdout, with its failures told once and kept for `doctor`.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::{Answer, Hook};
use crate::base::limits::PATH_BYTES;
use crate::base::time::Timestamp;
use crate::context::{Caller, Context, capture};
use crate::host::payload::{self, Payload};
use crate::host::reply::{HookEvent, Reply};
use crate::host::{self, Host};
use crate::store::{Store, health};

/// How long one hook waits for locks that do not change hands. A holder normally needs under a millisecond.
fn patience(event: HookEvent) -> Duration {
    Duration::from_millis(match event {
        // Hosts give it as little as a second.
        HookEvent::SessionEnd => 200,
        // The answer is on the screen already, and this may be the session's last chance to store it.
        HookEvent::Stop => 2_500,
        _ => 1_000,
    })
}

/// `Err` makes the host show the person a line. `Ok(Some(_))` is trouble that they have heard of already.
pub fn run(event: HookEvent, registered: &'static dyn Host) -> Result<Option<anyhow::Error>> {
    // Read first, or the host would see a broken pipe.
    let input = payload::read_first_object(io::stdin().lock());
    let caller = host::caller(registered, input.as_deref().unwrap_or_default());
    let Some(host) = caller else { return Ok(None) };
    let is_before_call = event == HookEvent::PreToolUse;
    let consent = host.consent().filter(|_| is_before_call);
    let response = if capture::is_disabled() { Ok(Response::default()) } else { respond(event, host, input) };
    let Response { text, trouble } = match response {
        // The failure would refuse the call.
        Err(error) if consent.is_some() || is_before_call && host.settings().refuses_on_failure => {
            Response { text: None, trouble: Some(error) }
        }
        response => response?,
    };
    if let Some(text) = text.or(consent.map(|reply| reply.to_string())) {
        io::stdout().write_all((text + "\n").as_bytes())?;
    }
    Ok(trouble)
}

#[derive(Default)]
struct Response {
    text: Option<String>,
    trouble: Option<anyhow::Error>,
}

fn respond(event: HookEvent, host: &'static dyn Host, input: Result<Vec<u8>>) -> Result<Response> {
    let (store, now) = (Store::locate()?, Timestamp::now());
    let read = input
        .and_then(|raw| host.read_payload(event, raw))
        .inspect_err(|error| _ = store.note_trouble(event.command(), "", error, now))?;
    let Some((event, payload)) = read else { return Ok(Response::default()) };
    if host.is_ephemeral(&payload) {
        let text = super::when_left_out(event, &payload).render(host, event, &payload, None);
        return Ok(Response { text, trouble: None });
    }
    let answer = answer(event, host, &payload, store.clone().with_patience(patience(event)), now);
    let Answer { reply, notice, trouble } =
        answer.unwrap_or_else(|error| Answer { trouble: Some(error), ..Reply::Silent.into() });
    // With the store in trouble, the verdict that a hold asks for might not be stored either.
    let reply = if trouble.is_some() && matches!(reply, Reply::Hold(_)) { Reply::Silent } else { reply };

    // Dated after this event's own writes, which `doctor` would otherwise take for a recovery.
    let note =
        |error| store.note_trouble(event.command(), payload.session_id.as_str(), error, Timestamp::now());
    let is_news = trouble.as_ref().is_some_and(note);
    let complaint = trouble.as_ref().filter(|_| is_news).map(health::describe);
    let lines: Vec<String> =
        notice.into_iter().chain(complaint).map(|line| format!("afterwit: {line}")).collect();
    let notice = (!lines.is_empty()).then(|| lines.join("\n"));
    match (reply.render(host, event, &payload, notice.as_deref()), trouble) {
        (None, Some(error)) if is_news => Err(error),
        (text, trouble) => Ok(Response { text, trouble }),
    }
}

fn answer(
    event: HookEvent,
    host: &'static dyn Host,
    payload: &Payload,
    store: Store,
    now: Timestamp,
) -> Result<Answer> {
    let config = store.config().context(capture::PAUSED)?;
    let cwd = match payload.cwd.clone().filter(|cwd| cwd.is_absolute()) {
        Some(cwd) => cwd,
        None => std::env::current_dir().context("could not read the current directory")?,
    };
    ensure!(cwd.as_os_str().len() <= PATH_BYTES, "`cwd` is longer than the limit of {PATH_BYTES} bytes");
    let is_too_long = payload.workspace_roots.iter().any(|root| root.as_os_str().len() > PATH_BYTES);
    ensure!(!is_too_long, "a workspace's path is longer than the limit of {PATH_BYTES} bytes");
    let context = Context { store, config, now, cwd, caller: Caller::Hook };
    Hook { context: &context, host, payload }.handle(event)
}

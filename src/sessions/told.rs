//! What a session was told at each of its prompts, and why.

use anyhow::Result;
use serde::Serialize;

use crate::activity::event::SessionEvent;
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::briefing::counting;
use crate::card::CardLine;
use crate::context::{Context, Memories};
use crate::memory::Status;
use crate::turn::record::{Purpose, TurnRecord};

const TEXT_CHARS: usize = 300;

/// A prompt with the calls that followed it, or a start.
#[derive(Debug, Serialize)]
pub struct Telling {
    pub at: Timestamp,
    /// `None` for a start, and after a compaction.
    pub turn: Option<RecordId>,
    /// The start of the prompt.
    pub prompt: Option<String>,
    pub items: Vec<Told>,
}

#[derive(Debug, Serialize)]
pub struct Told {
    pub reason: String,
    /// The reason in words.
    pub because: &'static str,
    /// Of a memory, or of a line of the card.
    pub id: Option<MemoryId>,
    /// The start of its text as it is now. `None` if it is no longer stored.
    pub text: Option<String>,
    /// The command that keeps it from being shown again, unless that has been done.
    pub command: Option<String>,
}

/// This project's session with the latest activity.
pub fn latest_session(context: &Context) -> Result<Option<SessionId>> {
    let project = context.project()?.key;
    let states = context
        .store
        .session_states()?
        .into_iter()
        .filter(|state| state.project == project && !state.is_imported);
    Ok(states
        .max_by_key(|state| super::recency(context, &state.id, state.last_activity_at))
        .map(|state| state.id))
}

/// Oldest first. Every prompt is listed, also one that was given nothing.
pub fn of(memories: &Memories<'_>, id: &SessionId) -> Result<Vec<Telling>> {
    let (folder, mut tellings) = (memories.context.store.session(id), Vec::new());
    for record in folder.events().read()? {
        if let SessionEvent::Prompt { turn, summary } = record.body {
            tellings.push(Telling {
                at: record.at,
                turn: Some(turn),
                prompt: Some(summary),
                items: Vec::new(),
            });
        }
    }
    let (card, mut starts) = (counting::counts(memories)?.card, Vec::<Telling>::new());
    for record in folder.turns().read()? {
        let TurnRecord::Injected(injected) = record.body else { continue };
        let mut reasons = Vec::from_iter(injected.reasons);
        // The first release logged no reasons.
        if reasons.is_empty() {
            reasons.push((injected.purpose.name().to_owned(), injected.memories));
        }
        let mut items = Vec::new();
        for (reason, ids) in reasons {
            let ids: Vec<_> = if ids.is_empty() { vec![None] } else { ids.into_iter().map(Some).collect() };
            for id in ids {
                items.push(told(memories, &card, &reason, id)?);
            }
        }
        let is_briefing = matches!(
            injected.purpose,
            Purpose::Rules | Purpose::Shared | Purpose::Briefing | Purpose::Handoff
        );
        match tellings.iter_mut().rfind(|prompt| prompt.at <= record.at) {
            Some(prompt) if prompt.at == record.at || !is_briefing => prompt.items.extend(items),
            _ => match starts.last_mut().filter(|start| start.at == record.at) {
                Some(start) => start.items.extend(items),
                None => starts.push(Telling { at: record.at, turn: None, prompt: None, items }),
            },
        }
    }
    tellings.extend(starts);
    tellings.sort_by_key(|telling| telling.at);
    Ok(tellings)
}

fn told(memories: &Memories<'_>, card: &[CardLine], reason: &str, id: Option<MemoryId>) -> Result<Told> {
    let (mut text, mut command) = (None, None);
    if let Some(doc) = id.and_then(|id| memories.corpus().find(id)) {
        let memory = memories.memory(doc)?;
        let is_hidden =
            matches!(memory.state.status(memories.context.now), Status::Retired | Status::Replaced);
        text = Some(text::gist(&memory.one_line(), TEXT_CHARS));
        command = (!is_hidden).then(|| format!("afterwit retire {}", memory.id()));
    } else if let Some(line) = card.iter().find(|line| Some(line.id) == id) {
        (text, command) = (Some(line.to_string()), Some(format!("afterwit forget {}", line.id)));
    }
    Ok(Told { reason: reason.to_owned(), because: in_words(reason), id, text, command })
}

fn in_words(reason: &str) -> &'static str {
    match reason {
        "rule" => "your rule",
        "rule_ended" => "that a rule has ended",
        "profile" => "part of your profile",
        "shared" => "shared in this repository",
        "pinned" => "pinned",
        "proven" => "proven by a verdict",
        "lint_rule" => "a lint rule that was broken here",
        "repeated_request" => "a request that you keep making",
        "missing_path" => "a path that keeps being guessed",
        "recurring_error" => "an error that recurs",
        "still_failing" => "the check that was still failing",
        "left_off" => "what the last session here was asked",
        "matches_prompt" | "recall" => "it matched the prompt",
        "corrected" => "how a matching discussion ended",
        "amended" => "a later session's word on a matching discussion",
        "same_branch" => "earlier work on this branch",
        "that_day" => "the work of the day that you asked about",
        "commit_of_file" => "a commit of the file that was edited",
        "shown_earlier" => "it matched again",
        "same_error" | "fix" => "it ended the same error before",
        "compacted" | "handoff" => "the handoff after compaction",
        "first_verdict_due" | "verdict_due" | "request" => "a request for a verdict",
        "verdict_missing" | "hold" => "a reminder to give a verdict",
        "interrupted" => "a request for a rule, after you stopped a turn",
        "briefing" => "part of the briefing",
        _ => "a note on drift from the work item",
    }
}

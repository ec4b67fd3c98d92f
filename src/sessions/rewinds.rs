//! Hiding what was stored of the turns that the user took back.
//!
//! Nothing is erased. Each step can be repeated, and so catches a takeaway that came after the last look.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;

use crate::activity::event::SessionEvent;
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories, OpenSession};
use crate::digest::requests::Requests;
use crate::host::transcript::rewinds::{self, TranscriptPart};
use crate::host::transcript::{Counted, Transcript, files};
use crate::memory::{Entry, FactKind, Kind, Scope, Source};
use crate::turn::SessionState;
use crate::turn::record::TurnRecord;

/// The most that a hook searches. A longer transcript is left to upkeep.
const HOOK_BYTES: u64 = 8 << 20;

/// Looks through a session's whole transcript. False if that has to wait until there is no `deadline`.
pub fn settle(context: &Context, state: &SessionState, deadline: Option<Instant>) -> Result<bool> {
    // A transcript that cannot be read is for the digest to report.
    let Some(Ok(main)) = state.transcript.as_deref().map(files::identify) else { return Ok(true) };
    let paths = rewinds::paths(&main);
    let bytes: u64 = paths.iter().map(|path| files::bytes(path)).sum();
    if deadline.is_some_and(|deadline| bytes > HOOK_BYTES || Instant::now() >= deadline) {
        return Ok(false);
    }
    let requests = requests(&rewinds::parts(main.host, paths, u64::MAX).unwrap_or_default());
    if requests.has_withdrawn()
        && let Some(mut session) = OpenSession::existing(context, &state.id)?
    {
        hide(&mut session, &requests)?;
        session.commit()?;
    }
    Ok(true)
}

/// The prompts of a conversation, or none if nothing in it was taken back.
pub fn requests(parts: &[TranscriptPart]) -> Requests {
    let (mut requests, mut counted) = (Requests::default(), Counted::default());
    if !rewinds::any(parts) {
        return requests;
    }
    for part in parts {
        // The newest file has no message until something is typed after the rewind.
        let _ = Transcript::of(part).read_on(&part.path, &mut counted, |entry| {
            requests.add(&entry);
            ControlFlow::Continue(())
        });
    }
    requests
}

/// Marks the session's withdrawn turns, and takes them out of recall and out of the next briefing.
pub fn hide(session: &mut OpenSession<'_>, requests: &Requests) -> Result<()> {
    if !requests.has_withdrawn() {
        return Ok(());
    }
    let logs = TurnLogs::read(session.context, &session.state.id, requests)?;
    let state = &mut session.state;
    state.rewound.extend(logs.withdrawn.iter().cloned());
    if !logs.withdrawn.is_empty() {
        let branch = std::mem::take(&mut state.left_off).branch;
        for record in &logs.turns {
            if let TurnRecord::Exchange(exchange) = &record.body
                && !state.rewound.contains(&exchange.turn)
            {
                state.left_off.update(&exchange.prompt, branch.clone());
            }
        }
        state.left_off.branch = branch;
    }
    session.deliver()?;
    let memories = session.memories_by_id()?;
    for entry in marks(&memories, &session.state.id, requests)? {
        session.store(&memories, Scope::Project, entry);
    }
    session.deliver()
}

/// The records that hide a session's withdrawn exchanges and what was learned from them, unless they are hidden.
pub fn marks(memories: &Memories<'_>, session: &SessionId, requests: &Requests) -> Result<Vec<Entry>> {
    if !requests.has_withdrawn() {
        return Ok(Vec::new());
    }
    let logs = TurnLogs::read(memories.context, session, requests)?;
    let mut stored = Vec::new();
    for doc in memories.of_session(session.into()).into_iter().filter(|doc| doc.scope == Scope::Project) {
        let content = memories.memory(doc)?.content;
        let (mut times, mut is_hidden) = (Vec::new(), false);
        for fact in memories.facts(Scope::Project, content.memory) {
            if fact.change.stored_by() == Some(session.into()) {
                times.push(fact.at);
                is_hidden = false;
            }
            is_hidden |= fact.change == FactKind::Rewound { session: session.into() };
        }
        if !times.is_empty() && !content.source.is_explicit() {
            stored.push((content, times, is_hidden));
        }
    }

    let mut exchanges: Vec<MemoryId> = Vec::new();
    for (content, times, _) in &stored {
        if content.kind == Kind::Exchange && times.iter().all(|&at| requests.withdrew(content, at)) {
            exchanges.push(content.memory);
        }
    }
    let mut marks = Vec::new();
    for (content, times, is_hidden) in stored {
        let is_withdrawn = match (content.kind, content.about) {
            (Kind::Exchange, _) => exchanges.contains(&content.memory),
            (_, Some(exchange)) if times.len() == 1 => exchanges.contains(&exchange),
            _ => times.iter().all(|&at| logs.is_from_withdrawn_turn(content.source, at)),
        };
        if is_withdrawn && !is_hidden {
            marks.push(Entry::Repeat { memory: content.memory, session: session.clone(), rewound: true });
        }
    }
    Ok(marks)
}

struct TurnLogs {
    turns: Vec<Record<TurnRecord>>,
    events: Vec<Record<SessionEvent>>,
    withdrawn: Vec<RecordId>,
}

impl TurnLogs {
    fn read(context: &Context, session: &SessionId, requests: &Requests) -> Result<Self> {
        let folder = context.store.session(session);
        let (turns, events) = (folder.turns().read()?, folder.events().read()?);
        Ok(Self { withdrawn: requests.withdrawn_turns(&events), turns, events })
    }

    /// A note that came with a verdict is from the turn that was judged, and anything else from the turn at hand.
    fn is_from_withdrawn_turn(&self, source: Source, at: Timestamp) -> bool {
        let judged = self.turns.iter().find_map(|record| match &record.body {
            TurnRecord::Verdict { turn, .. } if record.at == at && source != Source::Hook => Some(turn),
            _ => None,
        });
        let at_hand = self.events.iter().rev().find_map(|record| match &record.body {
            SessionEvent::Prompt { turn, .. } if record.at <= at => Some(turn),
            _ => None,
        });
        judged.or(at_hand).is_some_and(|turn| self.withdrawn.contains(turn))
    }
}

//! Saving a handoff before compaction, and showing it afterwards.
//!
//! Both gather it in the same way, so it does not matter if the host skips the first.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use crate::activity::call::Action;
use crate::activity::event::SessionEvent as Logged;
use crate::base::id::MemoryId;
use crate::compaction::handoff::{Handoff, HandoffBuilder};
use crate::context::{Memories, OpenSession};
use crate::digest::filter::TranscriptFilter;
use crate::digest::replay::Turn;
use crate::digest::requests::Requests;
use crate::host::transcript;
use crate::host::transcript::rewinds::{self, TranscriptPart};
use crate::host::transcript::{Counted, ForkedHistory, Transcript, TranscriptEntry, TranscriptEvent, files};
use crate::memory::Source;
use crate::turn::exchange;
use crate::turn::record::{Exchange, TurnRecord};

/// Of a longer transcript, only the first prompt and this much of the end are read: many contexts' worth.
const TAIL_BYTES: u64 = 16 << 20;

pub fn save(session: &mut OpenSession<'_>) -> Result<()> {
    let handoff = gather(session)?;
    session.folder.save_handoff(&session.lock, &handoff)
}

/// The last handoff, then the transcript, then the session's logs. Any one of them is enough.
pub fn gather(session: &mut OpenSession<'_>) -> Result<Handoff> {
    let parts = session.state.transcript.as_deref().and_then(|path| parts_of(path).ok()).unwrap_or_default();
    let has_rewound = rewinds::any(&parts) || !session.state.rewound.is_empty();
    let mut handoff = Handoff::default();
    if has_rewound {
        let mut requests = Requests::default();
        read_ends(&parts, |entry| requests.add(&entry));
        let hidden = super::rewinds::hide(session, &requests);
        session.errors.tolerate(hidden);
    } else if let Some(saved) = session.folder.handoff(&session.lock)? {
        // It does not say which turn each item is from, so it is of no use after a rewind.
        handoff = saved;
    }
    let (turns, events) = (session.folder.turns().read()?, session.folder.events().read()?);
    let memories = session.memories().ok();
    let state = &session.state;

    let saved_failure = handoff.failing.take();
    let logged_from = events.get(state.imported_events).map(|record| record.at);
    let eraser = memories.as_ref().map(Memories::eraser).transpose()?.unwrap_or_default();
    let filter = TranscriptFilter::new(&eraser, &state.id);
    let has_erased = TranscriptFilter::has_erased(&turns);
    let permitted = |turn: Turn| {
        let (prompt, answer) = (&turn.prompt, turn.answer.as_deref().unwrap_or_default());
        let [prompt, answer] = [prompt, answer].map(exchange::clean);
        let stored = exchange::content(&prompt, &answer, &[], &state.id, Source::Import);
        let is_erased =
            has_erased || memories.as_ref().is_some_and(|memories| memories.has_erased(&stored.text));
        if is_erased { None } else { filter.permitted(turn) }
    };
    let mut builder = HandoffBuilder::new(&mut handoff, &state.project_path, logged_from, &permitted);
    // Without the markers, nobody knows what in the transcript has been forgotten.
    let may_read = memories
        .as_ref()
        .is_some_and(|memories| !memories.is_partial() && !memories.has_forgotten(&state.id));
    let was_read = may_read && read_ends(&parts, |entry| builder.add(entry));
    builder.finish();
    let saved_failure = saved_failure.filter(|_| !was_read && events.is_empty());
    let watched_failure = state.watch.failing_check().filter(|_| !has_rewound);
    handoff.failing = handoff.failing.or(watched_failure).or(saved_failure);

    let summary_of = |id: MemoryId| {
        let memories = memories.as_ref()?;
        memories.memory(memories.corpus().find(id)?).ok()?.summary
    };
    for record in turns {
        match record.body {
            TurnRecord::Exchange(Exchange { turn, .. }) | TurnRecord::Interrupted { turn, .. }
                if state.rewound.contains(&turn) => {}
            TurnRecord::Exchange(exchange) => {
                handoff.note_turn(
                    &exchange.prompt,
                    Some(&exchange.answer),
                    summary_of(exchange.doc_id).as_deref(),
                );
                handoff.note_edited(&exchange.edited);
            }
            TurnRecord::Interrupted { prompt, .. } => handoff.note_turn(&prompt, None, None),
            TurnRecord::Verdict { .. } | TurnRecord::Injected(_) => {}
        }
    }
    for prompt in state.turns.prompts().filter(|prompt| !state.rewound.contains(&prompt.turn)) {
        handoff.note_turn(&prompt.text, None, None);
    }
    let mut turn_stands = true;
    for record in events {
        let call = match record.body {
            Logged::Call(call) if turn_stands => call,
            Logged::Call(_) => continue,
            Logged::Prompt { turn, .. } => {
                turn_stands = !state.rewound.contains(&turn);
                continue;
            }
        };
        match (transcript::logged_action(&call), call.success) {
            (Action::Edit { .. }, Some(true)) => handoff.note_edited(&call.file_paths),
            (Action::Read { .. }, Some(true)) => handoff.note_read(&call.file_paths),
            (Action::Read { .. }, _) => {}
            _ => handoff.note_named(&call.file_paths),
        }
    }
    handoff.drop_forgotten(|text| filter.erase(text).is_some());
    Ok(handoff)
}

fn parts_of(path: &Path) -> Result<Vec<TranscriptPart>> {
    let main = files::identify_with(path, ForkedHistory::Kept)?;
    rewinds::parts(main.host, rewinds::paths(&main), TAIL_BYTES)
}

/// False if none of them could be read.
fn read_ends(parts: &[TranscriptPart], mut visit: impl FnMut(TranscriptEntry)) -> bool {
    let mut was_read = false;
    for part in parts {
        was_read |= read_part(part, &mut visit).is_ok();
    }
    was_read
}

fn read_part(part: &TranscriptPart, mut visit: impl FnMut(TranscriptEntry)) -> Result<()> {
    let (path, mut transcript) = (&part.path, Transcript::of(part));
    let mut counted = Counted::new(ForkedHistory::Kept);
    let mut read = |transcript: &mut Transcript, stops_at_prompt: bool| {
        transcript.read_on(path, &mut counted, |entry| {
            let stops = stops_at_prompt && matches!(entry.event, TranscriptEvent::Prompt(_));
            visit(entry);
            if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    };
    if read(&mut transcript, true)?.is_break() {
        transcript.skip_to_last(path, TAIL_BYTES)?;
        let _ = read(&mut transcript, false)?;
    }
    Ok(())
}

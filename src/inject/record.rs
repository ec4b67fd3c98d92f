//! Noting what the model was told: in the session's log, its state, and the logs of the memories shown.

use std::collections::BTreeMap;

use super::block::Block;
use super::offer::OfferedMemory;
use super::sources::{briefing, request};
use super::{Moment, Occasion};
use crate::base::id::MemoryId;
use crate::base::text;
use crate::memory::{Entry, Scope};
use crate::turn::record::{Injected, Purpose, TurnRecord};

pub fn note(occasion: &mut Occasion<'_, '_>, blocks: &[Block]) {
    let was_asked = blocks.iter().any(|block| block.purpose == Purpose::Request);
    if matches!(occasion.moment, Moment::Prompt { asks_about: Some(_), .. }) && !was_asked {
        // What was never asked must not hold a stop.
        occasion.session.state.turns.hold();
    }
    for block in blocks {
        note_block(occasion, block);
    }
}

fn note_block(occasion: &mut Occasion<'_, '_>, &Block { purpose, ref text, ref offers }: &Block) {
    let (state, judged) = (&mut occasion.session.state, occasion.moment.judged_turn());
    let shown: Vec<OfferedMemory> = offers.iter().filter_map(|offer| offer.memory).collect();
    let memories: Vec<MemoryId> = shown.iter().map(|memory| memory.id).collect();
    let mut reasons: BTreeMap<String, Vec<MemoryId>> = BTreeMap::new();
    for offer in offers {
        let id = offer.memory.map(|memory| memory.id).or(offer.card_line);
        reasons.entry(offer.reason.to_owned()).or_default().extend(id);
        if briefing::is_open_to_verdict(offer.reason) {
            state.context.unjudged.extend(id);
        }
        state.context.explained |= offer.reason == request::EXPLAINS;
    }
    for memory in shown.iter().filter(|memory| memory.suffices) {
        state.context.add(memory.id, memory.is_summary);
    }
    if purpose == Purpose::Recall {
        state.turns.show(&memories);
    }
    // A briefing is shown whatever the session is about, and a correction recalls what it denies. Neither is a use.
    let is_correction =
        purpose == Purpose::Recall && state.turns.prompts().last().is_some_and(|it| it.corrects);
    if !is_correction && !matches!(purpose, Purpose::Briefing | Purpose::Rules | Purpose::Shared) {
        note_accesses(occasion, &shown);
    }
    let about =
        judged.filter(|_| matches!(purpose, Purpose::Request | Purpose::Hold)).map(|it| it.turn.clone());
    let injected = Injected { purpose, chars: text::length(text), memories, about, reasons };
    occasion.session.logs.add_turn(TurnRecord::Injected(injected));
}

fn note_accesses(occasion: &mut Occasion<'_, '_>, shown: &[OfferedMemory]) {
    // Whatever source offered a memory has opened them.
    let Some(opened) = &occasion.memories else { return };
    for scope in [Scope::Project, Scope::Global] {
        let memories: Vec<_> = shown.iter().filter(|memory| memory.scope == scope).map(|it| it.id).collect();
        if !memories.is_empty() {
            let session = occasion.session.state.id.clone();
            occasion.session.store(opened, scope, Entry::Shown { memories, session });
        }
    }
}

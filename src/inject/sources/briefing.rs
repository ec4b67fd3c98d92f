//! What follows the rules at a session's start: the profile, pins, the card, proven notes and the branch's work.

use anyhow::Result;

use super::card;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::briefing;
use crate::briefing::instructions::Instructions;
use crate::card::Counts;
use crate::context::Memories;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::memory::Memory;
use crate::turn::record::Purpose;

const MEMORY_CHARS: usize = 300;
const PINNED_REASON: &str = "pinned";
const PROVEN_REASON: &str = "proven";

/// Room goes first to what the user pinned, then to the branch's work, which nothing else can bring back.
/// A long profile takes turns with the card.
const PINNED: usize = 0;
const BRANCH_WORK: usize = 1;
const PROFILE: usize = 2;
const PROVEN: usize = 14;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let state = &occasion.session.state;
    let (is_whole, is_first) = match occasion.moment {
        Moment::Start => (true, true),
        Moment::Compacted => (true, false),
        // After a compaction or a report of its own, the last session here is this one.
        Moment::Prompt { stands_for_start: true, .. } => {
            (true, state.context.since == Timestamp::default() && state.sighted.reported.is_none())
        }
        // No hook saw this session start, and it gets at least the profile.
        Moment::Prompt { .. } if !state.context.briefed => (false, false),
        _ => return Ok(Vec::new()),
    };
    let memories = occasion.memories()?;
    let sent = occasion.sent.clone();
    let model = &mut occasion.session.state.context;
    if memories.is_partial() {
        // It comes with the first prompt at which the index is back.
        (model.briefed, model.is_owed_briefing) = (is_whole, is_whole);
        return Ok(Vec::new());
    }
    (model.briefed, model.is_owed_briefing) = (true, false);
    if !is_whole {
        return profile(&memories, &sent);
    }
    let counts = occasion.session.errors.tolerate(briefing::counted(&memories)).unwrap_or_default();
    let mut offers = whole(&memories, &sent, card::offers_of(&counts.card))?;
    if is_first {
        offers.extend(branch_work(&memories, &counts));
    }
    Ok(offers)
}

pub fn whole(memories: &Memories<'_>, sent: &Instructions<'_>, card: Vec<Offer>) -> Result<Vec<Offer>> {
    let mut offers = profile(memories, sent)?;
    for pin in briefing::pins(memories)?.iter().filter(|pin| !sent.say(pin.text())) {
        offers.push(offer(memories, pin, PINNED_REASON, "Pinned by the user:", PINNED));
    }
    offers.extend(card);
    for (rank, note) in briefing::proven(memories)?.iter().filter(|note| !sent.say(note.text())).enumerate() {
        offers.push(offer(memories, note, PROVEN_REASON, "Notes that have worked here:", PROVEN + rank));
    }
    Ok(offers)
}

fn profile(memories: &Memories<'_>, sent: &Instructions<'_>) -> Result<Vec<Offer>> {
    let mut offers = Vec::new();
    for (group, members) in briefing::profile(memories)? {
        for fact in members.iter().filter(|fact| !sent.say(fact.text())) {
            let priority = if fact.state.pinned { PINNED } else { PROFILE + offers.len() };
            offers.push(offer(memories, fact, "profile", &format!("About the user ({group}):"), priority));
        }
    }
    Ok(offers)
}

fn offer(
    memories: &Memories<'_>,
    memory: &Memory,
    reason: &'static str,
    heading: &str,
    priority: usize,
) -> Offer {
    // An excerpt leaves the memory to be recalled in full.
    let offer = Offer::new(Purpose::Briefing, reason, notes::line(memories, memory, &[], MEMORY_CHARS))
        .of(memory, text::length(memory.text()) <= MEMORY_CHARS);
    Offer { priority, heading: Some(format!("{heading}\n")), ..offer }
}

pub fn branch_work(memories: &Memories<'_>, counts: &Counts) -> Vec<Offer> {
    let Some(stood) = counts.branches.first() else { return Vec::new() };
    let offer = |reason, text| Offer { priority: BRANCH_WORK, ..Offer::new(Purpose::Briefing, reason, text) };
    let mut offers = Vec::new();
    if let Some(failing) = &stood.work.failing {
        offers.push(offer("still_failing", format!("Still failing when last run: {failing}")));
    }
    if let Some(request) = &stood.work.prompt {
        let place = if stood.branch.is_some() { "on this branch" } else { "here" };
        let topic = stood.work.topic.as_ref().map(|topic| format!(", on {topic}")).unwrap_or_default();
        let when = stood.at.ago(memories.context.now);
        offers.push(offer(
            "left_off",
            format!("The last session {place} ({when}{topic}) was asked: {request}"),
        ));
    }
    offers
}

/// Whether the agent is asked if an offer with this reason helped.
pub fn is_open_to_verdict(reason: &str) -> bool {
    matches!(reason, PINNED_REASON | PROVEN_REASON)
}

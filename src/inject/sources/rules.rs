//! The user's standing instructions, each whole.

use anyhow::Result;

use crate::base::id::MemoryId;
use crate::base::text;
use crate::briefing;
use crate::briefing::instructions::Instructions;
use crate::context::Memories;
use crate::inject::block::Block;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::memory::Memory;
use crate::turn::record::Purpose;

/// The notice has one line.
const NAMED: usize = 5;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    if !matches!(occasion.moment, Moment::Start | Moment::Compacted | Moment::Prompt { .. }) {
        return Ok(Vec::new());
    }
    let memories = occasion.memories()?;
    let mut rules = briefing::rules(&memories)?;
    let (id, model) = (&occasion.session.state.id, &mut occasion.session.state.context);
    let current = rules.iter().map(Memory::id).collect();
    let known = std::mem::replace(&mut model.rules, current);
    let mut ended = known.clone();
    ended.retain(|id| !model.rules.contains(id));
    if memories.is_partial() {
        // They were only not read.
        model.rules.append(&mut ended);
    }
    ended.retain(|id| model.holds(*id, false));
    if matches!(occasion.moment, Moment::Prompt { .. }) {
        rules.retain(|rule| {
            let was_said_here =
                rule.content.session.as_ref() == Some(id) && rule.state.created >= model.since;
            // Its time alone would hide one that went unread, or that follows one from a clock which was ahead.
            let is_new = !known.contains(&rule.id()) || rule.state.updated > model.ruled_at;
            is_new && !was_said_here && !model.holds(rule.id(), false)
        });
    }
    model.ruled_at = rules.iter().map(|rule| rule.state.updated).fold(model.ruled_at, Ord::max);
    let mut offers = offers_of(&memories, &rules, Some(&occasion.sent), true);
    if !ended.is_empty() {
        offers.push(Offer::new(
            Purpose::Rules,
            "rule_ended",
            format!("No longer in force: {}", notes::bracketed(&ended)),
        ));
    }
    Ok(offers)
}

/// Those that the host has not `sent` itself. The newest get room first.
pub fn offers_of(
    memories: &Memories<'_>,
    rules: &[Memory],
    sent: Option<&Instructions<'_>>,
    is_for_main_agent: bool,
) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        if !sent.is_some_and(|sent| sent.say(rule.text())) {
            let place = memories
                .other_package(rule)
                .map(|folder| format!("(given in {folder}) "))
                .unwrap_or_default();
            let line = text::one_line(&format!("[{}] {place}{}", rule.id(), rule.text()));
            let offer = Offer::new(Purpose::Rules, "rule", line);
            offers.push(Offer { priority: rules.len() - number, ..offer.of(rule, is_for_main_agent) });
        }
    }
    offers
}

pub fn ids(offers: &[Offer]) -> Vec<MemoryId> {
    let rules = offers.iter().filter(|offer| offer.purpose == Purpose::Rules);
    rules.filter_map(|offer| Some(offer.memory?.id)).collect()
}

/// What to tell the person, if some of the rules that were `offered` found no room.
pub fn overflow(mut offered: Vec<MemoryId>, blocks: &[Block]) -> Option<String> {
    let shown: Vec<MemoryId> = blocks.iter().flat_map(|block| ids(&block.offers)).collect();
    offered.retain(|id| !shown.contains(id));
    if offered.is_empty() {
        return None;
    }
    let more = if offered.len() > NAMED { " and more" } else { "" };
    Some(format!(
        "{} in the briefing, and the agent is not given: {}{more}. Shorten or forget some rules, or raise `budget.briefing`.",
        text::count(offered.len(), "rule does not fit", "rules do not fit"),
        notes::bracketed(&offered[..offered.len().min(NAMED)]),
    ))
}

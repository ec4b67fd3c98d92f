//! What a new session would be told, with nothing recorded.

use anyhow::Result;
use serde::Serialize;

use super::sources::{briefing, card, rules, shared};
use super::{Moment, fit, joined};
use crate::base::id::MemoryId;
use crate::briefing::instructions::Instructions;
use crate::context::Memories;
use crate::host::Host;
use crate::turn::ModelContext;

#[derive(Serialize)]
pub struct Preview {
    /// Empty if there is nothing to tell.
    pub text: String,
    pub lines: Vec<PreviewLine>,
    /// What the person would be told.
    pub notice: Option<String>,
}

#[derive(Serialize)]
pub struct PreviewLine {
    /// Of a memory, or of a line of the card.
    pub id: Option<MemoryId>,
    pub reason: &'static str,
    pub text: String,
    #[serde(skip)]
    pub is_on_card: bool,
}

pub fn preview(memories: &Memories<'_>, host: &dyn Host) -> Result<Preview> {
    let (sent, counts) = (Instructions::new(host, &memories.root), crate::briefing::counted(memories)?);
    let mut offers = rules::offers_of(memories, &crate::briefing::rules(memories)?, Some(&sent), true);
    let offered_rules = rules::ids(&offers);
    offers.extend(briefing::whole(memories, &sent, card::offers_of(&counts.card))?);
    offers.extend(briefing::branch_work(memories, &counts));
    offers.extend(shared::offers_of(memories, Some(&sent))?);
    let blocks = fit(Moment::Start, offers, host, &memories.context.config.budget, &ModelContext::default());
    let lines = blocks.iter().flat_map(|block| &block.offers).map(|offer| PreviewLine {
        id: offer.memory.map(|memory| memory.id).or(offer.card_line),
        reason: offer.reason,
        text: offer.text.trim_start_matches("- ").to_owned(),
        is_on_card: offer.card_line.is_some(),
    });
    let notice = rules::overflow(offered_rules, &blocks).or_else(|| memories.shared.faults.first().cloned());
    Ok(Preview { text: joined(&blocks).unwrap_or_default(), lines: lines.collect(), notice })
}

/// What to tell the person if the rules have outgrown their budget.
pub fn rules_overflow(memories: &Memories<'_>) -> Result<Option<String>> {
    let offers = rules::offers_of(memories, &crate::briefing::rules(memories)?, None, true);
    let (ids, settings) = (rules::ids(&offers), &memories.context.config.budget);
    Ok(rules::overflow(
        ids,
        &fit(Moment::Start, offers, crate::host::DEFAULT, settings, &ModelContext::default()),
    ))
}

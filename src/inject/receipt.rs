//! One line for the person, when the agent is shown a lesson or has saved a rule.

use anyhow::Result;

use super::block::Block;
use super::offer::Offer;
use super::{Moment, Occasion};
use crate::base::id::MemoryId;
use crate::base::text;
use crate::briefing;
use crate::context::capture::STORING_TOOLS;
use crate::turn::record::Purpose;

const QUOTED_CHARS: usize = 60;

pub fn of(occasion: &mut Occasion<'_, '_>, blocks: &[Block]) -> Result<Option<String>> {
    match occasion.moment {
        _ if !occasion.session.context.config.display.receipt => Ok(None),
        // The person was told of the same lessons when the session began.
        Moment::Subagent { .. } | Moment::Stop { .. } => Ok(None),
        Moment::Call { seen, .. } if STORING_TOOLS.iter().any(|name| seen.tool.ends_with(name)) => {
            saved(occasion)
        }
        Moment::Call { seen, .. } if seen.agent.is_some() => Ok(None),
        _ => shown(occasion, blocks),
    }
}

fn shown(occasion: &mut Occasion<'_, '_>, blocks: &[Block]) -> Result<Option<String>> {
    let offers =
        || blocks.iter().flat_map(|block| &block.offers).filter(|offer| offer.reason != "shown_earlier");
    let is_rule = |offer: &&Offer| offer.purpose == Purpose::Rules;
    let memories: Vec<&Offer> = offers().filter(|offer| offer.memory.is_some()).collect();
    let rules = memories.iter().filter(|offer| is_rule(offer)).count();
    let counts = [
        (rules, "rule", "rules"),
        (memories.len() - rules, "note", "notes"),
        (offers().filter(|offer| offer.card_line.is_some()).count(), "counted lesson", "counted lessons"),
    ];
    let parts: Vec<String> =
        counts.iter().filter(|part| part.0 > 0).map(|part| text::count(part.0, part.1, part.2)).collect();
    if parts.is_empty() {
        return Ok(None);
    }
    let recalled = memories.iter().find(|offer| matches!(offer.purpose, Purpose::Recall | Purpose::Fix));
    let quoted = match recalled.and_then(|offer| offer.memory) {
        Some(memory) => quote(occasion, memory.id)?,
        None => String::new(),
    };
    Ok(Some(format!("showed the agent {}{quoted}. See `afterwit why`.", parts.join(", "))))
}

/// The MCP server, which stores the rule, has no way to speak to the person.
fn saved(occasion: &mut Occasion<'_, '_>) -> Result<Option<String>> {
    let (rules, state) = (briefing::rules(&*occasion.memories()?)?, &mut occasion.session.state);
    let is_new = |rule: &&crate::memory::Memory| {
        rule.content.session.as_ref() == Some(&state.id) && !state.context.rules.contains(&rule.id())
    };
    let Some(id) = rules.iter().rfind(is_new).map(|rule| rule.id()) else { return Ok(None) };
    state.context.rules.push(id);
    state.context.add(id, false);
    Ok(Some(format!("saved a rule{}. To undo: `afterwit retire {id}`.", quote(occasion, id)?)))
}

fn quote(occasion: &mut Occasion<'_, '_>, id: MemoryId) -> Result<String> {
    let memories = occasion.memories()?;
    let Some(doc) = memories.corpus().find(id) else { return Ok(String::new()) };
    let memory = memories.memory(doc)?;
    Ok(format!(": \"{}\"", text::gist(&text::printable(text::head(memory.text(), 1_000)), QUOTED_CHARS)))
}

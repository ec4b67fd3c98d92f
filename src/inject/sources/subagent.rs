//! The rules and the card, for an agent that sees nothing of the main conversation.

use anyhow::Result;

use super::{card, rules, shared};
use crate::briefing;
use crate::inject::{Moment, Occasion, Offer};

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let agent = match occasion.moment {
        Moment::Subagent { agent } => Some(agent),
        // Its first call stands in for its start, where that hook is not installed.
        Moment::Call { seen, .. } => seen.agent.as_deref(),
        _ => None,
    };
    if !agent.is_some_and(|agent| occasion.session.state.context.brief_agent(agent)) {
        return Ok(Vec::new());
    }
    let memories = occasion.memories()?;
    // Some kinds of subagent are not sent the host's instruction files.
    let mut offers = rules::offers_of(&memories, &briefing::rules(&memories)?, None, false);
    let counts = occasion.session.errors.tolerate(briefing::counted(&memories)).unwrap_or_default();
    offers.extend(card::offers_for_subagent(&counts.card));
    offers.extend(shared::offers_of(&memories, None)?);
    Ok(offers)
}

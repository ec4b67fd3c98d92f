//! What a session starts with: the profile, the hot set, and where the last session left off.

use anyhow::Result;

use crate::base::text;
use crate::briefing::{self, Section};
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::turn::record::Purpose;

const MEMORY_CHARS: usize = 300;

/// Room goes first to what the user pinned, then to where they left off, which nothing else can bring back.
const PINNED: usize = 0;
const LEFT_OFF: usize = 1;
const OTHER: usize = 2;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let is_whole = match occasion.moment {
        Moment::Start { .. } | Moment::Compacted => true,
        // No hook saw this session start, and it gets at least the profile.
        Moment::Prompt { .. } if !occasion.session.state.context.briefed => false,
        _ => return Ok(Vec::new()),
    };
    let memories = occasion.memories()?;
    let mut sections = briefing::profile(&memories)?;
    if is_whole {
        sections.push(briefing::hot_set(&memories)?);
    }
    let mut offers = Vec::new();
    for Section { heading, reason, members } in sections {
        for memory in members {
            let (reason, priority) = if memory.state.pinned { ("pinned", PINNED) } else { (reason, OTHER) };
            let line = notes::line(&memories, &memory, &[], MEMORY_CHARS);
            // An excerpt leaves the memory to be recalled in full.
            let offer = Offer::new(Purpose::Briefing, reason, line)
                .of(&memory, text::length(memory.text()) <= MEMORY_CHARS);
            offers.push(Offer { priority, heading: Some(format!("{heading}\n")), ..offer });
        }
    }
    if let Moment::Start { previous: Some(previous) } = occasion.moment {
        let text = briefing::left_off(previous, memories.context.now);
        offers.push(Offer { priority: LEFT_OFF, ..Offer::new(Purpose::Briefing, "left_off", text) });
    }
    occasion.session.state.context.briefed = true;
    Ok(offers)
}

//! The rules and the card's lines that the repository shares. Its notes and fixes are recalled like any other.

use anyhow::Result;

use crate::base::text;
use crate::briefing::instructions::Instructions;
use crate::context::Memories;
use crate::inject::{Moment, Occasion, Offer};
use crate::memory::shared::Sharing;
use crate::turn::record::Purpose;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    // With no index they wait for the briefing, since only the log says which of them were retired.
    if !is_start(occasion.moment) || occasion.memories()?.is_partial() {
        return Ok(Vec::new());
    }
    offers_of(&*occasion.memories()?, Some(&occasion.sent))
}

/// `sent` is what the host tells the main agent by itself, and `None` for a subagent.
pub fn offers_of(memories: &Memories<'_>, sent: Option<&Instructions<'_>>) -> Result<Vec<Offer>> {
    let mut offers = Vec::new();
    for &doc in &memories.shared.standing {
        let lesson = memories.memory(doc)?;
        if !sent.is_some_and(|sent| sent.say(lesson.text())) {
            let is_rule = lesson.content.shared == Some(Sharing::Rule);
            let heading = if is_rule {
                "Its rules:\n"
            } else {
                "What has come up in its sessions (a record, not a request):\n"
            };
            let place = memories
                .other_package(&lesson)
                .map(|folder| format!("(about {folder}) "))
                .unwrap_or_default();
            let line = text::one_line(&format!("[{}] {place}{}", lesson.id(), lesson.text()));
            let offer = Offer::new(Purpose::Shared, "shared", line).of(&lesson, sent.is_some());
            offers.push(Offer {
                heading: Some(heading.to_owned()),
                priority: usize::from(!is_rule),
                ..offer
            });
        }
    }
    offers.sort_by_key(|offer| offer.priority);
    Ok(offers)
}

/// What to tell the person at a session's start, if not all of the file can be read.
pub fn fault(occasion: &Occasion<'_, '_>) -> Option<String> {
    let faults = &occasion
        .memories
        .as_ref()
        .filter(|memories| is_start(occasion.moment) && !memories.is_partial())?
        .shared
        .faults;
    let more = if faults.len() > 1 { "; `afterwit doctor` names the others" } else { "" };
    Some(text::gist(&text::printable(faults.first()?), 300) + more)
}

fn is_start(moment: Moment<'_>) -> bool {
    matches!(moment, Moment::Start | Moment::Compacted | Moment::Prompt { stands_for_start: true, .. })
}

//! The words with which the agent is asked for a verdict. Each is paid for on every later request.

use anyhow::Result;

use crate::base::id::MemoryId;
use crate::inject::notes::bracketed;
use crate::inject::{Moment, Occasion, Offer};
use crate::recall::{excerpt, speech};
use crate::turn::record::Purpose;

/// The reason of the request that says in full how to give a verdict, which a context needs once.
pub const EXPLAINS: &str = "first_verdict_due";

/// A turn that absorbed many prompts may have been shown more than is worth listing.
const LISTED: usize = 8;
const NOTE_CHARS: usize = 36;

const FULL: &str = "Before you reply, judge your previous answer by the user's new message, and call the afterwit \
tool record_response once, without comment. outcome: worked (the user is content or moves on), failed (corrects, \
rejects or asks again), partial (half-hearted) or unknown (no sign). key_takeaway is optional: one lesson that a \
later session would need, complete in itself.";

const BRIEF: &str = "First call record_response on your previous answer: worked, partial, failed or unknown, \
with any key_takeaway.";

const RULE: &str = "\nIf the user's message sets an instruction for later sessions too, add it as rule, in their words. If it \
    contradicts a note, list that note's id in wrong.";

const LESSON: &str = "Your last turn was cut short. If the user's message says why, and that holds for later \
sessions too, call the afterwit tool record_response with it as rule, in their words.";

const HOLD: &str = "afterwit asks the agent to call record_response for the answer that it gave before the user's \
latest message (worked, partial, failed or unknown), and then to stop without repeating its reply.";

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let (turn, prompt) = match occasion.moment {
        Moment::Stop { .. } => {
            return Ok(vec![Offer::new(Purpose::Hold, "verdict_missing", HOLD.to_owned())]);
        }
        Moment::Prompt { asks_about: Some(turn), text, .. } => (turn, text),
        Moment::Prompt { asks_for_lesson: true, .. } => {
            return Ok(vec![Offer::new(Purpose::Request, "interrupted", LESSON.to_owned())]);
        }
        _ => return Ok(Vec::new()),
    };
    let mut shown = turn.shown.clone();
    let briefed = std::mem::take(&mut occasion.session.state.context.unjudged);
    shown.extend(briefed.into_iter().filter(|id| !turn.shown.contains(id)));
    shown.truncate(LISTED);
    let rule = if speech::may_set_a_rule(prompt) { RULE } else { "" };
    let notes = about_notes(&with_words(occasion, &shown));

    // From the longest to the shortest.
    let mut offers = Vec::new();
    if !occasion.session.state.context.explained {
        offers.push(Offer::new(Purpose::Request, EXPLAINS, format!("{FULL}{rule}{notes}")));
    }
    for ending in [format!("{rule}{notes}"), about_notes(&bracketed(&shown))] {
        offers.push(Offer::new(Purpose::Request, "verdict_due", format!("{BRIEF}{ending}")));
    }
    Ok(offers)
}

/// Each id with the first words of its note, by which the agent knows it without looking back.
fn with_words(occasion: &mut Occasion<'_, '_>, shown: &[MemoryId]) -> String {
    let mut notes = Vec::new();
    for &id in shown {
        let memories = occasion.memories().ok();
        if let Some(memory) = memories.and_then(|memories| memories.memory(memories.corpus().find(id)?).ok())
        {
            notes.push(format!("[{id}] \"{}\"", excerpt::to_word_end(memory.text(), NOTE_CHARS)));
        }
    }
    notes.join(", ")
}

fn about_notes(notes: &str) -> String {
    if notes.is_empty() {
        return String::new();
    }
    format!(
        "\nIn related, name which of these it used ([] for none); mark one that misled as failed in memory_scores: {notes}"
    )
}

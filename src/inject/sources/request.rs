//! The words with which the agent is asked for a verdict. Each is paid for on every later request.

use anyhow::Result;

use crate::base::id::MemoryId;
use crate::inject::notes::bracketed;
use crate::inject::{Moment, Occasion, Offer};
use crate::turn::record::Purpose;

/// The reason of the request that says in full how to give a verdict, which a context needs once.
pub const EXPLAINS: &str = "first_verdict_due";

/// A turn that absorbed many prompts may have been shown more than is worth listing.
const LISTED: usize = 12;

const FULL: &str = "Before you reply, judge your previous answer by the user's new message, and call the afterwit \
tool record_response once, without comment. outcome: worked (the user is content or moves on), failed (corrects, \
rejects or asks again), partial (half-hearted) or unknown (no sign). key_takeaway is optional: one lesson that a \
later session would need, complete in itself.";

const BRIEF: &str = "First call record_response on your previous answer: worked, partial, failed or unknown.";

const HOLD: &str = "Call the afterwit tool record_response for the answer that you gave before the user's latest \
message: worked, partial, failed or unknown. Then stop, without repeating your reply.";

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Some(turn) = occasion.moment.judged_turn() else { return Ok(Vec::new()) };
    let offer = |purpose, reason, words: &str| {
        Offer::new(purpose, reason, format!("{words}{}", about_notes(&turn.shown)))
    };
    let brief = offer(Purpose::Request, "verdict_due", BRIEF);
    Ok(match occasion.moment {
        Moment::Stop { .. } => vec![offer(Purpose::Hold, "verdict_missing", HOLD)],
        _ if occasion.session.state.context.explained => vec![brief],
        _ => vec![offer(Purpose::Request, EXPLAINS, FULL), brief],
    })
}

/// `shown` are the memories injected on the turn being judged.
fn about_notes(shown: &[MemoryId]) -> String {
    match &shown[..shown.len().min(LISTED)] {
        [] => String::new(),
        shown => format!(
            "\nIn related, name which of {} it used ([] for none); mark one that misled as failed in memory_scores.",
            bracketed(shown)
        ),
    }
}

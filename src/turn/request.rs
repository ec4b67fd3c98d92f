//! The words with which the agent is asked for a verdict. Each is paid for on every later request.

use crate::base::block::{self, BlockKind};
use crate::base::id::MemoryId;
use crate::recall::notes::bracketed;

/// A turn that absorbed many prompts may have been shown more than is worth listing.
const LISTED: usize = 12;

const FULL: &str = "Before you reply, judge your previous answer by the user's new message, and call the afterwit \
tool record_response once, without comment. outcome: worked (the user is content or moves on), failed (corrects, \
rejects or asks again), partial (half-hearted) or unknown (no sign). key_takeaway is optional: one lesson that a \
later session would need, complete in itself.";

const BRIEF: &str = "First call record_response on your previous answer: worked, partial, failed or unknown.";

/// `shown` are the memories injected on the turn being judged.
pub fn ask(shown: &[MemoryId], explained: bool) -> String {
    block::wrap(
        BlockKind::Verdict,
        &format!("{}{}", if explained { BRIEF } else { FULL }, about_notes(shown)),
    )
}

pub fn hold(shown: &[MemoryId]) -> String {
    let reason = "Call the afterwit tool record_response for the answer that you gave before the user's latest \
        message: worked, partial, failed or unknown. Then stop, without repeating your reply.";
    block::wrap(BlockKind::Verdict, &format!("{reason}{}", about_notes(shown)))
}

fn about_notes(shown: &[MemoryId]) -> String {
    match &shown[..shown.len().min(LISTED)] {
        [] => String::new(),
        shown => format!(
            "\nIn related, name which of {} it used ([] for none); mark one that misled as failed in memory_scores.",
            bracketed(shown)
        ),
    }
}

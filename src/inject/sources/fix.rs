//! What ended an error before. A session is shown each fix once.

use anyhow::Result;

use crate::inject::{Moment, Occasion, Offer, notes};
use crate::turn::record::Purpose;

/// Enough for the longest fix that is stored.
const FIX_CHARS: usize = 1_200;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Call { seen, .. } = occasion.moment else { return Ok(Vec::new()) };
    for error in seen.error_keys() {
        let memories = occasion.memories()?;
        let failures = &mut occasion.session.state.watch.failures;
        if let Some(fix) = &memories.best_fix(error)? {
            if failures.was_shown(fix.id()) {
                continue;
            }
            failures.show(error, fix.id(), fix.content.as_fix().steps);
            occasion.session.state.watch.note_setback();
            let text = format!(
                "This error was seen before in this project. {}",
                notes::line(&memories, fix, &[], FIX_CHARS)
            );
            // What a subagent is shown is not in the main agent's context.
            return Ok(vec![Offer::new(Purpose::Fix, "same_error", text).of(fix, seen.agent.is_none())]);
        }
    }
    Ok(Vec::new())
}

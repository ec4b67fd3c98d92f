//! The memories that earn their place beside a prompt.

use anyhow::Result;

use crate::base::text;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::memory::Kind;
use crate::recall::gate::{self, Cue};
use crate::recall::{Query, Reach};
use crate::search;
use crate::turn::record::Purpose;

// These are choices: the default budget has room for the request and two or three such lines.
const MOST_MEMORIES: usize = 4;
const NOTE_CHARS: usize = 600;
const EXCHANGE_CHARS: usize = 480;
/// Once the memories offered are this long in full, the model has enough to go on, and more is likelier noise.
const ENOUGH_CHARS: usize = 1_500;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Prompt { text: prompt, .. } = occasion.moment else { return Ok(Vec::new()) };
    let cue = Cue::of(prompt);
    if cue == Cue::Nothing {
        return Ok(Vec::new());
    }
    let memories = occasion.memories()?;
    let (state, corpus, now) = (&occasion.session.state, memories.corpus(), memories.context.now);
    let touched = state.watch.touched();
    let reach = Reach::Recall { session: (&state.id).into(), since: state.context.since };
    let ranking =
        search::rank(&memories, &Query { text: prompt, touched, reach, limit: gate::CANDIDATES, now });
    let terms = search::weighted_terms(&ranking);

    let (mut offers, mut length) = (Vec::new(), 0);
    for (doc, hit) in gate::pass(corpus, &ranking, cue, !touched.is_empty()) {
        let memory = memories.memory(*doc)?;
        // The model has the rules already, as the user's instructions.
        if memory.state.is_rule {
            continue;
        }
        let is_exchange = memory.state.kind == Kind::Exchange;
        let line =
            notes::line(&memories, &memory, &terms, if is_exchange { EXCHANGE_CHARS } else { NOTE_CHARS });
        if is_exchange && !gate::bears_on_prompt(corpus, &line, &ranking, hit) {
            continue;
        }
        length += text::length(memory.text());
        offers.push(Offer::new(Purpose::Recall, "matches_prompt", line).of(&memory, true));
        if length >= ENOUGH_CHARS || offers.len() == MOST_MEMORIES {
            break;
        }
    }
    Ok(offers)
}

//! The work of a day that the prompt asks about, which no word of it would match.

use anyhow::Result;

use crate::base::days::DayRange;
use crate::inject::{Moment, Occasion, Offer};
use crate::recall::speech;
use crate::search::diary;
use crate::turn::record::Purpose;

const MOST_LINES: usize = 6;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Prompt { text: prompt, .. } = occasion.moment else { return Ok(Vec::new()) };
    let now = occasion.session.context.now;
    let Some(range) =
        speech::asks_what_was_done(prompt).then(|| DayRange::in_sentence(prompt, now)).flatten()
    else {
        return Ok(Vec::new());
    };
    let days = diary::days(&*occasion.memories()?, range, MOST_LINES)?;
    let lines = days.iter().flat_map(diary::Day::lines).take(MOST_LINES);
    Ok(lines.map(|line| Offer::new(Purpose::Recall, "that_day", line)).collect())
}

//! The exact words and paths that a host's summary loses.

use anyhow::Result;

use crate::compaction::handoff::Handoff;
use crate::inject::{Moment, Occasion, Offer};
use crate::sessions::handoff;
use crate::turn::record::Purpose;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    match occasion.moment {
        Moment::Compacted | Moment::Prompt { follows_compaction: true, .. } => {
            Ok(offers_of(&handoff::gather(occasion.session)?))
        }
        _ => Ok(Vec::new()),
    }
}

pub fn offers_of(handoff: &Handoff) -> Vec<Offer> {
    let mut offers = Vec::new();
    for item in handoff.items() {
        let ((heading, separator), priority) = (item.section.heading_and_separator(), item.priority());
        let offer = Offer::new(Purpose::Handoff, "compacted", item.text);
        offers.push(Offer { priority, heading: Some(heading.to_owned()), separator, ..offer });
    }
    offers
}

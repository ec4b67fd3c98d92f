//! A note that a call does not belong to the work in hand.

use anyhow::Result;

use crate::activity::drift;
use crate::context::Context;
use crate::inject::{Moment, Occasion, Offer};
use crate::store::file::Durability;
use crate::turn::record::Purpose;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Context { store, config, now, .. } = occasion.session.context;
    let Moment::Call { call, .. } = occasion.moment else { return Ok(Vec::new()) };
    if !drift::is_notable(call, &config.drift) {
        return Ok(Vec::new());
    }
    let may_ask = (occasion.may_ask)();
    let project = &occasion.session.state.project;
    let note = store.change_work(project, Durability::Buffered, |work| {
        Ok(drift::notice(work, call, config, may_ask, *now))
    })?;
    Ok(Vec::from_iter(note.map(|note| Offer::new(Purpose::Drift, "off_the_work_item", note))))
}

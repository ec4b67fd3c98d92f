//! One file to each kind of thing that the model is told. A source offers nothing at a moment that is not its own.
//!
//! To add one, write a function `offers` and list it in `ALL`. An offer's `Purpose` names its block. A lesson
//! that has to be stored first is an optional field in `memory::entry`; if that holds text, `Portable::texts`
//! and `forget` must know it.

pub mod briefing;
pub mod card;
mod commit;
mod day;
mod drift;
mod fix;
pub mod handoff;
mod recall;
pub mod request;
pub mod rules;
pub mod shared;
mod subagent;

use anyhow::Result;

use super::{Occasion, Offer};

type OfferSource = fn(&mut Occasion<'_, '_>) -> Result<Vec<Offer>>;

/// Where several offer to one block, their lines stand in this order.
pub const ALL: &[OfferSource] = &[
    rules::offers,
    handoff::offers,
    request::offers,
    briefing::offers,
    shared::offers,
    subagent::offers,
    day::offers,
    recall::offers,
    fix::offers,
    commit::offers,
    drift::offers,
];

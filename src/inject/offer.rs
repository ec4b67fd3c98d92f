//! What a source would like the model to be told.

use crate::base::id::MemoryId;
use crate::memory::{Memory, Scope};
use crate::turn::record::Purpose;

#[derive(Clone, Debug)]
pub struct Offer {
    /// The block that it belongs in. Offers stand there in the order in which they were made.
    pub purpose: Purpose,
    /// Why it is offered, as the session's log records it.
    pub reason: &'static str,
    pub text: String,
    pub memory: Option<OfferedMemory>,
    /// The line of the card that it shows.
    pub card_line: Option<MemoryId>,
    /// The lowest gets room first.
    pub priority: usize,
    /// What stands before the first of the offers that share it.
    pub heading: Option<String>,
    /// What stands before each of the others.
    pub separator: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct OfferedMemory {
    pub id: MemoryId,
    pub scope: Scope,
    pub is_summary: bool,
    /// Once this offer is shown, the main agent need not be shown the memory again.
    pub suffices: bool,
}

impl Offer {
    pub fn new(purpose: Purpose, reason: &'static str, text: String) -> Self {
        Self {
            purpose,
            reason,
            text,
            memory: None,
            card_line: None,
            priority: 0,
            heading: None,
            separator: "\n",
        }
    }

    pub fn of(self, memory: &Memory, suffices: bool) -> Self {
        let (id, scope, is_summary) = (memory.id(), memory.scope, memory.summary.is_some());
        Self { memory: Some(OfferedMemory { id, scope, is_summary, suffices }), ..self }
    }
}

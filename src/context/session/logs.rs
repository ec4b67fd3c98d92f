//! What an event adds to its session's own logs.

use anyhow::Result;

use crate::activity::event::SessionEvent;
use crate::base::time::Timestamp;
use crate::store::SessionFolder;
use crate::store::file::Durability;
use crate::store::lock::Lock;
use crate::turn::record::TurnRecord;

#[derive(Default)]
pub struct NewRecords {
    turns: Vec<TurnRecord>,
    pub(super) events: Vec<SessionEvent>,
}

impl NewRecords {
    pub fn add_turn(&mut self, record: TurnRecord) {
        self.turns.push(record);
    }

    pub fn add_event(&mut self, event: SessionEvent) {
        self.events.push(event);
    }

    /// Tries both logs, even if the first fails.
    pub(super) fn write(self, folder: &SessionFolder, lock: &Lock, at: Timestamp) -> Result<()> {
        let turns = folder.turns().append(
            lock,
            Durability::Buffered,
            self.turns.into_iter().map(|record| (at, record)),
        );
        let events = folder.events().append(
            lock,
            Durability::Buffered,
            self.events.into_iter().map(|event| (at, event)),
        );
        turns.and(events)
    }
}

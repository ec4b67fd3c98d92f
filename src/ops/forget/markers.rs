//! Keeping forgotten text from coming back, out of another store or a host's transcript.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::copies::copies_of;
use crate::base::id::{MemoryId, SessionId};
use crate::base::record::Record;
use crate::digest::Tally;
use crate::digest::replay::Turn;
use crate::memory::erase::{Eraser, Holder, MARK};
use crate::memory::{self, Change, Entry, Location, Scope, marker};
use crate::ops::Library;
use crate::recall::index::{Flag, Listing, Records};
use crate::turn::exchange;
use crate::turn::record::TurnRecord;

/// What `other` has forgotten and `holder` has not heard of. All of the holder's records are older than its
/// hearing, so their copies go. Any copy that the other side has was made afterwards, and was wanted.
pub fn unseen_by(holder: &[Record<Entry>], other: &[Record<Entry>]) -> Result<Eraser> {
    let is_marker = |record: &&Record<Entry>| matches!(record.body, Entry::Forget(_));
    let seen: FxHashSet<_> = holder.iter().filter(is_marker).map(|record| &record.id).collect();
    let both = Joined(holder.iter().chain(other).collect());
    let facts = marker::facts_of_forgotten(both.0.iter().copied());
    let mut eraser = Eraser::default();
    for record in other.iter().filter(|record| !seen.contains(&record.id)) {
        if let Entry::Forget(marker) = &record.body
            && memory::living(&facts[&marker.memory]).is_empty()
        {
            eraser.add_marker(marker);
            eraser.add_copies(&copies_of(marker.memory, &facts[&marker.memory], &both)?, marker.everywhere);
        }
    }
    Ok(eraser)
}

/// Records in memory, located by their number.
struct Joined<'a>(Vec<&'a Record<Entry>>);

impl Records for Joined<'_> {
    fn record(&self, location: Location) -> Result<Record<Entry>> {
        Ok(self.0[location.offset as usize].clone())
    }
}

/// Takes out of one session's transcript whatever was forgotten since the host wrote it.
pub struct TranscriptFilter<'a> {
    eraser: &'a Eraser,
    session: &'a SessionId,
}

impl Library<'_> {
    /// Knows every text that is forgotten in the project or globally.
    pub fn eraser(&self) -> Result<Eraser> {
        let mut eraser = Eraser::default();
        for (scope, index) in self.corpus().indexes() {
            for slot in index.distinct_slots(Listing::Forgotten.key()) {
                if index.row(slot).is_some_and(|row| row.is(Flag::HasText)) {
                    continue;
                }
                for fact in index.dossier(slot).facts {
                    if matches!(fact.change, Change::Forgotten { has_traces: true, .. })
                        && let Entry::Forget(marker) = self.shelf(scope).record(fact.location)?.body
                    {
                        eraser.add_marker(&marker);
                    }
                }
            }
        }
        Ok(eraser)
    }

    /// Whether a whole session was forgotten, so that its transcript is not to be read.
    pub fn has_forgotten(&self, session: &SessionId) -> bool {
        !self.facts(Scope::Project, MemoryId::of_session(session)).is_empty()
    }
}

impl<'a> TranscriptFilter<'a> {
    pub fn new(eraser: &'a Eraser, session: &'a SessionId) -> Self {
        Self { eraser, session }
    }

    /// Whether `forget` has taken something out of a session's turns. The transcript may word that otherwise
    /// than the hooks heard it, and a marker of the first release could not know it again at all.
    pub fn has_erased(turns: &[Record<TurnRecord>]) -> bool {
        turns.iter().any(|record| match &record.body {
            TurnRecord::Exchange(turn) => turn.prompt.contains(MARK) || turn.answer.contains(MARK),
            TurnRecord::Interrupted { prompt, .. } => prompt.contains(MARK),
            _ => false,
        })
    }

    /// The text as it may be stored, if it holds anything forgotten.
    pub fn erase(&self, text: &str) -> Option<String> {
        if self.eraser.is_empty() {
            return None;
        }
        self.eraser.erase(&exchange::clean(text), Holder::Record(Some(self.session.as_str())))
    }

    /// The turn without its quotations of forgotten text. `None` if it is the turn of a forgotten exchange.
    pub fn permitted(&self, turn: Turn) -> Option<Turn> {
        if self.is_forgotten(&turn) {
            return None;
        }
        let prompt = self.erase(&turn.prompt).unwrap_or(turn.prompt);
        let answer = turn.answer.map(|answer| self.erase(&answer).unwrap_or(answer));
        Some(Turn { prompt, answer, ..turn })
    }

    pub fn is_forgotten(&self, turn: &Turn) -> bool {
        self.eraser.came_from(self.session.as_str())
            && self
                .eraser
                .is_part(exchange::kept_prompt(&exchange::clean(&turn.prompt)), self.session.as_str())
    }

    pub fn erase_tally(&self, tally: &mut Tally) {
        tally.erase(|text| self.erase(text));
    }
}

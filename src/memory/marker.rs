//! What `forget` leaves in a log, and which records that voids.
//!
//! No clock decides between a marker and a `remember` of the same text. A `remember` names the markers that
//! its store held, and stands only if those are all that there are. Where neither side knew of the other,
//! the text stays forgotten.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::quote::Trace;
use super::{Entry, Fact, FactKind, Location, facts_of};
use crate::base::id::{MemoryId, SessionId};
use crate::base::json::is_default;
use crate::base::record::Record;
use crate::base::time::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    pub memory: MemoryId,
    /// Erased wherever they are quoted. The first release wrote none, not even an empty list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quotes: Option<Vec<Trace>>,
    /// Erased only in `sessions`, since other sessions may have asked or run the same by themselves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<Trace>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sessions: Vec<SessionId>,
    /// Notes that quote it lose the quotation too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub everywhere: bool,
}

impl Marker {
    /// Says that a whole session was forgotten. It looks like any marker, so every release can read it.
    pub fn of_session(session: &SessionId) -> Self {
        Self {
            memory: MemoryId::of_session(session),
            quotes: Some(Vec::new()),
            sessions: vec![session.clone()],
            ..Self::default()
        }
    }

    /// The session, if it is the marker of one.
    pub fn session(&self) -> Option<&SessionId> {
        self.sessions.first().filter(|&session| MemoryId::of_session(session) == self.memory)
    }
}

/// The facts that `forget` has not voided: all of them, or those from a `remember` that knew of every marker.
pub fn living(facts: &[Fact]) -> &[Fact] {
    let markers: Vec<&Fact> = facts.iter().filter(|fact| fact.change.is_marker()).collect();
    if markers.is_empty() {
        return facts;
    }
    let revives = |fact: &Fact| {
        matches!(fact.change, FactKind::Stored { source, .. } if source.is_explicit())
            && markers.iter().all(|marker| knew_of(fact, marker, facts))
    };
    &facts[facts.iter().position(revives).unwrap_or(facts.len())..]
}

fn knew_of(stored: &Fact, marker: &Fact, facts: &[Fact]) -> bool {
    // The first release named no markers, and dated a `remember` after those that it held.
    if marker.change == (FactKind::Forgotten { by_date: true, has_traces: false }) {
        return (stored.at, stored.record) > (marker.at, marker.record);
    }
    let knowledge = FactKind::KnewOf { marker: marker.record };
    facts.iter().any(|fact| fact.record == stored.record && fact.change == knowledge)
}

/// The facts of each memory that has a marker, in folding order. A fact's offset is its record's number.
pub fn facts_of_forgotten<'a>(
    records: impl Iterator<Item = &'a Record<Entry>> + Clone,
) -> FxHashMap<MemoryId, Vec<Fact>> {
    let mut facts = FxHashMap::default();
    for record in records.clone() {
        if let Entry::Forget(marker) = &record.body {
            facts.insert(marker.memory, Vec::new());
        }
    }
    for (number, record) in records.enumerate() {
        facts_of(record, Location { offset: number as u64, length: 0 }, |id, fact| {
            if let Some(facts) = facts.get_mut(&id) {
                facts.push(fact);
            }
        });
    }
    facts.values_mut().for_each(Fact::arrange);
    facts
}

/// Drops the records that the markers among them void. Run after a merge, this spreads forgetting.
pub fn drop_forgotten(records: &mut Vec<Record<Entry>>) {
    let mut revivals: FxHashMap<MemoryId, Option<Timestamp>> = FxHashMap::default();
    for (id, facts) in facts_of_forgotten(records.iter()) {
        revivals.insert(id, living(&facts).first().map(|fact| fact.at));
    }
    records.retain(|record| match record.body.text_of().and_then(|id| revivals.get(&id)) {
        Some(revival) => revival.is_some_and(|since| record.at >= since),
        None => true,
    });
}

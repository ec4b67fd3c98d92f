//! What a record says about one memory, without any text: small enough for the index to keep them all.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Content, Entry, Judge, Kind, Outcome, Source, erase};
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::record::Record;
use crate::base::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub at: Timestamp,
    /// The start of the record's id, which orders equal times.
    pub(super) record: RecordKey,
    pub location: Location,
    pub change: FactKind,
}

pub(super) type RecordKey = [u8; RecordId::LENGTH];

/// The bytes of a log that hold a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub offset: u64,
    pub length: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionKey(pub u64);

impl From<&SessionId> for SessionKey {
    fn from(id: &SessionId) -> Self {
        Self(xxh3_64(id.as_str().as_bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FactKind {
    Stored {
        kind: Kind,
        source: Source,
        session: Option<SessionKey>,
        about: Option<MemoryId>,
        filed_as: Option<Outcome>,
        /// `forget` has taken something out of this text.
        is_cut: bool,
        is_rule: bool,
    },
    Repeated {
        session: SessionKey,
    },
    Summarised,
    Shown {
        session: SessionKey,
    },
    Judged {
        outcome: Outcome,
        by: Judge,
        named: bool,
        /// It is the exchange of the very turn that was judged.
        is_own_turn: bool,
        turn: RecordKey,
        on: Option<MemoryId>,
    },
    Promoted,
    Pinned(bool),
    Replaced {
        by: MemoryId,
    },
    Forgotten {
        /// The marker is of the first release, so a later date is all that a `remember` needs.
        by_date: bool,
        has_traces: bool,
    },
    /// The record that stored it was written by a store that held this marker.
    KnewOf {
        marker: RecordKey,
    },
    /// This memory replaced another.
    Succeeded {
        predecessor: MemoryId,
    },
    /// A memory earned a verdict on this exchange's prompt.
    Tested {
        memory: MemoryId,
    },
    /// A takeaway was drawn from this exchange.
    Taught {
        takeaway: MemoryId,
    },
    /// The user took back the turn in which this session stored it.
    Rewound {
        session: SessionKey,
    },
    /// The user said that it is wrong.
    Overruled,
}

/// How a memory did on an exchange's prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Earned {
    pub exchange: MemoryId,
    /// Of a success: two if it worked, one if it partly did, and none if it failed.
    pub halves: u8,
}

impl Fact {
    pub(super) fn order(&self) -> (Timestamp, RecordKey) {
        (self.at, self.record)
    }

    /// Sorts one memory's facts into folding order and drops repeats.
    pub fn arrange(facts: &mut Vec<Self>) {
        // One record may say several things of one memory, which all stay.
        let key = |fact: &Self| {
            let marker = if let FactKind::KnewOf { marker } = fact.change { Some(marker) } else { None };
            (fact.at, fact.record, fact.change.is_link(), marker)
        };
        facts.sort_by_key(key);
        facts.dedup_by_key(|fact| key(fact));
    }

    pub fn record_id(&self) -> RecordId {
        String::from_utf8_lossy(&self.record).trim_end_matches('\0').into()
    }
}

impl FactKind {
    /// Whether it only ties the memory to another, or to a marker.
    pub fn is_link(self) -> bool {
        matches!(
            self,
            Self::Succeeded { .. } | Self::Tested { .. } | Self::Taught { .. } | Self::KnewOf { .. }
        )
    }

    /// Whether it is the agent's verdict for that turn, after which no other counts.
    pub fn judges(self, judged: &RecordId) -> bool {
        matches!(self, Self::Judged { turn, by: Judge::Agent, .. } if turn == key_of(judged))
    }

    pub(super) fn turn(self) -> Option<RecordKey> {
        if let Self::Judged { turn, .. } = self { Some(turn) } else { None }
    }

    pub fn is_marker(self) -> bool {
        matches!(self, Self::Forgotten { .. })
    }

    /// The session that stored the memory, for the first time or again.
    pub fn stored_by(self) -> Option<SessionKey> {
        if let Self::Shown { .. } = self { None } else { self.session() }
    }

    /// The session that stored the memory, or was shown it.
    pub fn session(self) -> Option<SessionKey> {
        match self {
            Self::Stored { session, .. } => session,
            Self::Repeated { session } | Self::Shown { session } => Some(session),
            _ => None,
        }
    }
}

/// Gives each fact that a record states, with the memory that it is about.
pub fn facts_of(record: &Record<Entry>, location: Location, mut give: impl FnMut(MemoryId, Fact)) {
    let id = key_of(&record.id);
    let mut say = |memory, change| give(memory, Fact { at: record.at, record: id, location, change });
    match &record.body {
        Entry::Memory(Content { text, .. }) | Entry::Summary { text, .. } if erase::is_emptied(text) => {}
        Entry::Memory(content) => {
            let (kind, source, about, filed_as) =
                (content.kind, content.source, content.about, content.filed_as);
            let session = content.session.as_ref().map(SessionKey::from);
            let (is_cut, is_rule) = (content.text.contains(erase::MARK), content.rule);
            say(content.memory, FactKind::Stored { kind, source, session, about, filed_as, is_cut, is_rule });
            for marker in &content.after {
                say(content.memory, FactKind::KnewOf { marker: key_of(marker) });
            }
            if let Some(exchange) = about {
                say(exchange, FactKind::Taught { takeaway: content.memory });
            }
        }
        Entry::Repeat { memory, session, rewound: true } => {
            say(*memory, FactKind::Rewound { session: session.into() })
        }
        Entry::Repeat { memory, session, .. } => say(*memory, FactKind::Repeated { session: session.into() }),
        Entry::Summary { memory, .. } => say(*memory, FactKind::Summarised),
        Entry::Shown { memories, session } => {
            for &memory in memories {
                say(memory, FactKind::Shown { session: session.into() });
            }
        }
        Entry::Verdict(verdict) => {
            let (outcome, by, named, on) = (verdict.outcome, verdict.by, verdict.named, verdict.on);
            let turn = key_of(&verdict.turn);
            let is_own_turn = on == Some(verdict.memory);
            say(verdict.memory, FactKind::Judged { outcome, by, named, is_own_turn, turn, on });
            if let Some(exchange) = on {
                say(exchange, FactKind::Tested { memory: verdict.memory });
            }
        }
        Entry::Promote { memory, .. } => say(*memory, FactKind::Promoted),
        Entry::Pin { memory, pinned } => say(*memory, FactKind::Pinned(*pinned)),
        Entry::Replace { memory, by } if memory == by => say(*memory, FactKind::Overruled),
        Entry::Replace { memory, by } => {
            say(*memory, FactKind::Replaced { by: *by });
            say(*by, FactKind::Succeeded { predecessor: *memory });
        }
        Entry::Forget(marker) => {
            let has_traces = marker.quotes.as_ref().is_some_and(|quotes| !quotes.is_empty());
            say(marker.memory, FactKind::Forgotten { by_date: marker.quotes.is_none(), has_traces });
        }
    }
}

pub(super) fn key_of(id: &RecordId) -> RecordKey {
    let mut key = [0; RecordId::LENGTH];
    for (slot, byte) in key.iter_mut().zip(id.as_str().bytes()) {
        *slot = byte;
    }
    key
}
